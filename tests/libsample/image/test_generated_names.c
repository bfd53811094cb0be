#include "libsample/image/jitdump.h"
#include "libsample/image/perf_map.h"
#include "tests/libsample/image/scratch.h"
#include "tests/unit.h"

#include <unistd.h>

#define SECOND 1000000000ULL

static const char *mapped_name(PerfMap *map, uint64_t address)
{
	Function function;
	perf_map_update(map, (Addresses){ &address, 1 });
	return perf_map_find(map, address, &function) ? function.name : "?";
}

static void append(int fd, const void *bytes, size_t size)
{
	ck_assert_int_eq(write(fd, bytes, size), size);
}

TEST(later_line_of_a_perf_map_wins_where_it_overlaps)
{
	g_autoptr(Scratch) scratch = scratch_new();
	scratch_write(scratch, "map", "100 100 old one\nnonsense\n0x0140 0X10 new\r\n", -1);
	g_autoptr(PerfMap) map = perf_map_new(scratch_open(scratch, "map", O_RDONLY));
	ck_assert_str_eq(mapped_name(map, 0xff), "?");
	ck_assert_str_eq(mapped_name(map, 0x13f), "old one");
	ck_assert_str_eq(mapped_name(map, 0x140), "new");
	ck_assert_str_eq(mapped_name(map, 0x200), "?");

	Function rest;
	ck_assert(perf_map_find(map, 0x1ff, &rest));
	ck_assert_uint_eq(rest.start, 0x150);
	ck_assert_uint_eq(rest.size, 0xb0);
}
END_TEST

TEST(perf_map_is_followed_as_it_grows_and_is_written_anew)
{
	g_autoptr(Scratch) scratch = scratch_new();
	int fd = scratch_open(scratch, "map", O_RDWR | O_CREAT);
	g_autoptr(PerfMap) map = perf_map_new(fd);
	append(fd, "100 10 ha", 9);
	ck_assert_str_eq(mapped_name(map, 0x100), "?");
	append(fd, "lf\n", 3);
	ck_assert_str_eq(mapped_name(map, 0x100), "half");
	scratch_write(scratch, "map", "200 10 another\n", -1);
	ck_assert_str_eq(mapped_name(map, 0x100), "?");
	ck_assert_str_eq(mapped_name(map, 0x200), "another");
}
END_TEST

/* Samples of a time still to come make the dump look at its file again. */
static uint64_t later(unsigned seconds)
{
	return (1000000000ULL + seconds) * SECOND;
}

static int start_dump(const Scratch *scratch)
{
	int fd = scratch_open(scratch, "dump", O_RDWR | O_CREAT | O_APPEND);
	append(fd, (uint32_t[10]){ 0x4a695444, 1, 40 }, 40);
	return fd;
}

static void load(int fd, unsigned when, uint64_t address, const char name[2])
{
	append(fd, (uint64_t[7]){ 58ULL << 32, later(when), 0, address, address, 16, name[0] }, 56);
	append(fd, name, 2);
}

static uint64_t key_at(Jitdump *dump, uint64_t address, uint64_t time)
{
	jitdump_update(dump);
	return jitdump_key(dump, address, time);
}

static const char *dumped_name(Jitdump *dump, uint64_t key)
{
	Function function;
	jitdump_update(dump);
	return jitdump_find(dump, key, &function) ? function.name : "?";
}

TEST(jitdump_gives_the_name_valid_at_the_time)
{
	g_autoptr(Scratch) scratch = scratch_new();
	int fd = start_dump(scratch);
	g_autoptr(Jitdump) dump = jitdump_new(fd);
	load(fd, 10, 0x100, "a");
	load(fd, 20, 0x108, "b");
	append(fd, (uint64_t[8]){ 64ULL << 32 | 1, later(30), 0, 0x200, 0x108, 0x200, 16, 'b' },
	       64);
	ck_assert_str_eq(dumped_name(dump, key_at(dump, 0x108, later(19))), "a");
	ck_assert_str_eq(dumped_name(dump, key_at(dump, 0x108, later(20))), "b");
	ck_assert_str_eq(dumped_name(dump, key_at(dump, 0x20f, later(31))), "b");
}
END_TEST

TEST(records_that_come_late_name_earlier_samples_or_leave_them_unnamed)
{
	g_autoptr(Scratch) scratch = scratch_new();
	int fd = start_dump(scratch);
	g_autoptr(Jitdump) dump = jitdump_new(fd);
	uint64_t of_a = key_at(dump, 0x100, later(11));
	uint64_t of_b = key_at(dump, 0x100, later(21));
	load(fd, 10, 0x100, "a");
	load(fd, 20, 0x100, "b");
	uint64_t of_c = key_at(dump, 0x100, later(31));
	load(fd, 30, 0x100, "c");
	ck_assert_str_eq(dumped_name(dump, of_a), "a");
	ck_assert_str_eq(dumped_name(dump, of_b), "b");
	ck_assert_str_eq(dumped_name(dump, of_c), "?");
}
END_TEST

TEST(jitdump_header_is_read_whatever_size_it_claims)
{
	for (uint32_t size = 8; size <= 48; size += 40) {
		g_autoptr(Scratch) scratch = scratch_new();
		int fd = scratch_open(scratch, "dump", O_RDWR | O_CREAT | O_APPEND);
		g_autoptr(Jitdump) dump = jitdump_new(fd);
		append(fd, (uint32_t[12]){ 0x4a695444, 2, size }, MAX(size, 40));
		load(fd, 10, 0x100, "a");
		ck_assert_str_eq(dumped_name(dump, key_at(dump, 0x100, later(11))), "a");
	}
}
END_TEST

TEST(jitdump_with_another_clock_names_only_code_that_was_not_replaced)
{
	/* The processor's counter, the date, and no time at all. */
	const uint64_t flags[] = { 1, 0, 0 }, times[] = { 5, later(700000000), 0 };
	for (size_t i = 0; i < G_N_ELEMENTS(flags); i++) {
		g_autoptr(Scratch) scratch = scratch_new();
		int fd = scratch_open(scratch, "dump", O_RDWR | O_CREAT | O_APPEND);
		g_autoptr(Jitdump) dump = jitdump_new(fd);
		append(fd, (uint32_t[10]){ 0x4a695444, 1, 40, [8] = flags[i] }, 40);
		const uint64_t addresses[] = { 0x100, 0x200, 0x200 };
		for (size_t n = 0; n < G_N_ELEMENTS(addresses); n++) {
			uint64_t at = addresses[n];
			append(fd,
			       (uint64_t[8]){ 64ULL << 32, times[i], 0, at, at, 16, n, 'a' + n },
			       64);
		}
		ck_assert_str_eq(dumped_name(dump, key_at(dump, 0x100, later(1))), "a");
		ck_assert_str_eq(dumped_name(dump, key_at(dump, 0x200, later(1))), "?");
	}
}
END_TEST

TEST(move_of_other_code_with_the_same_number_takes_no_name)
{
	g_autoptr(Scratch) scratch = scratch_new();
	int fd = start_dump(scratch);
	g_autoptr(Jitdump) dump = jitdump_new(fd);
	load(fd, 10, 0x100, "a");
	append(fd, (uint64_t[8]){ 64ULL << 32 | 1, later(20), 0, 0x300, 0x200, 0x300, 16, 'a' },
	       64);
	ck_assert_str_eq(dumped_name(dump, key_at(dump, 0x300, later(21))), "?");
}
END_TEST

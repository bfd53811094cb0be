#include "daemon/collect/code/binary_file.h"
#include "daemon/collect/code/cached_rules.h"
#include "tests/libsample/image/scratch.h"
#include "tests/unit.h"

#include <unistd.h>

static void clear_page(void *page)
{
	g_free(((NumberedPage *)page)->rules);
}

/* One run's request for pages of this program, counted from the start of its code. */
static GArray *get_rules(const char *cache, const uint64_t *wanted, size_t count, size_t spare_room)
{
	ElfFile *elf = elf_file_open("/proc/self/exe", 0, NULL);
	FileStamp stamp = file_stamp_of(elf_file_fd(elf));
	g_autoptr(GArray) numbers = g_array_new(false, false, sizeof(uint64_t));
	uint64_t first = rule_page_number(elf_file_info(elf)->segments[0].offset);
	for (size_t i = 0; i < count; i++)
		g_array_append_vals(numbers, &(uint64_t){ first + wanted[i] }, 1);
	GArray *pages = g_array_new(false, false, sizeof(NumberedPage));
	g_array_set_clear_func(pages, clear_page);
	BinaryFile *file = binary_file_new(elf, &stamp, false);
	binary_file_get_rules(file, &(FileUse){ .tid = getpid() },
			      &(RuleRequest){ "/proc", cache, numbers, spare_room }, pages);
	binary_file_free(file);
	return pages;
}

/* It depends on the file system that this program is on. */
static bool rules_can_be_kept(const char *cache)
{
	g_autoptr(ElfFile) elf = elf_file_open("/proc/self/exe", 0, NULL);
	FileStamp stamp = file_stamp_of(elf_file_fd(elf));
	g_autoptr(CacheFile) kept = cached_rules_find(cache, "/proc", elf, &stamp, NULL);
	return kept;
}

TEST(pages_of_an_earlier_run_come_unasked_in_its_order_while_there_is_room)
{
	g_autoptr(Scratch) cache = scratch_new();
	g_autoptr(GArray) earlier = get_rules(cache, (uint64_t[]){ 3, 0, 2 }, 3, SIZE_MAX);
	ck_assert_uint_eq(earlier->len, 3);
	const NumberedPage *compiled = (const NumberedPage *)earlier->data;
	size_t room = compiled[0].rules->size + compiled[1].rules->size;

	g_autoptr(GArray) later = get_rules(cache, (uint64_t[]){ 1 }, 1, room);
	ck_assert_uint_eq(later->len, rules_can_be_kept(cache) ? 3 : 1);
	for (guint i = 1; i < later->len; i++) {
		const NumberedPage *kept = &g_array_index(later, NumberedPage, i);
		ck_assert_uint_eq(kept->number, compiled[i - 1].number);
		ck_assert(memcmp(kept->rules, compiled[i - 1].rules, kept->rules->size) == 0);
	}
}

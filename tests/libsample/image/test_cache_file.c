#include "libsample/image/cache_file.h"
#include "libsample/image/private_cache.h"
#include "tests/libsample/image/scratch.h"
#include "tests/unit.h"

#include <sys/stat.h>
#include <unistd.h>

static CacheFile *file_in(const Scratch *cache, const char *key)
{
	CacheFile *file = cache_file_new(cache, "/proc", key);
	ck_assert_ptr_nonnull(file);
	return file;
}

static void add(CacheFile *file, uint64_t number, const char *text)
{
	cache_file_add(file, number, text, strlen(text) + 1);
}

/* Whether the piece is there. If it is, it must be that text. */
static bool holds(CacheFile *file, uint64_t number, const char *text)
{
	g_autoptr(GBytes) bytes = cache_file_read(file, number);
	if (bytes)
		ck_assert_str_eq(g_bytes_get_data(bytes, NULL), text);
	return bytes;
}

static void fill(const Scratch *cache, const char *key)
{
	g_autoptr(CacheFile) file = file_in(cache, key);
	add(file, 7, "seven");
	add(file, 0, "zero");
}

static char *only_path(const Scratch *cache)
{
	g_autoptr(GDir) listing = g_dir_open(cache, 0, NULL);
	char *path = g_build_filename(cache, g_dir_read_name(listing), NULL);
	ck_assert_ptr_null(g_dir_read_name(listing));
	return path;
}

TEST(pieces_are_found_under_their_own_key_in_the_order_of_adding)
{
	g_autoptr(Scratch) cache = scratch_new();
	fill(cache, "key");
	g_autoptr(CacheFile) file = file_in(cache, "key"), other = file_in(cache, "other");
	ck_assert(holds(file, 0, "zero") && holds(file, 7, "seven"));
	ck_assert(!holds(file, 1, "") && !holds(other, 0, ""));

	g_autoptr(GArray) all = cache_file_list(file, 11), first = cache_file_list(file, 10);
	ck_assert_uint_eq(all->len, 2);
	ck_assert_uint_eq(first->len, 1);
	ck_assert_uint_eq(g_array_index(first, uint64_t, 0), 7);
}
END_TEST

TEST(two_writers_share_a_file)
{
	g_autoptr(Scratch) cache = scratch_new();
	g_autoptr(CacheFile) one = file_in(cache, "key"), two = file_in(cache, "key");
	add(one, 1, "one");
	add(two, 2, "two");
	add(one, 3, "three");
	cache_file_close(two);
	ck_assert(holds(one, 2, "two") && holds(two, 1, "one") && holds(two, 3, "three"));
}
END_TEST

static void flip_byte(const char *path, off_t offset)
{
	int fd = open(path, O_RDWR);
	uint8_t byte;
	ck_assert_int_eq(pread(fd, &byte, 1, offset), 1);
	byte ^= 1;
	ck_assert_int_eq(pwrite(fd, &byte, 1, offset), 1);
	close(fd);
}

static void cut_short(const char *path, off_t offset)
{
	ck_assert_int_eq(truncate(path, offset), 0);
}

TEST(damage_at_any_byte_before_or_during_use_only_loses_pieces_and_heals)
{
	g_autoptr(Scratch) cache = scratch_new();
	fill(cache, "key");
	g_autofree char *path = only_path(cache);
	struct stat whole;
	ck_assert_int_eq(stat(path, &whole), 0);
	void (*const harms[])(const char *, off_t) = { flip_byte, cut_short };
	for (size_t harm = 0; harm < G_N_ELEMENTS(harms); harm++)
		for (off_t offset = 0; offset < whole.st_size; offset++) {
			unlink(path);
			fill(cache, "key");
			g_autoptr(CacheFile) during = file_in(cache, "key");
			ck_assert(holds(during, 7, "seven"));
			harms[harm](path, offset);
			g_autoptr(CacheFile) after = file_in(cache, "key");
			ck_assert_int_lt(holds(after, 7, "seven") + holds(after, 0, "zero"), 2);
			holds(during, 7, "seven");
			holds(during, 0, "zero");

			/* A torn end shows as damage only once more has been appended. */
			for (int run = 0; run < 3; run++) {
				g_autoptr(CacheFile) file = file_in(cache, "key");
				if (!holds(file, 7, "seven"))
					add(file, 7, "seven");
				if (!holds(file, 0, "zero"))
					add(file, 0, "zero");
			}
			g_autoptr(CacheFile) healed = file_in(cache, "key");
			ck_assert(holds(healed, 7, "seven") && holds(healed, 0, "zero"));
		}
}
END_TEST

TEST(file_of_another_key_is_not_taken_for_this_one)
{
	g_autoptr(Scratch) cache = scratch_new(), elsewhere = scratch_new();
	fill(cache, "key");
	fill(elsewhere, "other");
	g_autofree char *path = only_path(cache), *planted = only_path(elsewhere);
	ck_assert_int_eq(rename(planted, path), 0);
	g_autoptr(CacheFile) file = file_in(cache, "key");
	ck_assert(!holds(file, 7, ""));
}
END_TEST

TEST(links_pipes_and_shared_files_are_neither_read_nor_written)
{
	g_autoptr(Scratch) cache = scratch_new(), elsewhere = scratch_new();
	fill(elsewhere, "key");
	g_autofree char *target = only_path(elsewhere), *name = g_path_get_basename(target);
	g_autofree char *path = g_build_filename(cache, name, NULL);
	for (int kind = 0; kind < 4; kind++) {
		unlink(path);
		if (kind == 3)
			fill(cache, "key");
		ck_assert(!(kind == 0	? symlink(target, path)
			    : kind == 1 ? link(target, path)
			    : kind == 2 ? mkfifo(path, 0600)
					: chmod(path, 0660)));
		g_autoptr(CacheFile) file = file_in(cache, "key");
		ck_assert(!holds(file, 7, ""));
		add(file, 1, "one");
		g_autoptr(CacheFile) untouched = file_in(elsewhere, "key");
		ck_assert(holds(untouched, 7, "seven") && !holds(untouched, 1, ""));
	}
}
END_TEST

TEST(nothing_is_made_below_a_directory_that_others_can_change)
{
	g_autoptr(Scratch) open_to_all = scratch_new();
	g_autofree char *cache = g_build_filename(open_to_all, "cache", NULL);
	ck_assert_int_eq(chmod(open_to_all, 0777), 0);
	ck_assert(!private_cache_prepare(cache) && access(cache, F_OK) != 0);
	ck_assert_int_eq(chmod(open_to_all, 01777), 0);
	ck_assert(private_cache_prepare(cache) && !private_cache_prepare(open_to_all));
}
END_TEST

TEST(growing_a_file_removes_those_used_longest_ago)
{
	g_autoptr(Scratch) cache = scratch_new();
	const char *const names[] = { "oldest", "older" };
	for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
		int fd = scratch_open(cache, names[i], O_CREAT | O_WRONLY);
		ck_assert_int_eq(ftruncate(fd, CACHE_FILES_SIZE / 2), 0);
		ck_assert_int_eq(
			futimens(fd, (struct timespec[]){ { .tv_sec = i }, { .tv_sec = i } }), 0);
		close(fd);
	}
	fill(cache, "key");
	g_autofree char *oldest = g_build_filename(cache, "oldest", NULL);
	g_autofree char *older = g_build_filename(cache, "older", NULL);
	ck_assert(access(oldest, F_OK) != 0 && access(older, F_OK) == 0);
	g_autoptr(CacheFile) file = file_in(cache, "key");
	ck_assert(holds(file, 7, "seven"));
}
END_TEST

/*
 * A file of the private cache. Its hashes keep nearly any input from getting further, so the input
 * is stored as its pieces and read as a page of rules. It is then written over part of the file.
 */
#include "daemon/collect/code/cached_rules.h"
#include "daemon/unwind/general_rule.h"
#include "tests/fuzz/fuzz.h"

#include <fcntl.h>

enum {
	PIECES = 3
};

/* What a walk reads of a page. */
static void read_page(const RulePage *page)
{
	for (uint64_t offset = 0; offset < RULE_PAGE_SIZE; offset += 85) {
		Rule rule = *rule_page_find(page, offset);
		GeneralRule general;
		if (rule.kind != RULE_GENERAL)
			continue;
		general_rule_decode(page, &rule, &general);
		const Column *cfa = &general.row.cfa;
		g_assert(cfa->expression + cfa->expression_size <=
			 (const uint8_t *)page + page->size);
	}
}

static void read_pieces(const char *directory, GBytes *stored)
{
	g_autoptr(CacheFile) file = cache_file_new(directory, "/proc", "key");
	g_autoptr(GArray) numbers = cache_file_list(file, SIZE_MAX);
	for (guint i = 0; i < numbers->len; i++) {
		g_autoptr(GBytes) bytes =
			cache_file_read(file, g_array_index(numbers, uint64_t, i));
		g_assert(!bytes || g_bytes_equal(bytes, stored));
	}
	g_autofree RulePage *page = cached_rules_read(file, 0);
	if (page)
		read_page(page);
}

/* Gives the file's path. */
static char *store_pieces(const char *directory, const uint8_t *data, size_t size)
{
	g_autoptr(CacheFile) file = cache_file_new(directory, "/proc", "key");
	g_assert(file);
	for (uint64_t number = 0; number < PIECES; number++)
		cache_file_add(file, number, data, size);
	g_autoptr(GDir) listing = g_dir_open(directory, 0, NULL);
	const char *name = g_dir_read_name(listing);
	g_assert(name);
	return g_build_filename(directory, name, NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autofree char *directory = g_dir_make_tmp("tally-fuzz-XXXXXX", NULL);
	g_autofree char *path = store_pieces(directory, data, size);
	g_autoptr(GBytes) stored = g_bytes_new_static(data, size);
	read_pieces(directory, stored);

	int fd = open(path, O_WRONLY | O_CLOEXEC);
	off_t offset = size < 2 ? 0 : data[size - 1] << 8 | data[size - 2];
	g_assert(pwrite(fd, data, size, offset % (PIECES * size + 1)) == (ssize_t)size);
	close(fd);
	read_pieces(directory, stored);
	unlink(path);
	rmdir(directory);
	return 0;
}

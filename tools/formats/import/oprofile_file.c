#include "tools/formats/import/oprofile_file.h"

#include "tools/formats/import/import_error.h"

#define MAGIC "DAE\n"

enum {
	VERSION_1_0 = 0x13,
	HEADER_SIZE = 72,
	TABLE_HEADER_SIZE = 32,
	NODE_SIZE = 16,
	BUCKET_SIZE = 4,
};

static void parse_header(Cursor header, OprofileFile *file)
{
	cursor_skip(&header, 12); /* magic, version and CPU model */
	file->event_code = cursor_u32(&header);
	cursor_skip(&header, 8); /* unit mask and period, which the file's name has too */
	file->kernel = cursor_u32(&header);
	cursor_skip(&header, 4);
	uint64_t speed = cursor_u64(&header);
	memcpy(&file->cpu_mhz, &speed, sizeof speed);
	if (!(file->cpu_mhz > 0 && file->cpu_mhz < 1e6))
		file->cpu_mhz = 0;
	file->mtime = cursor_u64(&header);
	file->callee_kernel = cursor_u32(&header);
}

bool oprofile_file_parse(const void *bytes, size_t size, OprofileFile *file, GError **error)
{
	Cursor cursor = cursor_over(bytes, size);
	Cursor start = cursor;
	const uint8_t *magic = cursor_bytes(&start, strlen(MAGIC));
	if (magic && memcmp(magic, MAGIC, strlen(MAGIC)) != 0)
		return import_fail(error, "it is not one of OProfile's sample files");
	uint32_t version = cursor_u32(&start);
	if (version == GUINT32_SWAP_LE_BE(VERSION_1_0))
		return import_fail(error,
				   "it is from a big-endian machine: convert it with opimport");
	if (version != VERSION_1_0 && !start.failed)
		return import_fail(
			error,
			"it has version %#x, and tally reads that of OProfile 1.0 and later, %#x",
			version, VERSION_1_0);

	parse_header(cursor_take(&cursor, HEADER_SIZE), file);
	Cursor table = cursor_take(&cursor, TABLE_HEADER_SIZE);
	uint64_t capacity = cursor_u32(&table), used = cursor_u32(&table);
	if (cursor.failed || cursor_left(&cursor) < capacity * (NODE_SIZE + BUCKET_SIZE))
		return import_fail(error, "truncated: it ends after %zu bytes", size);
	if (cursor_left(&cursor) > capacity * (NODE_SIZE + BUCKET_SIZE) || used < 1 ||
	    used > capacity)
		return import_fail(
			error,
			"damaged, or from a 32-bit machine: its table does not fit its size");
	cursor_skip(&cursor, NODE_SIZE); /* the first node is never used */
	file->nodes = cursor_take(&cursor, (used - 1) * NODE_SIZE);
	return true;
}

bool oprofile_file_next(OprofileFile *file, uint64_t *key, uint32_t *count)
{
	Cursor node = cursor_take(&file->nodes, NODE_SIZE);
	*key = cursor_u64(&node);
	*count = cursor_u32(&node);
	return !node.failed;
}

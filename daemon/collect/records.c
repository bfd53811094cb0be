#include "daemon/collect/records.h"

#include "libsample/image/cursor.h"

#include <sys/sysmacros.h>

enum {
	RECORD_BUILD_ID_SIZE = 20,
	STAMP_FIELDS = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |
		       PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER,
};

static RecordStamp read_stamp(Cursor *cursor, uint64_t fields)
{
	RecordStamp stamp = { 0 };
	if (fields & PERF_SAMPLE_TID) {
		stamp.pid = cursor_u32(cursor);
		stamp.tid = cursor_u32(cursor);
	}
	if (fields & PERF_SAMPLE_TIME)
		stamp.time = cursor_u64(cursor);
	cursor_skip(cursor, fields & PERF_SAMPLE_ID ? 8 : 0);
	cursor_skip(cursor, fields & PERF_SAMPLE_STREAM_ID ? 8 : 0);
	if (fields & PERF_SAMPLE_CPU)
		stamp.cpu = cursor_u32(cursor);
	return stamp;
}

static void read_build_id(Cursor *cursor, Identity *identity)
{
	uint8_t size = cursor_u32(cursor) & 0xff;
	const uint8_t *bytes = cursor_bytes(cursor, RECORD_BUILD_ID_SIZE);
	if (!bytes || size == 0 || size > RECORD_BUILD_ID_SIZE)
		return;
	identity->kind = IDENTITY_BUILD_ID;
	identity->size = size;
	memcpy(identity->bytes, bytes, size);
}

static void read_map(Cursor *cursor, const struct perf_event_attr *attr,
		     const struct perf_event_header *record, MapRecord *map)
{
	map->pid = cursor_u32(cursor);
	map->tid = cursor_u32(cursor);
	map->start = cursor_u64(cursor);
	map->end = map->start + cursor_u64(cursor);
	map->offset = cursor_u64(cursor);
	map->executable = !(record->misc & PERF_RECORD_MISC_MMAP_DATA);
	if (record->type == PERF_RECORD_MMAP2) {
		/* Older kernels leak the flag from another counter that asked for build-ids. */
		if (attr->build_id && record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
			read_build_id(cursor, &map->file.identity);
		} else {
			uint32_t major = cursor_u32(cursor);
			map->file.device = makedev(major, cursor_u32(cursor));
			map->file.inode = cursor_u64(cursor);
			map->file.generation = cursor_u64(cursor);
		}
		cursor_skip(cursor, 8); /* protection and flags */
	}
	map->file.path = cursor_string(cursor);
}

static void read_body(Cursor *cursor, const struct perf_event_attr *attr,
		      const struct perf_event_header *record, SideRecord *decoded)
{
	switch (record->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		read_map(cursor, attr, record, &decoded->map);
		break;
	case PERF_RECORD_COMM:
		decoded->comm.pid = cursor_u32(cursor);
		decoded->comm.tid = cursor_u32(cursor);
		decoded->comm.exec = record->misc & PERF_RECORD_MISC_COMM_EXEC;
		decoded->comm.name = cursor_string(cursor);
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		decoded->task.pid = cursor_u32(cursor);
		decoded->task.parent_pid = cursor_u32(cursor);
		decoded->task.tid = cursor_u32(cursor);
		decoded->task.parent_tid = cursor_u32(cursor);
		decoded->task.time = cursor_u64(cursor);
		break;
	case PERF_RECORD_KSYMBOL:
		decoded->symbol.address = cursor_u64(cursor);
		decoded->symbol.size = cursor_u32(cursor);
		cursor_skip(cursor, 2); /* type */
		decoded->symbol.removed = cursor_u16(cursor) & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER;
		decoded->symbol.name = cursor_string(cursor);
		break;
	case PERF_RECORD_CGROUP:
		decoded->cgroup.id = cursor_u64(cursor);
		decoded->cgroup.path = cursor_string(cursor);
		break;
	case PERF_RECORD_LOST:
		cursor_skip(cursor, 8); /* id */
		decoded->lost = cursor_u64(cursor);
		break;
	case PERF_RECORD_LOST_SAMPLES:
		decoded->lost = cursor_u64(cursor);
		break;
	default:
		break;
	}
}

bool side_record_decode(const struct perf_event_attr *attr, const struct perf_event_header *record,
			SideRecord *decoded)
{
	uint64_t fields = attr->sample_id_all ? attr->sample_type & STAMP_FIELDS : 0;
	size_t stamp_size = 8 * (size_t)__builtin_popcountll(fields);
	if (record->size < sizeof *record + stamp_size)
		return false;

	Cursor cursor = cursor_over(record + 1, record->size - sizeof *record);
	Cursor body = cursor_take(&cursor, cursor_left(&cursor) - stamp_size);
	memset(decoded, 0, sizeof *decoded);
	decoded->stamp = read_stamp(&cursor, fields);
	read_body(&body, attr, record, decoded);
	return !body.failed;
}

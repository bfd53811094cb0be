/* The fields of the perf records that are not samples. Strings point into the record. */
#pragma once

#include "libsample/image/image_info.h"

#include <linux/perf_event.h>
#include <sys/types.h>

/* Who and when: what sample_id_all appends. Zero where the attr leaves it out. */
typedef struct {
	uint32_t pid, tid, cpu;
	uint64_t time;
} RecordStamp;

/* How the kernel names a mapped file. */
typedef struct {
	dev_t device;
	uint64_t inode;
	uint64_t generation; /* of the inode; 0 when unknown */
	Identity identity;   /* replaces the three above if the counter asked for build-ids */
	const char *path;
} FileName;

typedef struct {
	uint32_t pid, tid;
	uint64_t start, end, offset;
	bool executable;
	FileName file;
} MapRecord;

typedef struct {
	uint32_t pid, tid;
	bool exec;
	const char *name;
} CommRecord;

typedef struct {
	uint32_t pid, parent_pid, tid, parent_tid;
	uint64_t time;
} TaskRecord;

typedef struct {
	uint64_t address, size;
	bool removed;
	const char *name;
} KernelSymbolRecord;

typedef struct {
	uint64_t id;
	const char *path;
} CgroupRecord;

typedef struct {
	RecordStamp stamp;
	union {
		MapRecord map;	 /* MMAP and MMAP2 */
		CommRecord comm; /* COMM */
		TaskRecord task; /* FORK and EXIT */
		KernelSymbolRecord symbol;
		CgroupRecord cgroup;
		uint64_t lost; /* LOST and LOST_SAMPLES */
	};
} SideRecord;

/* False when the record is too short for its type. Other types get only the stamp. */
bool side_record_decode(const struct perf_event_attr *attr, const struct perf_event_header *record,
			SideRecord *decoded);

/* What /proc says of a process that began before its records did. Taking one may block. */
#pragma once

#include "daemon/collect/proc_files.h"

typedef struct {
	uint32_t tid;
	ProcStat stat;
} SnapshotThread;

typedef struct {
	MapRecord map;
	/* For anonymous memory amid a file's mappings, one of those. Else NULL. */
	MapRecord *beside;
} SnapshotMap;

typedef struct {
	uint64_t time;	 /* when it was complete */
	GArray *threads; /* of SnapshotThread; empty when the process is gone */
	ProcStat stat;
	uint32_t live_tid; /* a thread that had memory: the first one may have exited */
	char *executable;  /* NULL for a kernel thread, or without permission */
	char *arguments;
	bool has_maps;
	GArray *maps;	     /* of SnapshotMap, the executable ones */
	GStringChunk *paths; /* which they point into */
} Snapshot;

Snapshot *snapshot_take(const char *procfs, uint32_t pid, bool with_arguments);
void snapshot_free(Snapshot *snapshot);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Snapshot, snapshot_free)

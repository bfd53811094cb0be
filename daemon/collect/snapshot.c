#include "daemon/collect/snapshot.h"

#include "daemon/collect/clock.h"

#include <inttypes.h>

static void read_threads(Snapshot *snapshot, const char *procfs, uint32_t pid)
{
	g_autofree char *directory = g_strdup_printf("%s/%" PRIu32 "/task", procfs, pid);
	g_autoptr(GArray) tids = proc_list_ids(directory);
	for (guint i = 0; i < tids->len; i++) {
		SnapshotThread thread = { .tid = g_array_index(tids, uint32_t, i) };
		g_autofree char *name = g_strdup_printf("task/%" PRIu32 "/stat", thread.tid);
		if (!proc_stat_read(procfs, pid, name, &thread.stat))
			continue;
		g_array_append_val(snapshot->threads, thread);
		if (thread.tid == pid)
			snapshot->stat = thread.stat;
		if (!snapshot->live_tid && thread.stat.state != 'Z')
			snapshot->live_tid = thread.tid;
	}
}

static void read_memory(Snapshot *snapshot, const char *procfs, bool with_arguments)
{
	uint32_t tid = snapshot->live_tid;
	g_autofree char *link = g_strdup_printf("%s/%" PRIu32 "/exe", procfs, tid);
	snapshot->executable = g_file_read_link(link, NULL);
	if (snapshot->executable)
		proc_path_trim(snapshot->executable);
	if (with_arguments)
		snapshot->arguments = proc_arguments_read(procfs, tid);

	snapshot->maps_text = proc_file_read(procfs, tid, "maps");
	MapRecord map;
	for (char *rest = snapshot->maps_text; proc_maps_next(&rest, &map);) {
		map.tid = tid;
		if (map.executable)
			g_array_append_val(snapshot->maps, map);
	}
}

Snapshot *snapshot_take(const char *procfs, uint32_t pid, bool with_arguments)
{
	Snapshot *snapshot = g_new0(Snapshot, 1);
	snapshot->threads = g_array_new(FALSE, FALSE, sizeof(SnapshotThread));
	snapshot->maps = g_array_new(FALSE, FALSE, sizeof(MapRecord));
	read_threads(snapshot, procfs, pid);
	if (snapshot->live_tid)
		read_memory(snapshot, procfs, with_arguments);
	snapshot->time = clock_now();
	return snapshot;
}

void snapshot_free(Snapshot *snapshot)
{
	g_array_unref(snapshot->threads);
	g_array_unref(snapshot->maps);
	g_free(snapshot->executable);
	g_free(snapshot->arguments);
	g_free(snapshot->maps_text);
	g_free(snapshot);
}

#include "daemon/collect/processes/snapshot.h"

#include "daemon/collect/clock.h"

#include <inttypes.h>

enum {
	LARGEST_GAP =
		2 << 20 /* between the segments of a file, which may be aligned to huge pages */
};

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

static MapRecord keep(Snapshot *snapshot, MapRecord map)
{
	map.tid = snapshot->live_tid;
	map.file.path = g_string_chunk_insert_const(snapshot->paths, map.file.path);
	return map;
}

/* A file's code is followed by its data, and may also have its headers before it. */
static const MapRecord *file_around(const MapRecord *before, const MapRecord *map,
				    const MapRecord *after)
{
	bool has_before = before->file.inode && map->start - before->end <= LARGEST_GAP;
	bool has_after =
		after->file.inode && after->offset && after->start - map->end <= LARGEST_GAP;
	if (has_after)
		return has_before && before->file.inode == after->file.inode ? before : after;
	return has_before && before->offset == 0 ? before : NULL;
}

static void add_map(Snapshot *snapshot, const MapRecord *before, const MapRecord *map,
		    const MapRecord *after)
{
	SnapshotMap listed = { .map = keep(snapshot, *map) };
	const MapRecord *beside = map_is_anonymous(map) ? file_around(before, map, after) : NULL;
	if (beside) {
		listed.beside = g_new(MapRecord, 1);
		*listed.beside = keep(snapshot, *beside);
	}
	g_array_append_val(snapshot->maps, listed);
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

	g_autofree char *text = proc_file_read(procfs, tid, "maps");
	snapshot->has_maps = text != NULL;
	MapRecord before = { 0 }, map = { 0 }, after;
	char *rest = text;
	for (bool more = true; more; before = map, map = after) {
		more = proc_maps_next(&rest, &after);
		if (!more)
			after = (MapRecord){ 0 };
		if (map.executable)
			add_map(snapshot, &before, &map, &after);
	}
}

static void clear_map(void *map)
{
	g_free(((SnapshotMap *)map)->beside);
}

Snapshot *snapshot_take(const char *procfs, uint32_t pid, bool with_arguments)
{
	Snapshot *snapshot = g_new0(Snapshot, 1);
	snapshot->threads = g_array_new(FALSE, FALSE, sizeof(SnapshotThread));
	snapshot->maps = g_array_new(FALSE, FALSE, sizeof(SnapshotMap));
	g_array_set_clear_func(snapshot->maps, clear_map);
	snapshot->paths = g_string_chunk_new(1024);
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
	g_string_chunk_free(snapshot->paths);
	g_free(snapshot);
}

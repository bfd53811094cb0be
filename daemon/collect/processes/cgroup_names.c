#include "daemon/collect/processes/cgroup_names.h"

#include "daemon/collect/clock.h"
#include "daemon/collect/proc_files.h"

#include <fts.h>
#include <sys/stat.h>

enum {
	MAX_NAMES = 8192
};

struct CgroupNames {
	const Machine *machine;
	GHashTable *paths; /* by id */
	uint64_t next_search;
};

CgroupNames *cgroup_names_new(const Machine *machine)
{
	CgroupNames *names = g_new0(CgroupNames, 1);
	names->machine = machine;
	names->paths = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	return names;
}

void cgroup_names_free(CgroupNames *names)
{
	g_hash_table_unref(names->paths);
	g_free(names);
}

void cgroup_names_add(CgroupNames *names, uint64_t id, const char *path)
{
	if (g_hash_table_size(names->paths) >= MAX_NAMES)
		g_hash_table_remove_all(names->paths);
	g_hash_table_insert(names->paths, GSIZE_TO_POINTER(id), g_strdup(path));
}

uint64_t cgroup_names_id_of(CgroupNames *names, uint32_t tid)
{
	const Machine *machine = names->machine;
	g_autofree char *text =
		machine->cgroupfs ? proc_file_read(machine->procfs, tid, "cgroup") : NULL;
	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		if (!g_str_has_prefix(line, "0::"))
			continue;
		const char *path = line + strlen("0::");
		g_autofree char *directory = g_strconcat(machine->cgroupfs, path, NULL);
		struct stat status;
		if (stat(directory, &status) < 0)
			break;
		cgroup_names_add(names, status.st_ino, path);
		return status.st_ino;
	}
	return 0;
}

/* For a thread that has since exited or moved. Searching takes at most a hundredth of our time. */
static void search_tree(CgroupNames *names, uint64_t id)
{
	uint64_t start = clock_now();
	if (start < names->next_search)
		return;
	char *roots[] = { (char *)names->machine->cgroupfs, NULL };
	FTS *tree = fts_open(roots, FTS_PHYSICAL | FTS_NOCHDIR | FTS_XDEV, NULL);
	for (FTSENT *entry; tree && (entry = fts_read(tree));) {
		if (entry->fts_info == FTS_D && entry->fts_statp->st_ino == id) {
			cgroup_names_add(names, id,
					 entry->fts_level ? entry->fts_path + strlen(roots[0])
							  : "/");
			break;
		}
	}
	if (tree)
		fts_close(tree);
	names->next_search = start + 100 * (clock_now() - start);
}

const char *cgroup_names_find(CgroupNames *names, uint64_t id, uint32_t tid)
{
	void *key = GSIZE_TO_POINTER(id);
	if (!g_hash_table_contains(names->paths, key) && names->machine->cgroupfs &&
	    cgroup_names_id_of(names, tid) != id)
		search_tree(names, id);
	return g_hash_table_lookup(names->paths, key);
}

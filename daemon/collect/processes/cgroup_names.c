#include "daemon/collect/processes/cgroup_names.h"

#include "daemon/collect/clock.h"
#include "daemon/collect/proc_files.h"
#include "daemon/collect/processes/cgroup_tree.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* Searching takes at most a hundredth of our time, of which this much may be saved up. */
#define SEARCH_SHARE 100
#define SAVED_TIME (5 * SECOND)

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

typedef struct {
	CgroupNames *names;
	uint64_t id;
} Search;

static void keep_if_wanted(void *context, const char *path, uint64_t id,
			   bool is_parent G_GNUC_UNUSED)
{
	const Search *search = context;
	if (id == search->id)
		cgroup_names_add(search->names, id, path);
}

/* For a thread that has since exited or moved. */
static void search_tree(CgroupNames *names, uint64_t id)
{
	uint64_t now = clock_now();
	int root =
		now >= names->next_search ? open(names->machine->cgroupfs, O_PATH | O_CLOEXEC) : -1;
	if (root < 0)
		return;
	uint64_t start = clock_read(CLOCK_THREAD_CPUTIME_ID);
	cgroup_tree_walk(root, "/", keep_if_wanted, &(Search){ names, id });
	close(root);
	names->next_search = MAX(names->next_search, now - MIN(now, SAVED_TIME)) +
			     SEARCH_SHARE * (clock_read(CLOCK_THREAD_CPUTIME_ID) - start);
}

const char *cgroup_names_find(CgroupNames *names, uint64_t id, uint32_t tid)
{
	void *key = GSIZE_TO_POINTER(id);
	if (!g_hash_table_contains(names->paths, key) && names->machine->cgroupfs &&
	    cgroup_names_id_of(names, tid) != id)
		search_tree(names, id);
	return g_hash_table_lookup(names->paths, key);
}

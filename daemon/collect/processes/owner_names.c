#include "daemon/collect/processes/owner_names.h"

#include "daemon/collect/processes/container_names.h"
#include "libsample/cgroup/cgroup_path.h"

#include <pwd.h>
#include <stdio.h>

enum {
	MAX_NAMES = 2048
};

struct OwnerNames {
	GHashTable
		/*
		 * Names by uid, pod id or container id, which never look alike; NULL for no name.
		 */
		*by_id;
};

OwnerNames *owner_names_new(void)
{
	OwnerNames *names = g_new(OwnerNames, 1);
	names->by_id = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	return names;
}

void owner_names_free(OwnerNames *names)
{
	g_hash_table_unref(names->by_id);
	g_free(names);
}

/* Not getpwuid(), which may ask a server. */
static char *user_name_find(const char *uid)
{
	FILE *users = fopen("/etc/passwd", "re");
	if (!users)
		return NULL;
	uid_t wanted = g_ascii_strtoull(uid, NULL, 10);
	char line[4096], *name = NULL;
	struct passwd entry, *found;
	while (!name && fgetpwent_r(users, &entry, line, sizeof line, &found) == 0)
		name = entry.pw_uid == wanted ? g_strdup(entry.pw_name) : NULL;
	fclose(users);
	return name;
}

static const char *name_of(OwnerNames *names, const char *id, char *(*find)(const char *id))
{
	if (!id || !*id)
		return NULL;
	if (!g_hash_table_contains(names->by_id, id))
		g_hash_table_insert(names->by_id, g_strdup(id), find(id));
	return g_hash_table_lookup(names->by_id, id);
}

const char *owner_names_of_cgroup(OwnerNames *names, const char *cgroup)
{
	if (g_hash_table_size(names->by_id) >= MAX_NAMES)
		g_hash_table_remove_all(names->by_id);
	CgroupIds ids = cgroup_ids(cgroup);
	return *ids.pod ? name_of(names, ids.pod, pod_name_find)
			: name_of(names, ids.container, container_name_find);
}

void owner_names_give(OwnerNames *names, Thread *thread)
{
	if (thread->is_named)
		return;
	const char *host_name = owner_names_of_cgroup(names, thread->cgroup);
	CgroupIds ids = cgroup_ids(thread->cgroup);
	const char *uid = thread->user ?: ids.uid;
	thread_set_names(thread, name_of(names, uid, user_name_find) ?: thread->user, host_name);
}

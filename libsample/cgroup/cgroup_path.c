#include "libsample/cgroup/cgroup_path.h"

#include <glib.h>
#include <stdbool.h>

#define HEX_DIGITS "0123456789abcdef"

enum {
	STATIC_POD_ID_LENGTH = 32, /* a hash of its manifest, without dashes */
	POD_ID_SHOWN = 8,
};

/* Docker, containerd, CRI-O and Podman all put the id in the name of the container's cgroup. */
static const char *find_container(const char *text)
{
	const char *last = NULL;
	for (size_t length; *text; text += MAX(length, 1)) {
		length = strspn(text, HEX_DIGITS);
		last = length == CONTAINER_ID_LENGTH ? text : last;
	}
	return last;
}

/* Under systemd, where a dash nests slices, the id has underscores. */
static void find_pod(const char *path, char *id)
{
	for (const char *at = strstr(path, "kubepods"); at && (at = strstr(at + 1, "pod"));) {
		size_t length = strspn(at + strlen("pod"), HEX_DIGITS "-_");
		if (length == POD_ID_LENGTH || length == STATIC_POD_ID_LENGTH)
			g_strlcpy(id, at + strlen("pod"), length + 1);
	}
	g_strdelimit(id, "_", '-');
}

CgroupIds cgroup_ids(const char *path)
{
	CgroupIds ids = { 0 };
	if (!path)
		return ids;
	g_strlcpy(ids.container, find_container(path) ?: "", sizeof ids.container);
	find_pod(path, ids.pod);
	const char *slice = strstr(path, "/user.slice/user-");
	const char *uid = slice ? slice + strlen("/user.slice/user-") : "";
	size_t length = strspn(uid, G_CSET_DIGITS);
	if (length < sizeof ids.uid && g_str_has_prefix(uid + length, ".slice"))
		g_strlcpy(ids.uid, uid, length + 1);
	return ids;
}

static bool is_unit(const char *part)
{
	return g_str_has_suffix(part, ".service") || g_str_has_suffix(part, ".scope");
}

char *cgroup_service(const char *path, const char *host_name)
{
	if (!path)
		return NULL;
	CgroupIds ids = cgroup_ids(path);
	if (*ids.pod)
		return host_name ? g_strdup(host_name)
				 : g_strdup_printf("pod-%.*s", POD_ID_SHOWN, ids.pod);
	g_auto(GStrv) parts = g_strsplit(path, "/", -1);
	for (size_t i = g_strv_length(parts); i-- > 0;) {
		/*
		 * Podman gives this name to a container that its parent unit exists to run, so the
		 * unit is the service.
		 */
		if (i && g_str_has_prefix(parts[i], "libpod-payload-") &&
		    g_str_has_suffix(parts[i - 1], ".service"))
			continue;
		if (find_container(parts[i]))
			return host_name ? g_strdup(host_name)
					 : g_strndup(ids.container, CONTAINER_ID_SHOWN);
		if (is_unit(parts[i]))
			return g_strdup(parts[i]);
	}
	return g_path_get_basename(path);
}

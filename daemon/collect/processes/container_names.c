#include "daemon/collect/processes/container_names.h"

#include <fcntl.h>
#include <glib.h>
#include <json.h>
#include <stdbool.h>
#include <sys/stat.h>
#include <unistd.h>

#define POD_LOGS "/var/log/pods"
#define DOCKER_SETTINGS "/etc/docker/daemon.json"
#define DOCKER_ROOT "/var/lib/docker"
#define PODMAN_LIST "/var/lib/containers/storage/%s-containers/%s.json"

enum {
	MAX_JSON_SIZE = 1 << 20
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_object, json_object_put)

/* kubelet makes the directory NAMESPACE_NAME_ID, and neither name can have an underscore. */
char *pod_name_find(const char *id)
{
	g_autoptr(GDir) logs = g_dir_open(POD_LOGS, 0, NULL);
	for (const char *entry; logs && (entry = g_dir_read_name(logs));) {
		g_auto(GStrv) parts = g_strsplit(entry, "_", 3);
		if (g_strv_length(parts) == 3 && g_str_equal(parts[2], id))
			return g_str_equal(parts[0], "default")
				       ? g_strdup(parts[1])
				       : g_strconcat(parts[0], "/", parts[1], NULL);
	}
	return NULL;
}

static json_object *read_json(const char *path)
{
	int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	if (fd < 0)
		return NULL;
	struct stat status;
	bool is_usable = fstat(fd, &status) == 0 && S_ISREG(status.st_mode) &&
			 status.st_size <= MAX_JSON_SIZE;
	json_object *content = is_usable ? json_object_from_fd(fd) : NULL;
	close(fd);
	return content;
}

static const char *as_text(json_object *value)
{
	return json_object_is_type(value, json_type_string) ? json_object_get_string(value) : NULL;
}

static json_object *member(json_object *object, const char *key)
{
	json_object *value = NULL;
	json_object_object_get_ex(object, key, &value);
	return value;
}

static json_object *element(json_object *array, size_t index)
{
	return json_object_is_type(array, json_type_array) ? json_object_array_get_idx(array, index)
							   : NULL;
}

static char *docker_name(const char *id)
{
	g_autoptr(json_object) settings = read_json(DOCKER_SETTINGS);
	g_autofree char *path =
		g_build_filename(as_text(member(settings, "data-root")) ?: DOCKER_ROOT,
				 "containers", id, "config.v2.json", NULL);
	g_autoptr(json_object) config = read_json(path);
	const char *name = as_text(member(config, "Name"));
	return name ? g_strdup(name + (*name == '/')) : NULL;
}

static char *podman_name(const char *id, const char *driver, const char *list)
{
	g_autofree char *path = g_strdup_printf(PODMAN_LIST, driver, list);
	g_autoptr(json_object) containers = read_json(path);
	json_object *container;
	for (size_t i = 0; (container = element(containers, i)); i++)
		if (!g_strcmp0(as_text(member(container, "id")), id))
			return g_strdup(as_text(element(member(container, "names"), 0)));
	return NULL;
}

char *container_name_find(const char *id)
{
	static const char *const drivers[] = { "overlay", "btrfs", "zfs", "vfs" };
	char *name = docker_name(id);
	for (size_t i = 0; !name && i < G_N_ELEMENTS(drivers); i++)
		name = podman_name(id, drivers[i], "containers")
			       ?: podman_name(id, drivers[i], "volatile-containers");
	return name;
}

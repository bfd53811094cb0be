/*
 * Finds the container, pod, user and service that a cgroup's path names. A path may be NULL, and
 * then names none.
 */
#pragma once

enum {
	CONTAINER_ID_LENGTH = 64,
	CONTAINER_ID_SHOWN = 12,
	POD_ID_LENGTH = 36,
};

/* Each is empty when the path has none. */
typedef struct {
	char container[CONTAINER_ID_LENGTH + 1]; /* the innermost */
	char pod[POD_ID_LENGTH + 1];		 /* as Kubernetes writes it */
	char uid[11];				 /* of a user's slice, in decimal */
} CgroupIds;

CgroupIds cgroup_ids(const char *path);

/*
 * The service that a cgroup belongs to: its pod, or else the innermost systemd unit or container,
 * or else the last part of its path. `host_name` is what the host calls that pod or container, or
 * NULL. The result is to be freed.
 */
char *cgroup_service(const char *path, const char *host_name);

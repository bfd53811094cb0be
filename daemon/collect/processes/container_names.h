/*
 * What the host calls a pod or a container, by the files that kubelet, Docker and Podman keep. Only
 * root can write those. Each function gives NULL, or a name to be freed.
 */
#pragma once

/* "NAMESPACE/NAME", or "NAME" in the default namespace. */
char *pod_name_find(const char *id);
char *container_name_find(const char *id);

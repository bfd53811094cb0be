/* The value of --by. */
#pragma once

#include "tools/profile/keys.h"

#define KEYS_HELP \
	"symbol, namespace, image, build_id, line, file, definition, address, process, comm, pid, tid, cpu, cgroup, container, service, user, wait, waker, waker_symbol, waker_process, waker_pid, waker_tid, host"

/* "comm,symbol"; NULL means image,symbol, and `line` adds `file`. Fails with a usage error. */
bool keys_parse(const char *typed, Keys *keys, GError **error);

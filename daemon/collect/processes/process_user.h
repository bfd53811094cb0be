/* The user that a process runs as. No record tells it, so /proc is asked, ever less often. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
	char uid[11]; /* the effective one, in decimal; empty when unknown */
	uint64_t first_check, next_check;
} ProcessUser;

/*
 * The user of a child, or after an exec. Root is not inherited, since such a process may become
 * anybody before it is first seen.
 */
ProcessUser process_user_inherit(const ProcessUser *user);

/* True if it changed. This reads nothing that the process can hold up. */
bool process_user_update(ProcessUser *user, const char *procfs, uint32_t pid);

/* Whom a process runs as. No record tells that, so /proc is asked, and less often as time goes by.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
	char uid[11]; /* the effective one, in decimal; empty when unknown */
	uint64_t first_check, next_check;
} ProcessUser;

/* For a child, or the next program. Root's may become anybody before it is first seen. */
ProcessUser process_user_inherit(const ProcessUser *user);

/* True if it changed. This reads nothing that the process can hold up. */
bool process_user_update(ProcessUser *user, const char *procfs, uint32_t pid);

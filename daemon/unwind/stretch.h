/*
 * A run of frames on the native stack that only their language's runtime can walk, such as a JVM's
 * compiled methods. An unwinder that arrives at the innermost one goes on past the outermost.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
	/* A runtime notes its stack pointer before it aligns that for a call into native code. */
	STRETCH_SLACK = 64,
};

typedef struct {
	uint64_t sp; /* of the innermost frame */
	uint64_t caller_pc, caller_sp, caller_fp;
	uint16_t first_frame, frame_count; /* among those of its trace */
	uint32_t cut; /* a CutReason, if the walk did not get as far as a native caller */
} Stretch;

static inline bool stretch_starts_at(const Stretch *stretch, uint64_t sp)
{
	return stretch->sp - sp <= STRETCH_SLACK;
}

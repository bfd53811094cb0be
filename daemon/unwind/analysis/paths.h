/*
 * Follows every path from a line of decoded code, and gives each line that it reaches its frame.
 *
 * Machine code does not say where functions start, nor which calls return, so each start is only
 * supposed, and so is the return from each call. What follows confirms it by returning with the
 * frame gone, or by meeting lines that already have the same frame. What follows refutes it by
 * doing either with another frame, or by overwriting one of the caller's registers.
 */
#pragma once

#include "daemon/unwind/analysis/decoded.h"
#include "daemon/unwind/analysis/frame_state.h"

typedef struct Paths Paths;

/*
 * Callbacks that say whether a function starts at an address. `is_function` is asked about
 * addresses outside the decoded code.
 */
typedef struct {
	bool (*is_function)(void *context, uint64_t address);
	void *context;
	/* Optional, and slow: whether the file exports a function that starts there. */
	bool (*is_exported)(void *context, uint64_t address);
} FunctionLookup;

/* `decoded` must outlive the result. It gets `is_entry` set on the functions that are found. */
Paths *paths_new(Decoded *decoded, const FunctionLookup *lookup);
void paths_free(Paths *paths);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Paths, paths_free)

/* When paths_try() keeps the frames that it has found. */
typedef enum {
	UNLESS_REFUTED,	  /* for a start that is known from elsewhere */
	IF_LIKE_FUNCTION, /* if confirmed, or if it makes calls and each as the ABI says */
	IF_CONFIRMED,
	IF_NEVER_RETURNS, /* for a root: if none of its calls is seen to lead to a return */
} Acceptance;

/*
 * Supposes that `line`, which has not been reached, has this frame, and follows all paths from it.
 * If `acceptance` is not met, it forgets their frames and returns false.
 */
bool paths_try(Paths *paths, uint32_t line, const FrameState *state, Acceptance acceptance);

/* NULL for a line that was not reached. Valid until the next try. */
const FrameState *paths_state(const Paths *paths, uint32_t line);

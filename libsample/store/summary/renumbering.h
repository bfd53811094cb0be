/*
 * Gives the threads, images, functions and frames of several files their ids in one new file, and
 * defines each there once. It keeps only hashes, so no file's tables outlast that file's turn.
 */
#pragma once

#include "libsample/store/encode/frame_codes.h"
#include "libsample/store/format/chunk.h"
#include "libsample/store/tables.h"

typedef struct Renumbering Renumbering;

/* A frame in terms of the new file. */
typedef struct {
	uint64_t place;	   /* twice its offset from the function's start, plus 1 for a return */
	uint32_t function; /* 0 only for no frame at all */
} FrameKey;

/* `packer` must outlive it. */
Renumbering *renumbering_new(Packer *packer);
void renumbering_free(Renumbering *ids);

/*
 * Between these two calls, the indexes that are passed below refer to `tables`. renumbering_end()
 * writes the new definitions.
 */
void renumbering_begin(Renumbering *ids, const Tables *tables);
void renumbering_end(Renumbering *ids);

uint32_t renumbering_thread(Renumbering *ids, uint32_t thread);
/*
 * A thread's label: the id of the one thread that stands for all with the same comm, cgroup, user,
 * host name and executable.
 */
uint32_t renumbering_label(Renumbering *ids, uint32_t thread);
/*
 * The key of the frame at `index`. Functions take the least room when their frames are asked for in
 * order.
 */
FrameKey renumbering_key(Renumbering *ids, uint32_t index);

/*
 * The frame's number, from 1. Only after renumbering_put_frames() is the frame in the file, and its
 * id known to frame_code().
 */
uint32_t renumbering_frame(Renumbering *ids, FrameKey key);
const FrameCodes *renumbering_put_frames(Renumbering *ids);

/* Whether it holds more than a summary may. */
bool renumbering_is_full(const Renumbering *ids);

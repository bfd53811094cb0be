/*
 * Decides which binaries keep their descriptors. An open file keeps its file system from being
 * unmounted and its blocks from being freed, so one is held only while the mapping that it was
 * opened through lasts. No record tells of an unmapping: /proc is asked once a second.
 */
#pragma once

#include "daemon/collect/code/binary.h"

typedef struct HeldFiles HeldFiles;

HeldFiles *held_files_new(Binaries *binaries);
/* After loader_stop(). */
void held_files_free(HeldFiles *held);

/* Whether there is room to open another file before any sample needs it. */
bool held_files_have_room(const HeldFiles *held, size_t being_opened);

/* Call it about once a second. */
void held_files_check(HeldFiles *held, uint64_t now);
/*
 * Call it when all samples up to `time` have been resolved. It closes the files whose mappings a
 * check found gone. True if such a check waits for a later `time`.
 */
bool held_files_advance(HeldFiles *held, uint64_t time);
void held_files_close_all(HeldFiles *held);

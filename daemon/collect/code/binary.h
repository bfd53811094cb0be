/*
 * One ELF file with one content, shared by all that map it: its image, and the pages of unwind
 * rules that have been asked for. Loaders do its reading, one at a time, so a file whose server is
 * dead holds up only one of them. For the drain thread.
 */
#pragma once

#include "daemon/collect/code/binary_file.h"
#include "daemon/collect/code/loading.h"
#include "daemon/collect/code/rule_pages.h"
#include "daemon/runtimes/runtime.h"

/* Start it as { loading }. */
typedef struct {
	const Loading *loading;
	GQueue held;   /* those with a descriptor, the one used longest ago first */
	GQueue asking; /* those with frames whose names no loader has been sent for */
	GHashTable *by_stamp;
	uint32_t last_id;
} Binaries;

typedef struct Binary Binary;

/* Once every binary has been released. */
void binaries_clear(Binaries *binaries);
/* Sends loaders for the names of all frames so far. */
void binaries_name(Binaries *binaries);

/*
 * Owns `elf` from now on, which was opened for `use`, and its `interpreter`, if any. `stamp` is as
 * for binary_file_new(). Gives a reference to its binary, which is an earlier one if the file is.
 */
Binary *binaries_add(Binaries *binaries, ElfFile *elf, Interpreter *interpreter,
		     const FileStamp *stamp, const FileUse *use);
Binary *binary_ref(Binary *binary);
void binary_unref(Binary *binary);

/* What never changes about it. */
typedef struct {
	uint32_t id; /* that no other has had */
	FileStamp stamp;
	const ImageInfo *info;
	Interpreter *interpreter; /* NULL for most */
} BinaryFacts;

const BinaryFacts *binary_facts(const Binary *binary);

/* Owns `fd` from now on: another descriptor of its file, opened for `use`. */
void binary_offer(Binary *binary, int fd, const FileUse *use);
/* The mapping that its descriptor was opened through; NULL while it has none. */
const FileUse *binary_holder(const Binary *binary);
/* When it was last needed, on CLOCK_MONOTONIC, to within a second. */
uint64_t binary_used_at(const Binary *binary);
/* Closes the descriptor, once the frames so far have their names. */
void binary_close(Binary *binary);

/* Has a loader look whether the held file is still as it was. False if that cannot be told. */
bool binary_check(Binary *binary);
/* The last moment at which it is known to have been so. 0 once it has been written to. */
uint64_t binary_checked_at(const Binary *binary);
/* Whether a loader has been at it for so long that nothing should wait. */
bool binary_is_late(const Binary *binary);

/* Lent until the next call, or the next trimming of the budget. */
Image *binary_image(Binary *binary, uint64_t now);
/* Asks for the names of frames in that image. If any is new, binary_read_through() must follow. */
bool binary_ask(Binary *binary, const Frame *frames, size_t count);
/*
 * NULL if the page is yet to be compiled: then binary_read_through() must follow, unless `cut` has
 * been set to why it will not be. Valid until the next trimming of the budget.
 */
const RulePage *binary_rules(Binary *binary, uint64_t number, CutReason *cut);
/* Visits the pages that earlier runs needed, the first time after they have been loaded. */
void binary_take_hot_rules(Binary *binary, RulePageVisitor *visit, void *context);
/* Starts on what has been asked for. A closed file is opened again through `use`. */
void binary_read_through(Binary *binary, const FileUse *use);

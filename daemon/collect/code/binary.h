/*
 * One ELF file with one content, shared by all that map it: its image, and the pages of unwind
 * rules that have been asked for. Loaders do its reading, one at a time, so a file whose server is
 * dead holds up only one of them. For the drain thread.
 */
#pragma once

#include "daemon/collect/code/binary_file.h"
#include "daemon/collect/code/load_context.h"
#include "daemon/collect/code/rule_pages.h"
#include "daemon/runtimes/runtime.h"

/* Start it as { loading }. */
typedef struct {
	const LoadContext *load_context;
	GQueue held;   /* the binaries with an open file, least recently used first */
	GQueue asking; /* the binaries with frames whose names no loader is looking for yet */
	GHashTable *by_stamp;
	uint32_t last_id;
} Binaries;

typedef struct Binary Binary;

/* Call it once every binary has been released. */
void binaries_clear(Binaries *binaries);
/* Starts loaders on the names of all frames so far. */
void binaries_find_names(Binaries *binaries);

/*
 * Owns `elf`, which was opened for `use`, and `interpreter`, which may be NULL. `stamp` is as for
 * binary_file_new(). Returns a new reference to the file's binary, which is an existing one if the
 * same file was added before.
 */
Binary *binaries_add(Binaries *binaries, ElfFile *elf, Interpreter *interpreter,
		     const FileStamp *stamp, const FileUse *use);
Binary *binary_ref(Binary *binary);
void binary_unref(Binary *binary);

/* The parts of a binary that never change. */
typedef struct {
	uint32_t id; /* never used for another binary */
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

/* Has a loader check that the open file is unchanged. False if it is closed or was written to. */
bool binary_check(Binary *binary);
/* When the file was last known to be unchanged. 0 once it has been written to. */
uint64_t binary_checked_at(const Binary *binary);
/* Whether a loader has been busy with it for so long that nothing should wait any more. */
bool binary_is_late(const Binary *binary);

/* The image is borrowed until the next call, or the next trimming of the budget. */
Image *binary_image(Binary *binary, uint64_t now);
/*
 * Asks for the names of frames in binary_image(). True if any is new, and then the caller must call
 * binary_start_loading().
 */
bool binary_ask(Binary *binary, const Frame *frames, size_t count);
/*
 * A page of unwind rules, valid until the next trimming of the budget. NULL if it is not compiled
 * yet: then either `cut` says why it will not be, or the caller must call binary_start_loading().
 */
const RulePage *binary_rules(Binary *binary, uint64_t number, CutReason *cut);
/* Visits the pages that earlier runs needed, the first time after they have been loaded. */
void binary_take_hot_rules(Binary *binary, RulePageVisitor *visit, void *context);
/* Starts loading the requested rules and names. A closed file is opened again through `use`. */
void binary_start_loading(Binary *binary, const FileUse *use);

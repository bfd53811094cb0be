/*
 * The file behind one mapping of code. The kernel's name for a file may be another's too, now or a
 * moment later, so each mapping is tied to its binary by a look that was taken after it was made.
 */
#pragma once

#include "daemon/collect/code/held_files.h"
#include "daemon/collect/processes/task.h"
#include "daemon/unwind/walk.h"

typedef struct MappedFiles MappedFiles;
typedef struct MappedFile MappedFile;

MappedFiles *mapped_files_new(Binaries *binaries, const HeldFiles *held);
/* After loader_stop(), and after everything that holds a file. */
void mapped_files_free(MappedFiles *files);

/* The bounds on when a mapping was made. A record gives the exact time, in `by`. */
typedef struct {
	uint64_t by;	/* the latest possible time */
	uint64_t after; /* the earliest possible time; UINT64_MAX if `by` is exact */
} MapTime;

MappedFile *mapped_file_new(MappedFiles *files, const MapRecord *map, MapTime time);
/*
 * For anonymous memory, which may hold code that was moved there from a file, as to huge pages.
 * `beside` is a mapping of that file next to it. Opening compares the bytes.
 */
MappedFile *mapped_file_new_beside(MappedFiles *files, const MapRecord *beside, uint64_t time);
/* The same for anonymous memory that replaces `earlier`. NULL if it cannot be a copy of a file. */
MappedFile *mapped_file_new_over(const Mapping *earlier, uint64_t time);
/* For anonymous memory that may hold a runtime's stubs. Opening it finds that out. */
MappedFile *mapped_file_new_stub_arena(MappedFiles *files);
MappedFile *mapped_file_ref(MappedFile *file);
void mapped_file_unref(MappedFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MappedFile, mapped_file_unref)

/* The heap that one MappedFile takes, in bytes. */
size_t mapped_file_memory(void);
/* Whether the two mappings lie at one place, and have one name for their files or none. */
bool mappings_look_alike(const Mapping *a, const Mapping *b);

/* A thread that has the mapping. */
typedef struct {
	const LiveProcess *process;
	uint32_t tid;
} Mapper;

/* For a mapping that has just been made: opens its file while that is still there. */
void mapped_file_prepare(const Mapping *mapping, Mapper mapper);
/* Starts to open the file, if need be. False while it is worth waiting for that. */
bool mapped_file_open(const Mapping *mapping, Mapper mapper);

/* Whether it is yet to be opened. This starts nothing. */
bool mapped_file_is_pending(const Mapping *mapping);

/* Once opening is over: whether it is plain anonymous memory after all, or a memfd without ELF. */
bool mapped_file_is_generated(const MappedFile *file);
bool mapped_file_holds_runtime_stubs(const MappedFile *file);

/* The runtime that an open file holds, and what to add to its addresses; else NULL. */
const Interpreter *mapped_file_interpreter(const Mapping *mapping, uint64_t *bias);

/* Turns frames whose offsets are addresses in the mapping into frames of its image. */
void mapped_file_place(const Mapping *mapping, Mapper mapper, uint64_t now, Frame *frames,
		       size_t count);

/* rule_page_number(), or rule_text_number() for the code itself. */
typedef uint64_t PageNumber(uint64_t file_offset);

/*
 * The rules at an address, once opening is over. CODE_NOT_LOADED has started to compile them,
 * unless its `cut` says why they will not come.
 */
FoundCode mapped_file_code(const Mapping *mapping, Mapper mapper, uint64_t address,
			   PageNumber *page_of);

/*
 * The id of the mapping's binary, or 0 if that is not open. With an id, `offset` is set to where
 * the mapping starts in the ELF.
 */
uint32_t mapped_file_id(const Mapping *mapping, uint64_t *offset);
/* As binary_take_hot_rules(), for a mapping that has given a page. */
void mapped_file_take_hot_rules(const Mapping *mapping, RulePageVisitor *visit, void *context);

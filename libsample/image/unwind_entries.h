/*
 * The entries of a file's call frame information (FDEs), by the code that each covers. They come
 * from .eh_frame and then .debug_frame. Immutable, so any thread may use them; reading one reads
 * the file.
 */
#pragma once

#include "libsample/image/frame_section.h"

typedef struct UnwindEntries UnwindEntries;

/* Empty when the file has none, or they are damaged. `file` must outlive them. */
UnwindEntries *unwind_entries_new(const ElfFile *file);
void unwind_entries_free(UnwindEntries *entries);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(UnwindEntries, unwind_entries_free)

/*
 * Replaces the .debug_frame with `frames`, which describe the same `file` but come from elsewhere.
 * Call it before any other use.
 */
void unwind_entries_use_debug_frames(UnwindEntries *entries, const ElfFile *file, GBytes *frames);

/* Roughly, their bytes on the heap. */
size_t unwind_entries_size(const UnwindEntries *entries);

/*
 * Looks up entries, for one thread. It keeps what it last read, so ascending addresses cost few
 * reads.
 */
typedef struct UnwindFinder UnwindFinder;

UnwindFinder *unwind_finder_new(const UnwindEntries *entries);
void unwind_finder_free(UnwindFinder *finder);

/* The ELF addresses [start, end) of the entry that covers `address`. */
bool unwind_finder_find(UnwindFinder *finder, uint64_t address, uint64_t *start, uint64_t *end);

/* `entry` is valid only during the call. */
typedef void UnwindEntryVisitor(void *context, const UnwindEntry *entry);

/*
 * Visits the entries that overlap [start, end): those of .debug_frame, then those of .eh_frame,
 * each in order of address. False when some could not be read, as when the file was truncated.
 */
bool unwind_entries_visit(const UnwindEntries *entries, uint64_t start, uint64_t end,
			  UnwindEntryVisitor *visit, void *context);

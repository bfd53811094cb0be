/*
 * The loader's job of finding out which file a mapping is of, and proving it. Where the kernel's
 * name for a file may be another's too, the proof is the mapping itself or the process's memory.
 */
#pragma once

#include "daemon/collect/code/file_match.h"
#include "daemon/collect/code/file_opener.h"
#include "daemon/collect/machine.h"

typedef struct {
	const Replay *replay;
	const char *procfs;
	FileName name; /* a replay may fill in its identity */
	FileUse use;
	/* For a mapping found in /proc, a time before it was made. Else UINT64_MAX. */
	uint64_t made_after;
	/* Anonymous memory, beside or in place of `use`, that may hold a copy of its code. */
	uint64_t copy_start, copy_end;
	/* The file that last had this name, or NULL for both. */
	const FileStamp *known_stamp;
	const ImageInfo *known_build;
} FileSearch;

typedef struct {
	UnnamedReason failure; /* UNNAMED_UNKNOWN if it was found */
	ElfFile *elf;	       /* NULL if it is the known file */
	int fd;		       /* of the known file, if that was found; else -1 */
	bool has_stamp;	       /* false for the vDSO, and in a replay */
	FileStamp stamp;
	NameTrust trust;
	/* Only its name was matched, which is not unique; `route` is how it was reached. */
	bool is_unproven;
	FileRoute route;
	uint64_t copy_base; /* the address that offset 0 of the file would have in the copy */
} FoundFile;

FoundFile file_search_run(FileSearch *search);

/* Whether an overlay may have copied the file up since the mapping, which then has the old one. */
bool file_may_be_newer(const NameTrust *trust, const FileStamp *stamp, uint64_t made_after);
/* Whether a mapping at that file offset is of this ELF's code. */
bool build_holds_offset(const ImageInfo *build, uint64_t offset);

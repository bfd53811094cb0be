/* One file being looked for, and what has been found so far. */
#pragma once

#include "tools/debuginfo/timed_opener.h"

typedef struct {
	const ImageInfo *image;
	bool debug;
	/* without a build-id, only the debuglink's CRC identifies a debug file */
	bool has_checksum;
	uint32_t checksum;
	ElfFile *found;
	ElfFile *symbols_only; /* the right build, but without DWARF */
	char *other_build;     /* the path of the first that was refused */
} WantedFile;

void wanted_file_clear(WantedFile *wanted);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WantedFile, wanted_file_clear)

/* Owns `file` from now on, which may be NULL. False when it is another build. */
bool wanted_file_consider(WantedFile *wanted, ElfFile *file);
void wanted_file_try_path(WantedFile *wanted, TimedOpener *opener, const char *path);

bool has_dwarf(const ElfFile *file);

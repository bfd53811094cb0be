/* One file being looked for, and what has been found so far. */
#pragma once

#include "libsample/image/elf_file.h"

typedef struct {
	const ImageInfo *image;
	bool debug;
	bool has_checksum; /* without a build-id, only the debuglink knows the debug file */
	uint32_t checksum;
	ElfFile *found;
	ElfFile *symbols_only; /* the right build, but without DWARF */
	char *other_build;     /* the path of the first that was refused */
} Quest;

void quest_clear(Quest *quest);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Quest, quest_clear)

/* Takes `file`, which may be NULL. False when it is another build. */
bool quest_consider(Quest *quest, ElfFile *file);
void quest_try_path(Quest *quest, const char *path);

bool has_dwarf(const ElfFile *file);

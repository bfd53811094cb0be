/* Finds the files of one recorded build, and refuses those of any other. */
#pragma once

#include "libsample/image/elf_file.h"
#include "tools/debuginfo/dwarf_file.h"
#include "tools/debuginfo/options.h"

typedef struct {
	/*
	 * Returns a descriptor for the binary or debug file of that identity, or -1. The search
	 * owns it, and checks the file's build as it does any other's.
	 */
	int (*open)(void *data, const Identity *identity, bool debug);
	void *data;
	GDestroyNotify release; /* may be NULL */
} FileSource;

typedef struct Search Search;

Search *search_new(const DebugOptions *options, GError **error);
void search_free(Search *search);
void search_add_source(Search *search, const FileSource *source);

TimedOpener *search_opener(const Search *search);

/* Keeps a sentence for the user, once, and adds its full stop. */
void search_note(Search *search, const char *format, ...) G_GNUC_PRINTF(2, 3);
const char *const *search_notes(Search *search);

/* Each gives a new reference, or NULL. A binary is downloaded only when `may_download`. */
ElfFile *search_binary(Search *search, const ImageInfo *image, bool may_download, GError **error);
/* A file with DWARF, or failing that one with a .symtab. `binary` may be NULL. */
ElfFile *search_debug_file(Search *search, const ImageInfo *image, ElfFile *binary);
/* The dwz file that `debug_file` shares DWARF with. */
ElfFile *search_shared_file(Search *search, const ElfFile *debug_file);
/* The .dwp file of `debug_file`. `dwarf` is that file's DWARF, and uses the .dwp from then on. */
ElfFile *search_dwp(Search *search, const ImageInfo *image, const ElfFile *debug_file,
		    DwarfFile *dwarf);

/* A .dwp file has no build-id, so a FileSource knows it by this hash of its binary's identity. */
Identity dwp_identity(const Identity *binary);

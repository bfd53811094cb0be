/*
 * Tells Ada's symbols from others. GNAT spells Shop.Total as shop__total, which is a valid name in
 * C too. Only the rest of the file shows which it is, so this is decided while the file is open.
 */
#pragma once

#include "libsample/image/elf_file.h"

/* Whether one file uses GNAT's runtime. */
typedef enum {
	GNAT_NOT_ASKED = 0,
	GNAT_UNUSED,
	GNAT_USED,
} GnatUse;

/*
 * Whether `name`, a symbol of `file`, is Ada's. The first name that looks like Ada's costs a read
 * of all the file's names; `use` caches the outcome.
 */
bool gnat_is_symbol(const ElfFile *file, const char *name, GnatUse *use);

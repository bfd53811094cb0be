/*
 * Tells Ada's symbols from others. GNAT spells Shop.Total as shop__total, which is a name in C too,
 * so only the file can tell, and it is asked while it is at hand.
 */
#pragma once

#include "libsample/image/elf_file.h"

/* What is known of one file. */
typedef enum {
	GNAT_NOT_ASKED = 0,
	GNAT_UNUSED,
	GNAT_USED,
} GnatUse;

/* Whether `name`, a symbol of `file`, is Ada's. The first that may be costs a read of all names. */
bool gnat_is_symbol(const ElfFile *file, const char *name, GnatUse *use);

/* MiniDebugInfo: an xz-compressed ELF in .gnu_debugdata, with the symbols that .dynsym lacks. */
#pragma once

#include "libsample/image/elf_file.h"

/* NULL when there is none, or it is damaged or unpacks to more than 32 MiB. */
ElfFile *mini_debug_info_open(const ElfFile *file);

/*
 * Sections for a file that has no section headers, made from what the dynamic linker reads: .dynsym
 * and what goes with it, the relocations, the PLT, a .text for each executable segment, and the
 * .go.buildinfo that marks a Go program. Their numbers differ from the section numbers in the
 * file's symbols.
 */
#pragma once

#include "libsample/image/elf_headers.h"

/* Replaces the sections of `headers`. What is damaged or missing is left out. */
void dynamic_sections_fill(ElfHeaders *headers, const ByteSource *source);

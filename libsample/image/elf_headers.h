/* The three kinds of header in an ELF, parsed into one form for both classes. */
#pragma once

#include "libsample/image/byte_source.h"
#include "libsample/image/elf_file.h"

typedef struct {
	size_t word; /* 4 or 8 */
	uint16_t type;
	uint16_t machine;
	uint64_t entry;
	uint64_t extent; /* where the last thing that a header describes ends */
	Elf64_Phdr *segments;
	size_t segment_count;
	ElfSection *sections;
	size_t section_count;
	char *section_names;
} ElfHeaders;

/*
 * Returns NULL on success, or else what is wrong, in words that can follow a path. Clear the
 * headers in either case. The kernel runs a file without looking at its sections, so where they are
 * missing or damaged, those of dynamic_sections.h stand in.
 */
const char *elf_headers_read(ElfHeaders *headers, const ByteSource *source);
void elf_headers_clear(ElfHeaders *headers);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ElfHeaders, elf_headers_clear)

/* IDENTITY_NONE when the file has none. */
Identity elf_headers_build_id(const ElfHeaders *headers, const ByteSource *source);

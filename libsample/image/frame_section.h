/* The records of an .eh_frame or a .debug_frame, read from the file a few at a time. */
#pragma once

#include "libsample/image/cursor.h"
#include "libsample/image/elf_file.h"

typedef struct {
	const ElfFile *file;
	uint64_t address, offset, size;
	GBytes *whole; /* its bytes if they are in memory; else NULL, and the file is read */
	bool is_debug_frame;
} FrameSection;

/* A section's bytes, inflated if they are compressed. NULL if there are more than `limit`. */
GBytes *frame_section_read_whole(const ElfFile *file, const ElfSection *section, size_t limit);

/* Call frame instructions. */
typedef struct {
	const uint8_t *bytes;
	size_t size;
} FrameProgram;

/* An FDE, with what it takes from its CIE. */
typedef struct {
	uint64_t start, end; /* ELF addresses */
	uint64_t code_alignment;
	int64_t data_alignment;
	uint64_t return_column;
	bool is_signal_frame;
	bool from_debug_frame;
	FrameProgram initial;
	FrameProgram program;
} UnwindEntry;

/* Keeps the bytes and the CIEs last read, so it serves one thread. */
typedef struct FrameReader FrameReader;

FrameReader *frame_reader_new(const FrameSection *section);
void frame_reader_free(FrameReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FrameReader, frame_reader_free)

typedef enum {
	FRAME_RECORD_ENTRY,
	FRAME_RECORD_OTHER, /* a CIE, or an FDE that makes no sense */
	FRAME_RECORD_NONE,  /* the end, or unreadable */
} FrameRecord;

/* Reads the record at `*position`, and moves that on. `entry` is valid until the next call. */
FrameRecord frame_reader_next(FrameReader *reader, uint64_t *position, UnwindEntry *entry);

/* A pointer in a DW_EH_PE_* encoding, which lies at `address`. */
uint64_t frame_address_decode(Cursor *cursor, uint8_t encoding, uint64_t address, bool is_64_bit);

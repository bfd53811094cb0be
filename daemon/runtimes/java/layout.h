/* Where one HotSpot JVM keeps what a walk reads, and what the walk says of a method. */
#pragma once

#include <stdint.h>

enum {
	/* The most bytes of a structure that are read at once. */
	JAVA_MAX_OBJECT = 512,
};

/*
 * How to find a part of a compiled method, by the members of its header: take a pointer, or else
 * the header's own address, and add an int and a short. A member that is not used is 0.
 */
typedef struct {
	uint16_t pointer, offset, short_offset;
} JavaPart;

typedef enum {
	JAVA_PART_CODE,
	JAVA_PART_STUBS, /* which follow the method's own code */
	JAVA_PART_PC_DESCS,
	JAVA_PART_PC_DESCS_END,
	JAVA_PART_SCOPES,
	JAVA_PART_METADATA,
	JAVA_PART_COUNT
} JavaPartId;

/* Offsets and sizes in bytes. */
typedef struct {
	uint16_t release;
	/* The list of code heaps. Java 8 has one heap and no list, and then both are 0. */
	uint16_t list_length, list_items;
	uint16_t heap_start, heap_end, heap_segment_map, heap_segment_bits;
	uint16_t block_size, block_is_used; /* of the header before each blob */
	uint16_t queue_start, queue_size;   /* of the interpreter's code */

	uint16_t blob_read; /* bytes to read: enough for a compiled method's members too */
	uint16_t blob_name, blob_frame_words;
	uint16_t blob_frame_complete; /* only its low half is used, as some releases have no more */
	uint16_t compiled_method, compiled_id, compiled_original_pc;
	JavaPart parts[JAVA_PART_COUNT];
	uint16_t pc_desc_size;

	uint16_t method_const;
	uint16_t const_size; /* the bytecode follows, and then the table of lines */
	uint16_t const_pool, const_words, const_flags, const_code_size, const_name;
	uint16_t pool_size; /* the entries follow */
	uint16_t pool_class, pool_length;
	uint16_t pool_file, class_file; /* one of these two is 0 */
	uint16_t class_name;
	uint16_t symbol_length, symbol_text;

	uint16_t thread_stack_base, thread_stack_size, thread_anchor;
	uint16_t call_anchor; /* in a JavaCallWrapper */
	uint16_t anchor_sp, anchor_pc, anchor_fp;
} JavaLayout;

/* The symbols that lead to the JVM's tables of its own structures. */
typedef enum {
	JAVA_FIELDS,
	JAVA_FIELD_STRIDE,
	JAVA_FIELD_TYPE,
	JAVA_FIELD_NAME,
	JAVA_FIELD_OFFSET,
	JAVA_FIELD_ADDRESS,
	JAVA_TYPES,
	JAVA_TYPE_STRIDE,
	JAVA_TYPE_NAME,
	JAVA_TYPE_SIZE,
	JAVA_SYMBOL_COUNT
} JavaSymbolId;

typedef struct JavaTarget {
	uint64_t symbols[JAVA_SYMBOL_COUNT]; /* ELF addresses; the other members are per process */
	uint64_t id;			     /* random, so that no two JVMs share cached code */
	/* The addresses of variables, which the JVM sets as it starts. */
	uint64_t heaps, interpreter, call_stub_return;
	uint64_t writes_perf_map; /* the address of DumpPerfMapAtExit; 0 if there is no such flag */
	JavaLayout layout;
} JavaTarget;

enum {
	JAVA_MAX_TEXT = 512, /* bytes; a longer name is cut */
	JAVA_MAX_LINES = 16 << 10,
	/* From this release on, no byte of a packed number is 0. */
	JAVA_PACKS_WITHOUT_ZERO = 20,
};

/*
 * A TRACE_FUNCTION. The three names follow it, each cut to JAVA_MAX_TEXT, and then the lines. A
 * frame's number is 1 more than the index of its bytecode, or 0 if that is not known.
 */
typedef struct {
	uint16_t class_length, name_length, file_length;
	uint16_t lines_size;
	uint16_t release;
} JavaFunction;

/* Adds one byte to a packed number, which has up to five. Gives whether another follows. */
static inline int java_unpack_byte(uint32_t *number, uint8_t byte, unsigned index, uint16_t release)
{
	*number += (uint32_t)(byte - (release >= JAVA_PACKS_WITHOUT_ZERO)) << 6 * index;
	return byte >= 192 && index < 4;
}

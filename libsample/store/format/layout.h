/* The numbers that writer and reader agree on. doc/format.md describes what they mean. */
#pragma once

#include <stdint.h>

#define FILE_MAGIC "\x89TALLY\r\n"

enum {
	FILE_MAGIC_SIZE = 8,
	PREAMBLE_SIZE = 16, /* the magic, the version and the salt */
	MAX_COLUMNS = 16,
};

/* A reader refuses what goes past these. */
enum {
	MAX_FILE_SIZE = 256 << 20, /* both as stored, and with all chunks unpacked */
	MAX_CHUNK_SIZE = 32 << 20, /* likewise */
	MAX_HEADER_SIZE = 1 << 20,
	MAX_IMAGES = 1 << 15,
	MAX_PROCESSES = 1 << 20,
	MAX_THREADS = 1 << 18,
	MAX_FUNCTIONS = 1 << 21,
	MAX_FRAMES = 1 << 21,
	MAX_NODES = 1 << 23,
	MAX_SEGMENT_ROWS = 1 << 18,
	MAX_NAME_SOURCES = 64,
	MAX_FACTS = 1 << 10,
	MAX_COVERAGE = 1 << 20, /* intervals, losses and gaps, each */
	MAX_READINGS = 1 << 19, /* of vital signs, and the cgroups that they are of */
	MAX_LOG_ENTRIES = 1 << 18,
};

/* In ns: the latest time of a reading or of a log entry, and the step of a reading's times. */
#define MAX_MOMENT (INT64_C(1) << 62)
#define VITAL_TICK INT64_C(100000000)

/* A writer cuts longer strings. */
enum {
	MAX_TEXT_LENGTH = 4096,
	MAX_NAME_LENGTH = 16384,
};

/* A chunk refers only to what chunks of earlier types define. */
typedef enum {
	CHUNK_HEADER = 1,
	CHUNK_FACTS = 2,
	CHUNK_IMAGES = 3,
	CHUNK_PROCESSES = 4,
	CHUNK_THREADS = 5,
	CHUNK_FUNCTIONS = 6,
	CHUNK_FRAMES = 7,
	CHUNK_STACKS = 8,
	CHUNK_COVERAGE = 9,
	CHUNK_ROWS = 10,
	CHUNK_TOTALS = 11,
	CHUNK_END = 12,
	CHUNK_SERIES = 13,
	CHUNK_VITALS = 14,
	CHUNK_LOG = 15,
	CHUNK_REQUIRED = 0x80, /* set in a type that a reader must know, or refuse the file */
} ChunkType;

/*
 * The columns of each type of chunk. Column 0, HEADS, has the few numbers that open each segment.
 */
enum {
	HEADS = 0
};

enum {
	HEADER_SUMMARY = 1,
};

enum {
	IMAGE_NUMBERS = 1,
	IMAGE_PATHS,
	IMAGE_FLAGS,
};

enum {
	PROCESS_PIDS = 1,
	PROCESS_STARTS,
	PROCESS_LINEAGE,
	PROCESS_TEXTS,
	PROCESS_EXITS,
	PROCESS_COMMS,
};

enum {
	THREAD_NUMBERS = 1,
	THREAD_TEXTS,
	THREAD_OWNERS,
};

enum {
	FUNCTION_KINDS = 1,
	FUNCTION_GAPS,
	FUNCTION_SIZES,
	FUNCTION_NAMES,
	FUNCTION_EXTRAS,
	FUNCTION_FILES,
	FUNCTION_LINES,
};

enum {
	FRAME_FUNCTIONS = 1,
	FRAME_OFFSETS,
	FRAME_LATE_NAMES,
};

enum {
	STACK_ANCHORS = 1,
	STACK_BASES_LOW,
	STACK_BASES_HIGH,
	STACK_STEPS,
	STACK_RANKS,
	STACK_CALLEE_RANKS,
	STACK_NEW_CALLEES,
};

enum {
	COVERAGE_GAPS = 1,
};

enum {
	ROW_TIMES = 1,
	ROW_THREADS,
	ROW_CPUS,
	ROW_KINDS,
	ROW_GROUP_SIZES,
	ROW_STACKS_LOW,
	ROW_STACKS_HIGH,
	ROW_COUNTS,
	ROW_WEIGHTS,
	ROW_CUTS,
	ROW_MORE_SLOTS,
	ROW_LONGEST,
	ROW_WAKERS,
	ROW_WAKER_STACKS,
	ROW_WEIGHT_ZEROS,
};

enum {
	READING_SUBJECTS = 1,
	READING_IDS,
	READING_ENDS,
	READING_LENGTHS,
	READING_KNOWN,
	READING_VALUES, /* a column for each Vital */
};

enum {
	ENTRY_NUMBERS = 1,
	ENTRY_TEXTS,
};

/* The byte that adds one node to a stack. */
enum {
	STEP_LAST = 1 << 0,
	STEP_EXACT = 1 << 1,
	STEP_OTHER_CALLEE = 1 << 2,
	STEP_NEW_CALLEE = 1 << 3,
	STEP_RANK_SHIFT = 4,
	STEP_RANK_FOLLOWS = 15,
};

#define NOTE_KEY "note"

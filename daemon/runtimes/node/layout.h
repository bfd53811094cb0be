/* Where one version of V8 keeps what a walk reads, and what the walk says of a function. */
#pragma once

#include "daemon/runtimes/trace.h"

/* Offsets in bytes. These are the same in every version, without compressed pointers. */
enum {
	V8_MAP_TYPE = 12,
	V8_ARRAY_LENGTH = 8,
	V8_ARRAY_ITEMS = 16,
	V8_STRING_LENGTH = 12,
	V8_STRING_CONTENT = 16, /* its characters, or the string that has them */
	V8_STRING_SECOND = 24,	/* a second part, an offset, or external characters */
	V8_SCRIPT_SOURCE = 8,
	V8_SCRIPT_NAME = 16,
	V8_SCRIPT_LINE_OFFSET = 24,
	V8_SCRIPT_ID = 64,
	V8_DEBUG_INFO_SCRIPT = 24,
	V8_SCOPE_FLAGS = 8,
	V8_SCOPE_LOCAL_COUNT = 24,
	V8_SCOPE_START = 32, /* where a version has it among the fixed members */
	V8_INSTRUCTIONS_CODE = 8,
	V8_WRAPPER_SHARED = 8,
	V8_SHARED_DATA = 8,
};

/* A `shared` is a SharedFunctionInfo: what all closures of one function have in common. */
typedef struct {
	uint8_t major, minor;
	uint8_t function_shared;
	uint8_t shared_name, shared_script, shared_id;
	uint8_t scope_variables;
	uint8_t instructions_start; /* in the object that holds machine code */
	uint8_t code_size, code_deoptimization, code_positions;
	uint8_t deoptimization_literals, deoptimization_shared, deoptimization_inlinings;
	uint8_t position_flag_bits; /* below each change of offset in a table of positions */
	uint8_t builtin_exit, callback_exit; /* types of frame */
	uint8_t bytecode_positions, bytecode_start;
} NodeLayout;

/* The types of object that a walk tells apart. Their numbers depend on how V8 was built. */
typedef enum {
	V8_FUNCTION,
	V8_SHARED,
	V8_SCRIPT,
	V8_SCOPE,
	V8_CODE,
	V8_INSTRUCTIONS, /* in V8 10, the code itself */
	V8_BYTECODE,
	V8_TYPE_COUNT
} NodeType;

/* What the walk needs to know of one build of Node. Its addresses are those of the ELF. */
typedef struct NodeTarget {
	uint64_t text_start, text_end;
	uint64_t builtins_start, builtins_end; /* within that text, of which the rest is C++ */
	uint16_t types[V8_TYPE_COUNT];
	NodeLayout layout;
	/*
	 * The size of each bytecode, plus 16 for each operand that a prefix makes wider. It is 0
	 * where it is not known.
	 */
	uint8_t bytecode_sizes[256];
} NodeTarget;

enum {
	NODE_MAX_TEXT = 512 /* bytes; a longer name or path is cut */
};

/* A TRACE_FUNCTION. The bytes of the two parts follow it. A frame's number is its line. */
typedef struct {
	uint32_t first_line;
	TraceText name, file;
} NodeFunction;

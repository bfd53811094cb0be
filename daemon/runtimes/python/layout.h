/* Where one version of CPython keeps what a walk reads, and what the walk says of a function. */
#pragma once

#include "daemon/runtimes/trace.h"

/* Offsets in bytes. A member that a version lacks is 0. */
typedef struct {
	uint8_t minor; /* of the version */
	uint8_t free_threaded;
	uint16_t first_interpreter; /* in _PyRuntime */
	uint16_t interpreter_next, interpreter_threads;
	uint8_t thread_next, thread_id;
	uint8_t thread_frame; /* in 3.11 and 3.12, it leads to a _PyCFrame */
	uint8_t cframe_frame, cframe_previous;
	uint8_t frame_size; /* as much as is read */
	uint8_t frame_previous, frame_code, frame_instruction, frame_owner, frame_is_entry;
	uint8_t frame_copy,
		code_copies; /* where each thread may run its own copy of the bytecode */
	uint8_t code_size;   /* from 3.11, the bytecode follows */
	uint8_t code_name, code_file, code_lines, code_first_line, code_first_traceable;
	uint8_t object_type, object_length, type_name;
	uint8_t bytes_data;
	uint8_t text_state,
		text_kind_bit; /* the bits for `compact` and `ascii` follow the kind's */
	uint8_t ascii_data, text_data;
} PythonLayout;

typedef enum {
	PYTHON_CODE,
	PYTHON_TEXT,
	PYTHON_BYTES,
	PYTHON_TYPE_COUNT
} PythonType;

/* What the walk needs to know of one build of CPython. Its addresses are those of the ELF. */
typedef struct PythonTarget {
	uint64_t runtime;
	uint64_t types[PYTHON_TYPE_COUNT];
	PythonLayout layout;
} PythonTarget;

enum {
	PYTHON_MAX_TEXT = 512, /* bytes; a longer name or path is cut */
	PYTHON_MAX_LINES = 16 << 10,
};

/*
 * A TRACE_FUNCTION. The bytes of the three parts follow it. A frame's number is its offset in the
 * bytecode, in bytes.
 */
typedef struct {
	uint32_t first_line;
	uint32_t minor;
	TraceText name, file, lines;
} PythonFunction;

/* Where PHP keeps what a walk reads, and what the walk says of a function. */
#pragma once

#include <stdint.h>

/*
 * These four are the same in every version. The first three are only the starts of PHP's
 * structures.
 */
typedef struct {
	uint64_t instruction; /* as last saved: the running frame has it in a register */
	uint64_t unused[2];
	uint64_t function;
	uint64_t object;
	uint32_t flags, argument_count;
	uint64_t previous;
} PhpFrame;

typedef struct {
	uint8_t kind;
	uint32_t flags;
	uint64_t name;	/* 0 for the code of a file */
	uint64_t scope; /* its class */
} PhpFunctionHead;

typedef struct {
	uint32_t references, type;
	uint64_t hash;
	uint64_t length;
} PhpStringHead;

typedef struct {
	uint64_t handler;
	uint32_t operands[2];
	uint32_t result; /* an offset in the frame */
	uint32_t extension;
	uint32_t line;
	uint8_t opcode;
} PhpInstruction;

enum {
	PHP_CLASS_NAME = 8, /* offsets */
	PHP_VALUE_TYPE = 8,
	PHP_TYPE_NULL = 1,
	PHP_TYPE_STRING = 6,
	PHP_BUILT_IN = 1, /* kinds of function */
	PHP_COMPILED = 2,
	PHP_EVALUATED = 4,
	PHP_TRAMPOLINE = 1 << 18,    /* a flag of a function, which stands for a call of __call() */
	PHP_CALLED_FROM_C = 1 << 17, /* a flag of a frame */
	PHP_FIRST_FRAMELESS = 204,   /* from 8.4, opcodes that call a built-in without a frame */
	PHP_LAST_FRAMELESS = 207,
};

/* Offsets in bytes. */
typedef struct {
	uint16_t minor;		/* of the version */
	uint16_t current_frame; /* in executor_globals */
	uint8_t code_length, code_start, code_file, code_first_line;
	uint8_t generator_frame, generator_delegate, generator_placeholder;
} PhpLayout;

/* What the walk needs to know of one build of PHP. Its addresses are those of the ELF. */
typedef struct PhpTarget {
	uint64_t globals;
	uint64_t frameless_functions; /* 0 before 8.4 */
	PhpLayout layout;
} PhpTarget;

typedef enum {
	PHP_PART_CLASS,
	PHP_PART_NAME,
	PHP_PART_FILE,
	PHP_PART_COUNT
} PhpPart;

enum {
	PHP_MAX_TEXT = 512 /* a longer name or path is cut */
};

/* A TRACE_FUNCTION. The bytes of its parts follow it. A frame's number is its line. */
typedef struct {
	uint32_t first_line;
	uint32_t lengths[PHP_PART_COUNT]; /* before they were cut; 0 for a part that it lacks */
} PhpFunction;

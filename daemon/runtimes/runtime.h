/* A language's runtime, as a row of the table. Each has a folder, and its walk is in walks.h. */
#pragma once

#include "daemon/runtimes/remote_memory.h"
#include "daemon/runtimes/target.h"
#include "libsample/image/cursor.h"
#include "libsample/image/elf_file.h"
#include "libsample/image/symbol_table.h"

enum {
	INTERPRETER_LOOP_PARTS = 2
};

/* The runtime that one ELF holds. Plain data, with that file's addresses. */
typedef struct {
	RuntimeTarget target;
	/* The function that runs the language's frames, and what a compiler split off from it. */
	Extent loop[INTERPRETER_LOOP_PARTS];
	/* The loop jumps to generated code, so its frame may show as that code's. */
	bool jumps_to_generated_code;
	char refusal[128]; /* a note for the user if it cannot be traced; else empty */
	/* For a runtime that has Runtime.attach(): whether the target is complete. */
	bool is_attached, is_attaching;
	/* How often attaching has been tried. */
	uint8_t attempts;
} Interpreter;

/* From this place in a function on, its code is from that line. */
typedef struct {
	uint32_t place;
	uint32_t line; /* 0 when unknown */
} LineRow;

typedef struct {
	GString *name, *file; /* UTF-8 */
	uint32_t first_line;
	GArray *lines;	       /* of LineRow, in order of place */
	bool places_are_lines; /* then there are no rows */
} FunctionText;

/* Generated code without CFI or a frame pointer, with the frames of runtime_stub_rule(). */
typedef struct {
	/* Whether anonymous code of that size, in that program, is worth a look. */
	bool (*may_be_in)(const char *executable, uint64_t size);
	/* Reads the process's memory, from /proc/PID/mem, to be sure. */
	bool (*are_in)(int memory, uint64_t start, uint64_t end);
} RuntimeStubs;

typedef struct {
	const char *image; /* the path under which its functions are stored */
	/* Fills in all but the target's runtime and bias. It reads the file, and may block. */
	bool (*recognise)(const ElfFile *file, Interpreter *interpreter);
	/* Decodes a TRACE_FUNCTION, whose bytes are untrusted, into `text`, which comes empty. */
	bool (*describe)(Cursor function, FunctionText *text);
	const RuntimeStubs *stubs; /* may be NULL */
	/*
	 * Optional: completes the target of one process, or refuses it, from the process's memory.
	 * False if that is not ready yet.
	 */
	bool (*attach)(const RemoteMemory *memory, Interpreter *interpreter);
	/* Optional: a file name that makes a library worth opening before any stack shows it. */
	const char *library;
} Runtime;

const Runtime *runtime_get(RuntimeId id);

/* NULL when the file holds no runtime; else for g_free(). It may block. */
Interpreter *interpreter_recognise(const ElfFile *file);

/* The runtime that a command of this name is likely to start, or RUNTIME_COUNT. */
RuntimeId runtime_likely_started_by(const char *command);

/* True for copies of one target. It may be false for two that merely mean the same. */
bool runtime_target_is_copy(const RuntimeTarget *a, const RuntimeTarget *b);

/* Whether a mapping of this path is of some runtime's `library`. */
bool runtime_is_likely_in(const char *path);

/* These two ask the RuntimeStubs of every runtime. The second may block. */
bool runtime_stubs_may_be_in(const char *executable, uint64_t size);
bool runtime_stubs_are_in(const char *procfs, uint32_t tid, uint64_t start, uint64_t end);

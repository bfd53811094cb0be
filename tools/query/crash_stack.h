/* The stack that a thread crashed with, by name. */
#pragma once

#include "libsample/store/log_entry.h"
#include "tools/query/store.h"

typedef struct {
	char *name;
	char *image;
	char *file; /* NULL and 0 when unknown */
	uint32_t line;
} CrashFrame;

typedef struct {
	GArray *frames;	    /* of CrashFrame, outermost first; empty if no stack is held */
	const char *symbol; /* the name in `frames` that best says where it crashed, or NULL */
	CutReason cut;
} CrashStack;

/*
 * Reads the stack of the first crash that `entry` stands for. `query` says how stacks are edited.
 */
CrashStack *crash_stack_read(QueryStore *store, const Query *query, const LogEntry *entry,
			     const ProgressCallback *on_progress, GError **error);
void crash_stack_free(CrashStack *stack);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CrashStack, crash_stack_free)

/*
 * Turns the ids in the server's rows into a profile's frames, and a tree of stacks. Its functions
 * are called in the order that they have here. What the server has no definition for is
 * UNKNOWN_NAME.
 */
#pragma once

#include "tools/profile/inclusion.h"
#include "tools/query/clickhouse/connection.h"
#include "tools/query/selection.h"

typedef struct Code Code;

/* Both must outlive it. */
Code *code_new(Profile *profile, const Selection *selection);
void code_free(Code *code);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Code, code_free)

/* For each row. 0 stands for no callers. */
void code_want_callers(Code *code, uint64_t callers);
bool code_fetch_stacks(Code *code, ClickHouse *server, GError **error);

/* For each row: gives its node of code_tree(). */
uint32_t code_add_stack(Code *code, uint64_t leaf, uint64_t callers);
bool code_fetch_frames(Code *code, ClickHouse *server, GError **error);

/* Its frames are the profile's. */
WeighedStacks code_tree(const Code *code);
/* Whether the selection's focus and ignore let the stack through. */
bool code_is_in_focus(const Code *code, uint32_t node);
/* The frame that a row with this stack counts as its own. */
uint32_t code_charged_frame(const Code *code, uint32_t node, bool waits);
/* Roughly the bytes of memory that it uses, with what summing its tree will take. */
size_t code_size(const Code *code);

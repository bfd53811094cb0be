/* Turns the ids in the server's rows into a profile's frames, and a tree of stacks. */
#pragma once

#include "tools/profile/inclusion.h"
#include "tools/query/clickhouse/connection.h"
#include "tools/query/selection.h"

typedef struct Code Code;

/* Both must outlive it. */
Code *code_new(Profile *profile, const Selection *selection);
void code_free(Code *code);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Code, code_free)

/* Name all the ids that rows have, then fetch what they stand for. 0 stands for nothing. */
void code_want(Code *code, uint64_t leaf, uint64_t callers);
bool code_fetch(Code *code, ClickHouse *server, GError **error);

/*
 * A node of code_tree(), or NO_INDEX if the selection's focus or ignore rules the stack out. What
 * the server has no definition for is UNKNOWN_NAME.
 */
uint32_t code_stack(Code *code, uint64_t leaf, uint64_t callers);

/* The stacks so far, whose frames are the profile's. Valid until code_stack() meets a new one. */
WeighedStacks code_tree(const Code *code);

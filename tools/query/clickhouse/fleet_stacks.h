/*
 * Turns the ids in the server's rows into a profile's frames, and a tree of stacks. Its functions
 * are called in the order that they have here. What the server has no definition for is
 * UNKNOWN_NAME.
 */
#pragma once

#include "tools/profile/inclusion.h"
#include "tools/query/clickhouse/connection.h"
#include "tools/query/selection.h"

typedef struct FleetStacks FleetStacks;

/* Both must outlive it. */
FleetStacks *fleet_stacks_new(Profile *profile, const Selection *selection);
void fleet_stacks_free(FleetStacks *fleet_stacks);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FleetStacks, fleet_stacks_free)

/* For each row. 0 stands for no callers. */
void fleet_stacks_want_callers(FleetStacks *fleet_stacks, uint64_t callers);
bool fleet_stacks_fetch_callers(FleetStacks *fleet_stacks, ClickHouse *server, GError **error);

/* For each row: gives its node of fleet_stacks_tree(). */
uint32_t fleet_stacks_add(FleetStacks *fleet_stacks, uint64_t leaf, uint64_t callers);
bool fleet_stacks_fetch_frames(FleetStacks *fleet_stacks, ClickHouse *server, GError **error);

/* Its frames are the profile's. */
WeighedStacks fleet_stacks_tree(const FleetStacks *fleet_stacks);
/* Whether the selection's focus and ignore let the stack through. */
bool fleet_stacks_is_in_focus(const FleetStacks *fleet_stacks, uint32_t node);
/* The frame that a row with this stack counts as its own. */
uint32_t fleet_stacks_charged_frame(const FleetStacks *fleet_stacks, uint32_t node, bool waits);
/* Roughly the bytes of memory that it uses, with what summing its tree will take. */
size_t fleet_stacks_size(const FleetStacks *fleet_stacks);

/*
 * Turns the ids in the server's rows into a profile's frames, and a tree of stacks. Call the
 * functions in the order in which they are declared. What the server has no definition for is
 * UNKNOWN_NAME.
 */
#pragma once

#include "tools/profile/inclusive_sums.h"
#include "tools/query/clickhouse/connection.h"
#include "tools/query/selection.h"

typedef struct FleetStacks FleetStacks;

/* `profile` and `selection` must outlive the result. */
FleetStacks *fleet_stacks_new(Profile *profile, const Selection *selection);
void fleet_stacks_free(FleetStacks *fleet_stacks);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FleetStacks, fleet_stacks_free)

/* Call for each row, to note a stack to be fetched. 0 stands for no callers. */
void fleet_stacks_want_callers(FleetStacks *fleet_stacks, uint64_t callers);
bool fleet_stacks_fetch_callers(FleetStacks *fleet_stacks, ClickHouse *server, GError **error);

/* Call for each row. Returns the row's node in fleet_stacks_tree(). */
uint32_t fleet_stacks_add(FleetStacks *fleet_stacks, uint64_t leaf, uint64_t callers);
bool fleet_stacks_fetch_frames(FleetStacks *fleet_stacks, ClickHouse *server, GError **error);

/* The tree's frames are the profile's. */
StackNodes fleet_stacks_tree(const FleetStacks *fleet_stacks);
/* Whether the selection's focus and ignore let the stack through. */
bool fleet_stacks_is_in_focus(const FleetStacks *fleet_stacks, uint32_t node);
/* The frame that a row with this stack counts as its own. */
uint32_t fleet_stacks_charged_frame(const FleetStacks *fleet_stacks, uint32_t node, bool waits);
/* Roughly the bytes of memory that it uses, with what summing its tree will take. */
size_t fleet_stacks_size(const FleetStacks *fleet_stacks);

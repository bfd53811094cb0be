/*
 * What the first event spent in a function or at a place, with all that it called from there. A
 * sample counts once, however often recursion put the place on its stack.
 */
#pragma once

#include "tools/profile/symbols.h"

typedef struct CallCosts CallCosts;

/* The profile needs DETAIL_STACKS and DETAIL_ADDRESSES, and must outlive them. */
CallCosts *call_costs_new(Profile *profile);
void call_costs_free(CallCosts *costs);

/* Whether enough of the function's time is in callees to be worth showing. */
bool call_costs_are_notable(const CallCosts *costs, uint32_t function);

uint64_t call_costs_of_function(const CallCosts *costs, uint32_t function);
uint64_t call_costs_of_frame(const CallCosts *costs, uint32_t frame);
/* The part of a line's cost that is at `call`'s frame. The parts of all its frames add up to it. */
uint64_t call_costs_of_line(const CallCosts *costs, const Call *call);

/* How large a plan's rings are, and with them its copies of stacks. */
#pragma once

#include "daemon/record/plan.h"

/* `stack_size` is 0 when stacks are not copied. `allowed` is the bytes for each CPU. */
void ring_sizes_choose(Plan *plan, uint64_t stack_size, uint64_t allowed);

/* Puts the frames of a trace's stretches in place of the native frames that start them. */
#pragma once

#include "daemon/runtimes/interleave.h"

/* As interleave(), for a runtime whose frames lie on the native stack. */
InterleaveOutcome splice_stretches(MixedStack *stack, GBytes *bytes, FunctionCache *functions);

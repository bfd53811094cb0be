/* The stack that a thread waits in. Time can be charged to it before its frames are resolved. */
#pragma once

#include "daemon/collect/outlet.h"
#include "daemon/collect/stacks/resolver.h"

typedef struct WaitStack WaitStack;

/* Passes `raw` to the resolver. With WAIT_OTHER, the kernel frames are left to tell the reason. */
WaitStack *wait_stack_new(Resolver *resolver, RawSample *raw, WaitReason reason, Outlet *outlet);
WaitStack *wait_stack_ref(WaitStack *stack);
void wait_stack_unref(WaitStack *stack);

/* Sends `sample` with these frames, once they are known. */
void wait_stack_charge(WaitStack *stack, const Sample *charge);

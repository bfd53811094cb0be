/* The stack of a thread that waits, or that ends a wait. It can be used before it is resolved. */
#pragma once

#include "daemon/collect/stacks/resolver.h"
#include "daemon/collect/writer_queue.h"

typedef struct WaitStack WaitStack;

/* Passes `raw` to the resolver. With WAIT_OTHER, the kernel frames are left to tell the reason. */
WaitStack *wait_stack_new(Resolver *resolver, RawSample *raw, WaitReason reason);
/* These two accept NULL, and then do nothing. */
WaitStack *wait_stack_ref(WaitStack *stack);
void wait_stack_unref(WaitStack *stack);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WaitStack, wait_stack_unref)

bool wait_stack_is_resolved(const WaitStack *stack);
/* Whether it was cut only because the collector was busy. */
bool wait_stack_was_cut_by_load(const WaitStack *stack);

/* Sends `charge` with the frames of these stacks, once they are known. Either may be NULL. */
void wait_stack_charge(WaitStack *stack, WaitStack *waker, const Sample *charge,
		       WriterQueue *writer_queue);

/*
 * User stacks from the in-kernel unwinder, checked against the mappings as they really were. It is
 * also taught here: whatever a walk in user space needed after a miss goes into its arena.
 */
#pragma once

#include "daemon/collect/resolver.h"
#include "daemon/unwind/kernel_unwinder.h"
#include "libevents/sample.h"

typedef struct KernelStacks KernelStacks;

/* `unwinder` must outlive it. */
KernelStacks *kernel_stacks_new(KernelUnwinder *unwinder);
void kernel_stacks_free(KernelStacks *stacks);

/* Keeps what the program wrote, for the sample that comes next on its CPU. */
void kernel_stacks_note(KernelStacks *stacks, const TallySample *output);

/* Gives `raw` that user stack, valid until the next call. False when none came for this sample. */
bool kernel_stacks_take(KernelStacks *stacks, const TallySample *sample, RawSample *raw);

/* The resolver's `code_used`, with the KernelStacks as its context. */
void kernel_stacks_teach(void *context, LiveProcess *process, const Mapping *mapping,
			 const Code *code);

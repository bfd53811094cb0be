/*
 * User stacks from the in-kernel unwinder, checked against the mappings as they really were. This
 * also supplies that unwinder: whatever a walk in user space needed after a miss goes into its
 * arena, and a binary's first page of rules brings along the pages that earlier runs needed.
 */
#pragma once

#include "daemon/collect/stacks/resolver.h"
#include "daemon/unwind/kernel_unwinder.h"
#include "libevents/sample.h"

typedef struct BpfStacks BpfStacks;

/* `unwinder` must outlive it. */
BpfStacks *bpf_stacks_new(KernelUnwinder *unwinder);
void bpf_stacks_free(BpfStacks *stacks);

/* Keeps what the program wrote, for the sample that comes next on its CPU. */
void bpf_stacks_note(BpfStacks *stacks, const TallySample *output);

/*
 * Gives `raw` the user stack that was noted for `sample`, valid until the next call. False if none
 * was.
 */
bool bpf_stacks_take(BpfStacks *stacks, const TallySample *sample, RawSample *raw);

/* The resolver's `code_used`, with the BpfStacks as its context. */
void bpf_stacks_teach(void *context, LiveProcess *process, const Mapping *mapping,
		      const FoundCode *code);

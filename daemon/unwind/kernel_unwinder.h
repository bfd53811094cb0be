/* The BPF program that walks user stacks, loaded, with the memory that it shares with us. */
#pragma once

#include "daemon/runtimes/target.h"
#include "daemon/unwind/bpf_programs.h"
#include "daemon/unwind/kernel_layout.h"
#include "daemon/unwind/walk.h"

#include <glib.h>

typedef struct KernelUnwinder KernelUnwinder;

typedef struct {
	bool by_frame_pointers;	  /* walk by frame pointers, and not by rules */
	uint64_t sample_interval; /* roughly, in ns */
} KernelUnwinderOptions;

/* The error's message is a reason, to follow "the in-kernel unwinder was not used: ". */
KernelUnwinder *kernel_unwinder_load(const KernelUnwinderOptions *options, GError **error);
void kernel_unwinder_free(KernelUnwinder *unwinder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KernelUnwinder, kernel_unwinder_free)

/* The program to attach to sampling counters. It writes a KernelWalk as raw data at each sample. */
int kernel_unwinder_program_fd(const KernelUnwinder *unwinder);
/* The array in which to store each CPU's bpf-output counter. */
int kernel_unwinder_output_fd(const KernelUnwinder *unwinder);

/*
 * Makes the unwinder trace the processes of a runtime from now on. The first call for each runtime
 * takes the kernel some tens of milliseconds. False if the kernel refuses that runtime's walk.
 */
bool kernel_unwinder_add_runtime(KernelUnwinder *unwinder, RuntimeId runtime);

/* Readies another object that walks stacks, before it is loaded, to use this one's rules. */
bool kernel_unwinder_share(const KernelUnwinder *unwinder, const BpfPrograms *programs);
/* Roughly how long the programs that take samples' stacks and time waits have run, in ns. */
uint64_t kernel_unwinder_run_time(const KernelUnwinder *unwinder);

/*
 * The doorbell polls as readable from a miss until it is answered, so that rules are supplied
 * without delay.
 */
int kernel_unwinder_doorbell_fd(const KernelUnwinder *unwinder);
void kernel_unwinder_answer_doorbell(KernelUnwinder *unwinder);
/*
 * Call it when a miss has led to a new code map, since many more misses are then likely. Until then
 * the doorbell rings less and less often, but always before the room for missed stacks runs out.
 */
void kernel_unwinder_note_new_mappings(KernelUnwinder *unwinder);

/* Where to put code maps, pages of rules and the targets of runtimes. */
Arena *kernel_unwinder_arena(KernelUnwinder *unwinder);
/*
 * The keys for the traces of runtimes' frames. The program writes a trace just before its
 * KernelWalk.
 */
TraceKeys *kernel_unwinder_trace_keys(KernelUnwinder *unwinder);

/*
 * Sets up the walk that goes on from a miss. The copy is valid until the next call, and is empty if
 * later misses have overwritten the stack.
 */
void kernel_unwinder_resume(KernelUnwinder *unwinder, const KernelMiss *miss, Walk *walk,
			    StackCopy *copy);

/*
 * Whether the unwinder could hang a kernel with this release and version, from uname(2). Under
 * CONFIG_HARDENED_USERCOPY, some kernels take a lock to copy user memory into a map, which the code
 * that a sample interrupted may hold. Linux commit d319f344561d fixed that.
 */
bool kernel_may_deadlock(const char *release, const char *version);

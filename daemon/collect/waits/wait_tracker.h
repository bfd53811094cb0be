/* The BPF programs that time waits in the kernel, loaded. doc/waits.md describes the method. */
#pragma once

#include "daemon/collect/waits/wait_records.h"
#include "daemon/unwind/kernel_unwinder.h"

typedef struct WaitTracker WaitTracker;

typedef struct {
	KernelUnwinder *unwinder; /* whose rules it shares; must outlive it */
	bool is_daemon;		  /* then it takes far fewer stacks */
	TrackedScope scope;
	size_t scope_size; /* how many cgroups or processes are named */
	int64_t time_offset;
} WaitTrackerOptions;

/* It does nothing until it is started. The error's message is a reason, as a clause. */
WaitTracker *wait_tracker_load(const WaitTrackerOptions *options, GError **error);
void wait_tracker_free(WaitTracker *tracker);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WaitTracker, wait_tracker_free)

/*
 * The arrays in which to store each CPU's bpf-output counters. The first gets the reports. The
 * second needs a watermark of 1: its records mean nothing, and only make the kernel interrupt
 * itself.
 */
int wait_tracker_reports_fd(const WaitTracker *tracker);
int wait_tracker_interrupts_fd(const WaitTracker *tracker);

/* Adds a cgroup's id or a pid to the scope, in place of `former` unless that is 0. */
void wait_tracker_add_to_scope(WaitTracker *tracker, uint64_t id, uint64_t former);
/* Threads that exist already are followed from the next sweep on. */
void wait_tracker_start(WaitTracker *tracker);
void wait_tracker_stop(WaitTracker *tracker);

/* The longest that short waits go unreported while a thread keeps switching, in ns. */
uint64_t wait_tracker_checkpoint(const WaitTracker *tracker);
/* Samples more or less often, to keep to its budget of stacks. Call it about once a second. */
void wait_tracker_adapt(WaitTracker *tracker, uint64_t now);

/* Takes whole reports, end to end. */
typedef void SweepSink(void *context, const void *reports, size_t size);
/* Reports each thread in scope, with any wait of `least_age` ns. False if it missed some. */
bool wait_tracker_sweep(WaitTracker *tracker, uint64_t least_age, SweepSink *sink, void *context);
/* Roughly, how many threads the last sweep found. */
size_t wait_tracker_thread_count(const WaitTracker *tracker);

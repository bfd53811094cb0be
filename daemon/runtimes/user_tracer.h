/* The walks of the BPF program, run in user space over memory that a callback reads. */
#pragma once

#include "daemon/runtimes/remote_memory.h"
#include "daemon/runtimes/target.h"
#include "daemon/runtimes/trace.h"
#include "daemon/unwind/registers.h"

#include <glib.h>

typedef struct UserTracer UserTracer;

typedef struct {
	const RuntimeTarget *target;
	uint32_t tid, uid;
	uint64_t thread_pointer;
	TraceKeys keys;
	Registers registers;
	RemoteMemory memory;
} TraceRequest;

UserTracer *user_tracer_new(void);
void user_tracer_free(UserTracer *tracer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(UserTracer, user_tracer_free)

/* A function is described in the first trace that has it, so keep all traces, in their order. */
GBytes *user_tracer_trace(UserTracer *owner, const TraceRequest *request);
/* Call it if the last trace is thrown away, so that its functions are described again. */
void user_tracer_discard_last(UserTracer *owner);

/* Traces a thread whose CPU the caller has just taken, and judges whether it stood still. */
#pragma once

#include "daemon/runtimes/user_tracer.h"
#include "libevents/sample.h"

typedef struct HeldThreadReader HeldThreadReader;

HeldThreadReader *held_thread_reader_new(const char *procfs);
void held_thread_reader_free(HeldThreadReader *reader);

/* Call it on waking. From then on the caller must keep the CPU, or its traces are not trusted. */
void held_thread_reader_begin(HeldThreadReader *reader);

/*
 * The trace of the sample's thread, or NULL if none can be trusted. `error` gets an errno if the
 * process cannot be read at all.
 */
GBytes *held_thread_reader_trace(HeldThreadReader *reader, const TallySample *sample,
				 const Registers *registers, const RuntimeTarget *target,
				 TraceKeys keys, int *error);

/*
 * The thread and stack of one sample, kept for rows that come later, as when an allocation is
 * freed. Rows that come before the stack has been unwound wait for it.
 */
#pragma once

#include "daemon/collect/outlet.h"
#include "daemon/collect/stacks/resolver.h"

typedef struct KeptSample KeptSample;

/* A mark's stack is kept without the frames of the preloaded library. */
KeptSample *kept_sample_new(Outlet *outlet, bool is_mark);
KeptSample *kept_sample_ref(KeptSample *kept);
void kept_sample_unref(KeptSample *kept);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KeptSample, kept_sample_unref)

/* For the resolver, once. */
SampleSink kept_sample_sink(KeptSample *kept);

typedef struct {
	uint64_t time;
	uint32_t counter;
	uint64_t count, weight;
} KeptRow;

/* It is never dropped, since a missing free would read as a leak. */
void kept_sample_add_row(KeptSample *kept, KeptRow row);

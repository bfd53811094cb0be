#include "daemon/runtimes/user_tracer.h"

#include "daemon/runtimes/walks.h"

struct UserTracer {
	const TraceRequest *request;
	RuntimeWalks walks;
};

static bool tracer_read(Tracer *tracer, void *buffer, uint64_t size, uint64_t address)
{
	const UserTracer *owner = (void *)((char *)tracer - offsetof(UserTracer, walks.tracer));
	return remote_read(&owner->request->memory, buffer, size, address);
}

static void tracer_repeat(uint32_t limit, long (*step)(uint64_t index, TracerLoop *loop),
			  TracerLoop *loop)
{
	for (uint32_t i = 0; i < limit && !step(i, loop); i++)
		continue;
}

UserTracer *user_tracer_new(void)
{
	return g_new0(UserTracer, 1);
}

void user_tracer_free(UserTracer *tracer)
{
	g_free(tracer);
}

GBytes *user_tracer_trace(UserTracer *owner, const TraceRequest *request)
{
	Tracer *tracer = &owner->walks.tracer;
	owner->request = request;
	owner->walks.target = *request->target;
	tracer->thread_pointer = request->thread_pointer;
	tracer->tid = request->tid;
	tracer->seed = tracer_mix(request->keys.secret, request->uid);
	tracer->epoch = request->keys.epoch;
	tracer->registers = request->registers;
	runtime_walks_trace(&owner->walks, ALL_RUNTIMES);
	return g_bytes_new((const char *)tracer + offsetof(Tracer, header), tracer_end(tracer));
}

void user_tracer_discard_last(UserTracer *owner)
{
	Tracer *tracer = &owner->walks.tracer;
	for (size_t at = 0; at < tracer->header.size;) {
		const TraceEntry *entry = (const void *)&tracer->entries[at];
		if (entry->kind == TRACE_FUNCTION || entry->kind == TRACE_STUB_NAME)
			*tracer_sent_slot(tracer, entry->value) = 0;
		at += sizeof *entry + entry->size;
	}
}

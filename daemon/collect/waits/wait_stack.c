#include "daemon/collect/waits/wait_stack.h"

enum {
	CROWDED_COPY_BYTES = 12 << 10
};

/* A charge that waits for a stack to be resolved. It holds references to its threads and stacks. */
typedef struct {
	Sample sample;
	WaitStack *stack, *waker;
	WriterQueue *writer_queue;
} DeferredCharge;

struct WaitStack {
	WaitReason reason;
	bool resolved;
	CutReason cut;
	size_t depth;
	Frame *frames;
	GArray *deferred; /* of DeferredCharge; NULL if there is none */
};

static void send_deferred(DeferredCharge *deferred)
{
	wait_stack_charge(deferred->stack, deferred->waker, &deferred->sample,
			  deferred->writer_queue);
	thread_unref(deferred->sample.thread);
	g_clear_pointer(&deferred->sample.waker, thread_unref);
	wait_stack_unref(deferred->stack);
	wait_stack_unref(deferred->waker);
}

static void take_frames(void *context, const Sample *sample)
{
	WaitStack *stack = context;
	stack->resolved = true;
	stack->cut = sample->cut;
	stack->depth = sample->depth;
	stack->frames = g_memdup2(sample->frames, sample->depth * sizeof(Frame));
	for (size_t i = 0; i < stack->depth; i++)
		image_ref(stack->frames[i].image);

	g_autoptr(GArray) deferred = g_steal_pointer(&stack->deferred);
	for (guint i = 0; deferred && i < deferred->len; i++)
		send_deferred(&g_array_index(deferred, DeferredCharge, i));
	wait_stack_unref(stack);
}

WaitStack *wait_stack_new(Resolver *resolver, RawSample *raw, WaitReason reason)
{
	WaitStack *stack = g_rc_box_new0(WaitStack);
	stack->reason = reason;
	/* Else a burst of waits would push samples out of the pool. */
	if (raw->copy.size > CROWDED_COPY_BYTES && !resolver_has_room(resolver)) {
		raw->copy.size = CROWDED_COPY_BYTES;
		raw->copy.end = CUT_POOL_FULL;
	}
	raw->sink = (SampleSink){ take_frames, wait_stack_ref(stack) };
	resolver_add(resolver, raw);
	return stack;
}

WaitStack *wait_stack_ref(WaitStack *stack)
{
	return stack ? g_rc_box_acquire(stack) : NULL;
}

static void clear_stack(void *data)
{
	WaitStack *stack = data;
	for (size_t i = 0; i < stack->depth; i++)
		image_unref(stack->frames[i].image);
	g_free(stack->frames);
}

void wait_stack_unref(WaitStack *stack)
{
	if (stack)
		g_rc_box_release_full(stack, clear_stack);
}

bool wait_stack_is_resolved(const WaitStack *stack)
{
	return stack->resolved;
}

bool wait_stack_was_cut_by_load(const WaitStack *stack)
{
	return stack->cut == CUT_POOL_FULL || stack->cut == CUT_FILE_SLOW;
}

static void defer_charge(WaitStack *unresolved, const DeferredCharge *deferred)
{
	if (!unresolved->deferred)
		unresolved->deferred = g_array_new(FALSE, FALSE, sizeof(DeferredCharge));
	thread_ref(deferred->sample.thread);
	if (deferred->sample.waker)
		thread_ref(deferred->sample.waker);
	wait_stack_ref(deferred->stack);
	wait_stack_ref(deferred->waker);
	g_array_append_vals(unresolved->deferred, deferred, 1);
}

void wait_stack_charge(WaitStack *stack, WaitStack *waker, const Sample *charge,
		       WriterQueue *writer_queue)
{
	WaitStack *unresolved = stack && !stack->resolved   ? stack
				: waker && !waker->resolved ? waker
							    : NULL;
	if (unresolved) {
		defer_charge(unresolved, &(DeferredCharge){ *charge, stack, waker, writer_queue });
		return;
	}
	Sample sample = *charge;
	if (stack) {
		if (sample.wait == WAIT_OTHER)
			sample.wait = stack->reason;
		sample.cut = stack->cut;
		sample.depth = stack->depth;
		sample.frames = stack->frames;
	}
	if (waker) {
		sample.waker_depth = waker->depth;
		sample.waker_frames = waker->frames;
	}
	writer_queue_add(writer_queue, &sample);
}

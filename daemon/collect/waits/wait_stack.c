#include "daemon/collect/waits/wait_stack.h"

enum {
	CROWDED_COPY_BYTES = 12 << 10
};

/* A charge that came too early. It holds a reference to all that it names. */
typedef struct {
	Sample sample;
	WaitStack *stack, *waker;
	Outlet *outlet;
} Owed;

struct WaitStack {
	WaitReason reason;
	bool resolved;
	CutReason cut;
	size_t depth;
	Frame *frames;
	GArray *owed; /* of Owed; NULL if there is none */
};

static void pay(Owed *owed)
{
	wait_stack_charge(owed->stack, owed->waker, &owed->sample, owed->outlet);
	thread_unref(owed->sample.thread);
	g_clear_pointer(&owed->sample.waker, thread_unref);
	wait_stack_unref(owed->stack);
	wait_stack_unref(owed->waker);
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

	g_autoptr(GArray) owed = g_steal_pointer(&stack->owed);
	for (guint i = 0; owed && i < owed->len; i++)
		pay(&g_array_index(owed, Owed, i));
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

bool wait_stack_was_hurried(const WaitStack *stack)
{
	return stack->cut == CUT_POOL_FULL || stack->cut == CUT_FILE_SLOW;
}

static void owe(WaitStack *unresolved, const Owed *owed)
{
	if (!unresolved->owed)
		unresolved->owed = g_array_new(FALSE, FALSE, sizeof(Owed));
	thread_ref(owed->sample.thread);
	if (owed->sample.waker)
		thread_ref(owed->sample.waker);
	wait_stack_ref(owed->stack);
	wait_stack_ref(owed->waker);
	g_array_append_vals(unresolved->owed, owed, 1);
}

void wait_stack_charge(WaitStack *stack, WaitStack *waker, const Sample *charge, Outlet *outlet)
{
	WaitStack *unresolved = stack && !stack->resolved   ? stack
				: waker && !waker->resolved ? waker
							    : NULL;
	if (unresolved) {
		owe(unresolved, &(Owed){ *charge, stack, waker, outlet });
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
	outlet_add(outlet, &sample);
}

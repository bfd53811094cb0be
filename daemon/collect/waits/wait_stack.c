#include "daemon/collect/waits/wait_stack.h"

struct WaitStack {
	Outlet *outlet;
	WaitReason reason;
	bool resolved;
	CutReason cut;
	size_t depth;
	Frame *frames;
	GArray *owed; /* of Sample, charged too early; NULL if none was */
};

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
	for (guint i = 0; owed && i < owed->len; i++) {
		wait_stack_charge(stack, &g_array_index(owed, Sample, i));
		thread_unref(g_array_index(owed, Sample, i).thread);
	}
	wait_stack_unref(stack);
}

WaitStack *wait_stack_new(Resolver *resolver, RawSample *raw, WaitReason reason, Outlet *outlet)
{
	WaitStack *stack = g_rc_box_new0(WaitStack);
	stack->outlet = outlet;
	stack->reason = reason;
	raw->sink = (SampleSink){ take_frames, wait_stack_ref(stack) };
	resolver_add(resolver, raw);
	return stack;
}

WaitStack *wait_stack_ref(WaitStack *stack)
{
	return g_rc_box_acquire(stack);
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
	g_rc_box_release_full(stack, clear_stack);
}

void wait_stack_charge(WaitStack *stack, const Sample *charge)
{
	if (!stack->resolved) {
		if (!stack->owed)
			stack->owed = g_array_new(FALSE, FALSE, sizeof(Sample));
		thread_ref(charge->thread);
		g_array_append_vals(stack->owed, charge, 1);
		return;
	}
	Sample sample = *charge;
	if (sample.wait == WAIT_OTHER)
		sample.wait = stack->reason;
	sample.cut = stack->cut;
	sample.depth = stack->depth;
	sample.frames = stack->frames;
	outlet_add(stack->outlet, &sample);
}

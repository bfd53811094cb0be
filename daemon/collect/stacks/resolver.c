#include "daemon/collect/stacks/resolver.h"

#include "daemon/collect/clock.h"
#include "daemon/collect/stacks/attempt.h"

/*
 * A sample's thread and mappings as they were when it was taken. NULL until its process is known.
 */
typedef struct {
	Thread *thread;
	AddressSpace *space;
} TaskState;

typedef struct {
	RawSample raw; /* which points into `data` */
	TaskState task_state;
	uint64_t process_generation;
	size_t depth;
	UserFrame *frames;
	uint64_t since;
	size_t size;
	GList link;
	uint64_t data[];
} Parked;

struct Resolver {
	ResolverOptions options;
	GQueue parked;
	GHashTable *spaces;  /* by AddressSpace, how many parked samples hold it */
	size_t parked_bytes; /* counts each of those spaces once */
	UserStack resumed;
	Frame frames[STACK_MAX_DEPTH];
};

Resolver *resolver_new(const ResolverOptions *options)
{
	Resolver *resolver = g_new(Resolver, 1);
	resolver->options = *options;
	g_queue_init(&resolver->parked);
	resolver->spaces = g_hash_table_new(NULL, NULL);
	resolver->parked_bytes = 0;
	return resolver;
}

void resolver_free(Resolver *resolver)
{
	g_hash_table_unref(resolver->spaces);
	g_free(resolver);
}

/* The space may outlive its process's use of it, and then no other budget counts it. */
static TaskState hold_task_state(Resolver *resolver, Task *task)
{
	AddressSpace *space = address_space_ref(task->process->space);
	size_t holders = GPOINTER_TO_SIZE(g_hash_table_lookup(resolver->spaces, space));
	g_hash_table_insert(resolver->spaces, space, GSIZE_TO_POINTER(holders + 1));
	if (!holders)
		resolver->parked_bytes += address_space_memory(space);
	return (TaskState){ thread_ref(task_stored(task)), space };
}

static void release_task_state(Resolver *resolver, TaskState task_state)
{
	size_t holders = GPOINTER_TO_SIZE(g_hash_table_lookup(resolver->spaces, task_state.space));
	if (holders > 1) {
		g_hash_table_insert(resolver->spaces, task_state.space,
				    GSIZE_TO_POINTER(holders - 1));
	} else {
		g_hash_table_remove(resolver->spaces, task_state.space);
		resolver->parked_bytes -= address_space_memory(task_state.space);
	}
	thread_unref(task_state.thread);
	address_space_unref(task_state.space);
}

static void keep_frames(Parked *parked, const UserStack *stack)
{
	if (stack->depth == parked->depth)
		return;
	g_free(parked->frames);
	parked->depth = stack->depth;
	parked->frames = g_memdup2(stack->frames, stack->depth * sizeof(UserFrame));
}

static const void *keep(uint64_t **room, const void *data, size_t size)
{
	void *copy = *room;
	if (size)
		memcpy(copy, data, size);
	*room += (size + 7) / 8;
	return copy;
}

static size_t parked_size(const RawSample *raw)
{
	size_t words = raw->kernel_depth + raw->copy.chain_length + (raw->copy.size + 7) / 8;
	return sizeof(Parked) + 8 * words;
}

static void park(Resolver *resolver, const RawSample *raw)
{
	size_t size = parked_size(raw);
	Parked *parked = g_malloc(size);
	*parked = (Parked){ .raw = *raw,
			    .process_generation = raw->task->process->generation,
			    .since = clock_now(),
			    .size = size + raw->user->depth * sizeof(UserFrame),
			    .link.data = parked };
	task_ref(raw->task);
	if (raw->trace)
		parked->size += g_bytes_get_size(g_bytes_ref(raw->trace));
	if (raw->task->process->state == PROCESS_KNOWN)
		parked->task_state = hold_task_state(resolver, raw->task);
	keep_frames(parked, raw->user);

	uint64_t *room = parked->data;
	parked->raw.kernel = keep(&room, raw->kernel, 8 * raw->kernel_depth);
	parked->raw.copy.chain = keep(&room, raw->copy.chain, 8 * raw->copy.chain_length);
	parked->raw.copy.bytes = keep(&room, raw->copy.bytes, raw->copy.size);
	parked->raw.user = &resolver->resumed;
	g_queue_push_tail_link(&resolver->parked, &parked->link);
	resolver->parked_bytes += parked->size;
}

static void resume(Resolver *resolver, Parked *parked, CutReason give_up_reason)
{
	RawSample *raw = &parked->raw;
	if (!parked->task_state.space) {
		if (raw->task->process->state != PROCESS_KNOWN && !give_up_reason)
			return;
		parked->task_state = hold_task_state(resolver, raw->task);
	}
	raw->user->depth = parked->depth;
	if (parked->depth)
		memcpy(raw->user->frames, parked->frames, parked->depth * sizeof(UserFrame));
	Attempt attempt = { .options = &resolver->options,
			    .raw = raw,
			    .thread = parked->task_state.thread,
			    .space = parked->task_state.space,
			    .generation = parked->process_generation,
			    .give_up_reason = give_up_reason,
			    .frames = resolver->frames };
	if (!attempt_complete(&attempt)) {
		keep_frames(parked, raw->user);
		return;
	}
	g_queue_unlink(&resolver->parked, &parked->link);
	resolver->parked_bytes -= parked->size;
	release_task_state(resolver, parked->task_state);
	task_unref(raw->task);
	g_bytes_unref(raw->trace);
	g_free(parked->frames);
	g_free(parked);
}

void resolver_add(Resolver *resolver, RawSample *raw)
{
	if (raw->progress == USER_CHAINED)
		walk_take_chain(raw->user, resolver->options.sources->machine->architecture,
				&raw->copy);
	LiveProcess *process = raw->task->process;
	if (process->state == PROCESS_KNOWN &&
	    attempt_complete(&(Attempt){ .options = &resolver->options,
					 .raw = raw,
					 .thread = task_stored(raw->task),
					 .space = process->space,
					 .generation = process->generation,
					 .frames = resolver->frames }))
		return;
	if (raw->progress != USER_WALKING)
		raw->copy.size = 0;
	park(resolver, raw);
	/* The oldest make way, since those are the ones that wait for something stuck. */
	while (resolver->parked_bytes > resolver->options.pool_bytes)
		resume(resolver, resolver->parked.head->data, CUT_POOL_FULL);
}

void resolver_resume(Resolver *resolver)
{
	for (GList *link = resolver->parked.head, *next; link; link = next) {
		next = link->next;
		resume(resolver, link->data, CUT_NONE);
	}
}

void resolver_give_up(Resolver *resolver, uint64_t time)
{
	while (resolver_waiting_since(resolver) < time)
		resume(resolver, resolver->parked.head->data, CUT_FILE_SLOW);
}

uint64_t resolver_waiting_since(const Resolver *resolver)
{
	const GList *oldest = resolver->parked.head;
	return oldest ? ((const Parked *)oldest->data)->since : UINT64_MAX;
}

size_t resolver_memory(const Resolver *resolver)
{
	return resolver->parked_bytes;
}

bool resolver_has_room(const Resolver *resolver)
{
	return resolver->parked_bytes < resolver->options.pool_bytes / 4;
}

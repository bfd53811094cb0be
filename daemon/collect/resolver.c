#include "daemon/collect/resolver.h"

#include "daemon/collect/clock.h"

enum {
	POOL_BYTES = 12 << 20,
	MAX_KERNEL_DEPTH = STACK_MAX_DEPTH - WALK_MAX_FRAMES,
};

/* What was true of a sample's thread when it was taken. NULL until its process is known. */
typedef struct {
	Thread *thread;
	AddressSpace *space;
} Setting;

typedef struct {
	RawSample raw; /* which points into `data` */
	Setting setting;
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
	size_t parked_bytes;
	UserStack resumed;
	Frame frames[STACK_MAX_DEPTH];
};

/* One try at completing a sample. */
typedef struct {
	Resolver *resolver;
	RawSample *raw;
	const AddressSpace *space;
	uint64_t generation; /* mappings newer than this came after the sample */
	bool last_try;
	const Mapping *recent;
	const RulePage *recent_page;
} Attempt;

Resolver *resolver_new(const ResolverOptions *options)
{
	Resolver *resolver = g_new(Resolver, 1);
	resolver->options = *options;
	g_queue_init(&resolver->parked);
	resolver->parked_bytes = 0;
	return resolver;
}

void resolver_free(Resolver *resolver)
{
	g_free(resolver);
}

static const Mapping *find_mapping(Attempt *attempt, uint64_t address)
{
	const Mapping *mapping = attempt->recent;
	if (mapping && address - mapping->start < mapping->end - mapping->start)
		return mapping;
	mapping = address_space_find(attempt->space, address);
	if (!mapping || mapping->generation > attempt->generation)
		return NULL;
	return attempt->recent = mapping;
}

static Code find_code(void *context, uint64_t address)
{
	Attempt *attempt = context;
	const Mapping *previous = attempt->recent, *mapping = find_mapping(attempt, address);
	if (!mapping)
		return (Code){ .kind = CODE_NONE };
	if (mapping->file && !mapped_file_open(mapping, attempt->raw->task->tid))
		return (Code){ .kind = CODE_NOT_LOADED };

	Code code = mapping->file ? mapped_file_code(mapping, address)
				  : (Code){ .kind = CODE_WITHOUT_RULES };
	const ResolverOptions *options = &attempt->resolver->options;
	if (options->code_used && (mapping != previous || code.page != attempt->recent_page))
		options->code_used(options->context, attempt->raw->task->process, mapping, &code);
	attempt->recent_page = code.page;
	return code;
}

/* False when it has to wait for rules. */
static bool take_outcome(Attempt *attempt, WalkOutcome outcome)
{
	if (outcome == WALK_NEEDS_RULES && !attempt->last_try)
		return false;
	attempt->raw->progress = outcome == WALK_WHOLE ? USER_WHOLE : USER_TRUNCATED;
	return true;
}

static bool unwind(Attempt *attempt)
{
	RawSample *raw = attempt->raw;
	CodeFinder finder = { find_code, attempt };
	return raw->progress != USER_WALKING ||
	       take_outcome(attempt, walk_continue(&raw->walk, &raw->copy, &finder, raw->user));
}

static bool judge_chain(Attempt *attempt)
{
	RawSample *raw = attempt->raw;
	CodeFinder finder = { find_code, attempt };
	return raw->progress != USER_CHAINED ||
	       take_outcome(attempt, walk_judge_chain(raw->user, &finder));
}

static void resolve_kernel(const Resolver *resolver, const RawSample *raw, Frame *frames)
{
	const Replay *replay = resolver->options.sources->machine->replay;
	size_t depth = MIN(raw->kernel_depth, MAX_KERNEL_DEPTH);
	for (size_t i = 0; i < depth; i++) {
		if (replay) {
			frames[i] = replay->kernel_frame(replay->context, raw->kernel[i]);
		} else {
			uint64_t offset;
			frames[i].image =
				kernel_map_find(resolver->options.kernel, raw->kernel[i], &offset);
			frames[i].offset = offset;
		}
		frames[i].is_return = i > 0 && frames[i].offset > 0;
	}
}

static uint64_t code_address(UserFrame frame)
{
	return (uint64_t)frame.address - frame.is_return;
}

/* The frame at the start of a mapping. */
static Frame first_frame(const Attempt *attempt, const Mapping *mapping)
{
	if (mapping->file && !mapped_file_is_generated(mapping->file))
		return mapped_file_frame(mapping, mapping->start);
	const CodeSources *sources = attempt->resolver->options.sources;
	return (Frame){ process_code_generated(sources, attempt->raw->task->process),
			mapping->start, false };
}

/* Appends to `frames`. False when a file has to be opened first. */
static bool resolve_user(Attempt *attempt, Frame *frames, size_t *depth)
{
	RawSample *raw = attempt->raw;
	UserStack *stack = raw->user;
	Frame *next = frames + *depth;
	for (size_t i = 0; i < stack->depth;) {
		const Mapping *mapping = find_mapping(attempt, code_address(stack->frames[i]));
		if (!mapping) {
			/* A chain of frame pointers ends like this even when it is whole. */
			if (raw->progress != USER_CHAINED || i == 0)
				raw->progress = USER_TRUNCATED;
			stack->depth = i;
			break;
		}
		if (mapping->file && !mapped_file_open(mapping, raw->task->tid) &&
		    !attempt->last_try)
			return false;
		Frame first = first_frame(attempt, mapping);
		uint64_t start = mapping->start, size = mapping->end - start;
		for (; i < stack->depth && code_address(stack->frames[i]) - start < size; i++)
			*next++ = (Frame){ first.image,
					   first.offset + (stack->frames[i].address - start),
					   stack->frames[i].is_return };
	}
	*depth = next - frames;
	return true;
}

static bool complete(Attempt *attempt, Thread *thread)
{
	Resolver *resolver = attempt->resolver;
	RawSample *raw = attempt->raw;
	Sample *sample = &raw->sample;
	sample->depth = MIN(raw->kernel_depth, MAX_KERNEL_DEPTH);
	if (!unwind(attempt) || !resolve_user(attempt, resolver->frames, &sample->depth) ||
	    !judge_chain(attempt))
		return false;
	resolve_kernel(resolver, raw, resolver->frames);
	sample->frames = resolver->frames;
	sample->thread = thread;
	sample->cut = raw->progress == USER_TRUNCATED ? CUT_UNKNOWN : CUT_NONE;
	raw->sink.take(raw->sink.context, sample);
	return true;
}

static Setting setting_of(Task *task)
{
	return (Setting){ thread_ref(task_stored(task)), address_space_ref(task->process->space) };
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
	if (raw->task->process->state == PROCESS_KNOWN)
		parked->setting = setting_of(raw->task);
	keep_frames(parked, raw->user);

	uint64_t *room = parked->data;
	parked->raw.kernel = keep(&room, raw->kernel, 8 * raw->kernel_depth);
	parked->raw.copy.chain = keep(&room, raw->copy.chain, 8 * raw->copy.chain_length);
	parked->raw.copy.bytes = keep(&room, raw->copy.bytes, raw->copy.size);
	parked->raw.user = &resolver->resumed;
	g_queue_push_tail_link(&resolver->parked, &parked->link);
	resolver->parked_bytes += parked->size;
}

void resolver_add(Resolver *resolver, RawSample *raw)
{
	if (raw->progress == USER_CHAINED)
		walk_take_chain(raw->user, resolver->options.sources->machine->architecture,
				&raw->copy);
	LiveProcess *process = raw->task->process;
	Attempt attempt = { .resolver = resolver,
			    .raw = raw,
			    .space = process->space,
			    .generation = process->generation,
			    .last_try = resolver->parked_bytes > POOL_BYTES };
	bool known = process->state == PROCESS_KNOWN || attempt.last_try;
	if (!known || !complete(&attempt, task_stored(raw->task)))
		park(resolver, raw);
}

static void resume(Resolver *resolver, Parked *parked, bool last_try)
{
	RawSample *raw = &parked->raw;
	if (!parked->setting.space) {
		if (raw->task->process->state != PROCESS_KNOWN && !last_try)
			return;
		parked->setting = setting_of(raw->task);
	}
	raw->user->depth = parked->depth;
	if (parked->depth)
		memcpy(raw->user->frames, parked->frames, parked->depth * sizeof(UserFrame));
	Attempt attempt = { .resolver = resolver,
			    .raw = raw,
			    .space = parked->setting.space,
			    .generation = parked->process_generation,
			    .last_try = last_try };
	if (!complete(&attempt, parked->setting.thread)) {
		keep_frames(parked, raw->user);
		return;
	}
	g_queue_unlink(&resolver->parked, &parked->link);
	resolver->parked_bytes -= parked->size;
	thread_unref(parked->setting.thread);
	address_space_unref(parked->setting.space);
	task_unref(raw->task);
	g_free(parked->frames);
	g_free(parked);
}

void resolver_resume(Resolver *resolver)
{
	for (GList *link = resolver->parked.head, *next; link; link = next) {
		next = link->next;
		resume(resolver, link->data, false);
	}
}

void resolver_give_up(Resolver *resolver, uint64_t time)
{
	while (resolver_waiting_since(resolver) < time)
		resume(resolver, resolver->parked.head->data, true);
}

uint64_t resolver_waiting_since(const Resolver *resolver)
{
	const GList *oldest = resolver->parked.head;
	return oldest ? ((const Parked *)oldest->data)->since : UINT64_MAX;
}

#include "daemon/collect/stacks/attempt.h"

#include "daemon/unwind/late_registers.h"

enum {
	MAX_KERNEL_DEPTH = STACK_MAX_DEPTH - WALK_MAX_FRAMES
};

/* The attempt, and what it looked at last. */
typedef struct {
	const Attempt *attempt;
	RawSample *raw;
	Mapper mapper;
	const Mapping *mapping;
	const Mapping *used_mapping;
	const RulePage *used_page;
	CutReason rules_failure; /* why the rules that were last missed will not come */
} Lookup;

static const Mapping *find_mapping(Lookup *lookup, uint64_t address)
{
	const Mapping *mapping = lookup->mapping;
	if (mapping && address - mapping->start < mapping->end - mapping->start)
		return mapping;
	mapping = address_space_find(lookup->attempt->space, address);
	if (!mapping || mapping->generation > lookup->attempt->generation)
		return NULL;
	return lookup->mapping = mapping;
}

/* CUT_NONE if, as far as is known, there is truly no code at an address without a mapping. */
static CutReason why_unmapped(const Lookup *lookup)
{
	const LiveProcess *process = lookup->mapper.process;
	if (process->state != PROCESS_KNOWN && lookup->attempt->give_up_reason)
		return lookup->attempt->give_up_reason;
	if (lookup->attempt->space->overflowed)
		return CUT_MAPPING_LIMIT;
	return process->lost_mappings ? CUT_MAPPINGS_LOST : CUT_NONE;
}

static FoundCode find_page(Lookup *lookup, uint64_t address, PageNumber *page_of)
{
	const Mapping *mapping = find_mapping(lookup, address);
	if (!mapping)
		return (FoundCode){ .kind = CODE_NONE, .cut = why_unmapped(lookup) };
	FoundCode code = { .kind = mapping->file ? CODE_NOT_LOADED : CODE_WITHOUT_RULES };
	if (mapping->file && mapped_file_open(mapping, lookup->mapper))
		code = mapped_file_code(mapping, lookup->mapper, address, page_of);
	lookup->rules_failure = code.cut;
	return code;
}

static FoundCode find_text(void *lookup, uint64_t address)
{
	return find_page(lookup, address, rule_text_number);
}

static FoundCode find_code(void *context, uint64_t address)
{
	Lookup *lookup = context;
	FoundCode code = find_page(lookup, address, rule_page_number);
	const ResolverOptions *options = lookup->attempt->options;
	if (!options->code_used || code.kind == CODE_NONE || code.kind == CODE_NOT_LOADED ||
	    (lookup->mapping == lookup->used_mapping && code.page == lookup->used_page))
		return code;
	lookup->used_mapping = lookup->mapping;
	lookup->used_page = code.page;
	options->code_used(options->context, lookup->raw->task->process, lookup->mapping, &code);
	return code;
}

static void cut(RawSample *raw, CutReason reason)
{
	raw->progress = USER_TRUNCATED;
	raw->sample.cut = reason ?: CUT_UNKNOWN;
}

/* False when it has to wait for rules. */
static bool take_outcome(Lookup *lookup, WalkOutcome outcome)
{
	RawSample *raw = lookup->raw;
	CutReason given_up = lookup->rules_failure ?: lookup->attempt->give_up_reason;
	if (outcome == WALK_WHOLE)
		raw->progress = USER_WHOLE;
	else if (outcome == WALK_TRUNCATED)
		cut(raw, raw->walk.cut);
	else if (given_up)
		cut(raw, given_up);
	return outcome != WALK_NEEDS_RULES || given_up;
}

static uint64_t code_address(UserFrame frame)
{
	return (uint64_t)frame.address - frame.is_return;
}

static bool is_generated(const Mapping *mapping)
{
	return !mapping->file || mapped_file_is_generated(mapping->file);
}

static GeneratedCode *generated_code(const Lookup *lookup)
{
	return process_code_generated(lookup->attempt->options->sources,
				      lookup->raw->task->process);
}

/* Ends the stack before any address that is no code. False when something is yet to be read. */
static bool check_mappings(Lookup *lookup)
{
	RawSample *raw = lookup->raw;
	const Mapping *previous = NULL;
	for (size_t i = 0; i < raw->user->depth; i++) {
		const Mapping *mapping = find_mapping(lookup, code_address(raw->user->frames[i]));
		if (!mapping) {
			/* A chain of frame pointers ends like this even when it is whole. */
			if (raw->progress != USER_CHAINED || i == 0)
				cut(raw, why_unmapped(lookup) ?: raw->sample.cut ?: CUT_NOT_MAPPED);
			raw->user->depth = i;
			break;
		}
		if (mapping == previous)
			continue;
		previous = mapping;
		bool ready = (!mapping->file || mapped_file_open(mapping, lookup->mapper)) &&
			     (!is_generated(mapping) ||
			      generated_code_is_ready(generated_code(lookup), raw->sample.time));
		if (!ready && !lookup->attempt->give_up_reason)
			return false;
	}
	return true;
}

static bool finish_stack(Lookup *lookup)
{
	RawSample *raw = lookup->raw;
	CodeFinder finder = { .find = find_code, .context = lookup },
		   text_finder = { .find = find_text, .context = lookup };
	const TraceHeader *trace = raw->trace ? g_bytes_get_data(raw->trace, NULL) : NULL;
	raw->copy.stretches = trace ? trace_stretches(trace) : NULL;
	raw->copy.stretch_count = trace ? trace->stretch_count : 0;
	if (raw->progress == USER_WALKING &&
	    !take_outcome(lookup, walk_continue_late(&raw->walk, &raw->copy, &finder, &text_finder,
						     raw->user)))
		return false;
	if (!check_mappings(lookup))
		return false;
	if (raw->progress == USER_TRUNCATED)
		cut(raw, walk_explain(raw->user, raw->sample.cut, &finder));
	return raw->progress != USER_CHAINED ||
	       take_outcome(lookup, walk_judge_chain(raw->user, &finder));
}

static size_t place_kernel(const ResolverOptions *options, const RawSample *raw, Frame *frames)
{
	const Replay *replay = options->sources->machine->replay;
	size_t depth = MIN(raw->kernel_depth, MAX_KERNEL_DEPTH);
	for (size_t i = 0; i < depth; i++) {
		if (replay) {
			frames[i] = replay->kernel_frame(replay->context, raw->kernel[i]);
		} else {
			uint64_t offset;
			frames[i].image = kernel_map_find(options->kernel, raw->kernel[i], &offset);
			frames[i].offset = offset;
		}
		frames[i].is_return = i > 0 && frames[i].offset > 0;
	}
	return depth;
}

static void place_run(const Lookup *lookup, const Mapping *mapping, Frame *frames, size_t count)
{
	const LiveProcess *process = lookup->mapper.process;
	uint64_t time = lookup->raw->sample.time;
	if (!is_generated(mapping)) {
		mapped_file_place(mapping, lookup->mapper, time, frames, count);
		if (frames->image->info.holds_runtime)
			runtime_stacks_notice(lookup->attempt->options->sources->runtimes,
					      lookup->raw->task->process, mapping);
		return;
	}
	bool inherited =
		process->inherits_code && mapping->generation <= process->inherited_generation;
	generated_code_place(generated_code(lookup), inherited ? MEMORY_INHERITED : MEMORY_OWN,
			     time, frames, count);
}

static void place_user(Lookup *lookup, Frame *frames)
{
	const UserStack *stack = lookup->raw->user;
	for (size_t first = 0, end = 0; first < stack->depth; first = end) {
		const Mapping *mapping = find_mapping(lookup, code_address(stack->frames[first]));
		uint64_t start = mapping->start, size = mapping->end - start;
		for (; end < stack->depth && code_address(stack->frames[end]) - start < size; end++)
			frames[end] = (Frame){ .offset = stack->frames[end].address,
					       .is_return = stack->frames[end].is_return };
		place_run(lookup, mapping, frames + first, end - first);
	}
}

bool attempt_complete(const Attempt *attempt)
{
	RawSample *raw = attempt->raw;
	Lookup lookup = { attempt, raw, .mapper = { raw->task->process, raw->task->tid } };
	if (!finish_stack(&lookup))
		return false;
	Sample *sample = &raw->sample;
	size_t kernel_depth = place_kernel(attempt->options, raw, attempt->frames);
	MixedStack user = { .frames = attempt->frames + kernel_depth,
			    .depth = raw->user->depth,
			    .room = STACK_MAX_DEPTH - kernel_depth,
			    .cut = sample->cut,
			    .places = raw->user->frames };
	place_user(&lookup, user.frames);
	runtime_stacks_add(attempt->options->sources->runtimes, raw->task, raw->trace, &user);
	sample->cut = user.cut;
	sample->depth = kernel_depth + user.depth;
	sample->frames = attempt->frames;
	sample->thread = attempt->thread;
	raw->sink.take(raw->sink.context, sample);
	return true;
}

#include "daemon/collect/stacks/bpf_stacks.h"

#include "daemon/collect/code/mapped_file.h"
#include "daemon/collect/stacks/code_map.h"

enum {
	MAX_CPUS = 8192
};

typedef struct {
	bool is_fresh;
	uint32_t tid;
	KernelWalk walk;
} NotedWalk;

struct BpfStacks {
	KernelUnwinder *unwinder;
	Arena *arena;
	GPtrArray *noted; /* by CPU */
};

BpfStacks *bpf_stacks_new(KernelUnwinder *unwinder)
{
	BpfStacks *stacks = g_new(BpfStacks, 1);
	*stacks = (BpfStacks){ unwinder, kernel_unwinder_arena(unwinder),
			       g_ptr_array_new_with_free_func(g_free) };
	return stacks;
}

void bpf_stacks_free(BpfStacks *stacks)
{
	g_ptr_array_unref(stacks->noted);
	g_free(stacks);
}

void bpf_stacks_note(BpfStacks *stacks, const TallySample *output)
{
	if (output->cpu >= MAX_CPUS || output->raw_size < offsetof(KernelWalk, frames))
		return;
	if (output->cpu >= stacks->noted->len)
		g_ptr_array_set_size(stacks->noted, output->cpu + 1);
	if (!stacks->noted->pdata[output->cpu])
		stacks->noted->pdata[output->cpu] = g_new(NotedWalk, 1);
	NotedWalk *noted = stacks->noted->pdata[output->cpu];
	memcpy(&noted->walk, output->raw, MIN(output->raw_size, sizeof noted->walk));
	noted->tid = output->tid;
	noted->is_fresh = noted->walk.depth <= WALK_MAX_FRAMES;
}

/*
 * The BPF program's view lags behind exec, dlclose and the reuse of a pid. A frame in code that has
 * been remapped since is itself right, but its caller was found by the rules of other code, so the
 * stack is cut there.
 */
static void drop_stale_frames(BpfStacks *stacks, uint64_t generation, RawSample *raw)
{
	const LiveProcess *process = raw->task->process;
	const CodeMap *used = code_map_at(stacks->arena, generation);
	for (size_t i = 0; i < raw->user->depth; i++) {
		UserFrame frame = raw->user->frames[i];
		if (!code_map_holds(used, process->space, frame.address - frame.is_return)) {
			raw->user->depth = i + 1;
			raw->progress = USER_TRUNCATED;
			raw->sample.cut = used ? CUT_CODE_CHANGED : CUT_HANDOVER_LOST;
		}
	}
	code_map_publish(stacks->arena, process);
}

bool bpf_stacks_take(BpfStacks *stacks, const TallySample *sample, RawSample *raw)
{
	NotedWalk *noted =
		sample->cpu < stacks->noted->len ? stacks->noted->pdata[sample->cpu] : NULL;
	if (!noted || !noted->is_fresh || noted->tid != sample->tid)
		return false;
	noted->is_fresh = false;

	const KernelWalk *walk = &noted->walk;
	raw->task->process->kernel_pid = walk->kernel_pid;
	if (walk->outcome == KERNEL_WALK_CHAINED) {
		raw->copy = (StackCopy){ .chain = walk->chain, .chain_length = walk->depth };
		raw->progress = USER_CHAINED;
		raw->walk.cut = walk->cut;
		return true;
	}
	raw->user->depth = walk->depth;
	memcpy(raw->user->frames, walk->frames, walk->depth * sizeof(UserFrame));
	if (walk->outcome == KERNEL_WALK_MISSED) {
		KernelMiss miss;
		memcpy(&miss, &walk->frames[walk->depth], sizeof miss);
		kernel_unwinder_resume(stacks->unwinder, &miss, &raw->walk, &raw->copy);
		raw->progress = USER_WALKING;
	} else if (walk->outcome == KERNEL_WALK_TRUNCATED) {
		raw->progress = USER_TRUNCATED;
		raw->sample.cut = walk->cut;
	}
	if (walk->generation && walk->process_generation != raw->task->process->generation)
		drop_stale_frames(stacks, walk->generation, raw);
	return true;
}

/* Where the pages of one image go. */
typedef struct {
	Arena *arena;
	uint64_t image;
} PageTarget;

static void teach_page(const PageTarget *target, uint64_t file_offset, const RulePage *page)
{
	uint64_t key = key_of_page(target->image, file_offset);
	if (!arena_find(target->arena, key))
		arena_put(target->arena, key, page, page->size);
}

/* A page that only earlier runs needed must evict nothing, and leave room for those in use. */
static void teach_hot_page(void *context, uint64_t number, const RulePage *page)
{
	const PageTarget *target = context;
	if (target->arena->head + page->size < ARENA_SIZE / 8 * 7)
		teach_page(target, number << RULE_PAGE_BITS, page);
}

void bpf_stacks_teach(void *context, LiveProcess *process, const Mapping *mapping,
		      const FoundCode *code)
{
	BpfStacks *stacks = context;
	Arena *arena = stacks->arena;
	if (!process->kernel_pid)
		return;
	if (code->page) {
		PageTarget target = { arena, code_range_of(mapping).image };
		teach_page(&target, code->file_offset, code->page);
		mapped_file_take_hot_rules(mapping, teach_hot_page, &target);
	}
	const CodeMap *map =
		code_map_at(arena, arena_find(arena, key_of_process(process->kernel_pid)));
	if (!map || map->process_generation != process->generation ||
	    !code_map_holds(map, process->space, mapping->start)) {
		uint64_t head = arena->head;
		code_map_publish(arena, process);
		if (arena->head != head)
			kernel_unwinder_note_new_mappings(stacks->unwinder);
	}
}

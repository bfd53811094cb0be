#include "daemon/collect/memory/allocations.h"

#include "daemon/alloc/protocol.h"
#include "daemon/collect/clock.h"
#include "daemon/collect/memory/held_ranges.h"
#include "daemon/collect/memory/peak.h"

enum {
	PROGRAMS_NAMED = 3,
	MOST_DOUBLINGS = 32,
	NOT_STARTED = PROGRAM_GO + 1,
};

/*
 * What one process holds. A forked child starts with nothing: what it inherits stays its parent's.
 */
typedef struct {
	HeldRanges *blocks, *mappings;
	uint64_t kind; /* a ProgramKind, or NOT_STARTED */
	char program[16];
} ProcessHeap;

/* A sampled allocation that is still held. Each of its ranges has a reference to it. */
typedef struct {
	KeptSample *allocation;
	uint64_t peak_number;
	/* A thinned sample stands for this many temporaries, which were not held all at once. */
	uint64_t thinning;
	uint64_t time;
} HeldAllocation;

struct Allocations {
	WriterQueue *writer_queue;
	uint32_t first_counter;
	GHashTable *heaps; /* by pid */
	Peak peak;
	uint64_t made, freed;
	uint64_t doubted_until;
	bool met_unfollowed;
	GPtrArray *missed; /* sentences on programs whose heap was not seen */
};

typedef struct {
	Allocations *allocations;
	AllocCounter counter; /* ALLOC_PEAK for no row of its own */
	uint64_t time;
} Release;

static void free_heap(void *data)
{
	ProcessHeap *heap = data;
	g_tree_unref(heap->blocks);
	g_tree_unref(heap->mappings);
	g_free(heap);
}

Allocations *allocations_new(WriterQueue *writer_queue, uint32_t first_counter)
{
	Allocations *allocations = g_new(Allocations, 1);
	*allocations = (Allocations){ .writer_queue = writer_queue,
				      .first_counter = first_counter,
				      .heaps = g_hash_table_new_full(NULL, NULL, NULL, free_heap),
				      .peak = peak_make(),
				      .missed = g_ptr_array_new_with_free_func(g_free) };
	return allocations;
}

void allocations_free(Allocations *allocations)
{
	g_hash_table_unref(allocations->heaps);
	peak_clear(&allocations->peak);
	g_ptr_array_unref(allocations->missed);
	g_free(allocations);
}

static ProcessHeap *heap_of(Allocations *allocations, uint32_t pid)
{
	ProcessHeap *heap = g_hash_table_lookup(allocations->heaps, GUINT_TO_POINTER(pid));
	if (!heap) {
		heap = g_new(ProcessHeap, 1);
		*heap = (ProcessHeap){ held_ranges_new(), held_ranges_new(), PROGRAM_FOLLOWED, "" };
		g_hash_table_insert(allocations->heaps, GUINT_TO_POINTER(pid), heap);
	}
	return heap;
}

static void clear_owner(void *owner)
{
	kept_sample_unref(((HeldAllocation *)owner)->allocation);
}

static void release_part(void *context, const HeldRange *part, RangeChange change)
{
	const Release *release = context;
	Allocations *allocations = release->allocations;
	HeldAllocation *owner = part->owner;
	KeptRow row = { release->time, allocations->first_counter + release->counter, part->counts,
			part->weight };
	/*
	 * Taking a sample delays the block's free, so the temporaries that it stands for would seem
	 * to be held far too long. Their share is freed at the time of the allocation.
	 */
	if (release->counter == ALLOC_FREED && owner->thinning > 1 &&
	    release->time - owner->time < SECOND) {
		row.weight /= owner->thinning;
		kept_sample_add_row(owner->allocation, (KeptRow){ owner->time, row.counter, 0,
								  part->weight - row.weight });
	}
	if (release->counter != ALLOC_PEAK)
		kept_sample_add_row(owner->allocation, row);
	if (release->counter == ALLOC_FREED)
		allocations->freed += part->weight;
	row.weight = part->weight / owner->thinning;
	peak_remove(&allocations->peak, owner->peak_number, owner->allocation, row);
	if (change == RANGE_GONE)
		g_rc_box_release_full(owner, clear_owner);
	else if (change == RANGE_SPLIT)
		g_rc_box_acquire(owner);
}

static void release_heap(void *pid G_GNUC_UNUSED, void *data, void *release)
{
	const ProcessHeap *heap = data;
	held_ranges_remove(heap->blocks, 0, UINT64_MAX, release_part, release);
	held_ranges_remove(heap->mappings, 0, UINT64_MAX, release_part, release);
}

static bool is_mapping(const Mark *mark)
{
	return mark->kind == MARK_MAPPING || mark->kind == MARK_UNMAP;
}

/* A block is freed whole, so its range is its first byte. */
static uint64_t end_of(const Mark *mark)
{
	return mark->address + (is_mapping(mark) ? mark->size : 1);
}

static HeldRanges *free_range(Allocations *allocations, const TallySample *sample, const Mark *mark)
{
	const ProcessHeap *heap = heap_of(allocations, sample->pid);
	HeldRanges *ranges = is_mapping(mark) ? heap->mappings : heap->blocks;
	held_ranges_remove(ranges, mark->address, end_of(mark), release_part,
			   &(Release){ allocations, ALLOC_FREED, sample->time });
	return ranges;
}

/* False unless the registers hold a valid mark: the program may have put anything in them. */
static bool read_mark(const TallySample *sample, MarkKind first, MarkKind last, Mark *mark)
{
	if (sample->registers_abi != PERF_SAMPLE_REGS_ABI_64)
		return false;
	memcpy(mark, sample->registers, sizeof *mark);
	return mark->kind >= first && mark->kind <= last && end_of(mark) > mark->address &&
	       mark->weight >> MARK_BYTES_BITS <= MOST_DOUBLINGS;
}

static uint64_t thinning_of(const Mark *mark)
{
	return UINT64_C(1) << (mark->weight >> MARK_BYTES_BITS);
}

static uint64_t bytes_of(const Mark *mark)
{
	return (mark->weight & MARK_BYTES_MASK) * thinning_of(mark);
}

static void hold(Allocations *allocations, const TallySample *sample, const Mark *mark,
		 KeptSample *allocation)
{
	HeldRanges *ranges = free_range(allocations, sample, mark);
	HeldAllocation *owner = g_rc_box_new(HeldAllocation);
	uint64_t thinning = thinning_of(mark);
	*owner = (HeldAllocation){ kept_sample_ref(allocation),
				   peak_add(&allocations->peak, mark->weight & MARK_BYTES_MASK,
					    sample->time),
				   thinning, sample->time };
	held_ranges_add(ranges,
			&(HeldRange){ mark->address, end_of(mark), bytes_of(mark), true, owner });
	allocations->met_unfollowed |= mark->kind == MARK_UNFOLLOWED;
	if (mark->kind == MARK_UNFOLLOWED || sample->time <= allocations->doubted_until)
		free_range(allocations, sample, mark);
}

bool allocations_take_stack(Allocations *allocations, const TallySample *sample, RawSample *raw)
{
	Mark mark;
	if (!read_mark(sample, MARK_BLOCK, MARK_UNFOLLOWED, &mark))
		return false;
	if (writer_queue_is_full(allocations->writer_queue)) {
		writer_queue_add_loss(allocations->writer_queue,
				      &(Loss){ .time = (int64_t)sample->time,
					       .counter = allocations->first_counter,
					       .reason = LOSS_QUEUE,
					       .count = 1 });
		return false;
	}
	g_autoptr(KeptSample) allocation = kept_sample_new(allocations->writer_queue, true);
	kept_sample_add_row(allocation, (KeptRow){ sample->time, allocations->first_counter, 1,
						   bytes_of(&mark) });
	allocations->made += bytes_of(&mark);
	hold(allocations, sample, &mark, allocation);
	raw->sample.weight = bytes_of(&mark);
	raw->sink = kept_sample_sink(allocation);
	return true;
}

void allocations_take_mark(Allocations *allocations, const TallySample *sample)
{
	Mark mark;
	if (!read_mark(sample, MARK_FREE, MARK_START, &mark))
		return;
	if (mark.kind == MARK_START)
		heap_of(allocations, sample->pid)->kind = mark.address;
	else
		free_range(allocations, sample, &mark);
}

void allocations_exec(Allocations *allocations, const CommRecord *record)
{
	ProcessHeap *heap = heap_of(allocations, record->pid);
	heap->kind = NOT_STARTED;
	g_strlcpy(heap->program, record->name, sizeof heap->program);
}

static void note_missed(void *pid G_GNUC_UNUSED, void *data, void *context)
{
	const ProcessHeap *heap = data;
	Allocations *allocations = context;
	uint64_t kind = heap->kind;
	if (kind == PROGRAM_FOLLOWED || allocations->doubted_until)
		return;
	const char *cause = kind == PROGRAM_GO		 ? "it is a Go program"
			    : kind == PROGRAM_OWN_MALLOC ? "it has its own malloc"
							 : "it did not load the library that "
							   "intercepts them, as static, Go and "
							   "setuid programs do not";
	g_autofree char *name = g_utf8_make_valid(heap->program, -1);
	g_autofree char *note = g_strdup_printf(
		"The allocations of %s were not seen: %s. Record with --growth instead.", name,
		cause);
	GPtrArray *missed = allocations->missed;
	if (missed->len < PROGRAMS_NAMED &&
	    !g_ptr_array_find_with_equal_func(missed, note, g_str_equal, NULL))
		g_ptr_array_add(missed, g_steal_pointer(&note));
}

void allocations_end_process(Allocations *allocations, const LiveProcess *process, uint64_t time)
{
	if (!time)
		return;
	ProcessHeap *heap = heap_of(allocations, process->facts.pid);
	note_missed(NULL, heap, allocations);
	release_heap(NULL, heap, &(Release){ allocations, ALLOC_EXITED, time });
	g_hash_table_remove(allocations->heaps, GUINT_TO_POINTER(process->facts.pid));
}

void allocations_doubt(Allocations *allocations, uint64_t time)
{
	allocations->doubted_until = time;
	g_hash_table_foreach(allocations->heaps, release_heap,
			     &(Release){ allocations, ALLOC_FREED, time });
}

void allocations_finish(Allocations *allocations)
{
	g_hash_table_foreach(allocations->heaps, note_missed, allocations);
	g_hash_table_foreach(allocations->heaps, release_heap,
			     &(Release){ allocations, ALLOC_PEAK, 0 });
	peak_write(&allocations->peak, allocations->first_counter + ALLOC_PEAK);
}

AllocTotals allocations_totals(const Allocations *allocations)
{
	return (AllocTotals){ allocations->made, allocations->peak.most,
			      allocations->made - allocations->freed };
}

void allocations_describe(const Allocations *allocations, GPtrArray *notes)
{
	if (allocations->doubted_until)
		g_ptr_array_add(notes,
				g_strdup("Frees were lost while the recorder stood still, so "
					 "live-bytes leaves out what was allocated before."));
	if (allocations->met_unfollowed)
		g_ptr_array_add(notes,
				g_strdup("A process held more than the 300,000 or so sampled "
					 "blocks that can be followed. live-bytes leaves "
					 "out the rest."));
	for (guint i = 0; i < allocations->missed->len; i++)
		g_ptr_array_add(notes, g_strdup(allocations->missed->pdata[i]));
}

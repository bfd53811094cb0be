/*
 * Usage: compare_unwinders PID SAMPLES
 * Has both unwinders walk the same samples of a running thread, and requires the same frames.
 * Prints how many the kernel finished alone, and how many it handed over.
 */
#include "daemon/unwind/kernel_unwinder.h"
#include "libevents/counter_set.h"
#include "tests/daemon/unwind/running_code.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
	PERIOD = 500 * 1000,
	COPY_SIZE = 56 << 10,
	RING_SIZE = 4 << 20,
	PROCESS_GENERATION = 7,
};

typedef struct {
	KernelUnwinder *unwinder;
	RunningCode *code;
	struct perf_event_attr attr;
	TallyCounterSet *samples, *output;
	size_t finished, handed_over;
} Comparison;

#define CHECK(call)                                   \
	do {                                          \
		if (!(call))                          \
			g_error("%s", error.message); \
	} while (0)

static void open_counters(Comparison *comparison, pid_t pid)
{
	TallyError error = { 0 };
	comparison->attr = (struct perf_event_attr){
		.size = sizeof comparison->attr,
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = PERIOD,
		.sample_type = PERF_SAMPLE_RAW | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
		.sample_regs_user = walk_register_mask(HOST_MACHINE),
		.sample_stack_user = COPY_SIZE,
		.disabled = true,
	};
	TallyCounterSetOptions thread = { sizeof thread, .threads = &pid, .thread_count = 1 };
	CHECK(comparison->samples = tally_counter_set_open(&comparison->attr, &thread, &error));
	CHECK(tally_counter_set_open_rings(comparison->samples, RING_SIZE, &error));

	struct perf_event_attr attr = comparison->attr;
	attr.config = PERF_COUNT_SW_BPF_OUTPUT;
	attr.sample_period = 1;
	attr.sample_stack_user = sizeof(uint64_t);
	attr.disabled = false;
	KernelUnwinder *unwinder = comparison->unwinder;
	CHECK(comparison->output = tally_counter_set_open(
		      &attr, &(TallyCounterSetOptions){ .size = sizeof thread }, &error));
	CHECK(tally_counter_set_share_rings(comparison->output, comparison->samples, &error));
	CHECK(tally_counter_set_store(comparison->output, kernel_unwinder_output_fd(unwinder),
				      &error));
	CHECK(tally_counter_set_attach_bpf(comparison->samples,
					   kernel_unwinder_program_fd(unwinder), &error));
	CHECK(tally_counter_set_enable(comparison->samples, &error));
}

static FoundCode find_and_teach(void *context, uint64_t address)
{
	Comparison *comparison = context;
	Arena *arena = kernel_unwinder_arena(comparison->unwinder);
	FoundCode code = running_code_find(comparison->code, address);
	for (size_t i = 0; i < comparison->code->count; i++) {
		const CodeRange *range = &comparison->code->ranges[i];
		uint64_t key = key_of_page(range->image, code.file_offset);
		if (address >= range->start && address < range->end && !arena_find(arena, key))
			arena_put(arena, key, code.page, code.page->size);
	}
	return code;
}

static void teach_mappings(Comparison *comparison, uint32_t kernel_pid)
{
	size_t size = comparison->code->count * sizeof(CodeRange);
	g_autofree CodeMap *map = g_malloc0(sizeof *map + size);
	map->count = comparison->code->count;
	map->process_generation = PROCESS_GENERATION;
	memcpy(map->ranges, comparison->code->ranges, size);
	arena_put(kernel_unwinder_arena(comparison->unwinder), key_of_process(kernel_pid), map,
		  sizeof *map + size);
}

static WalkOutcome finish(Comparison *comparison, const KernelWalk *begun, UserStack *stack)
{
	if (begun->generation)
		g_assert_cmpuint(begun->process_generation, ==, PROCESS_GENERATION);
	stack->depth = begun->depth;
	memcpy(stack->frames, begun->frames, begun->depth * sizeof(UserFrame));
	if (begun->outcome != KERNEL_WALK_MISSED) {
		comparison->finished++;
		return begun->outcome == KERNEL_WALK_WHOLE ? WALK_WHOLE : WALK_TRUNCATED;
	}
	comparison->handed_over++;
	if (!begun->generation)
		teach_mappings(comparison, begun->kernel_pid);
	KernelMiss miss;
	Walk walk;
	StackCopy copy;
	memcpy(&miss, &begun->frames[begun->depth], sizeof miss);
	kernel_unwinder_resume(comparison->unwinder, &miss, &walk, &copy);
	return walk_continue(&walk, &copy, &(CodeFinder){ find_and_teach, comparison }, stack);
}

static void compare(Comparison *comparison, const KernelWalk *begun, const TallySample *sample)
{
	UserStack by_kernel, by_copy;
	WalkOutcome outcome = finish(comparison, begun, &by_kernel);
	Walk walk;
	g_assert_true(walk_start(&walk, &by_copy, HOST_MACHINE, sample->registers_abi,
				 comparison->attr.sample_regs_user, sample->registers));
	StackCopy copy = { .bytes = sample->stack, .size = sample->stack_size };
	CodeFinder finder = { running_code_find, comparison->code };
	bool copy_is_whole = walk_continue(&walk, &copy, &finder, &by_copy) == WALK_WHOLE;

	/* Either may run out of stack: a copy stops at its size, and what is handed over is lost
	 * late. */
	if (copy_is_whole && (outcome == WALK_WHOLE || begun->outcome != KERNEL_WALK_MISSED)) {
		g_assert_cmpint(outcome, ==, WALK_WHOLE);
		g_assert_cmpuint(by_kernel.depth, ==, by_copy.depth);
	}
	size_t shared = MIN(by_kernel.depth, by_copy.depth) * sizeof(UserFrame);
	g_assert_cmpmem(by_kernel.frames, shared, by_copy.frames, shared);
}

/* The program's output comes just before its sample, and only it has more raw data than padding. */
static void drain(Comparison *comparison, TallyRing *ring, KernelWalk *begun)
{
	TallySample sample = { .size = sizeof sample };
	for (const struct perf_event_header *record; (record = tally_ring_peek(ring));
	     tally_ring_consume(ring)) {
		if (!tally_sample_decode(&comparison->attr, record, &sample))
			continue;
		if (sample.raw_size >= offsetof(KernelWalk, frames))
			memcpy(begun, sample.raw, MIN(sample.raw_size, sizeof *begun));
		else
			compare(comparison, begun, &sample);
	}
}

int main(int argc, char **argv)
{
	g_assert_cmpint(argc, ==, 3);
	pid_t pid = atoi(argv[1]);
	g_autoptr(GError) error = NULL;
	g_autoptr(KernelUnwinder) unwinder =
		kernel_unwinder_load(&(KernelUnwinderOptions){ 0 }, &error);
	g_assert_no_error(error);
	Comparison comparison = { .unwinder = unwinder, .code = running_code_read(pid) };
	open_counters(&comparison, pid);

	size_t cpus = sysconf(_SC_NPROCESSORS_CONF);
	g_autofree KernelWalk *begun = g_new(KernelWalk, cpus);
	while (comparison.finished + comparison.handed_over < (size_t)atoi(argv[2])) {
		g_usleep(2000);
		for (size_t cpu = 0; cpu < cpus; cpu++) {
			TallyRing *ring = tally_counter_set_ring(comparison.samples, cpu);
			if (ring)
				drain(&comparison, ring, &begun[cpu]);
		}
	}
	printf("%zu %zu\n", comparison.finished, comparison.handed_over);
	tally_counter_set_close(comparison.output);
	tally_counter_set_close(comparison.samples);
	running_code_free(comparison.code);
	return 0;
}

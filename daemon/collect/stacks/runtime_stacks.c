#include "daemon/collect/stacks/runtime_stacks.h"

#include "daemon/collect/code/generated_code.h"
#include "daemon/collect/code/mapped_file.h"
#include "daemon/collect/stacks/attachment.h"
#include "daemon/runtimes/merge.h"
#include "daemon/runtimes/thread_memory.h"

#include <errno.h>

enum {
	MAX_EXPECTED = 256
};

typedef struct {
	LiveProcess *process;
	Mapping mapping;
} Expected;

typedef struct {
	uint64_t traced, missed;
} Counts;

struct RuntimeStacks {
	RuntimeStacksOptions options;
	TraceSources *sources;
	FunctionCache *functions;
	BudgetItem item;
	GArray *expected;
	Counts counts, stored;
	bool is_touching;
	int attach_error, told_error;
};

static void clear_expected(void *data)
{
	Expected *expected = data;
	mapped_file_unref(expected->mapping.file);
	live_process_unref(expected->process);
}

static void evict_functions(void *data)
{
	RuntimeStacks *stacks = data;
	function_cache_evict(stacks->functions);
	budget_remove(stacks->options.load_context->budget, &stacks->item);
}

RuntimeStacks *runtime_stacks_new(const RuntimeStacksOptions *options)
{
	RuntimeStacks *stacks = g_new0(RuntimeStacks, 1);
	stacks->options = *options;
	stacks->sources =
		trace_sources_new(options->load_context->machine->procfs, options->unwinder,
				  options->readers, options->cache_bytes);
	stacks->functions = trace_sources_functions(stacks->sources);
	stacks->item = (BudgetItem){ .evict = evict_functions, .owner = stacks };
	stacks->expected = g_array_new(FALSE, FALSE, sizeof(Expected));
	g_array_set_clear_func(stacks->expected, clear_expected);
	return stacks;
}

void runtime_stacks_free(RuntimeStacks *stacks)
{
	g_array_unref(stacks->expected);
	budget_remove(stacks->options.load_context->budget, &stacks->item);
	trace_sources_free(stacks->sources);
	g_free(stacks);
}

TraceSources *runtime_stacks_sources(const RuntimeStacks *stacks)
{
	return stacks->sources;
}

static void add_note(const RuntimeStacks *stacks, const char *note)
{
	if (!writer_queue_is_full(stacks->options.writer_queue))
		writer_queue_add_note(stacks->options.writer_queue, note);
}

/* Generated code that a perf map or a jitdump names keeps those names. */
static bool is_traced(const LiveProcess *process)
{
	const Interpreter *interpreter = process->interpreter;
	if (!interpreter || !interpreter->is_attached || interpreter->refusal[0])
		return false;
	return runtime_frames(interpreter->target.runtime) == FRAMES_ON_HEAP ||
	       !process->generated || !generated_code_is_listed(process->generated);
}

void runtime_stacks_update(RuntimeStacks *stacks, const LiveProcess *process)
{
	if (process->interpreter)
		trace_sources_update(stacks->sources, process,
				     is_traced(process) && !process->ended
					     ? &process->interpreter->target
					     : NULL);
}

static void start_tracing(void *data, LiveProcess *process, int error)
{
	RuntimeStacks *stacks = data;
	stacks->attach_error = error ?: stacks->attach_error;
	if (process->interpreter->refusal[0])
		add_note(stacks, process->interpreter->refusal);
	if (process->ended)
		return;
	KernelUnwinder *unwinder = stacks->options.unwinder;
	RuntimeId runtime = process->interpreter->target.runtime;
	if (unwinder && !process->interpreter->refusal[0] &&
	    !kernel_unwinder_add_runtime(unwinder, runtime))
		add_note(
			stacks,
			"An interpreter has native frames only: the kernel refused the BPF program that reads it. --unwinder=copy needs none.");
	runtime_stacks_update(stacks, process);
}

void runtime_stacks_notice(RuntimeStacks *stacks, LiveProcess *process, const Mapping *mapping)
{
	uint64_t bias;
	const Interpreter *found = mapped_file_interpreter(mapping, &bias);
	/* V8 maps its builtins a second time, which says nothing of where the rest is. */
	if (!found || !stacks->options.is_on ||
	    interpreter_loop_holds(found, (UserFrame){ .address = mapping->start - bias }))
		return;
	if (!process->interpreter || process->interpreter->target.bias != bias) {
		g_clear_pointer(&process->interpreter, g_rc_box_release);
		process->interpreter = g_rc_box_dup(sizeof *found, (Interpreter *)found);
		process->interpreter->target.bias = bias;
		process->interpreter->is_attached = !runtime_get(found->target.runtime)->attach;
		start_tracing(stacks, process, 0);
	}
	attachment_start(stacks->options.load_context->loader, process, start_tracing, stacks);
}

void runtime_stacks_expect(RuntimeStacks *stacks, LiveProcess *process, const Mapping *mapping)
{
	if (!mapped_file_is_pending(mapping)) {
		runtime_stacks_notice(stacks, process, mapping);
	} else if (stacks->options.is_on && stacks->expected->len < MAX_EXPECTED) {
		Expected expected = { live_process_ref(process), *mapping };
		mapped_file_ref(mapping->file);
		g_array_append_val(stacks->expected, expected);
	}
}

void runtime_stacks_advance(RuntimeStacks *stacks)
{
	for (guint i = stacks->expected->len; i-- > 0;) {
		const Expected *expected = &g_array_index(stacks->expected, Expected, i);
		if (!expected->process->ended && mapped_file_is_pending(&expected->mapping))
			continue;
		runtime_stacks_notice(stacks, expected->process, &expected->mapping);
		g_array_remove_index_fast(stacks->expected, i);
	}
}

bool runtime_stacks_target(const RuntimeStacks *stacks, const LiveProcess *process,
			   RuntimeTarget *target, TraceKeys *keys)
{
	if (!is_traced(process))
		return false;
	*target = process->interpreter->target;
	*keys = trace_sources_keys(stacks->sources);
	return true;
}

GBytes *runtime_stacks_learn(RuntimeStacks *stacks, GBytes *trace)
{
	return trace ? function_cache_learn(stacks->functions, g_bytes_get_data(trace, NULL),
					    g_bytes_get_size(trace))
		     : NULL;
}

typedef struct {
	RuntimeStacks *stacks; /* only for finishing */
	uint32_t tid;
	uint64_t address;
} Touch;

static void run_touch(void *data)
{
	const Touch *touch = data;
	thread_memory_touch(touch->tid, touch->address);
}

static void finish_touch(void *data)
{
	g_autofree Touch *touch = data;
	touch->stacks->is_touching = false;
}

/*
 * Has a loader fault in a page that a trace needed. Only one at a time, since a process can make
 * such a read wait for ever.
 */
static void fault_in(RuntimeStacks *stacks, uint32_t tid, uint64_t address)
{
	static const JobKind kind = { run_touch, finish_touch };
	if (stacks->is_touching)
		return;
	stacks->is_touching = true;
	loader_submit(stacks->options.load_context->loader, &kind,
		      g_memdup2(&(Touch){ stacks, tid, address }, sizeof(Touch)));
}

void runtime_stacks_add(RuntimeStacks *stacks, const Task *task, GBytes *trace, MixedStack *stack)
{
	const LiveProcess *process = task->process;
	if (!process->interpreter)
		return;
	RuntimeId runtime = process->interpreter->target.runtime;
	/* An unwinder that has stepped over a stretch has left out its frames. */
	if (!is_traced(process) && !(runtime_has_stretches(runtime) && trace))
		return;
	InterleaveOutcome outcome =
		runtime_merge(stack, process->interpreter, trace, stacks->functions);
	stacks->counts.traced += outcome == INTERLEAVE_DONE;
	stacks->counts.missed += outcome == INTERLEAVE_MISSED;
	budget_set(stacks->options.load_context->budget, &stacks->item,
		   function_cache_bytes(stacks->functions));
	if (process->ended || (!stacks->options.unwinder && is_traced(process)))
		return;

	/*
	 * The BPF program's arena evicts targets as it does rules, so one may have to be put back.
	 */
	const TraceHeader *header = trace ? g_bytes_get_data(trace, NULL) : NULL;
	if (!header || header->bias != process->interpreter->target.bias || !is_traced(process))
		runtime_stacks_update(stacks, process);
	else if (header->missing_address)
		fault_in(stacks, task->tid, header->missing_address);
}

static void write_counts(Writer *writer, void *data)
{
	const Counts *counts = data;
	writer_set_number(writer, FACT_RUNTIME_STACKS, (int64_t)(counts->traced + counts->missed));
	writer_set_number(writer, FACT_RUNTIME_MISSED, (int64_t)counts->missed);
}

static void tell_of_error(RuntimeStacks *stacks, int error)
{
	if (error == EPERM)
		add_note(stacks, "An interpreter has native frames only: this user may not read "
				 "its memory. Use sudo.");
	else if (error)
		add_note(stacks, "An interpreter has native frames only: without BPF, threads are "
				 "found only in programs that use glibc.");
	stacks->told_error = error;
}

void runtime_stacks_tidy(RuntimeStacks *stacks)
{
	function_cache_tidy(stacks->functions);
	runtime_stacks_advance(stacks);
	if (stacks->expected->len == MAX_EXPECTED) /* of files that no sample has needed */
		g_array_set_size(stacks->expected, 0);
	if (writer_queue_is_full(stacks->options.writer_queue))
		return;
	if (memcmp(&stacks->counts, &stacks->stored, sizeof(Counts)) != 0) {
		stacks->stored = stacks->counts;
		writer_queue_call(stacks->options.writer_queue, write_counts, &stacks->counts,
				  sizeof(Counts));
	}
	int error = stacks->attach_error;
	if (!error && stacks->options.readers)
		error = pinned_readers_error(stacks->options.readers);
	if (error != stacks->told_error)
		tell_of_error(stacks, error);
}

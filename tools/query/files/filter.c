#include "tools/query/files/filter.h"

#include "tools/profile/counters.h"
#include "tools/profile/frame_function.h"
#include "tools/profile/waiting.h"

/* What is remembered of each entry of the file's tables. Zero is "not looked at yet". */
enum {
	KNOWN = 1 << 2, /* above the marks of a stack */
	PASSES = 1 << 3,
	CGROUP_PASSES = 1 << 4,
};

struct Filter {
	const Selection *selection;
	const Header *header;
	const Tables *tables;
	SharedDebug *debug;
	bool has_filter, by_image, by_symbol;
	bool counters[HEADER_MAX_COUNTERS];
	uint8_t *threads, *images, *functions, *frames, *nodes;
	GArray *path; /* nodes on the way to a known one */
};

ReadDetail filter_read_detail(const Selection *selection, const Header *header)
{
	ReadDetail detail = 0;
	if (selection->pids || selection->tids || selection->cpus)
		detail |= READ_IDS;
	if (selection_looks_at(selection, TEXT_SYMBOL))
		detail |= READ_LEAVES | READ_STACKS;
	if (selection_looks_at(selection, TEXT_IMAGE)) {
		detail |= READ_LEAVES;
		for (size_t i = 0; i < header->counter_count; i++)
			if (counter_is_off_cpu(&header->counters[i]))
				detail |= READ_STACKS;
	}
	return detail;
}

Filter *filter_new(const Selection *selection, const Header *header, const Tables *tables,
		   SharedDebug *debug)
{
	Filter *filter = g_new(Filter, 1);
	*filter = (Filter){ .selection = selection,
			    .header = header,
			    .tables = tables,
			    .debug = debug,
			    .has_filter = selection_has_filter(selection),
			    .by_image = selection_looks_at(selection, TEXT_IMAGE),
			    .by_symbol = selection_looks_at(selection, TEXT_SYMBOL),
			    .threads = g_malloc0(tables->thread_count),
			    .images = g_malloc0(tables->image_count),
			    .functions = g_malloc0(tables->function_count),
			    .frames = g_malloc0(tables->frame_count),
			    .nodes = g_malloc0(tables->node_count),
			    .path = g_array_new(FALSE, FALSE, sizeof(uint32_t)) };
	for (uint32_t i = 0; i < header->counter_count; i++)
		filter->counters[i] =
			!selection->events || selection_has_counter(selection, header, i);
	return filter;
}

void filter_free(Filter *filter)
{
	g_free(filter->threads);
	g_free(filter->images);
	g_free(filter->functions);
	g_free(filter->frames);
	g_free(filter->nodes);
	g_array_unref(filter->path);
	g_free(filter);
}

static uint8_t judge_thread(Filter *filter, uint32_t index)
{
	if (!filter->threads[index]) {
		const Selection *wanted = filter->selection;
		const StoredThread *thread = &filter->tables->threads[index];
		const StoredProcess *process = &filter->tables->processes[thread->process];
		bool in_cgroup =
			selection_passes(wanted, TEXT_HOST, filter->header->host) &&
			selection_passes(wanted, TEXT_CGROUP, thread->cgroup) &&
			selection_passes_service(wanted, thread->cgroup, thread->host_name);
		bool passes = in_cgroup && id_passes(wanted->pids, process->pid) &&
			      id_passes(wanted->tids, thread->tid) &&
			      selection_passes(wanted, TEXT_COMM, thread->comm) &&
			      selection_passes(wanted, TEXT_PROCESS, process->executable);
		filter->threads[index] =
			KNOWN | (in_cgroup ? CGROUP_PASSES : 0) | (passes ? PASSES : 0);
	}
	return filter->threads[index];
}

bool filter_accepts_cgroup(Filter *filter, const StoredRow *row)
{
	return judge_thread(filter, row->thread) & CGROUP_PASSES;
}

static bool wait_passes(const Filter *filter, const StoredRow *row)
{
	unsigned wanted = filter->selection->waits;
	return !wanted || (counter_is_off_cpu(&filter->header->counters[row->counter]) &&
			   wanted & 1U << (row->wait ?: WAIT_OTHER));
}

static bool image_passes(Filter *filter, const StoredRow *row)
{
	const Selection *wanted = filter->selection;
	if (!filter->by_image)
		return true;
	const Tables *tables = filter->tables;
	bool waits = counter_is_off_cpu(&filter->header->counters[row->counter]);
	uint32_t image =
		tables->frames[stored_row_frame(tables, row, waits, !wanted->native)].image;
	if (!filter->images[image]) {
		bool passes = selection_passes(wanted, TEXT_IMAGE, tables->images[image].path);
		filter->images[image] = KNOWN | (passes ? PASSES : 0);
	}
	return filter->images[image] & PASSES;
}

static uint8_t judge_function(Filter *filter, uint32_t index)
{
	const Tables *tables = filter->tables;
	const StoredFrame *frame = &tables->frames[index];
	if (filter->functions[frame->function])
		return filter->functions[frame->function];
	Function function = stored_frame_function(tables, index, filter->debug);
	g_autofree char *name = function_printed_name(&tables->images[frame->image], &function);
	g_autofree char *label = function_label(name, &function);
	uint8_t verdict = KNOWN | selection_marks(filter->selection, name, label);
	/* Frames of a function without a stored name may each be given a different one. */
	if (frame->function != NO_FUNCTION && tables->functions[frame->function].function.name)
		filter->functions[frame->function] = verdict;
	return verdict;
}

static uint8_t judge_frame(Filter *filter, uint32_t index)
{
	if (filter->frames[index])
		return filter->frames[index];
	uint8_t verdict = judge_function(filter, index);
	const StoredFrame *frame = &filter->tables->frames[index];
	const ImageInfo *image = &filter->tables->images[frame->image];
	if (!filter->selection->no_inline && frame->image && image_has_code(image)) {
		g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&filter->debug->lock);
		const SourceFrame *chain;
		size_t depth =
			debug_image_locate(debug_info_image(filter->debug->info, image),
					   (uint64_t)frame->offset - frame->is_return, &chain);
		for (size_t i = 0; i + 1 < depth; i++)
			verdict |= selection_marks(filter->selection, chain[i].function, NULL);
	}
	return filter->frames[index] = verdict;
}

static bool stack_passes(Filter *filter, uint32_t leaf)
{
	if (!filter->by_symbol)
		return true;
	const StoredNode *nodes = filter->tables->nodes;
	g_array_set_size(filter->path, 0);
	uint32_t node = leaf;
	for (; node != ROOT_NODE && !filter->nodes[node]; node = nodes[node].parent)
		g_array_append_val(filter->path, node);
	uint8_t verdict = node == ROOT_NODE ? 0 : filter->nodes[node];
	for (size_t i = filter->path->len; i-- > 0;) {
		node = g_array_index(filter->path, uint32_t, i);
		verdict |= judge_frame(filter, nodes[node].frame);
		filter->nodes[node] = verdict;
	}
	return selection_passes_marks(filter->selection, verdict);
}

bool filter_accepts_unfocused(Filter *filter, const StoredRow *row)
{
	return filter->counters[row->counter] &&
	       (!filter->has_filter ||
		(judge_thread(filter, row->thread) & PASSES && wait_passes(filter, row) &&
		 id_passes(filter->selection->cpus, row->cpu) && image_passes(filter, row)));
}

bool filter_accepts(Filter *filter, const StoredRow *row)
{
	return filter_accepts_unfocused(filter, row) && stack_passes(filter, row->node);
}

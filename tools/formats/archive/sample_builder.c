#include "tools/formats/archive/sample_builder.h"

/* Each array follows a table of the file, and is filled as rows need it. */
struct SampleBuilder {
	const Tables *tables;
	Image **images; /* each owns a map from an offset to its Function */
	Process **processes;
	Thread **threads;
	bool *frames_seen;
	uint64_t resolution;
	Frame stack[STACK_MAX_DEPTH], waker_stack[STACK_MAX_DEPTH];
};

SampleBuilder *sample_builder_new(const Tables *tables, uint64_t resolution)
{
	SampleBuilder *builder = g_new(SampleBuilder, 1);
	builder->tables = tables;
	builder->resolution = resolution;
	builder->images = g_new0(Image *, tables->image_count);
	builder->processes = g_new0(Process *, tables->process_count);
	builder->threads = g_new0(Thread *, tables->thread_count);
	builder->frames_seen = g_new0(bool, tables->frame_count);
	return builder;
}

void sample_builder_free(SampleBuilder *builder)
{
	for (size_t i = 0; i < builder->tables->image_count; i++)
		g_clear_pointer(&builder->images[i], image_unref);
	for (size_t i = 0; i < builder->tables->thread_count; i++)
		g_clear_pointer(&builder->threads[i], thread_unref);
	/* Children first, so that no release has a long chain of parents to follow. */
	for (size_t i = builder->tables->process_count; i-- > 0;)
		g_clear_pointer(&builder->processes[i], process_unref);
	g_free(builder->images);
	g_free(builder->processes);
	g_free(builder->threads);
	g_free(builder->frames_seen);
	g_free(builder);
}

/* A parent that does not come before its child is ignored, since it could form a cycle. */
static uint32_t parent_of(const Tables *tables, uint32_t index)
{
	return tables->processes[index].parent < index ? tables->processes[index].parent
						       : NO_PARENT;
}

static Process *process_at(SampleBuilder *builder, uint32_t wanted)
{
	g_autoptr(GArray) missing = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	for (uint32_t index = wanted; !builder->processes[index];) {
		g_array_append_val(missing, index);
		if ((index = parent_of(builder->tables, index)) == NO_PARENT)
			break;
	}
	for (size_t i = missing->len; i-- > 0;) {
		uint32_t index = g_array_index(missing, uint32_t, i);
		uint32_t parent = parent_of(builder->tables, index);
		const StoredProcess *stored = &builder->tables->processes[index];
		builder->processes[index] = process_new(&(Process){
			.pid = stored->pid,
			.start_time = stored->start_time,
			.exec_number = stored->exec_number,
			.parent = parent == NO_PARENT ? NULL : builder->processes[parent],
			.executable = stored->executable,
			.arguments = stored->arguments,
			.comm = stored->comm,
		});
	}
	return builder->processes[wanted];
}

Process *sample_builder_process(const SampleBuilder *builder, uint32_t index)
{
	return builder->processes[index];
}

static Thread *thread_at(SampleBuilder *builder, uint32_t index)
{
	const StoredThread *stored = &builder->tables->threads[index];
	if (!builder->threads[index])
		builder->threads[index] = thread_new(
			&(Thread){ process_at(builder, stored->process), stored->tid, stored->comm,
				   stored->cgroup, stored->user, .host_name = stored->host_name });
	return builder->threads[index];
}

static Frame frame_at(SampleBuilder *builder, uint32_t index)
{
	const Tables *tables = builder->tables;
	const StoredFrame *stored = &tables->frames[index];
	Image **image = &builder->images[stored->image];
	if (!*image)
		*image = image_new(&tables->images[stored->image],
				   g_hash_table_new_full(NULL, NULL, NULL, g_free),
				   (GDestroyNotify)g_hash_table_unref);
	if (!builder->frames_seen[index]) {
		Function *function = g_new0(Function, 1);
		if (stored->function != NO_FUNCTION || index == 0)
			*function = tables->functions[stored->function].function;
		function->unnamed = stored->unnamed;
		g_hash_table_insert((*image)->owner,
				    GSIZE_TO_POINTER((uint64_t)stored->offset - stored->is_return),
				    function);
	}
	builder->frames_seen[index] = true;
	return (Frame){ *image, stored->offset, stored->is_return };
}

/* Gives the depth. */
static size_t fill_stack(SampleBuilder *builder, uint32_t node, Frame frames[STACK_MAX_DEPTH])
{
	const StoredNode *nodes = builder->tables->nodes;
	size_t depth = 0;
	for (; node != ROOT_NODE && depth < STACK_MAX_DEPTH; node = nodes[node].parent)
		frames[depth++] = frame_at(builder, nodes[node].frame);
	return depth;
}

Sample sample_builder_build(SampleBuilder *builder, const StoredRow *row)
{
	Sample sample = { .time = row->time,
			  .thread = thread_at(builder, row->thread),
			  .cpu = row->cpu,
			  .counter = row->counter,
			  .wait = row->wait,
			  .count = row->count,
			  .weight = row->weight,
			  .cut = row->cut,
			  .estimated = row->estimated,
			  .depth = fill_stack(builder, row->node, builder->stack),
			  .frames = builder->stack,
			  .longest_ms = row->longest_ms };
	if (row->more_slots)
		sample.duration = ((uint64_t)row->more_slots + 1) * builder->resolution;
	if (row->waker != NO_WAKER) {
		sample.waker = thread_at(builder, row->waker);
		sample.waker_depth = fill_stack(builder, row->waker_node, builder->waker_stack);
		sample.waker_frames = builder->waker_stack;
	}
	return sample;
}

void sample_builder_find_functions(Image *image, const uint64_t *offsets, size_t count,
				   Function *functions, void *unused)
{
	(void)unused;
	for (size_t i = 0; i < count; i++) {
		const Function *stored =
			g_hash_table_lookup(image->owner, GSIZE_TO_POINTER(offsets[i]));
		if (stored)
			functions[i] = *stored;
	}
}

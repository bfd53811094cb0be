#include "tools/formats/archive/revival.h"

/* Each array follows a table of the file, and is filled as rows need it. */
struct Revival {
	const Tables *tables;
	Image **images; /* each owns a map from an offset to its Function */
	Process **processes;
	Thread **threads;
	bool *frames_seen;
	Frame stack[STACK_MAX_DEPTH];
};

Revival *revival_new(const Tables *tables)
{
	Revival *revival = g_new(Revival, 1);
	revival->tables = tables;
	revival->images = g_new0(Image *, tables->image_count);
	revival->processes = g_new0(Process *, tables->process_count);
	revival->threads = g_new0(Thread *, tables->thread_count);
	revival->frames_seen = g_new0(bool, tables->frame_count);
	return revival;
}

void revival_free(Revival *revival)
{
	for (size_t i = 0; i < revival->tables->image_count; i++)
		g_clear_pointer(&revival->images[i], image_unref);
	for (size_t i = 0; i < revival->tables->thread_count; i++)
		g_clear_pointer(&revival->threads[i], thread_unref);
	/* Children first, so that no release has a long chain of parents to follow. */
	for (size_t i = revival->tables->process_count; i-- > 0;)
		g_clear_pointer(&revival->processes[i], process_unref);
	g_free(revival->images);
	g_free(revival->processes);
	g_free(revival->threads);
	g_free(revival->frames_seen);
	g_free(revival);
}

/* A parent that does not come first could close a circle. */
static uint32_t parent_of(const Tables *tables, uint32_t index)
{
	return tables->processes[index].parent < index ? tables->processes[index].parent
						       : NO_PARENT;
}

static Process *process_at(Revival *revival, uint32_t wanted)
{
	g_autoptr(GArray) missing = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	for (uint32_t index = wanted; !revival->processes[index];) {
		g_array_append_val(missing, index);
		if ((index = parent_of(revival->tables, index)) == NO_PARENT)
			break;
	}
	for (size_t i = missing->len; i-- > 0;) {
		uint32_t index = g_array_index(missing, uint32_t, i);
		uint32_t parent = parent_of(revival->tables, index);
		const StoredProcess *stored = &revival->tables->processes[index];
		revival->processes[index] = process_new(&(Process){
			.pid = stored->pid,
			.start_time = stored->start_time,
			.exec_number = stored->exec_number,
			.parent = parent == NO_PARENT ? NULL : revival->processes[parent],
			.executable = stored->executable,
			.arguments = stored->arguments,
			.comm = stored->comm,
		});
	}
	return revival->processes[wanted];
}

Process *revival_process(const Revival *revival, uint32_t index)
{
	return revival->processes[index];
}

static Thread *thread_at(Revival *revival, uint32_t index)
{
	const StoredThread *stored = &revival->tables->threads[index];
	if (!revival->threads[index])
		revival->threads[index] =
			thread_new(&(Thread){ process_at(revival, stored->process), stored->tid,
					      stored->comm, stored->cgroup });
	return revival->threads[index];
}

static Frame frame_at(Revival *revival, uint32_t index)
{
	const Tables *tables = revival->tables;
	const StoredFrame *stored = &tables->frames[index];
	Image **image = &revival->images[stored->image];
	if (!*image)
		*image = image_new(&tables->images[stored->image],
				   g_hash_table_new_full(NULL, NULL, NULL, g_free),
				   (GDestroyNotify)g_hash_table_unref);
	if (!revival->frames_seen[index]) {
		Function *function = g_new0(Function, 1);
		if (stored->function != NO_FUNCTION || index == 0)
			*function = tables->functions[stored->function].function;
		function->unnamed = stored->unnamed;
		g_hash_table_insert((*image)->owner,
				    GSIZE_TO_POINTER((uint64_t)stored->offset - stored->is_return),
				    function);
	}
	revival->frames_seen[index] = true;
	return (Frame){ *image, stored->offset, stored->is_return };
}

Sample revival_sample(Revival *revival, const StoredRow *row)
{
	Sample sample = { .time = row->time,
			  .thread = thread_at(revival, row->thread),
			  .cpu = row->cpu,
			  .counter = row->counter,
			  .wait = row->wait,
			  .count = row->count,
			  .weight = row->weight,
			  .cut = row->cut,
			  .estimated = row->estimated,
			  .frames = revival->stack };
	const StoredNode *nodes = revival->tables->nodes;
	for (uint32_t node = row->node; node != ROOT_NODE && sample.depth < STACK_MAX_DEPTH;
	     node = nodes[node].parent)
		revival->stack[sample.depth++] = frame_at(revival, nodes[node].frame);
	return sample;
}

void revival_find_functions(Image *image, const uint64_t *offsets, size_t count,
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

#include "tools/archive/revival.h"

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
	Revival *self = g_new(Revival, 1);
	self->tables = tables;
	self->images = g_new0(Image *, tables->image_count);
	self->processes = g_new0(Process *, tables->process_count);
	self->threads = g_new0(Thread *, tables->thread_count);
	self->frames_seen = g_new0(bool, tables->frame_count);
	return self;
}

void revival_free(Revival *self)
{
	for (size_t i = 0; i < self->tables->image_count; i++)
		g_clear_pointer(&self->images[i], image_unref);
	for (size_t i = 0; i < self->tables->thread_count; i++)
		g_clear_pointer(&self->threads[i], thread_unref);
	/* Children first, so that no release has a long chain of parents to follow. */
	for (size_t i = self->tables->process_count; i-- > 0;)
		g_clear_pointer(&self->processes[i], process_unref);
	g_free(self->images);
	g_free(self->processes);
	g_free(self->threads);
	g_free(self->frames_seen);
	g_free(self);
}

/* A parent that does not come first could close a circle. */
static uint32_t parent_of(const Tables *tables, uint32_t index)
{
	return tables->processes[index].parent < index ? tables->processes[index].parent
						       : NO_PARENT;
}

static Process *process_at(Revival *self, uint32_t wanted)
{
	g_autoptr(GArray) missing = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	for (uint32_t index = wanted; !self->processes[index];) {
		g_array_append_val(missing, index);
		if ((index = parent_of(self->tables, index)) == NO_PARENT)
			break;
	}
	for (size_t i = missing->len; i-- > 0;) {
		uint32_t index = g_array_index(missing, uint32_t, i);
		uint32_t parent = parent_of(self->tables, index);
		const StoredProcess *stored = &self->tables->processes[index];
		self->processes[index] = process_new(&(Process){
			.pid = stored->pid,
			.start_time = stored->start_time,
			.exec_number = stored->exec_number,
			.parent = parent == NO_PARENT ? NULL : self->processes[parent],
			.executable = stored->executable,
			.arguments = stored->arguments,
		});
	}
	return self->processes[wanted];
}

Process *revival_process(const Revival *self, uint32_t index)
{
	return self->processes[index];
}

static Thread *thread_at(Revival *self, uint32_t index)
{
	const StoredThread *stored = &self->tables->threads[index];
	if (!self->threads[index])
		self->threads[index] =
			thread_new(&(Thread){ process_at(self, stored->process), stored->tid,
					      stored->comm, stored->cgroup });
	return self->threads[index];
}

static Frame frame_at(Revival *self, uint32_t index)
{
	const Tables *tables = self->tables;
	const StoredFrame *stored = &tables->frames[index];
	Image **image = &self->images[stored->image];
	if (!*image)
		*image = image_new(&tables->images[stored->image], g_hash_table_new(NULL, NULL),
				   (GDestroyNotify)g_hash_table_unref);
	if (!self->frames_seen[index] && (stored->function != NO_FUNCTION || index == 0))
		g_hash_table_insert((*image)->owner,
				    GSIZE_TO_POINTER((uint64_t)stored->offset - stored->is_return),
				    (void *)&tables->functions[stored->function].function);
	self->frames_seen[index] = true;
	return (Frame){ *image, stored->offset, stored->is_return };
}

Sample revival_sample(Revival *self, const StoredRow *row)
{
	Sample sample = { .time = row->time,
			  .thread = thread_at(self, row->thread),
			  .cpu = row->cpu,
			  .counter = row->counter,
			  .wait = row->wait,
			  .count = row->count,
			  .weight = row->weight,
			  .truncated = row->truncated,
			  .frames = self->stack };
	const StoredNode *nodes = self->tables->nodes;
	for (uint32_t node = row->node; node != ROOT_NODE && sample.depth < STACK_MAX_DEPTH;
	     node = nodes[node].parent)
		self->stack[sample.depth++] = frame_at(self, nodes[node].frame);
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

#include "tools/query/files/row_copier.h"

#include "tools/profile/counters.h"
#include "tools/profile/frame_function.h"
#include "tools/profile/intake.h"
#include "tools/profile/waiting.h"

/* Each map takes an index in the file's tables to one in the profile plus one, or to 0. */
struct RowCopier {
	Profile *profile;
	const Header *header;
	const Tables *tables;
	SharedDebug *debug;
	bool waits[HEADER_MAX_COUNTERS];
	/* The file records wakers, so a wait without one was ended by no thread. */
	bool knows_wakers;
	uint32_t *images, *functions, *frames, *processes, *threads, *waiting_threads;
	uint32_t *stand_ins; /* from a function to one of its frames in the file */
	Intake *intake;
	GArray *path; /* entries on the way to one that is mapped */
};

static uint32_t map_image(RowCopier *self, uint32_t index)
{
	if (!self->images[index])
		self->images[index] =
			1 + profile_add_image(self->profile, &self->tables->images[index]);
	return self->images[index] - 1;
}

/* Frames of a function without a stored name may each be given a different one. */
static bool has_stored_name(const RowCopier *self, const StoredFrame *frame)
{
	return frame->function != NO_FUNCTION &&
	       self->tables->functions[frame->function].function.name;
}

static uint32_t map_function(RowCopier *self, uint32_t frame)
{
	const StoredFrame *stored = &self->tables->frames[frame];
	if (self->functions[stored->function])
		return self->functions[stored->function] - 1;
	Function function = stored_frame_function(self->tables, frame, self->debug);
	uint32_t index =
		profile_add_function(self->profile, map_image(self, stored->image), &function);
	if (has_stored_name(self, stored))
		self->functions[stored->function] = index + 1;
	return index;
}

/* Without addresses, the first frame seen of a function stands for all of them. */
static uint32_t stand_in(RowCopier *self, uint32_t index)
{
	const StoredFrame *frame = &self->tables->frames[index];
	if (self->profile->detail.flags & DETAIL_ADDRESSES || !has_stored_name(self, frame))
		return index;
	if (!self->stand_ins[frame->function])
		self->stand_ins[frame->function] = index + 1;
	return self->stand_ins[frame->function] - 1;
}

static uint32_t map_frame(void *data, uint32_t index)
{
	RowCopier *self = data;
	if (self->frames[index])
		return self->frames[index] - 1;
	const StoredFrame *frame = &self->tables->frames[index];
	uint32_t *mapped = &self->frames[stand_in(self, index)];
	if (!frame->image)
		*mapped = 1 + profile_add_marker_frame(self->profile, DAMAGED_NAME);
	else if (!*mapped)
		*mapped = 1 + profile_add_frame(self->profile, map_function(self, index),
						stored_frame_offset(self->tables, index),
						frame->is_return);
	self->frames[index] = *mapped;
	return *mapped - 1;
}

/*
 * An interpreter's own frames can be hidden only if the file has a runtime's frames, and its stacks
 * were loaded.
 */
static bool can_hide_interpreter(const Tables *tables)
{
	for (size_t i = 0; tables->node_count > ROOT_NODE + 1 && i < tables->image_count; i++)
		if (tables->images[i].kind == IMAGE_RUNTIME)
			return true;
	return false;
}

RowCopier *row_copier_new(Profile *profile, const Header *header, const Tables *tables,
			  SharedDebug *debug)
{
	RowCopier *self = g_new(RowCopier, 1);
	*self = (RowCopier){ .profile = profile,
			     .header = header,
			     .tables = tables,
			     .debug = debug,
			     .images = g_new0(uint32_t, tables->image_count),
			     .functions = g_new0(uint32_t, tables->function_count),
			     .stand_ins = g_new0(uint32_t, tables->function_count),
			     .frames = g_new0(uint32_t, tables->frame_count),
			     .processes = g_new0(uint32_t, tables->process_count),
			     .threads = g_new0(uint32_t, tables->thread_count),
			     .waiting_threads = g_new0(uint32_t, tables->thread_count),
			     .path = g_array_new(FALSE, FALSE, sizeof(uint32_t)) };
	self->intake =
		intake_new(profile, &(StackNodes){ tables->nodes, tables->node_count, ROOT_NODE,
						   map_frame, self, can_hide_interpreter(tables) });
	self->knows_wakers =
		header->version > 1 && g_strcmp0(tables_fact(tables, FACT_UNWINDER), "bpf") == 0;
	for (size_t i = 0; i < header->counter_count; i++)
		self->waits[i] = counter_is_off_cpu(&header->counters[i]);
	for (size_t i = 0; i < tables->function_count; i++) {
		NameSource source = tables->functions[i].function.source;
		profile->has_generated_names |= source == NAMES_PERF_MAP || source == NAMES_JITDUMP;
	}
	return self;
}

void row_copier_free(RowCopier *self)
{
	uint32_t *maps[] = { self->images,    self->functions, self->frames,
			     self->processes, self->threads,   self->waiting_threads };
	for (size_t i = 0; i < G_N_ELEMENTS(maps); i++)
		g_free(maps[i]);
	g_free(self->stand_ins);
	intake_free(self->intake);
	g_array_unref(self->path);
	g_free(self);
}

static uint32_t add_process(RowCopier *self, uint32_t index, uint32_t parent)
{
	const StoredProcess *stored = &self->tables->processes[index];
	ProfileProcess process = { .host = self->header->host,
				   .executable = stored->executable,
				   .arguments = stored->arguments,
				   .comm = stored->comm,
				   .start_time = stored->start_time,
				   .pid = stored->pid,
				   .exec_number = stored->exec_number,
				   .parent = parent };
	self->processes[index] = 1 + profile_add_process(self->profile, &process);
	return self->processes[index] - 1;
}

static uint32_t map_process(RowCopier *self, uint32_t index)
{
	g_array_set_size(self->path, 0);
	bool with_ancestors = self->profile->detail.flags & DETAIL_PID;
	uint32_t mapped = NO_INDEX;
	while (!self->processes[index]) {
		g_array_append_val(self->path, index);
		uint32_t parent = self->tables->processes[index].parent;
		/* A parent that does not come first could close a circle. */
		if (!with_ancestors || parent == NO_PARENT || parent >= index)
			break;
		index = parent;
	}
	if (self->processes[index])
		mapped = self->processes[index] - 1;
	for (size_t i = self->path->len; i-- > 0;)
		mapped = add_process(self, g_array_index(self->path, uint32_t, i), mapped);
	return mapped;
}

static uint32_t map_thread(RowCopier *self, uint32_t index, bool waits)
{
	uint32_t *mapped = waits ? &self->waiting_threads[index] : &self->threads[index];
	if (!*mapped) {
		const StoredThread *stored = &self->tables->threads[index];
		ProfileThread thread = { map_process(self, stored->process), stored->tid,
					 stored->comm, stored->cgroup, .user = stored->user };
		profile_name_owners(self->profile, &thread, stored->host_name);
		*mapped = 1 + (waits ? profile_add_waiting_thread
				     : profile_add_thread)(self->profile, &thread);
	}
	return *mapped - 1;
}

static uint32_t add_waker(RowCopier *self, const StoredRow *row)
{
	const Tables *tables = self->tables;
	const StoredThread *thread = &tables->threads[row->waker];
	const StoredProcess *process = &tables->processes[thread->process];
	ProfileWaker waker = { thread->comm ?: UNKNOWN_NAME, process->executable, process->pid,
			       thread->tid, NO_INDEX };
	if (row->waker_node > ROOT_NODE) {
		StoredRow stack = { .node = row->waker_node,
				    .frame = tables->nodes[row->waker_node].frame };
		waker.frame =
			map_frame(self, stored_row_frame(tables, &stack, true,
							 !self->profile->detail.rules.native));
	}
	return profile_add_waker(self->profile, &waker);
}

/*
 * Whether another thread may have ended the wait. A waker that is exiting does not count: a process
 * that ends wakes all of its threads, whatever they wait for.
 */
static bool was_woken(const RowCopier *self, const StoredRow *row)
{
	static const char *const endings[] = { "_exit", "_Exit", "runtime.exit",
					       "runtime.exit.abi0", NULL };
	if (row->waker == NO_WAKER)
		return row->count && !self->knows_wakers;
	const Tables *tables = self->tables;
	const StoredFrame *leaf = &tables->frames[tables->nodes[row->waker_node].frame];
	return row->waker_node <= ROOT_NODE || !has_stored_name(self, leaf) ||
	       !g_strv_contains(endings, tables->functions[leaf->function].function.name);
}

static uint32_t map_waiting_thread(RowCopier *self, const StoredRow *row)
{
	Profile *profile = self->profile;
	uint32_t index = map_thread(self, row->thread, true);
	if (row->waker == NO_WAKER ||
	    !(profile->detail.flags & (DETAIL_WAKER | DETAIL_WAITING_THREADS)))
		return index;
	ProfileThread thread = profile->threads[index];
	thread.waker = 1 + add_waker(self, row);
	return profile_add_waiting_thread(profile, &thread);
}

/* The advice for unnamed code depends on the program that ran it. */
static void remember_executable(RowCopier *self, const StoredRow *row, uint32_t stack)
{
	Profile *profile = self->profile;
	const ProfileFunction *function =
		profile_frame_function(profile, profile->nodes[stack].frame);
	if (function->range.name || profile->images[function->image].executable)
		return;
	uint32_t process = self->tables->threads[row->thread].process;
	profile_set_image_executable(profile, function->image,
				     self->tables->processes[process].executable);
}

static void add_arc(RowCopier *self, const StoredRow *row, uint32_t event)
{
	const StoredNode *nodes = self->tables->nodes;
	if (row->node == ROOT_NODE || nodes[row->node].parent == ROOT_NODE)
		return;
	ProfileArc arc = { .event = event, .cpu = row->cpu, .weight = { row->count, row->weight } };
	arc.thread = map_thread(self, row->thread, false);
	arc.caller = map_frame(self, nodes[nodes[row->node].parent].frame);
	arc.callee = map_frame(self, row->frame);
	profile_add_arc(self->profile, &arc);
}

/* A wait may lie over several buckets of time. This leaves in `added` its part in the last one. */
static void add_earlier_buckets(RowCopier *self, StoredRow rest, ProfileRow *added,
				SourceStack stack)
{
	int64_t length = self->profile->detail.bucket_length;
	StoredRow part;
	while (rest.time <= INT64_MAX - length &&
	       row_take_part(&rest, rest.time - rest.time % length + length,
			     self->header->resolution, &part)) {
		added->weight = (Weight){ part.count, part.weight };
		intake_add(self->intake, added, stack);
		added->time = rest.time;
	}
	added->weight = (Weight){ rest.count, rest.weight };
}

bool row_copier_add(RowCopier *self, const StoredRow *row, uint32_t event, uint32_t run)
{
	if (row->is_arc) {
		add_arc(self, row, event);
		return true;
	}
	bool waits = self->waits[row->counter];
	ProfileRow added = { .time = row->time,
			     .event = event,
			     .cpu = row->cpu,
			     .run = run,
			     .wait = waits && row->wait == WAIT_NONE ? WAIT_OTHER : row->wait,
			     .cut = row->cut,
			     .woken = waits && was_woken(self, row),
			     .weight = { row->count, row->weight },
			     .longest_ms = row->longest_ms };
	added.thread = waits ? map_waiting_thread(self, row) : map_thread(self, row->thread, false);
	bool seeks_wait = waits && !(self->profile->detail.flags & DETAIL_WITHOUT_CODE);
	SourceStack stack = { row->node, stored_row_frame(self->tables, row, seeks_wait, false) };
	if (row->more_slots && self->profile->detail.bucket_length)
		add_earlier_buckets(self, *row, &added, stack);
	uint32_t node = intake_add(self->intake, &added, stack);
	if (node != NO_INDEX)
		remember_executable(self, row, node);
	return node != NO_INDEX;
}

void row_copier_add_all_frames(RowCopier *self)
{
	for (uint32_t frame = 1; frame < self->tables->frame_count; frame++)
		map_frame(self, frame);
}

void row_copier_finish(RowCopier *self)
{
	intake_flush(self->intake);
}

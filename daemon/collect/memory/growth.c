#include "daemon/collect/memory/growth.h"

#include "daemon/collect/memory/file_ranges.h"

#include <unistd.h>

enum {
	MAX_WAITING = 1 << 12,
	/* No record tells of an unmapping, so ranges pile up until their addresses are reused. */
	MAX_RANGES = 1 << 16,
};

typedef struct {
	KeptSample *kept;
	uint64_t address;
	KeptRow row;
} Fault;

/* A reading of the mappings of a process that began before its records did. */
typedef struct {
	Growth *growth;
	uint32_t pid, tid;
	char *procfs;
	FileRanges *files;
	GArray *faults; /* of Fault, waiting for this reading */
} Reading;

struct Growth {
	const Machine *machine;
	Loader *loader;
	WriterQueue *writer_queue;
	uint32_t counter;
	GHashTable *files, *readings; /* by pid */
	size_t waiting;
	Residents *residents;
};

Growth *growth_new(const Machine *machine, Loader *loader, WriterQueue *writer_queue,
		   uint32_t counter)
{
	Growth *growth = g_new(Growth, 1);
	*growth = (Growth){
		.machine = machine,
		.loader = loader,
		.writer_queue = writer_queue,
		.counter = counter,
		.files = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
		.readings = g_hash_table_new(NULL, NULL),
		.residents = residents_new(machine->procfs, loader, writer_queue, counter + 1)
	};
	return growth;
}

void growth_free(Growth *growth)
{
	residents_free(growth->residents);
	g_hash_table_unref(growth->readings);
	g_hash_table_unref(growth->files);
	g_free(growth);
}

Residents *growth_residents(const Growth *growth)
{
	return growth->residents;
}

static FileRanges *files_of(const Growth *growth, uint32_t pid)
{
	return g_hash_table_lookup(growth->files, GUINT_TO_POINTER(pid));
}

void growth_map(Growth *growth, const MapRecord *record)
{
	FileRanges *files = files_of(growth, record->pid);
	if (files && files->len < MAX_RANGES)
		file_ranges_map(files, record);
	else if (files)
		g_hash_table_remove(growth->files, GUINT_TO_POINTER(record->pid));
}

void growth_fork(Growth *growth, const TaskRecord *record)
{
	FileRanges *files = files_of(growth, record->parent_pid);
	if (files && record->pid != record->parent_pid)
		g_hash_table_insert(growth->files, GUINT_TO_POINTER(record->pid),
				    g_array_copy(files));
}

void growth_exec(Growth *growth, uint32_t pid)
{
	g_hash_table_insert(growth->files, GUINT_TO_POINTER(pid), file_ranges_new());
	residents_exec(growth->residents, pid);
}

void growth_end_process(Growth *growth, uint32_t pid, uint64_t time)
{
	g_hash_table_remove(growth->files, GUINT_TO_POINTER(pid));
	g_hash_table_remove(growth->readings, GUINT_TO_POINTER(pid));
	residents_end(growth->residents, pid, time);
}

void growth_forget_mappings(Growth *growth)
{
	g_hash_table_remove_all(growth->files);
}

/* The sampled thread may have ended by now. So may the first one, which then lists no mappings. */
static void read_files(void *job)
{
	Reading *reading = job;
	reading->files = file_ranges_read(reading->procfs, reading->pid)
				 ?: file_ranges_read(reading->procfs, reading->tid);
}

/* Without its mappings, as when the process is gone, no fault is known to be anonymous. */
static void finish_reading(void *job)
{
	Reading *reading = job;
	Growth *growth = reading->growth;
	for (guint i = 0; i < reading->faults->len; i++) {
		const Fault *fault = &g_array_index(reading->faults, Fault, i);
		if (reading->files && !file_ranges_hold(reading->files, fault->address))
			kept_sample_add_row(fault->kept, fault->row);
		kept_sample_unref(fault->kept);
	}
	growth->waiting -= reading->faults->len;
	void *pid = GUINT_TO_POINTER(reading->pid);
	if (g_hash_table_lookup(growth->readings, pid) == reading &&
	    g_hash_table_remove(growth->readings, pid) && reading->files)
		g_hash_table_insert(growth->files, pid, g_steal_pointer(&reading->files));
	g_clear_pointer(&reading->files, g_array_unref);
	g_array_unref(reading->faults);
	g_free(reading->procfs);
	g_free(reading);
}

static bool wait_for_mappings(Growth *growth, const TallySample *sample, RawSample *raw)
{
	static const JobKind kind = { read_files, finish_reading };
	if (growth->waiting >= MAX_WAITING) {
		writer_queue_add_loss(growth->writer_queue, &(Loss){ .time = (int64_t)sample->time,
								     .counter = growth->counter,
								     .reason = LOSS_QUEUE,
								     .count = 1 });
		return false;
	}
	Reading *reading = g_hash_table_lookup(growth->readings, GUINT_TO_POINTER(sample->pid));
	bool is_new = !reading;
	if (is_new) {
		reading = g_new(Reading, 1);
		*reading = (Reading){ .growth = growth,
				      .pid = sample->pid,
				      .tid = sample->tid,
				      .procfs = g_strdup(growth->machine->procfs),
				      .faults = g_array_new(FALSE, FALSE, sizeof(Fault)) };
		g_hash_table_insert(growth->readings, GUINT_TO_POINTER(sample->pid), reading);
	}
	Fault fault = { kept_sample_new(growth->writer_queue, false),
			sample->address,
			{ sample->time, growth->counter, 1, raw->sample.weight } };
	raw->sink = kept_sample_sink(fault.kept);
	g_array_append_val(reading->faults, fault);
	growth->waiting++;
	if (is_new)
		loader_submit(growth->loader, &kind, reading);
	return true;
}

bool growth_take_fault(Growth *growth, const TallySample *sample, RawSample *raw)
{
	const FileRanges *files = files_of(growth, sample->pid);
	bool has_no_stack = raw->progress == USER_WHOLE && !raw->user->depth;
	if (!sample->pid || has_no_stack || (files && file_ranges_hold(files, sample->address)))
		return false;
	/* A touch by read() belongs to its caller. */
	raw->kernel_depth = 0;
	raw->sample.weight *= sample->page_size ?: (uint64_t)getpagesize();
	residents_note_touch(growth->residents, raw->task, raw->sample.weight);
	return files || wait_for_mappings(growth, sample, raw);
}

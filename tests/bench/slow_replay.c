/*
 * Stores a session that was sampled fast as the daemon would have on one busy CPU: 49 samples a
 * second, flushed every ten, for an hour at most. It goes through the session again and again, each
 * time with other samples and with new copies of its processes and threads, as if the workload were
 * run in a loop. It prints the megabytes that a day of that takes.
 *
 * Usage: slow_replay FROM ITS_FREQUENCY TO
 */
#include "libsample/store/reader.h"
#include "libsample/store/writer.h"

#include <stdio.h>

enum {
	RATE = 49,
	FLUSH_SECONDS = 10,
	PIDS_PER_ROUND = 100,
};

typedef struct {
	const Tables *tables;
	uint32_t node, thread;
} Stack;

/* The processes and threads of one time through the session. Several files may list each. */
typedef struct {
	uint32_t pid_shift;
	uint64_t start_time;
	GHashTable *processes, *threads;
} Round;

/* An image's owner maps the offsets that are looked up to their Functions. */
static void find_functions(Image *image, const uint64_t *offsets, size_t count, Function *functions,
			   void *data G_GNUC_UNUSED)
{
	for (size_t i = 0; i < count; i++)
		functions[i] = *(const Function *)g_hash_table_lookup(image->owner,
								      GSIZE_TO_POINTER(offsets[i]));
}

static Frame frame_for(GHashTable *images, const Tables *tables, const StoredFrame *stored)
{
	const ImageInfo *info = &tables->images[stored->image];
	Image *image = g_hash_table_lookup(images, info->path);
	if (!image) {
		image = image_new(info, g_hash_table_new(NULL, NULL),
				  (GDestroyNotify)g_hash_table_unref);
		g_hash_table_insert(images, (char *)info->path, image);
	}
	g_hash_table_insert(
		image->owner,
		GSIZE_TO_POINTER(stored->offset - (stored->is_return && stored->offset)),
		(void *)&tables->functions[stored->function].function);
	return (Frame){ image, stored->offset, stored->is_return };
}

static Process *process_for(Round *round, const Tables *tables, uint32_t index)
{
	const StoredProcess *stored = &tables->processes[index];
	g_autofree char *key = g_strdup_printf("%u %u", stored->pid, stored->exec_number);
	Process *process = g_hash_table_lookup(round->processes, key);
	if (process)
		return process;
	Process *parent = stored->parent ? process_for(round, tables, stored->parent) : NULL;
	process = process_new(&(Process){ stored->pid + round->pid_shift, round->start_time,
					  stored->exec_number, parent, stored->executable,
					  .comm = stored->comm });
	g_hash_table_insert(round->processes, g_steal_pointer(&key), process);
	return process;
}

static Thread *thread_for(Round *round, const Tables *tables, uint32_t index)
{
	const StoredThread *stored = &tables->threads[index];
	Process *process = process_for(round, tables, stored->process);
	g_autofree char *key =
		g_strdup_printf("%p %u %s", (void *)process, stored->tid, stored->comm);
	Thread *thread = g_hash_table_lookup(round->threads, key);
	if (thread)
		return thread;
	thread = thread_new(&(Thread){ process, stored->tid + round->pid_shift, stored->comm,
				       .cgroup = stored->cgroup });
	thread_set_names(thread, stored->user, stored->host_name);
	g_hash_table_insert(round->threads, g_steal_pointer(&key), thread);
	return thread;
}

static Round start_round(uint32_t number, uint64_t time)
{
	return (Round){ number * PIDS_PER_ROUND, time,
			g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
					      (GDestroyNotify)process_unref),
			g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
					      (GDestroyNotify)thread_unref) };
}

static void end_round(Round *round, Writer *writer, uint64_t time)
{
	GHashTableIter processes;
	g_hash_table_iter_init(&processes, round->processes);
	for (void *process; g_hash_table_iter_next(&processes, NULL, &process);)
		writer_add_exit(writer, process, time);
	g_hash_table_unref(round->threads);
	g_hash_table_unref(round->processes);
}

static bool read_stacks(const char *directory, GPtrArray *readers, GArray *stacks, GError **error)
{
	g_auto(GStrv) paths = session_list(directory, error);
	for (char **path = paths; path && *path; path++) {
		Reader *reader = reader_open(*path, error);
		g_ptr_array_add(readers, reader);
		const Tables *tables =
			reader ? reader_load(reader, ALL_TIME, READ_STACKS, error) : NULL;
		if (!tables)
			return false;
		size_t count;
		for (const StoredRow *row; (row = reader_next_rows(reader, &count));)
			for (; count--; row++)
				for (uint64_t i = 0; i < row->count; i++)
					g_array_append_vals(
						stacks, &(Stack){ tables, row->node, row->thread },
						1);
	}
	return paths;
}

static uint64_t time_of(uint64_t tick)
{
	return (RATE + tick) * NS_PER_SECOND / RATE;
}

static void store(Writer *writer, GHashTable *images, Round *round, const Stack *stack,
		  uint64_t time)
{
	const Tables *tables = stack->tables;
	Frame frames[STACK_MAX_DEPTH];
	Sample sample = { time, thread_for(round, tables, stack->thread), .count = 1,
			  .weight = NS_PER_SECOND / RATE, .frames = frames };
	for (uint32_t at = stack->node; at != ROOT_NODE; at = tables->nodes[at].parent)
		frames[sample.depth++] =
			frame_for(images, tables, &tables->frames[tables->nodes[at].frame]);
	writer_add(writer, &sample);
	writer_add_interval(writer, sample.time, sample.time + sample.weight + 1);
}

/* The session was sampled `rounds` times as fast, so a round lasts as long as its workload did. */
static bool replay(const GArray *stacks, uint32_t rounds, Writer *writer, GError **error)
{
	g_autoptr(GHashTable) images =
		g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)image_unref);
	uint64_t tick = 0;
	bool ok = true;
	for (uint32_t number = 0; ok && number < rounds && tick < 3600 * RATE; number++) {
		Round round = start_round(number, time_of(tick));
		for (size_t i = number; ok && i < stacks->len; i += rounds) {
			store(writer, images, &round, &g_array_index(stacks, Stack, i),
			      time_of(tick));
			if (++tick % (FLUSH_SECONDS * RATE) == 0)
				ok = writer_flush(writer, false, error);
		}
		end_round(&round, writer, time_of(tick));
	}
	return ok && writer_close(writer, false, error);
}

static bool run(const char *from, uint32_t frequency, const char *to, GError **error)
{
	g_autoptr(GPtrArray) readers = g_ptr_array_new_with_free_func((GDestroyNotify)reader_free);
	g_autoptr(GArray) stacks = g_array_new(false, false, sizeof(Stack));
	g_autoptr(Session) session = session_open(to, SESSION_PRIVATE, error);
	if (!session || !read_stacks(from, readers, stacks, error))
		return false;
	CounterInfo counter = { "cpu-clock", "ns", .frequency = RATE };
	Header header = { .resolution = NS_PER_SECOND, .counter_count = 1, .counters = &counter };
	g_autoptr(Writer) writer =
		writer_new(session, &header, &(WriterOptions){ .find_functions = find_functions });
	if (!replay(stacks, MAX(frequency / RATE, 1), writer, error))
		return false;
	WriterTotals totals = writer_totals(writer);
	printf("%f\n", (double)totals.bytes / (double)totals.samples * RATE * 86400 / 1e6);
	return true;
}

int main(int argc, char **argv)
{
	g_autoptr(GError) error = NULL;
	if (argc == 4 && run(argv[1], g_ascii_strtoull(argv[2], NULL, 10), argv[3], &error))
		return 0;
	fprintf(stderr, "slow_replay: %s\n", error ? error->message : "wrong arguments");
	return 1;
}

/*
 * Stores the stacks of a session that was sampled fast as the daemon would have on one busy CPU: 49
 * a second, flushed every ten, for an hour at most. They are shuffled, so that none gains from
 * being like the one before. It prints the megabytes that a day of that takes.
 *
 * Usage: slow_replay FROM TO
 */
#include "libsample/store/reader.h"
#include "libsample/store/writer.h"

#include <stdio.h>

enum {
	RATE = 49,
	FLUSH_SECONDS = 10,
};

typedef struct {
	const Tables *tables;
	uint32_t node;
} Stack;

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
					g_array_append_vals(stacks, &(Stack){ tables, row->node },
							    1);
	}
	return paths;
}

static bool replay(GArray *stacks, Writer *writer, GError **error)
{
	g_autoptr(GHashTable) images =
		g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)image_unref);
	g_autoptr(Process) process = process_new(&(Process){ .pid = 1 });
	g_autoptr(Thread) thread = thread_new(&(Thread){ process, 1, "replay", .cgroup = NULL });
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	for (uint64_t tick = RATE; stacks->len && tick < 3600 * RATE; tick++) {
		guint pick = g_rand_int_range(random, 0, (gint32)stacks->len);
		Stack stack = g_array_index(stacks, Stack, pick);
		g_array_remove_index_fast(stacks, pick);

		Frame frames[STACK_MAX_DEPTH];
		Sample sample = { tick * NS_PER_SECOND / RATE, thread, .count = 1,
				  .weight = NS_PER_SECOND / RATE, .frames = frames };
		const Tables *tables = stack.tables;
		for (uint32_t at = stack.node; at != ROOT_NODE; at = tables->nodes[at].parent)
			frames[sample.depth++] =
				frame_for(images, tables, &tables->frames[tables->nodes[at].frame]);
		writer_add(writer, &sample);
		writer_add_interval(writer, sample.time, sample.time + sample.weight + 1);
		if (tick % (FLUSH_SECONDS * RATE) == 0 && !writer_flush(writer, false, error))
			return false;
	}
	return writer_close(writer, false, error);
}

static bool run(const char *from, const char *to, GError **error)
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
	if (!replay(stacks, writer, error))
		return false;
	WriterTotals totals = writer_totals(writer);
	printf("%f\n", (double)totals.bytes / (double)totals.samples * RATE * 86400 / 1e6);
	return true;
}

int main(int argc, char **argv)
{
	g_autoptr(GError) error = NULL;
	if (argc == 3 && run(argv[1], argv[2], &error))
		return 0;
	fprintf(stderr, "slow_replay: %s\n", error ? error->message : "wrong arguments");
	return 1;
}

#include "tests/libsample/store/scene.h"

#include "libsample/store/history/shrink.h"
#include "tests/unit.h"

#include <ftw.h>
#include <inttypes.h>
#include <stdio.h>

enum {
	FUNCTION_SIZE = 64,
	MAX_DEPTH = 24,
};

static const CounterInfo counters[] = {
	{ .name = "cpu-clock", .unit = "ns", .frequency = 49, .flags = COUNTS_USER },
	{ .name = "off-cpu", .unit = "ns" },
};

static Function function_at(uint64_t offset)
{
	uint64_t index = offset / FUNCTION_SIZE;
	if (index % 5 == 4)
		return (Function){ .unnamed = index % 3 };
	g_autofree char *name = g_strdup_printf("function_%" PRIu64, index);
	return (Function){ .start = index * FUNCTION_SIZE,
			   .size = FUNCTION_SIZE,
			   .name = g_intern_string(name),
			   .source = NAMES_SYMTAB };
}

static void find_functions(Image *image G_GNUC_UNUSED, const uint64_t *offsets, size_t count,
			   Function *functions, void *data G_GNUC_UNUSED)
{
	for (size_t i = 0; i < count; i++)
		functions[i] = function_at(offsets[i]);
}

static Ledger *ledger_new(void)
{
	return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

static void ledger_add(Ledger *ledger, GString *description, uint64_t count, uint64_t weight)
{
	uint64_t *sums = g_hash_table_lookup(ledger, description->str);
	if (!sums)
		g_hash_table_insert(ledger, g_strdup(description->str), sums = g_new0(uint64_t, 2));
	sums[0] += count;
	sums[1] += weight;
}

void assert_ledgers_equal(Ledger *actual, Ledger *expected)
{
	GHashTableIter iterator;
	g_hash_table_iter_init(&iterator, expected);
	for (void *description, *sums; g_hash_table_iter_next(&iterator, &description, &sums);) {
		const uint64_t *found = g_hash_table_lookup(actual, description);
		if (!found || memcmp(found, sums, 2 * sizeof *found) != 0)
			ck_abort_msg("missing or miscounted: %s", (char *)description);
	}
	ck_assert_uint_eq(g_hash_table_size(actual), g_hash_table_size(expected));
}

void scene_restart(Scene *scene, WriterOptions options)
{
	writer_free(scene->writer);
	Header header = {
		.host = "example",
		.resolution = NS_PER_SECOND,
		.counter_count = G_N_ELEMENTS(counters),
		.counters = counters,
	};
	options.find_functions = options.find_functions ?: find_functions;
	scene->writer = writer_new(scene->session, &header, &options);
	writer_set_clock(scene->writer, (ClockPair){ 0, SCENE_EPOCH });
}

Scene *scene_new(uint32_t seed, WriterOptions options)
{
	Scene *scene = g_new0(Scene, 1);
	scene->directory = g_dir_make_tmp("tally-store-XXXXXX", NULL);
	scene->session = session_open(scene->directory, SESSION_PRIVATE, NULL);
	ck_assert_ptr_nonnull(scene->session);
	scene->random = g_rand_new_with_seed(seed);
	scene->now = NS_PER_SECOND;
	scene->added = ledger_new();
	for (size_t i = 0; i < SCENE_IMAGES; i++) {
		g_autofree char *path = g_strdup_printf("/lib/image%zu", i);
		scene->images[i] = image_new(&(ImageInfo){ .path = path }, NULL, NULL);
	}
	for (uint32_t i = 0; i < SCENE_THREADS; i++) {
		g_autoptr(Process) process = process_new(
			&(Process){ .pid = 100 + i / 2, .start_time = 5, .executable = "/bin/a" });
		scene->threads[i] = thread_new(&(Thread){ process, 100 + i, i % 2 ? "odd" : "even",
							  .cgroup = i ? "/slice" : NULL });
	}
	scene_restart(scene, options);
	return scene;
}

static int remove_entry(const char *path, const struct stat *status G_GNUC_UNUSED,
			int type G_GNUC_UNUSED, struct FTW *walk G_GNUC_UNUSED)
{
	return remove(path);
}

void scene_free(Scene *scene)
{
	writer_free(scene->writer);
	session_close(scene->session);
	nftw(scene->directory, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
	for (size_t i = 0; i < SCENE_IMAGES; i++)
		image_unref(scene->images[i]);
	for (size_t i = 0; i < SCENE_THREADS; i++)
		thread_unref(scene->threads[i]);
	g_hash_table_unref(scene->added);
	g_rand_free(scene->random);
	g_free(scene->directory);
	g_free(scene);
}

static void describe_frame(GString *text, const char *path, uint64_t offset, bool is_return,
			   const Function *function, UnnamedReason unnamed)
{
	g_string_append_printf(text, " <%s+%" PRIx64 "%s %s@%" PRIx64, path, offset,
			       is_return ? "r" : "", function ? function->name : "-",
			       function ? function->start : unnamed);
}

static GString *describe_row(const StoredRow *row, uint32_t pid, uint32_t tid, const char *comm,
			     const char *cgroup, ReadDetail detail)
{
	GString *text = g_string_new(NULL);
	g_string_printf(text, "%s %s counter %u wait %u cut %d", comm, cgroup ?: "-", row->counter,
			row->wait, row->cut);
	if (detail & READ_TIMES)
		g_string_append_printf(text, " at %" PRId64, row->time);
	if (detail & READ_IDS)
		g_string_append_printf(text, " %u/%u on %u", pid, tid, row->cpu);
	return text;
}

static void note_sample(Scene *scene, const Sample *sample)
{
	const Thread *thread = sample->thread;
	StoredRow row = {
		.time = SCENE_EPOCH + (int64_t)sample->time / NS_PER_SECOND * NS_PER_SECOND,
		.cpu = sample->cpu,
		.counter = sample->counter,
		.wait = sample->wait,
		.cut = sample->cut,
	};
	g_autoptr(GString) text = describe_row(&row, thread->process->pid, thread->tid,
					       thread->comm, thread->cgroup, READ_SAMPLES);
	for (const Frame *frame = sample->frames; frame < sample->frames + sample->depth; frame++) {
		Function function = function_at(frame->offset - frame->is_return);
		describe_frame(text, frame->image->info.path, frame->offset, frame->is_return,
			       function.size ? &function : NULL, function.unnamed);
	}
	ledger_add(scene->added, text, sample->count, sample->weight);
	scene->sample_count += sample->count;
}

static uint32_t pick(Scene *scene, uint32_t count)
{
	return g_rand_int_range(scene->random, 0, (int32_t)count);
}

/* Each frame mostly follows from its caller, so that stacks share beginnings and recur. */
static size_t make_stack(Scene *scene, Frame *frames)
{
	size_t depth = pick(scene, pick(scene, 4) ? 5 : MAX_DEPTH);
	uint64_t offset = 1;
	for (size_t i = depth; i-- > 0;) {
		offset = 1 + (offset * 31 + pick(scene, pick(scene, 8) ? 2 : 40)) % 1500;
		bool exact = pick(scene, 30) ? i == 0 : i != 0;
		frames[i] = (Frame){ scene->images[offset % SCENE_IMAGES], offset, !exact };
	}
	return depth;
}

void scene_add(Scene *scene, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		Frame frames[MAX_DEPTH];
		bool waits = !pick(scene, 10);
		Sample sample = {
			.time = scene->now + pick(scene, NS_PER_SECOND),
			.thread = scene->threads[pick(scene, SCENE_THREADS)],
			.cpu = pick(scene, 3) - 1,
			.counter = waits,
			.wait = waits ? 1 + pick(scene, WAIT_CHILD) : WAIT_NONE,
			.count = waits ? pick(scene, 3) : 1,
			.weight = waits ? (uint64_t)g_rand_int(scene->random) << 12 : 20408163,
			.cut = pick(scene, 20) ? CUT_NONE : 1 + pick(scene, 3),
			.depth = make_stack(scene, frames),
			.frames = frames,
		};
		writer_add(scene->writer, &sample);
		note_sample(scene, &sample);
	}
	writer_add_interval(scene->writer, scene->now, scene->now + NS_PER_SECOND);
	scene->now += NS_PER_SECOND;
}

void scene_run(Scene *scene, size_t seconds, size_t per_second)
{
	for (size_t i = 0; i < seconds; i++) {
		g_autoptr(GError) error = NULL;
		scene_add(scene, per_second);
		writer_flush(scene->writer, false, &error);
		ck_assert_no_error(error);
	}
}

void scene_close(Scene *scene)
{
	g_autoptr(GError) error = NULL;
	writer_close(scene->writer, false, &error);
	ck_assert_no_error(error);
}

bool scene_shrink(Scene *scene, Retention bounds, GError **error)
{
	g_autoptr(GHashTable) refused =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	bool dropped;
	return shrink_session(scene->session, &(CompactionOptions){ bounds, .refused = refused },
			      &dropped, error);
}

char *scene_path(const Scene *scene, size_t index)
{
	g_auto(GStrv) paths = session_list(scene->directory, NULL);
	ck_assert_uint_gt(g_strv_length(paths), index);
	return g_strdup(paths[index]);
}

Reader *scene_open(const Scene *scene, size_t index)
{
	g_autofree char *path = scene_path(scene, index);
	g_autoptr(GError) error = NULL;
	Reader *reader = reader_open(path, &error);
	ck_assert_no_error(error);
	return reader;
}

void scene_add_one(Scene *scene, Thread *thread, const Frame *frames, size_t depth)
{
	writer_add(scene->writer, &(Sample){ .time = scene->now,
					     .thread = thread,
					     .count = 1,
					     .weight = 1,
					     .depth = depth,
					     .frames = frames });
}

static void describe_stored_frame(GString *text, const Tables *tables, uint32_t id)
{
	const StoredFrame *frame = &tables->frames[id];
	describe_frame(text, tables->images[frame->image].path, frame->offset, frame->is_return,
		       frame->function ? &tables->functions[frame->function].function : NULL,
		       frame->unnamed);
}

static void note_row(Readout *readout, const Tables *tables, const StoredRow *row,
		     ReadDetail detail)
{
	const StoredThread *thread = &tables->threads[row->thread];
	g_autoptr(GString) text = describe_row(row, tables->processes[thread->process].pid,
					       thread->tid, thread->comm, thread->cgroup, detail);
	if (detail & (READ_STACKS | READ_ARCS))
		for (uint32_t node = row->node; node != ROOT_NODE;
		     node = tables->nodes[node].parent)
			describe_stored_frame(text, tables, tables->nodes[node].frame);
	else if (detail & READ_LEAVES && row->node != ROOT_NODE)
		describe_stored_frame(text, tables, row->frame);
	ledger_add(readout->ledger, text, row->count, row->weight);
	readout->samples += row->count;
	readout->weight += row->weight;
	readout->rows++;
	readout->estimated_rows += row->estimated;
}

static void read_file(Readout *readout, Reader *reader, TimeRange range, ReadDetail detail)
{
	g_autoptr(GError) error = NULL;
	const Tables *tables = reader_load(reader, range, detail, &error);
	ck_assert_no_error(error);
	size_t count;
	for (const StoredRow *rows; (rows = reader_next_rows(reader, &count));)
		for (size_t i = 0; i < count; i++)
			note_row(readout, tables, &rows[i], detail);
	for (size_t i = 0; i < tables->loss_count; i++)
		readout->lost[tables->losses[i].reason] += tables->losses[i].count;
	readout->files++;
	readout->bytes += reader_size(reader);
	readout->warnings += reader_damage(reader) != NULL;
}

Readout readout_of(Reader *reader, TimeRange range, ReadDetail detail)
{
	Readout readout = { .ledger = ledger_new() };
	read_file(&readout, reader, range, detail);
	return readout;
}

Readout scene_read(const Scene *scene, TimeRange range, ReadDetail detail)
{
	Readout readout = { .ledger = ledger_new() };
	g_auto(GStrv) paths = session_list(scene->directory, NULL);
	for (char **path = paths; *path; path++) {
		g_autoptr(GError) error = NULL;
		g_autoptr(Reader) reader = reader_open(*path, &error);
		if (g_error_matches(error, G_FILE_ERROR, G_FILE_ERROR_NOENT))
			continue;
		ck_assert_no_error(error);
		if (reader_overlaps(reader, range))
			read_file(&readout, reader, range, detail);
	}
	return readout;
}

Readout scene_ask(const Scene *scene, ReadRequest request)
{
	for (;;) {
		g_autoptr(GError) error = NULL;
		g_autoptr(ReadPlan) plan = read_plan_new(scene->directory, &request, &error);
		ck_assert_no_error(error);
		Readout readout = { .ledger = ledger_new() };
		for (size_t i = 0; i < plan->part_count && !error; i++) {
			g_autoptr(Reader) reader = read_plan_reader(plan, i, &error);
			if (reader)
				read_file(&readout, reader, request.range, request.detail);
		}
		if (!g_error_matches(error, G_FILE_ERROR, G_FILE_ERROR_NOENT)) {
			ck_assert_no_error(error);
			ck_assert(!plan->exact || !readout.estimated_rows);
			return readout;
		}
		readout_clear(&readout);
	}
}

void readout_clear(Readout *readout)
{
	g_clear_pointer(&readout->ledger, g_hash_table_unref);
}

#include "tests/libsample/store/scene.h"
#include "tests/unit.h"

static void assert_all_read_back(const Scene *scene)
{
	g_auto(Readout) readout = scene_read(scene, ALL_TIME, READ_SAMPLES);
	assert_ledgers_equal(readout.ledger, scene->added);
	ck_assert_uint_eq(readout.warnings, 0);
}

TEST(random_samples_read_back_exactly)
{
	for (uint32_t seed = 1; seed <= 8; seed++) {
		g_autoptr(Scene) scene =
			scene_new(seed, (WriterOptions){ .file_nodes = seed % 2 ? 0 : 900 });
		scene_run(scene, 3 * seed, 900 / seed);
		assert_all_read_back(scene);
		scene_close(scene);
		assert_all_read_back(scene);
		ck_assert_uint_eq(writer_totals(scene->writer).samples, scene->sample_count);
	}
}
END_TEST

TEST(files_rotate_by_age_size_and_nodes)
{
	const WriterOptions limits[] = {
		{ .file_age = 3 * NS_PER_SECOND },
		{ .file_size = 4000 },
		{ .file_nodes = 1200 },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(limits); i++) {
		g_autoptr(Scene) scene = scene_new(1, limits[i]);
		scene_run(scene, 12, 100);
		scene_close(scene);
		g_auto(Readout) readout = scene_read(scene, ALL_TIME, READ_SAMPLES);
		assert_ledgers_equal(readout.ledger, scene->added);
		ck_assert_uint_ge(readout.files, 3);
		ck_assert_uint_eq(readout.bytes, writer_totals(scene->writer).bytes);

		g_autoptr(Reader) first = scene_open(scene, 0);
		g_autoptr(Reader) third = scene_open(scene, 2);
		ck_assert_mem_eq(reader_header(first)->uuid, reader_header(third)->uuid, UUID_SIZE);
		ck_assert_uint_eq(reader_header(third)->sequence, 3);
	}
}
END_TEST

TEST(closing_shrinks_a_file_that_was_flushed_often)
{
	g_autoptr(Scene) scene = scene_new(2, (WriterOptions){ 0 });
	scene_run(scene, 100, 10);
	uint64_t loose = writer_totals(scene->writer).bytes;
	g_autoptr(Reader) opened_before = scene_open(scene, 0);
	scene_close(scene);
	ck_assert_uint_lt(writer_totals(scene->writer).bytes, loose * 3 / 4);
	assert_all_read_back(scene);

	g_auto(Readout) readout = readout_of(opened_before, ALL_TIME, READ_SAMPLES);
	assert_ledgers_equal(readout.ledger, scene->added);
}
END_TEST

TEST(ranges_split_the_samples_without_overlap)
{
	g_autoptr(Scene) scene = scene_new(3, (WriterOptions){ .file_age = 4 * NS_PER_SECOND });
	scene_run(scene, 10, 50);
	/* Late samples use stacks that were first stored for later ones. */
	scene->now -= 9 * NS_PER_SECOND;
	scene_run(scene, 2, 50);
	scene_close(scene);

	g_autoptr(GHashTable) joined =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	for (int64_t second = 0; second < 12; second++) {
		int64_t start = SCENE_EPOCH + second * NS_PER_SECOND;
		g_auto(Readout) part = scene_read(
			scene, (TimeRange){ start, start + NS_PER_SECOND }, READ_SAMPLES);
		ck_assert_uint_le(part.files, 3);
		GHashTableIter iterator;
		g_hash_table_iter_init(&iterator, part.ledger);
		for (void *key, *sums; g_hash_table_iter_next(&iterator, &key, &sums);) {
			g_hash_table_iter_steal(&iterator);
			if (!g_hash_table_insert(joined, key, sums))
				ck_abort_msg("a row lies in two ranges");
		}
	}
	assert_ledgers_equal(joined, scene->added);
}
END_TEST

TEST(totals_give_the_same_leaves_in_fewer_rows)
{
	g_autoptr(Scene) scene = scene_new(4, (WriterOptions){ 0 });
	scene_run(scene, 120, 500);
	g_auto(Readout) from_rows = scene_read(scene, ALL_TIME, READ_LEAVES);
	scene_close(scene);
	g_auto(Readout) from_totals = scene_read(scene, ALL_TIME, READ_LEAVES);
	assert_ledgers_equal(from_totals.ledger, from_rows.ledger);
	ck_assert_uint_lt(from_totals.rows, from_rows.rows / 2);

	TimeRange most = { SCENE_EPOCH + 2 * NS_PER_SECOND, INT64_MAX };
	g_auto(Readout) partial = scene_read(scene, most, 0);
	ck_assert_uint_lt(partial.samples, scene->sample_count);
}
END_TEST

TEST(facts_and_notes_are_in_every_file)
{
	g_autoptr(Scene) scene = scene_new(5, (WriterOptions){ .file_age = NS_PER_SECOND });
	writer_set_fact(scene->writer, FACT_UNWINDER, "bpf");
	writer_add_note(scene->writer, "The kernel was not sampled.");
	writer_add_note(scene->writer, "The kernel was not sampled.");
	scene_run(scene, 1, 5);
	writer_set_fact(scene->writer, FACT_UNWINDER, "copy");
	writer_set_number(scene->writer, FACT_EXIT_STATUS, 3);
	scene_close(scene);

	g_autoptr(Reader) reader = scene_open(scene, 1);
	const Tables *tables = reader_load(reader, ALL_TIME, 0, NULL);
	ck_assert_str_eq(tables_fact(tables, FACT_UNWINDER), "copy");
	ck_assert_int_eq(tables_number(tables, FACT_EXIT_STATUS, -1), 3);
	ck_assert_int_eq(tables_number(tables, FACT_WALL_TIME, -1), -1);
	ck_assert_uint_eq(tables->note_count, 1);
	ck_assert_str_eq(reader_header(reader)->counters[1].name, "off-cpu");
}
END_TEST

TEST(a_suspend_leaves_a_gap_between_intervals)
{
	g_autoptr(Scene) scene = scene_new(6, (WriterOptions){ 0 });
	scene_run(scene, 2, 5);
	writer_set_clock(scene->writer, (ClockPair){ 7, SCENE_EPOCH + 900 });
	scene_add(scene, 5);
	writer_set_clock(scene->writer, (ClockPair){ 0, SCENE_EPOCH + 60 * NS_PER_SECOND });
	writer_add_loss(scene->writer, &(Loss){ (int64_t)scene->now, 1, LOSS_RING, 7, 0 });
	scene_add(scene, 5);
	scene_close(scene);

	g_autoptr(Reader) reader = scene_open(scene, 0);
	const Tables *tables = reader_load(reader, ALL_TIME, 0, NULL);
	ck_assert_uint_eq(tables->interval_count, 2);
	ck_assert_int_eq(tables->intervals[0].end, SCENE_EPOCH + 4 * NS_PER_SECOND);
	ck_assert_int_eq(tables->intervals[1].start, SCENE_EPOCH + 64 * NS_PER_SECOND);
	ck_assert_int_eq(tables->losses[0].time, tables->intervals[1].start);
	ck_assert_uint_eq(tables->losses[0].count, 7);
}
END_TEST

TEST(images_and_processes_keep_their_facts)
{
	g_autoptr(Scene) scene = scene_new(7, (WriterOptions){ 0 });
	ImageInfo info = {
		.path = "/a b\xff",
		.identity = { IDENTITY_BUILD_ID, 3, { 1, 0, 2 } },
		.mtime = -5,
		.holds_runtime = true,
		.embedded_offset = 4096,
		.segment_count = 1,
		.segments = { { 0x1000, 0x401000, 77 } },
	};
	g_autoptr(Image) image = image_new(&info, NULL, NULL);
	g_autoptr(Process) child = process_new(
		&(Process){ 9, 2000, 1, scene->threads[0]->process, "/bin/b", "b --now", "job" });
	g_autoptr(Thread) thread = thread_new(&(Thread){ child, 9, "b", .cgroup = NULL });
	scene_add_one(scene, thread, &(Frame){ image, 0, true }, 1);
	writer_flush(scene->writer, true, NULL);
	writer_add_exit(scene->writer, child, 3000);
	scene_close(scene);

	g_autoptr(Reader) reader = scene_open(scene, 0);
	const Tables *tables = reader_load(reader, ALL_TIME, READ_SAMPLES, NULL);
	const ImageInfo *stored = &tables->images[1];
	ck_assert_str_eq(stored->path, info.path);
	ck_assert_mem_eq(stored->identity.bytes, info.identity.bytes, 3);
	ck_assert(stored->holds_runtime);
	ck_assert_int_eq(stored->mtime, -5);
	ck_assert_uint_eq(stored->embedded_offset, 4096);
	ck_assert_mem_eq(stored->segments, info.segments, sizeof(Segment));
	ck_assert_uint_eq(tables->frames[1].offset, 0);

	const StoredProcess *process = &tables->processes[tables->threads[1].process];
	ck_assert_str_eq(process->arguments, "b --now");
	ck_assert_str_eq(process->comm, "job");
	ck_assert_int_eq(process->started, SCENE_EPOCH + 2000);
	ck_assert_int_eq(process->exited, SCENE_EPOCH + 3000);
	ck_assert_uint_eq(tables->processes[process->parent].pid, 100);
}
END_TEST

static void count_release(void *count)
{
	++*(int *)count;
}

TEST(a_flush_lets_go_of_what_nobody_else_holds)
{
	g_autoptr(Scene) scene = scene_new(8, (WriterOptions){ 0 });
	int released = 0;
	Image *image = image_new(&(ImageInfo){ .path = "/gone" }, &released, count_release);
	g_autoptr(Process) process = process_new(&(Process){ .pid = 1 });
	Thread *thread = thread_new(&(Thread){ process, 1, "short", .cgroup = NULL });
	scene_add_one(scene, thread, &(Frame){ image, 8, false }, 1);
	image_unref(image);
	thread_unref(thread);
	ck_assert_int_eq(released, 0);
	writer_flush(scene->writer, false, NULL);
	ck_assert_int_eq(released, 1);

	g_auto(Readout) readout = scene_read(scene, ALL_TIME, READ_LEAVES);
	ck_assert(g_hash_table_contains(readout.ledger,
					"short - counter 0 wait 0 cut 0 </gone+8 function_0@0"));
}
END_TEST

static void find_once_known(Image *image G_GNUC_UNUSED, const uint64_t *offsets G_GNUC_UNUSED,
			    size_t count, Function *functions, void *known)
{
	for (size_t i = 0; i < count && *(bool *)known; i++)
		functions[i] = (Function){
			.start = 16, .size = 32, .name = "compiled", .source = NAMES_PERF_MAP
		};
}

TEST(generated_code_is_named_when_its_map_appears)
{
	bool known = false;
	g_autoptr(Scene) scene = scene_new(9, (WriterOptions){ find_once_known, .data = &known });
	g_autoptr(Image) jit = image_new(&(ImageInfo){ IMAGE_JIT, .path = "[jit]" }, NULL, NULL);
	scene_add_one(scene, scene->threads[0], &(Frame){ jit, 20, false }, 1);
	writer_flush(scene->writer, false, NULL);
	known = true;
	scene_close(scene);

	g_auto(Readout) readout = scene_read(scene, ALL_TIME, READ_LEAVES);
	ck_assert(g_hash_table_contains(readout.ledger,
					"even - counter 0 wait 0 cut 0 <[jit]+14 compiled@10"));
}
END_TEST

TEST(arcs_are_given_only_to_those_who_ask)
{
	g_autoptr(Scene) scene = scene_new(10, (WriterOptions){ 0 });
	Frame frames[] = { { scene->images[0], 8, false }, { scene->images[1], 70, false } };
	Sample arc = { .thread = scene->threads[0], .count = 5, .depth = 2, .frames = frames };
	writer_add_arc(scene->writer, &arc);
	scene_close(scene);

	g_auto(Readout) samples = scene_read(scene, ALL_TIME, READ_SAMPLES);
	g_auto(Readout) arcs = scene_read(scene, ALL_TIME, READ_ARCS);
	g_auto(Readout) timed = scene_read(scene, (TimeRange){ 1, INT64_MAX }, READ_ARCS);
	ck_assert_uint_eq(samples.rows, 0);
	ck_assert_uint_eq(arcs.samples, 5);
	ck_assert_uint_eq(timed.rows, 0);
	ck_assert_uint_eq(writer_totals(scene->writer).samples, 0);
}
END_TEST

TEST(a_stack_past_the_limit_keeps_its_leaf_and_is_marked)
{
	g_autoptr(Scene) scene = scene_new(11, (WriterOptions){ 0 });
	g_autofree Frame *frames = g_new(Frame, STACK_MAX_DEPTH + 1);
	for (size_t i = 0; i <= STACK_MAX_DEPTH; i++)
		frames[i] = (Frame){ scene->images[0], 1 + i, i > 0 };
	scene_add_one(scene, scene->threads[0], frames, STACK_MAX_DEPTH + 1);
	scene_close(scene);

	g_auto(Readout) readout = scene_read(scene, ALL_TIME, READ_LEAVES);
	ck_assert(g_hash_table_contains(
		readout.ledger, "even - counter 0 wait 0 cut 4 </lib/image0+1 function_0@0"));
}
END_TEST

TEST(each_run_gets_the_next_number_and_a_file_even_if_empty)
{
	g_autoptr(Scene) scene = scene_new(12, (WriterOptions){ 0 });
	scene_close(scene);
	scene_restart(scene, (WriterOptions){ 0 });
	scene_close(scene);
	g_autoptr(Reader) first = scene_open(scene, 0);
	g_autoptr(Reader) second = scene_open(scene, 1);
	ck_assert_uint_eq(reader_header(second)->run, 2);
	ck_assert_mem_ne(reader_header(first)->uuid, reader_header(second)->uuid, UUID_SIZE);
	ck_assert_int_eq(reader_span(second).end, 0);
}
END_TEST

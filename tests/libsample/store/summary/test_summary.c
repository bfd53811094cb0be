#include "libsample/store/directory.h"
#include "libsample/store/summary/summary.h"
#include "tests/libsample/store/scene.h"
#include "tests/unit.h"

#include <math.h>

static GBytes *summarise(const Scene *scene, char **paths, size_t count, size_t draws,
			 uint32_t seed)
{
	g_autoptr(GError) error = NULL;
	GBytes *summary = summary_make(&(SummaryRequest){ scene->session->fd, (const char **)paths,
							  count, 1, seed, draws, NULL },
				       &error);
	ck_assert_no_error(error);
	return summary;
}

static Reader *summarise_all(const Scene *scene, size_t draws, uint32_t seed)
{
	g_auto(GStrv) paths = session_list(scene->directory, NULL);
	g_autoptr(GBytes) summary = summarise(scene, paths, g_strv_length(paths), draws, seed);
	return reader_open_bytes(summary, "summary", NULL);
}

TEST(a_summary_with_room_for_all_samples_loses_nothing)
{
	g_autoptr(Scene) scene = scene_new(1, (WriterOptions){ .file_age = 3 * NS_PER_SECOND });
	writer_set_fact(scene->writer, FACT_UNWINDER, "bpf");
	writer_add_loss(scene->writer, &(Loss){ (int64_t)scene->now, 0, LOSS_RING, 7, 0 });
	writer_add_gap(scene->writer, &(Gap){ { 5, 50 }, GAP_CGROUP_GONE, "/web" });
	scene_run(scene, 11, 200);
	writer_add_exit(scene->writer, scene->threads[0]->process, scene->now);
	scene_close(scene);

	g_autoptr(Reader) reader = summarise_all(scene, SUMMARY_DRAWS, 1);
	g_auto(Readout) readout = readout_of(reader, ALL_TIME, READ_SAMPLES);
	assert_ledgers_equal(readout.ledger, scene->added);
	ck_assert_uint_eq(readout.lost[LOSS_RING], 7);

	g_autoptr(Reader) again = summarise_all(scene, SUMMARY_DRAWS, 1);
	const Tables *tables = reader_load(again, ALL_TIME, READ_IDS, NULL);
	ck_assert_str_eq(tables_fact(tables, FACT_UNWINDER), "bpf");
	ck_assert_str_eq(tables->gaps[0].subject, "/web");
	ck_assert_uint_eq(tables->interval_count, 1);
	int64_t exited = 0;
	for (size_t i = 1; i < tables->process_count; i++) {
		ck_assert_int_eq(tables->processes[i].started, SCENE_EPOCH + 5);
		exited = MAX(exited, tables->processes[i].exited);
	}
	ck_assert_int_eq(exited, SCENE_EPOCH + (int64_t)scene->now);
}
END_TEST

TEST(totals_by_leaf_and_by_time_stay_exact_beside_few_draws)
{
	g_autoptr(Scene) scene = scene_new(2, (WriterOptions){ .file_age = 3 * NS_PER_SECOND });
	scene_run(scene, 10, 400);
	scene_close(scene);
	const ReadDetail details[] = { 0, READ_LEAVES, READ_TIMES };
	for (size_t i = 0; i < G_N_ELEMENTS(details); i++) {
		g_autoptr(Reader) reader = summarise_all(scene, 64, 1);
		reader_set_step(reader, NS_PER_SECOND);
		g_auto(Readout) summary = readout_of(reader, ALL_TIME, details[i]);
		g_auto(Readout) files = scene_read(scene, ALL_TIME, details[i]);
		assert_ledgers_equal(summary.ledger, files.ledger);
	}
	g_autoptr(Reader) reader = summarise_all(scene, 64, 1);
	g_auto(Readout) drawn = readout_of(reader, ALL_TIME, READ_SAMPLES);
	g_auto(Readout) files = scene_read(scene, ALL_TIME, 0);
	ck_assert_uint_lt(drawn.rows, 2 * 64);
	ck_assert_uint_eq(drawn.weight, files.weight);
}
END_TEST

enum {
	FEATURES = 6,
	ROUNDS = 150,
};

/* By counter. */
typedef struct {
	double weight[2], variance[2], count[2];
	double featured[2][FEATURES];
} Sums;

/* The features are a frame in each image, a deep stack, a thread, and a stretch of time. */
static void add_to_sums(Sums *sums, Reader *reader)
{
	const Tables *tables = reader_load(reader, ALL_TIME, READ_SAMPLES, NULL);
	size_t count;
	for (const StoredRow *row; (row = reader_next_rows(reader, &count));) {
		for (; count--; row++) {
			bool has[FEATURES] = { [4] = tables->threads[row->thread].tid == 101,
					       [5] = row->time % (4 * NS_PER_SECOND) == 0 };
			for (uint32_t node = row->node, depth = 0; node != ROOT_NODE;
			     node = tables->nodes[node].parent) {
				has[tables->frames[tables->nodes[node].frame].offset %
				    SCENE_IMAGES] = true;
				has[3] = ++depth > 3;
			}
			double weight = (double)row->weight;
			sums->weight[row->counter] += weight;
			sums->count[row->counter] += (double)row->count;
			sums->variance[row->counter] += row->estimated ? weight * weight : 0;
			for (size_t i = 0; i < FEATURES; i++)
				sums->featured[row->counter][i] += has[i] ? weight : 0;
		}
	}
}

/* A summary of two summaries, so that both stages of drawing count. */
static Sums draw_twice(const Scene *scene, char **paths, uint32_t seed)
{
	char *halves[2];
	for (size_t i = 0; i < 2; i++) {
		g_autoptr(GBytes) half = summarise(scene, paths + i, 1, 400, 3 * seed + i);
		halves[i] = g_strdup_printf("%s/half%zu", scene->directory, i);
		g_file_set_contents_full(halves[i], g_bytes_get_data(half, NULL),
					 (gssize)g_bytes_get_size(half), 0, 0600, NULL);
	}
	g_autoptr(GBytes) whole = summarise(scene, halves, 2, 200, 3 * seed + 2);
	g_free(halves[0]);
	g_free(halves[1]);
	g_autoptr(Reader) reader = reader_open_bytes(whole, "whole", NULL);
	Sums sums = { 0 };
	add_to_sums(&sums, reader);
	ck_assert_double_eq_tol((double)reader_header(reader)->summary.sums[0].deviation,
				sqrt(sums.variance[0]), 1.01);
	return sums;
}

TEST(shares_are_unbiased_and_within_their_margin)
{
	g_autoptr(Scene) scene = scene_new(3, (WriterOptions){ .file_age = 4 * NS_PER_SECOND });
	scene_run(scene, 8, 500);
	scene_close(scene);
	g_auto(GStrv) paths = session_list(scene->directory, NULL);
	Sums truth = { 0 };
	for (size_t i = 0; i < 2; i++) {
		g_autoptr(Reader) reader = scene_open(scene, i);
		add_to_sums(&truth, reader);
	}

	double errors[2][FEATURES] = { 0 }, waits = 0;
	size_t outside = 0;
	for (uint32_t round = 0; round < ROUNDS; round++) {
		Sums drawn = draw_twice(scene, paths, round);
		waits += drawn.count[1];
		ck_assert_double_eq(drawn.count[0], truth.count[0]);
		for (size_t counter = 0; counter < 2; counter++) {
			for (size_t i = 0; i < FEATURES; i++) {
				/* In standard errors, as the margin states them. */
				double error =
					(drawn.featured[counter][i] - truth.featured[counter][i]) /
					(0.5 * sqrt(drawn.variance[counter]));
				errors[counter][i] += error;
				outside += fabs(error) > 1.96;
			}
		}
	}
	ck_assert_uint_le(outside, ROUNDS * 2 * FEATURES / 20);
	ck_assert_uint_gt(outside, 0);
	for (size_t i = 0; i < 2 * FEATURES; i++)
		ck_assert_double_lt(fabs(errors[i % 2][i / 2]), 3.5 * sqrt(ROUNDS));
	ck_assert_double_eq_tol(waits / ROUNDS / truth.count[1], 1, 0.05);
}
END_TEST

TEST(a_small_service_gets_more_than_its_share_of_the_draws)
{
	g_autoptr(Scene) scene = scene_new(4, (WriterOptions){ 0 });
	for (uint64_t i = 0; i < 20200; i++)
		scene_add_one(scene, scene->threads[i % 101 ? 1 : 0],
			      &(Frame){ scene->images[0], i, false }, 1);
	scene_close(scene);

	g_autoptr(Reader) reader = summarise_all(scene, 400, 1);
	const Tables *tables = reader_load(reader, ALL_TIME, READ_SAMPLES, NULL);
	size_t count, rows = 0, samples = 0;
	for (const StoredRow *row; (row = reader_next_rows(reader, &count));) {
		for (; count--; row++) {
			rows += !tables->threads[row->thread].cgroup;
			samples += tables->threads[row->thread].cgroup ? 0 : row->count;
		}
	}
	ck_assert_uint_eq(rows, 400 / 8);
	ck_assert_uint_eq(samples, 200);
}
END_TEST

TEST(too_many_addresses_still_give_exact_functions)
{
	enum {
		ADDRESSES = 120000
	};
	g_autoptr(Scene) scene = scene_new(5, (WriterOptions){ .file_nodes = 400000 });
	for (uint64_t i = 0; i < ADDRESSES; i++)
		scene_add_one(scene, scene->threads[0], &(Frame){ scene->images[0], i, false }, 1);
	scene_close(scene);

	g_autoptr(Reader) reader = summarise_all(scene, 64, 1);
	ck_assert(reader_header(reader)->summary.addresses_estimated);
	const Tables *tables = reader_load(reader, ALL_TIME, READ_LEAVES, NULL);
	g_autofree uint64_t *sums = g_new0(uint64_t, tables->function_count);
	size_t count;
	for (const StoredRow *row; (row = reader_next_rows(reader, &count));)
		for (; count--; row++)
			sums[tables->frames[row->frame].function] += row->count;
	ck_assert_uint_eq(sums[NO_FUNCTION], ADDRESSES / 5);
	for (size_t i = 1; i < tables->function_count; i++)
		ck_assert_uint_eq(sums[i], tables->functions[i].function.size);
}
END_TEST

TEST(deep_stacks_get_fewer_draws_and_keep_their_total)
{
	enum {
		DEPTH = 1000,
		SAMPLES = 1600
	};
	g_autoptr(Scene) scene = scene_new(6, (WriterOptions){ 0 });
	Frame frames[DEPTH];
	for (size_t i = 0; i < DEPTH; i++)
		frames[i] = (Frame){ scene->images[0], 9, i > 0 };
	for (uint64_t i = 0; i < SAMPLES; i++) {
		frames[DEPTH - 1].offset = 100 + i;
		scene_add_one(scene, scene->threads[0], frames, DEPTH);
	}
	scene_close(scene);

	g_autoptr(Reader) reader = summarise_all(scene, SUMMARY_DRAWS, 1);
	ck_assert_uint_lt(reader_load(reader, ALL_TIME, READ_SAMPLES, NULL)->node_count, 700000);
	size_t count, samples = 0;
	for (const StoredRow *row; (row = reader_next_rows(reader, &count));)
		for (; count--; row++)
			samples += row->count;
	ck_assert_uint_eq(samples, SAMPLES);
}
END_TEST

static void find_owners_name(Image *image, const uint64_t *offsets G_GNUC_UNUSED, size_t count,
			     Function *functions, void *data G_GNUC_UNUSED)
{
	for (size_t i = 0; i < count; i++)
		functions[i] =
			(Function){ .size = 64, .name = image->owner, .source = NAMES_PERF_MAP };
}

TEST(images_that_look_alike_keep_their_own_names)
{
	g_autoptr(Scene) scene =
		scene_new(7, (WriterOptions){ .find_functions = find_owners_name });
	const char *names[] = { "one", "other" };
	for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
		g_autoptr(Image) jit = image_new(&(ImageInfo){ IMAGE_JIT, .path = "[jit]" },
						 (void *)names[i], NULL);
		scene_add_one(scene, scene->threads[0], &(Frame){ jit, 8, false }, 1);
	}
	scene_close(scene);
	g_autoptr(Reader) reader = summarise_all(scene, 64, 1);
	g_auto(Readout) summary = readout_of(reader, ALL_TIME, READ_SAMPLES);
	g_auto(Readout) files = scene_read(scene, ALL_TIME, READ_SAMPLES);
	ck_assert_uint_eq(g_hash_table_size(files.ledger), 2);
	assert_ledgers_equal(summary.ledger, files.ledger);
}
END_TEST

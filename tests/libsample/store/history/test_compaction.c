#include "libsample/store/history/compactor.h"
#include "libsample/store/history/reach.h"
#include "tests/libsample/store/scene.h"
#include "tests/unit.h"

#include <unistd.h>

/* One file a second. Summaries of it get few draws within SMALL, though all of it fits in that. */
static Scene *closed_scene(uint32_t seed, size_t seconds)
{
	Scene *scene = scene_new(seed, (WriterOptions){ .file_age = NS_PER_SECOND });
	scene_run(scene, seconds, 150);
	scene_close(scene);
	return scene;
}

#define SMALL ((Retention){ .max_size = 600000 })

static void shrink(Scene *scene, Retention bounds)
{
	g_autoptr(GError) error = NULL;
	scene_shrink(scene, bounds, &error);
	ck_assert_no_error(error);
}

static Reach reach_in(const Scene *scene)
{
	Reach reach;
	ck_assert(reach_of(scene->directory, (Retention){ 0 }, &reach, NULL));
	return reach;
}

static TimeRange seconds(int64_t start, int64_t end)
{
	return (TimeRange){ SCENE_EPOCH + start * NS_PER_SECOND,
			    SCENE_EPOCH + end * NS_PER_SECOND };
}

TEST(any_range_gives_the_same_exact_answers_from_fewer_files)
{
	g_autoptr(Scene) scene = closed_scene(1, 37);
	shrink(scene, SMALL);
	const ReadDetail details[] = { 0, READ_LEAVES, READ_TIMES, READ_STACKS };
	for (int round = 0; round < 40; round++) {
		int start = g_rand_int_range(scene->random, 0, 30);
		ReadRequest request = {
			seconds(start, g_rand_int_range(scene->random, start + 1, 45)),
			details[round % G_N_ELEMENTS(details)], .step = NS_PER_SECOND
		};
		g_auto(Readout) planned = scene_ask(scene, request);
		g_auto(Readout) files = scene_read(scene, request.range, request.detail);
		assert_ledgers_equal(planned.ledger, files.ledger);
		ck_assert(request.detail == READ_STACKS || planned.files <= 12);
	}
	g_auto(Readout) all = scene_ask(scene, (ReadRequest){ ALL_TIME, .detail = READ_LEAVES });
	ck_assert_uint_eq(all.files, 1);
}
END_TEST

TEST(an_estimate_reads_finer_pieces_for_more_draws)
{
	g_autoptr(Scene) scene = closed_scene(2, 37);
	shrink(scene, SMALL);
	g_auto(Readout) rough =
		scene_ask(scene, (ReadRequest){ ALL_TIME, READ_STACKS, .draws = 300 });
	g_auto(Readout) finer =
		scene_ask(scene, (ReadRequest){ ALL_TIME, READ_STACKS, .draws = 1000 });
	g_auto(Readout) exact =
		scene_ask(scene, (ReadRequest){ ALL_TIME, READ_STACKS, .draws = 100000 });
	ck_assert_uint_eq(rough.files, 1);
	ck_assert_uint_gt(finer.files, 1);
	ck_assert_uint_gt(finer.estimated_rows, 0);
	ck_assert_uint_eq(exact.estimated_rows, 0);
	ck_assert_uint_eq(rough.weight, exact.weight);
	ck_assert_uint_eq(finer.weight, exact.weight);
}
END_TEST

TEST(thinning_keeps_totals_and_the_newest_samples)
{
	g_autoptr(Scene) scene = closed_scene(3, 100);
	g_auto(Readout) leaves = scene_read(scene, ALL_TIME, READ_LEAVES);
	g_auto(Readout) newest = scene_read(scene, seconds(97, 200), READ_SAMPLES);
	for (uint64_t max_size = 600000; max_size >= 200000; max_size -= 200000) {
		shrink(scene, (Retention){ .max_size = max_size });
		ck_assert_uint_le(reach_in(scene).size, max_size);
		g_auto(Readout) flat =
			scene_ask(scene, (ReadRequest){ ALL_TIME, .detail = READ_LEAVES });
		assert_ledgers_equal(flat.ledger, leaves.ledger);
		g_auto(Readout) all =
			scene_ask(scene, (ReadRequest){ ALL_TIME, .detail = READ_SAMPLES });
		ck_assert_uint_eq(all.weight, leaves.weight);
		g_auto(Readout) recent =
			scene_ask(scene, (ReadRequest){ seconds(97, 200), .detail = READ_SAMPLES });
		assert_ledgers_equal(recent.ledger, newest.ledger);
	}

	Reach reach = reach_in(scene);
	g_autoptr(ReadPlan) plan =
		read_plan_new(scene->directory, &(ReadRequest){ .range = ALL_TIME }, NULL);
	ck_assert_int_eq(plan->thinned.start, reach.span.start);
	ck_assert_int_le(plan->thinned.end, reach.levels[0].since);
	ck_assert_int_eq(reach.span.start, seconds(1, 2).start);
}
END_TEST

TEST(a_size_below_one_summary_is_refused_and_thins_nothing)
{
	g_autoptr(Scene) scene = closed_scene(4, 5);
	g_autoptr(GError) error = NULL;
	ck_assert(!scene_shrink(scene, (Retention){ .max_size = 500 }, &error));
	ck_assert_ptr_nonnull(strstr(error->message, "it needs at least"));
	g_auto(Readout) files = scene_read(scene, ALL_TIME, READ_SAMPLES);
	assert_ledgers_equal(files.ledger, scene->added);
}
END_TEST

TEST(what_is_younger_than_the_age_bound_stays_whole)
{
	/* An hour apart, so that it does not matter how long the test takes. */
	g_autoptr(Scene) scene = scene_new(5, (WriterOptions){ .file_age = NS_PER_SECOND });
	for (int hour = 0; hour < 37; hour++, scene->now += 3599 * NS_PER_SECOND)
		scene_run(scene, 1, 150);
	scene_close(scene);
	shrink(scene, SMALL);
	TimeRange kept = seconds(21 * 3600 + 100, 40 * 3600);
	g_auto(Readout) young = scene_read(scene, kept, READ_SAMPLES);
	shrink(scene, (Retention){ .max_age = clock_pair_now().wall - kept.start });
	g_auto(Readout) left = scene_ask(scene, (ReadRequest){ ALL_TIME, .detail = READ_SAMPLES });
	assert_ledgers_equal(left.ledger, young.ledger);
}
END_TEST

TEST(a_damaged_summary_is_made_again_and_never_replaces_its_files)
{
	g_autoptr(Scene) scene = closed_scene(6, 32);
	g_auto(Readout) leaves = scene_read(scene, ALL_TIME, READ_LEAVES);
	shrink(scene, SMALL);
	g_autofree char *first =
		g_build_filename(scene->directory, "000001-000001-000004-1.summary", NULL);
	ck_assert_int_eq(truncate(first, 2000), 0);
	shrink(scene, (Retention){ .max_size = 150000 });
	g_auto(Readout) all = scene_ask(scene, (ReadRequest){ ALL_TIME, .detail = READ_SAMPLES });
	ck_assert_uint_eq(all.warnings, 0);
	ck_assert_uint_eq(all.weight, leaves.weight);
}
END_TEST

TEST(summaries_stop_at_a_missing_file_and_at_the_end_of_a_run)
{
	g_autoptr(Scene) scene = closed_scene(7, 10);
	scene_restart(scene, (WriterOptions){ .file_age = NS_PER_SECOND });
	scene_run(scene, 10, 150);
	scene_close(scene);
	g_autofree char *third = scene_path(scene, 2);
	unlink(third);
	g_auto(Readout) leaves = scene_read(scene, ALL_TIME, READ_LEAVES);
	shrink(scene, (Retention){ .max_size = 70000 });
	g_auto(Readout) flat = scene_ask(scene, (ReadRequest){ ALL_TIME, .detail = READ_LEAVES });
	ck_assert_uint_eq(flat.files, 3);
	assert_ledgers_equal(flat.ledger, leaves.ledger);
}
END_TEST

TEST(files_too_varied_for_one_summary_get_several)
{
	g_autoptr(Scene) scene = scene_new(8, (WriterOptions){ .file_age = NS_PER_SECOND });
	for (uint32_t i = 1; i <= 4 * 6000; i++) {
		g_autofree char *comm = g_strdup_printf("worker-%u", i);
		g_autoptr(Thread) thread = thread_new(
			&(Thread){ scene->threads[0]->process, i, comm, .cgroup = NULL });
		scene_add_one(scene, thread, NULL, 0);
		if (i % 6000 == 0)
			scene_run(scene, 1, 0);
	}
	scene_close(scene);
	shrink(scene, (Retention){ 0 });
	g_auto(Readout) totals = scene_ask(scene, (ReadRequest){ .range = ALL_TIME });
	ck_assert_uint_eq(totals.files, 2);
	ck_assert_uint_eq(totals.samples, 4 * 6000);
}
END_TEST

static void fail_test(const char *message)
{
	ck_abort_msg("%s", message);
}

TEST(a_writer_beside_a_compactor_thins_and_drops_nothing)
{
	const Retention bounds = { 400000, 3600 * NS_PER_SECOND };
	g_autoptr(Scene) scene = scene_new(9, (WriterOptions){ .file_age = NS_PER_SECOND });
	session_set_retention(scene->session, bounds);
	Compactor *compactor = compactor_start(scene->session, fail_test);
	for (int round = 0; round < 30; round++) {
		scene_run(scene, 4, 150);
		/* A real writer is slow enough for the compactor to keep up. */
		for (size_t parts = SIZE_MAX; parts > 10; g_usleep(1000)) {
			g_autoptr(ReadPlan) plan = read_plan_new(
				scene->directory, &(ReadRequest){ .range = ALL_TIME }, NULL);
			parts = plan->part_count;
		}
		g_auto(Readout) totals = scene_ask(scene, (ReadRequest){ .range = ALL_TIME });
		ck_assert_uint_eq(totals.samples, scene->sample_count);
	}
	compactor_stop(compactor);

	Reach reach;
	ck_assert(reach_of(scene->directory, bounds, &reach, NULL));
	ck_assert_uint_le(reach.size, bounds.max_size);
	ck_assert_uint_ge(reach.level_count, 2);
	ck_assert_int_gt(reach.levels[0].since, reach.span.start);
}
END_TEST

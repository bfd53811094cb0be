#include "tests/libsample/store/scene.h"
#include "tests/unit.h"

enum {
	SECONDS = 48,
	OFF_CPU = 1,
};

static TimeRange seconds(int start, int end)
{
	return (TimeRange){ SCENE_EPOCH + start * NS_PER_SECOND,
			    SCENE_EPOCH + end * NS_PER_SECOND };
}

static Sample wait_of(const Scene *scene, uint64_t start, uint64_t length)
{
	return (Sample){ .time = start,
			 .duration = length,
			 .weight = length,
			 .count = 1,
			 .thread = scene->threads[0],
			 .counter = OFF_CPU,
			 .wait = WAIT_FUTEX };
}

/* Each second, some waits end. `waited` gets the time in each second. */
static void add_random_waits(Scene *scene, uint64_t waited[SECONDS])
{
	const uint64_t tenth = NS_PER_SECOND / 10;
	for (int second = 2; second < SECONDS; second++) {
		for (int i = 0; i < 20; i++) {
			int end = 10 * second + g_rand_int_range(scene->random, 0, 10);
			int start = g_rand_int_range(scene->random, MAX(10, end - 60), end);
			Sample wait = wait_of(scene, start * tenth, (end - start) * tenth);
			writer_add(scene->writer, &wait);
			for (int at = start; at < end; at++)
				waited[at / 10] += tenth;
		}
		ck_assert(writer_flush(scene->writer, false, NULL));
	}
}

static void check_random_ranges(Scene *scene, const uint64_t waited[SECONDS], ReadDetail detail)
{
	for (int round = 0; round < 30; round++) {
		int start = g_rand_int_range(scene->random, 0, SECONDS);
		int end = g_rand_int_range(scene->random, start, SECONDS) + 1;
		uint64_t expected = 0;
		for (int second = start; second < end; second++)
			expected += waited[second];
		g_auto(Readout) readout = scene_ask(
			scene, (ReadRequest){ .range = seconds(start, end), .detail = detail });
		ck_assert_uint_eq(readout.weight, expected);
		ck_assert_uint_eq(readout.warnings, 0);
	}
}

TEST(any_range_has_just_the_part_of_each_wait_that_lies_in_it)
{
	g_autoptr(Scene) scene = scene_new(1, (WriterOptions){ .file_age = 9 * NS_PER_SECOND });
	uint64_t waited[SECONDS] = { 0 };
	add_random_waits(scene, waited);
	scene_close(scene);
	check_random_ranges(scene, waited, READ_SAMPLES);
	ck_assert(scene_shrink(scene, (Retention){ 0 }, NULL));
	check_random_ranges(scene, waited, 0);
	check_random_ranges(scene, waited, READ_SAMPLES);
	g_auto(Readout) all = scene_ask(scene, (ReadRequest){ .range = ALL_TIME });
	ck_assert_uint_eq(all.samples, 20 * (SECONDS - 2));
}
END_TEST

TEST(rounding_keeps_three_digits_of_a_slot_and_all_of_whole_ones)
{
	g_autoptr(Scene) scene = scene_new(3, (WriterOptions){ .rounds_waits = true });
	Sample wait = wait_of(scene, 2 * NS_PER_SECOND - 123456789, 1234 * NS_PER_SECOND);
	writer_add(scene->writer, &wait);
	scene_close(scene);
	g_auto(Readout) readout = scene_read(scene, ALL_TIME, READ_SAMPLES);
	ck_assert_uint_eq(readout.weight, 123000000 + 1233 * NS_PER_SECOND + 877000000);
	g_auto(Readout) first = scene_read(scene, seconds(1, 2), READ_SAMPLES);
	ck_assert_uint_eq(first.weight, 123000000);
}
END_TEST

/* Waker N has the frame at offset 100 N, and ends waits of up to N ms. */
static void check_wakers(Reader *reader)
{
	const Tables *tables = reader_load(reader, ALL_TIME, READ_SAMPLES, NULL);
	size_t count, seen = 0;
	for (const StoredRow *row; (row = reader_next_rows(reader, &count));) {
		for (; count--; row++, seen++) {
			uint32_t number = tables->threads[row->waker].tid - 100;
			ck_assert_uint_eq(
				tables->frames[tables->nodes[row->waker_node].frame].offset,
				100 * number);
			ck_assert_uint_eq(tables->frames[row->frame].offset, 7);
			ck_assert_uint_eq(row->longest_ms, number);
			ck_assert_uint_eq(row->count, number);
		}
	}
	ck_assert(seen && seen % (SCENE_THREADS - 1) == 0);
}

TEST(waits_in_one_place_stay_apart_by_waker_in_files_and_summaries)
{
	g_autoptr(Scene) scene = scene_new(2, (WriterOptions){ .file_age = 1 });
	for (int second = 1; second <= 4; second++) {
		for (uint32_t number = 1; number < SCENE_THREADS; number++) {
			for (uint32_t length = number; length > 0; length--) {
				Sample wait = wait_of(scene, second * NS_PER_SECOND, length);
				wait.frames = &(Frame){ scene->images[0], 7, false };
				wait.waker_frames =
					&(Frame){ scene->images[1], 100 * number, false };
				wait.depth = wait.waker_depth = 1;
				wait.waker = scene->threads[number];
				wait.longest_ms = length;
				writer_add(scene->writer, &wait);
			}
		}
		ck_assert(writer_flush(scene->writer, false, NULL));
	}
	scene_close(scene);
	ck_assert(scene_shrink(scene, (Retention){ 0 }, NULL));
	g_autoptr(GDir) directory = g_dir_open(scene->directory, 0, NULL);
	size_t summaries = 0;
	for (const char *name; (name = g_dir_read_name(directory));) {
		g_autofree char *path = g_build_filename(scene->directory, name, NULL);
		g_autoptr(Reader) reader = reader_open(path, NULL);
		if (reader)
			check_wakers(reader);
		summaries += reader && reader_header(reader)->summary.level;
	}
	ck_assert_uint_gt(summaries, 0);
}
END_TEST

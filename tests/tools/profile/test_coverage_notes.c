#include "tests/unit.h"
#include "tools/profile/coverage_notes.h"

#define MS UINT64_C(1000000)

/* `words` is in the only note, or NULL when there is none. */
static void check_notes(Coverage coverage, const char *words)
{
	coverage.sample_period = MS;
	g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
	coverage_describe(&coverage, notes);
	ck_assert_uint_eq(notes->len, words != NULL);
	if (words)
		ck_assert_msg(strstr(notes->pdata[0], words), "%s", (char *)notes->pdata[0]);
}

TEST(a_busy_run_and_a_tiny_one_need_no_note)
{
	check_notes((Coverage){ .wall_time = 1000 * MS,
				.user_time = 990 * MS,
				.sampled_time = 960 * MS },
		    NULL);
	check_notes((Coverage){ .wall_time = 30 * MS, .user_time = 2 * MS }, NULL);
}
END_TEST

TEST(kernel_time_that_was_left_out_is_not_also_called_uncovered)
{
	check_notes((Coverage){ .user_time = 300 * MS,
				.system_time = 700 * MS,
				.sampled_time = 300 * MS,
				.kernel_excluded = true },
		    "not sampled: 700 ms, or 70%");
}
END_TEST

TEST(lost_samples_are_not_also_called_uncovered)
{
	check_notes((Coverage){ .samples = 500,
				.lost = 500,
				.user_time = 1000 * MS,
				.sampled_time = 500 * MS },
		    "lost (50.0%)");
}
END_TEST

TEST(missing_frames_of_runtimes_are_told_unless_they_are_few)
{
	check_notes((Coverage){ .runtime_stacks = 1000, .runtime_missed = 600 },
		    "60% of the stacks");
	check_notes((Coverage){ .runtime_stacks = 1000, .runtime_missed = 50 }, NULL);
	check_notes((Coverage){ .runtime_stacks = 10, .runtime_missed = 10 }, NULL);
}
END_TEST

TEST(time_of_a_runtimes_reader_is_told_where_it_is_counted)
{
	Coverage coverage = { .user_time = 1000 * MS,
			      .sampled_time = 1250 * MS,
			      .runtime_stacks = 1250,
			      .stack_copies = true };
	check_notes(coverage, "25% more than");
	coverage.stack_copies = false;
	check_notes(coverage, NULL);
}
END_TEST

TEST(waiting_is_told_unless_it_was_recorded)
{
	Coverage sleepy = { .wall_time = 5000 * MS,
			    .user_time = 100 * MS,
			    .sampled_time = 100 * MS };
	check_notes(sleepy, "mostly waiting");
	sleepy.has_off_cpu = true;
	check_notes(sleepy, NULL);
}
END_TEST

TEST(advice_on_losses_follows_their_cause)
{
	Coverage coverage = { .samples = 10, .lost = 10, .losses[LOSS_RING] = 10 };
	check_notes(coverage, "a lower -F");
	coverage.by_period = true;
	check_notes(coverage, "a higher -c");
	check_notes((Coverage){ .samples = 10, .lost = 10, .losses[LOSS_DISK] = 10 },
		    "could not be written");
}
END_TEST

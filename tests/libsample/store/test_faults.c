#include "tests/libsample/store/fault.h"
#include "tests/libsample/store/scene.h"
#include "tests/unit.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static uint64_t samples_in_second(const Scene *scene, uint64_t monotonic)
{
	int64_t start = SCENE_EPOCH + (int64_t)monotonic;
	g_auto(Readout) readout = scene_read(scene, (TimeRange){ start, start + NS_PER_SECOND }, 0);
	return readout.samples;
}

enum {
	FLUSHES = 20
};

/* Returns whether the run had that many calls. */
static bool run_with_fault(FaultKind kind, unsigned call)
{
	/* The first file is long enough to be compacted. */
	g_autoptr(Scene) scene = scene_new(call, (WriterOptions){ .file_age = 17 * NS_PER_SECOND });
	fault = (Fault){ kind, call % 2 ? EIO : ENOSPC, .first = call };
	uint64_t confirmed[FLUSHES] = { 0 };
	bool told = false;
	for (size_t i = 0; i < FLUSHES; i++) {
		uint64_t before = scene->sample_count;
		scene_add(scene, 3);
		if (writer_flush(scene->writer, true, NULL))
			confirmed[i] = scene->sample_count - before;
		else
			told = true;
	}
	bool happened = fault.calls >= call;
	fault.first = 0;
	scene_close(scene);

	g_auto(Readout) readout = scene_read(scene, ALL_TIME, READ_SAMPLES);
	ck_assert_uint_eq(readout.samples + readout.lost[LOSS_DISK], scene->sample_count);
	ck_assert_uint_eq(readout.samples, writer_totals(scene->writer).samples);
	if (!told)
		assert_ledgers_equal(readout.ledger, scene->added);
	for (size_t i = 0; told && i < FLUSHES; i++)
		if (confirmed[i] &&
		    samples_in_second(scene, (i + 1) * NS_PER_SECOND) != confirmed[i])
			ck_abort_msg("fault %d at call %u changed flush %zu", kind, call, i);
	ck_assert(kind != SHORT_WRITE || !told);
	return happened;
}

TEST(a_fault_at_any_call_loses_nothing_confirmed_and_counts_the_rest)
{
	for (FaultKind kind = 0; kind < DIE; kind++) {
		unsigned call = 1;
		while (run_with_fault(kind, call))
			call++;
		ck_assert_uint_gt(call, 2 * FLUSHES);
	}
}
END_TEST

TEST(what_was_synced_is_synced_again_when_its_file_is_compacted)
{
	g_autoptr(Scene) scene = scene_new(1, (WriterOptions){ .file_age = 20 * NS_PER_SECOND });
	writer_flush(scene->writer, true, NULL);
	scene_run(scene, 19, 3);
	unsigned before = fault.syncs;
	scene_run(scene, 1, 3);
	/* Before the new content takes the old one's name, and when the file ends. */
	ck_assert_uint_eq(fault.syncs - before, 2);
}
END_TEST

TEST(a_failed_close_is_told_and_its_samples_are_counted_as_lost)
{
	g_autoptr(Scene) scene = scene_new(1, (WriterOptions){ 0 });
	scene_run(scene, 1, 20);
	scene_add(scene, 20);
	fault = (Fault){ FAIL_ONCE, ENOSPC, .first = 1 };
	g_autoptr(GError) error = NULL;
	ck_assert(!writer_close(scene->writer, false, &error));
	ck_assert(g_str_has_suffix(error->message, "000001-000001.tally: No space left on device"));
	g_auto(Readout) readout = scene_read(scene, ALL_TIME, 0);
	ck_assert_uint_gt(readout.lost[LOSS_DISK], 0);
	ck_assert_uint_eq(readout.samples + readout.lost[LOSS_DISK], scene->sample_count);
}
END_TEST

TEST(a_full_disk_costs_the_oldest_file_and_no_new_sample)
{
	g_autoptr(Scene) scene = scene_new(2, (WriterOptions){ .file_age = 2 * NS_PER_SECOND });
	session_set_retention(scene->session, (Retention){ .max_size = 1 << 30 });
	scene_run(scene, 5, 20);
	fault = (Fault){ FAIL_ONCE, ENOSPC, .first = 1 };
	scene_run(scene, 1, 20);
	g_autofree char *oldest = scene_path(scene, 0);
	ck_assert(g_str_has_suffix(oldest, "000001-000002.tally"));
	ck_assert_uint_eq(writer_totals(scene->writer).samples, scene->sample_count);
}
END_TEST

TEST(writing_resumes_when_descriptors_or_a_deleted_file_return)
{
	g_autoptr(Scene) scene = scene_new(3, (WriterOptions){ 0 });
	struct rlimit usual;
	getrlimit(RLIMIT_NOFILE, &usual);
	scene_add(scene, 20);
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 0, usual.rlim_max });
	bool flushed = writer_flush(scene->writer, false, NULL);
	setrlimit(RLIMIT_NOFILE, &usual);
	ck_assert(!flushed);
	scene_run(scene, 1, 20);
	g_auto(Readout) resumed = scene_read(scene, ALL_TIME, 0);
	ck_assert_uint_gt(resumed.samples, 0);
	ck_assert_uint_eq(resumed.samples + resumed.lost[LOSS_DISK], scene->sample_count);

	g_autofree char *path = scene_path(scene, 0);
	unlink(path);
	uint64_t before = scene->sample_count;
	scene_add(scene, 20);
	ck_assert(!writer_flush(scene->writer, false, NULL));
	scene_run(scene, 1, 20);
	g_auto(Readout) again = scene_read(scene, ALL_TIME, 0);
	ck_assert_uint_eq(again.samples + again.lost[LOSS_DISK], scene->sample_count - before);
}
END_TEST

/* What a writer in another process has added, and has had confirmed. */
typedef struct {
	_Atomic uint64_t added, confirmed;
} Progress;

static pid_t start_writing(Scene *scene, Progress *progress)
{
	*progress = (Progress){ 0 };
	pid_t parent = getpid();
	pid_t child = fork();
	if (child)
		return child;
	while (getppid() == parent) {
		scene_add(scene, 4);
		progress->added = scene->sample_count;
		if (writer_flush(scene->writer, false, NULL))
			progress->confirmed = scene->sample_count;
	}
	_exit(0);
}

static void end_writing(pid_t child)
{
	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
}

static Progress *shared_progress(void)
{
	return mmap(NULL, sizeof(Progress), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
		    0);
}

TEST(a_kill_at_any_moment_keeps_each_confirmed_sample_once)
{
	Progress *progress = shared_progress();
	for (uint32_t round = 0; round < 200; round++) {
		g_autoptr(Scene) scene = scene_new(
			round, (WriterOptions){ .file_age = (round % 2 ? 17 : 2) * NS_PER_SECOND });
		pid_t child = start_writing(scene, progress);
		while (!progress->added)
			g_usleep(50);
		g_usleep(g_random_int_range(0, 3000));
		end_writing(child);

		g_auto(Readout) readout = scene_read(scene, ALL_TIME, READ_SAMPLES);
		ck_assert(readout.samples == progress->confirmed ||
			  readout.samples == progress->added);
		/* The same seed gives the same samples again. */
		while (scene->sample_count < readout.samples)
			scene_add(scene, 4);
		assert_ledgers_equal(readout.ledger, scene->added);
	}
}
END_TEST

TEST(readers_racing_rotation_see_all_that_was_confirmed_and_no_damage)
{
	Progress *progress = shared_progress();
	for (int pruning = 0; pruning < 2; pruning++) {
		g_autoptr(Scene) scene =
			scene_new(5, (WriterOptions){ .file_age = 17 * NS_PER_SECOND });
		session_set_retention(scene->session,
				      (Retention){ .max_size = pruning ? 20000 : 0 });
		pid_t child = start_writing(scene, progress);
		for (int reads = 0; reads < 5 || progress->confirmed < 3000; reads++) {
			uint64_t confirmed = progress->confirmed;
			g_auto(Readout) readout = scene_read(scene, ALL_TIME, 0);
			ck_assert_uint_eq(readout.warnings, 0);
			ck_assert_uint_le(readout.samples, progress->added);
			ck_assert(pruning || readout.samples >= confirmed);
		}
		end_writing(child);
	}
}
END_TEST

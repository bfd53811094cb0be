#include "libsample/store/history/reach.h"
#include "tests/libsample/store/fault.h"
#include "tests/libsample/store/scene.h"
#include "tests/unit.h"

#include <errno.h>
#include <sys/wait.h>
#include <unistd.h>

static Scene *closed_scene(size_t seconds)
{
	Scene *scene = scene_new(1, (WriterOptions){ .file_age = NS_PER_SECOND });
	scene_run(scene, seconds, 60);
	scene_close(scene);
	return scene;
}

/* By the coarsest pieces, and by the finest. */
static void assert_each_sample_counts_once(const Scene *scene, const Readout *leaves)
{
	g_auto(Readout) flat = scene_ask(scene, (ReadRequest){ ALL_TIME, .detail = READ_LEAVES });
	assert_ledgers_equal(flat.ledger, leaves->ledger);
	g_auto(Readout) all = scene_ask(scene, (ReadRequest){ ALL_TIME, .detail = READ_IDS });
	ck_assert_uint_eq(all.weight, leaves->weight);
	ck_assert_uint_eq(flat.warnings + all.warnings, 0);
}

static pid_t start_shrinking(Scene *scene, Retention bounds, Fault planned)
{
	pid_t child = fork();
	if (child)
		return child;
	fault = planned;
	scene_shrink(scene, bounds, NULL);
	_exit(fault.first && fault.calls >= fault.first ? FAULT_EXIT_STATUS : 0);
}

/* Returns whether the run had that many calls. */
static bool shrink_with_fault(FaultKind kind, unsigned call)
{
	const Retention bounds = { .max_size = 20000 };
	g_autoptr(Scene) scene = closed_scene(7);
	g_auto(Readout) leaves = scene_read(scene, ALL_TIME, READ_LEAVES);
	int status;
	Fault planned = { kind, call % 2 ? EIO : ENOSPC, call, .with_unlinks = true };
	waitpid(start_shrinking(scene, bounds, planned), &status, 0);
	ck_assert(WIFEXITED(status));
	assert_each_sample_counts_once(scene, &leaves);

	ck_assert(scene_shrink(scene, bounds, NULL));
	assert_each_sample_counts_once(scene, &leaves);
	Reach reach;
	ck_assert(reach_of(scene->directory, bounds, &reach, NULL));
	ck_assert_uint_le(reach.size, bounds.max_size);
	return WEXITSTATUS(status) == FAULT_EXIT_STATUS;
}

static void shrink_with_each_fault(FaultKind kind)
{
	unsigned call = 1;
	while (shrink_with_fault(kind, call))
		call++;
	ck_assert_uint_gt(call, 30);
}

TEST(a_kill_at_any_call_of_compacting_counts_each_sample_once)
{
	shrink_with_each_fault(DIE);
}
END_TEST

TEST(a_full_or_failing_disk_at_any_call_of_compacting_counts_each_sample_once)
{
	shrink_with_each_fault(FAIL_ONCE);
	shrink_with_each_fault(FAIL_FOR_A_WHILE);
}
END_TEST

TEST(readers_racing_compacting_count_each_sample_once)
{
	g_autoptr(Scene) scene = closed_scene(150);
	g_auto(Readout) leaves = scene_read(scene, ALL_TIME, READ_LEAVES);
	for (uint64_t max_size = 500000; max_size >= 100000; max_size -= 100000) {
		pid_t child =
			start_shrinking(scene, (Retention){ .max_size = max_size }, (Fault){ 0 });
		do
			assert_each_sample_counts_once(scene, &leaves);
		while (!waitpid(child, NULL, WNOHANG));
	}
	g_auto(Readout) whole = scene_read(scene, ALL_TIME, 0);
	ck_assert_uint_lt(whole.samples, leaves.samples / 2);
}
END_TEST

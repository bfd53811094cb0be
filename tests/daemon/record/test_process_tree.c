#include "daemon/collect/clock.h"
#include "daemon/record/process_tree.h"
#include "tests/unit.h"

#include <unistd.h>

static ProcessTree *tree_of(pid_t root, bool from_exec, uint64_t now)
{
	g_autoptr(GArray) roots = g_array_new(FALSE, FALSE, sizeof(pid_t));
	g_array_append_val(roots, root);
	return process_tree_new(roots, from_exec, now);
}

static bool fork_from(ProcessTree *tree, uint32_t parent, uint32_t pid, uint32_t tid)
{
	return process_tree_follow(
		tree, PERF_RECORD_FORK,
		&(SideRecord){ .task = { .pid = pid, .parent_pid = parent, .tid = tid } });
}

TEST(a_command_belongs_from_its_exec)
{
	ProcessTree *tree = tree_of(10, true, 0);
	SideRecord named = { .comm = { .pid = 10, .tid = 10 } };
	ck_assert(!process_tree_follow(tree, PERF_RECORD_COMM, &named));
	process_tree_adopt(tree, 10, 0);
	ck_assert(!process_tree_has(tree, 10));
	named.comm.exec = true;
	ck_assert(process_tree_follow(tree, PERF_RECORD_COMM, &named));
	ck_assert(process_tree_has(tree, 10));
	process_tree_free(tree);
}
END_TEST

/* Few pids, so that each is reused many times by both sides. */
TEST(a_pid_belongs_exactly_when_the_process_that_last_got_it_descends_from_the_root)
{
	enum {
		PIDS = 12,
		ROOT = 1,
		STRANGER = 2,
	};
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	ProcessTree *tree = tree_of(ROOT, false, 0);
	bool descends[PIDS] = { [ROOT] = true };
	for (int step = 0; step < 5000; step++) {
		uint32_t parent = g_rand_int_range(random, 0, PIDS);
		uint32_t id = g_rand_int_range(random, STRANGER + 1, PIDS);
		int kind = id == parent ? 0 : g_rand_int_range(random, 0, 3);
		if (kind == 0) {
			SideRecord exit = { .task = { .pid = id, .tid = id } };
			ck_assert(process_tree_follow(tree, PERF_RECORD_EXIT, &exit) ==
				  descends[id]);
		} else if (kind == 1) {
			ck_assert(fork_from(tree, parent, parent, id) == descends[parent]);
		} else {
			ck_assert(fork_from(tree, parent, id, id) == descends[parent]);
			descends[id] = descends[parent];
		}
		for (uint32_t pid = 0; pid < PIDS; pid++)
			ck_assert(process_tree_has(tree, pid) == descends[pid]);
	}
	process_tree_free(tree);
}
END_TEST

TEST(a_pid_whose_process_is_newer_than_its_fork_is_dropped_after_a_loss)
{
	ProcessTree *same = tree_of(getpid(), false, clock_now());
	ProcessTree *reused = tree_of(getpid(), false, 1);
	process_tree_verify(same);
	process_tree_verify(reused);
	ck_assert(process_tree_has(same, getpid()));
	ck_assert(!process_tree_has(reused, getpid()));
	process_tree_free(same);
	process_tree_free(reused);
}
END_TEST

TEST(a_process_that_is_gone_is_kept_until_the_records_have_passed_its_end)
{
	const uint32_t unused = INT32_MAX;
	ProcessTree *tree = tree_of(getpid(), false, 0);
	fork_from(tree, getpid(), unused, unused);
	process_tree_expire(tree, clock_now());
	ck_assert(process_tree_has(tree, unused));
	process_tree_expire(tree, clock_now() + 1);
	ck_assert(!process_tree_has(tree, unused));
	ck_assert(process_tree_has(tree, getpid()));
	process_tree_free(tree);
}
END_TEST

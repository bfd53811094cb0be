"""Names stay right while the daemon evicts to keep its heap small. bench_budget.py weighs it."""

import pytest
from daemon.collect import crowds
from daemon.collect.samples_in import samples_in
from harness import folded_stacks, report_rows
from own_daemon import wait_for


def test_many_large_programs_keep_their_own_names(daemon, cgroup, tmp_path):
    daemon.start("-F", 999)
    programs = crowds.large_programs(cgroup, tmp_path, count=6, symbols=200_000)
    for _ in range(2):
        for program in programs:
            crowds.work(program)
            daemon.flush()
    for number in range(6):
        assert samples_in(daemon.directory, "crowd_work", "--comm", f"large{number}") > 100


def test_symbol_table_too_large_to_keep_gives_the_same_names(daemon, cgroup, tmp_path):
    daemon.start("-F", 999)
    crowds.work(*crowds.large_programs(cgroup, tmp_path, count=1, symbols=300_000))
    stacks = folded_stacks(daemon.directory)
    assert sum(n for s, n in stacks.items() if s[1] == "_start" and "crowd_work" in s) > 50


def test_large_perf_maps_give_their_names(daemon, cgroup, tmp_path):
    daemon.start("-F", 999)
    with crowds.large_maps(cgroup, tmp_path, count=3, lines=100_000):
        assert samples_in(daemon.directory, "piece_100000") > 150


@pytest.mark.alone
def test_thousands_of_blocked_threads_all_get_whole_stacks(daemon, cgroup, tmp_path):
    crowds.start(cgroup, crowds.build(tmp_path), "threads", 2000)
    daemon.start("--off-cpu")

    def threads_seen():
        options = ["-e", "off-cpu", "--focus", "idle_thread", "--by", "tid", "--limit", 0]
        return len(report_rows(daemon.directory, *options))

    wait_for(lambda: threads_seen() == 2000)


@pytest.mark.alone
def test_workers_whose_mappings_were_evicted_are_read_again(daemon, cgroup, tmp_path):
    daemon.start("-F", 999)
    workers = crowds.workers(cgroup, tmp_path, count=250, libraries=200)
    daemon.flush()  # The crowd may have overflowed the ring, and no stack counts until it is read.
    for _ in range(3):
        crowds.work(workers)
    wait_for(lambda: samples_in(daemon.directory, "crowd_work") > 150)


@pytest.mark.alone
@pytest.mark.parametrize("is_running", [False, True])
def test_generated_code_does_not_crowd_out_the_libraries(daemon, cgroup, tmp_path, is_running):
    if not is_running:
        daemon.start("-F", 999)
    crowd = crowds.start(cgroup, crowds.build(tmp_path), "mappings", 20000)
    if is_running:
        daemon.start("-F", 999)
    daemon.flush()
    crowds.work(crowd)
    assert samples_in(daemon.directory, "crowd_work") > 50

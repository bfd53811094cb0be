"""Throttling needs the cpu controller, and the hooks must load on other kernels too."""

import pytest
from daemon.collect.waits.staging import printed
from guest.cross import compile_for_arm64
from harness import compile_program


def seconds_by(guest, keys, options=""):
    command = f"tally report -d /tmp/waits -e off-cpu --idle --by {keys} {options} --format json"
    return {
        tuple(row[key] for key in keys.split(",")): row["value"] / 1e9
        for row in guest.json(command)["rows"]
    }


def test_throttling_is_told_from_the_wait_for_a_turn(tracker, guest):
    """Three threads share 20 ms in each 100 on one CPU, so all are throttled for the other 80."""
    staged = compile_program("staged_waits.c", guest.shared / "staged_waits")
    output = guest.run(
        f"""
        cd /sys/fs/cgroup
        echo +cpu > cgroup.subtree_control
        mkdir limited
        tally record -d /tmp/waits --off-cpu --unwinder=bpf -F 49 \\
            sh -c 'cd limited; echo $$ > cgroup.procs; exec {staged} throttle 4000'
        grep throttled_usec limited/cpu.stat
        rmdir limited
        echo -cpu > cgroup.subtree_control
        """
    )
    numbers = printed(output.stdout)
    waits = seconds_by(guest, "tid,wait")  # A thread may wait before it has named itself.
    in_all = numbers["throttled_usec"][0] / 1e6
    for name in "hog0", "hog1":
        tid = numbers[name][3]
        throttled, queued = waits[tid, "throttled"], waits[tid, "run queue"]
        assert throttled + queued == pytest.approx(numbers[name][1], rel=0.05)
        assert 0.9 * in_all <= throttled <= 1.02 * in_all
        assert 0 < queued < throttled / 2


def test_lock_and_its_waker_on_arm64(tracker, arm64_guest):
    staged = arm64_guest.shared / "staged_waits"
    compile_for_arm64("staged_waits.c", staged)
    arm64_guest.run(f"tally record -d /tmp/waits --off-cpu --unwinder=bpf -F 49 {staged} lock 500")
    waits = seconds_by(arm64_guest, "symbol,waker,waker_symbol")
    assert waits["lookup", "janitor", "compact_cache"] > 1.2
    assert ("compact_cache", None, None) in waits

"""The daemon summarises its files, and thins the past to stay within its size."""

from harness import tally
from own_daemon import wait_for


def test_past_is_thinned_and_status_shows_how_far_each_level_reaches(daemon, workload):
    daemon.start("-F", 4000, "--max-size", "160K", "--flush-interval", "20ms")
    churn = daemon.cgroup.start(workload("churn.c"), 10**6, 100)
    wait_for(lambda: daemon.status()["samples"])
    wait_for(lambda: not list(daemon.directory.glob("000001-000001.tally")))
    churn.kill()
    churn.wait()
    status = daemon.status()
    assert status["disk_used"] <= 160 << 10
    assert [level["level"] > 0 for level in status["levels"][:2]] == [False, True]
    assert status["levels"][-1]["start"] == status["start"]
    assert daemon.agreed_samples() >= status["samples"]
    assert "stacks kept" in tally("status", "-d", daemon.directory).stdout

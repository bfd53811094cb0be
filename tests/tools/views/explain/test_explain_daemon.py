"""Incidents in real processes are found from the daemon's defaults."""

import contextlib
import signal
import time

import pytest
from harness import tally_json
from own_cgroup import OwnCgroup

pytestmark = pytest.mark.heavy


def test_a_busy_function_a_lock_a_leak_and_a_slower_deploy(daemon, workload):
    builds = workload("checkout.c"), workload("checkout.c", "-DDISCOUNT_MS=8")
    daemon.start()
    with contextlib.ExitStack() as stack:
        search, cache, checkout = (
            stack.enter_context(OwnCgroup(daemon.cgroup.path, f"{name}-"))
            for name in ("search", "cache", "checkout")
        )
        searcher, cacher, old = (group.start(builds[0]) for group in (search, cache, checkout))
        time.sleep(30)
        cacher.send_signal(signal.SIGUSR2)
        cacher.send_signal(signal.SIGALRM)
        searcher.send_signal(signal.SIGHUP)
        old.kill()
        checkout.start(builds[1])
        time.sleep(6)
        before = search.cpu_seconds()
        searcher.send_signal(signal.SIGUSR1)
        while search.cpu_seconds() < before + 3:
            time.sleep(0.2)
        findings = tally_json("explain", "-d", daemon.directory)["findings"]
    found = {(f["kind"], f["service"].split("-")[0], f["symbol"]): f["text"] for f in findings}
    assert ("cpu", "search", "rebuild_index") in found
    assert "x the CPU since build" in found["deploy", "checkout", "apply_discounts"]
    assert [key for key in found if key[0] == "memory"] == [("memory", "search", "remember_cart")]
    assert "3 threads waited" in found["wait", "cache", "lookup"]
    assert "compact_cache" in found["wait", "cache", "lookup"]

"""Incidents in real processes are found from the daemon's defaults, by one `tally explain`."""

import contextlib
import signal
import sys
import time

import pytest
from harness import WORKLOADS, tally_json
from own_cgroup import OwnCgroup
from own_daemon import wait_for

pytestmark = pytest.mark.heavy


def start(group, *command):
    """Ahead of whatever else the machine does, which would otherwise be the incident."""
    return group.start("nice", "-n", -15, *command, start_new_session=True)


def run_incident(group, process, number, cpu_seconds):
    enough = group.cpu_seconds() + cpu_seconds
    process.send_signal(number)
    wait_for(lambda: group.cpu_seconds() > enough)


def test_busy_functions_a_lock_a_leak_and_a_slower_deploy(daemon, workload):
    builds = workload("checkout.c"), workload("checkout.c", "-DDISCOUNT_MS=8")
    daemon.start()
    with contextlib.ExitStack() as stack:
        search, cache, checkout, mail = (
            stack.enter_context(OwnCgroup(daemon.cgroup.path, f"{name}-"))
            for name in ("search", "cache", "checkout", "mail")
        )
        searcher, cacher, old = (start(group, builds[0]) for group in (search, cache, checkout))
        mailer = start(mail, sys.executable, WORKLOADS / "mailer.py")
        time.sleep(30)
        cacher.send_signal(signal.SIGUSR2)
        cacher.send_signal(signal.SIGALRM)
        searcher.send_signal(signal.SIGHUP)
        old.kill()
        start(checkout, builds[1])
        run_incident(mail, mailer, signal.SIGUSR1, 3)
        run_incident(search, searcher, signal.SIGUSR1, 3)
        findings = tally_json("explain", "-d", daemon.directory)["findings"]
    found = {(f["kind"], f["service"].split("-")[0], f["symbol"]): f["text"] for f in findings}
    assert ("cpu", "search", "rebuild_index") in found
    assert ("cpu", "mail", "validate_email") in found
    assert "x the CPU since build" in found["deploy", "checkout", "apply_discounts"]
    assert [key for key in found if key[0] == "memory"] == [("memory", "search", "remember_cart")]
    assert "3 threads waited" in found["wait", "cache", "lookup"]
    assert f"(pid {cacher.pid}) in compact_cache" in found["wait", "cache", "lookup"]

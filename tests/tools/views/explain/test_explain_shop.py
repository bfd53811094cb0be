"""Eleven incidents on a host of real programs, from the daemon's defaults and one explain."""

import os
import re
import shlex
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import tally, tally_json
from own_cgroup import OwnCgroup
from own_daemon import OwnDaemon
from shop_host import ShopHost

pytestmark = [pytest.mark.heavy, pytest.mark.xdist_group("shop")]

# Which of these has most of it depends on the version of PostgreSQL.
BAD_QUERY = "ExecNestLoop|ExecInterpExpr|texticlike|Generic_Text_IC_like|.*lower.*"


def side_by_side(*incidents):
    with ThreadPoolExecutor(len(incidents)) as pool:
        for running in [pool.submit(incident) for incident in incidents]:
            running.result()


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    if os.geteuid() != 0:
        pytest.skip("needs root")
    directory = tmp_path_factory.mktemp("shop") / "store"
    with OwnCgroup() as group, OwnDaemon(directory, group) as daemon, ShopHost(group) as host:
        daemon.start()
        time.sleep(30)
        side_by_side(host.slow_regex, host.quadratic_loop, host.java_lock, host.table_lock)
        side_by_side(host.bad_query, host.fsync_hog, host.leak, host.crash)
        side_by_side(host.fork_storm, host.slower_deploy)
        host.starvation(len(os.sched_getaffinity(0)))
        daemon.stop()
    return directory


@pytest.fixture(scope="module")
def findings(session):
    return tally_json("explain", "-d", session)["findings"]


@pytest.mark.parametrize(
    "kind, service, symbol, words",
    [
        ("cpu", "web", "validate_email", "CPUs"),
        ("cpu", "feed", "removeDuplicates", "CPUs"),
        ("wait", "stock", "Stock.reserve", "in Stock.recount"),
        ("wait", "postgresql", "ProcSleep", "released by postgres"),
        ("cpu", "postgresql", BAD_QUERY, "CPUs"),
        ("wait", "backup", "save_snapshot", "for the disk.* while it wrote"),
        ("memory", "web", "remember_session", "grew by 1.. MB"),
        ("crash", "thumbnails", "read_exif", "SIGSEGV"),
        ("forks", "cron", ".*", "such as sed by sh"),
        ("deploy", "checkout", "apply_discounts", "x the CPU since build"),
        ("cpu", "video", "transcode", "CPUs"),
        ("wait", "(?!video).*", ".*", "for a CPU.* behind python"),
    ],
)
def test_incident_is_found_and_its_command_shows_it(findings, kind, service, symbol, words):
    matching = [
        finding
        for finding in findings
        if finding["kind"] == kind
        and re.match(f"{service}-", finding["service"])
        and re.fullmatch(symbol, finding["symbol"] or "")
        and re.search(words, finding["text"])
    ]
    assert matching, "\n".join(finding["text"] for finding in findings)
    shown = tally(*shlex.split(matching[0]["command"])[1:]).stdout
    assert (matching[0]["symbol"] or "") in shown

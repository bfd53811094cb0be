"""tally timeline --show, on a made-up host whose vital signs are known exactly."""

import csv
import os
from collections import Counter
from datetime import datetime

import pytest
from harness import tally, tally_json, thinned_copy
from libsample.store.format_reader import SampleFile
from scripted import DISK, START, ScriptedSession, varied_session

MIB = 1 << 20
WEB, WORKERS, DB = "/web.service/main", "/web.service/workers", "/db.service"


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    """An hour with a gap in its second minute. The database writes in its first 30 s."""
    path = tmp_path_factory.mktemp("metrics") / "session"
    with ScriptedSession(path) as script:
        for now in [*range(0, 60, 3), *range(120, 3600, 3)]:
            script.sampling(now, now + 3)
            script.add(now, ["main", "serve"], 75, cgroup=WEB)
            script.add(now, ["main", "query"], 15, cgroup=DB)
            script.add(now, ["main", "flush"], waits=DISK, seconds=0.6, cgroup=DB)
            written = 30 * MIB * (now < 30)
            script.vitals(now, now + 3, rss=1000 * MIB, written=written + 3 * MIB)
            script.vitals(now, now + 3, WEB, rss=100 * MIB, held=0.75)
            script.vitals(now, now + 3, WORKERS, rss=50 * MIB)
            script.vitals(now, now + 3, DB, rss=400 * MIB, written=written, stalls=(0, 0, 1.5))
            if now % 60 == 57:
                script.flush()
    return path


def values_of(session, show, *options, interval="1m"):
    """By the interval's start, metric, part and service."""
    words = ["--show", show, "--interval", interval, *options]
    return {
        (
            datetime.fromisoformat(row["start"]).timestamp() - START,
            row["metric"],
            row["part"],
            row.get("service"),
        ): row["value"]
        for row in tally_json("timeline", "-d", session, *words)["rows"]
    }


def test_every_service_has_its_own_row(host):
    show = "cpu,wait,rss,io,pressure,throttled"
    values = values_of(host, show, "--by", "service", "--until", "+1m")
    assert {key[1:]: value for key, value in values.items()} == pytest.approx(
        {
            ("cpu", None, "web.service"): 0.5,
            ("cpu", None, "db.service"): 0.1,
            ("wait", None, "db.service"): 0.2,
            ("rss", None, "web.service"): 150 * MIB,
            ("rss", None, "db.service"): 400 * MIB,
            ("io", "read", None): 0,
            ("io", "write", "db.service"): 5 * MIB,
            ("pressure", "cpu", None): 0,
            ("pressure", "memory", None): 0,
            ("pressure", "io", "db.service"): 0.5,
            ("throttled", None, "web.service"): 0.25,
        }
    )


def test_without_keys_it_is_the_host_or_else_the_selection(host):
    assert values_of(host, "rss")[0, "rss", None, None] == 1000 * MIB
    assert values_of(host, "rss", "--service", "web")[0, "rss", None, None] == 150 * MIB


def test_waits_can_be_of_one_kind(host):
    assert values_of(host, "wait", "--wait", "disk")[0, "wait", None, None] == pytest.approx(0.2)
    assert values_of(host, "wait", "--wait", "futex")[0, "wait", None, None] == 0


def test_a_reading_lies_evenly_over_its_time_and_a_gap_is_no_zero(host):
    values = values_of(host, "io", "--service", "db", "--until", "+3m", interval="2s")
    written = [values[second, "io", "write", None] for second in (26, 28, 30, 60, 120)]
    assert written == pytest.approx([10 * MIB, 10 * MIB, 0, None, 0])


def test_bars_are_stacked_in_proportion(host):
    words = ["--show", "cpu", "--by", "service", "--interval", "1m", "--until", "+3m"]
    text = tally("timeline", "-d", host, *words, env={**os.environ, "LC_ALL": "C"}).stdout
    assert "# web.service   = db.service" in text
    assert text.count(f"0.60  {'#' * 17}===") == 2 and text.count("  gap") == 1


def test_csv_has_the_same_rows(host):
    words = ["--show", "rss", "--by", "cgroup", "--until", "+1m", "--interval", "1m"]
    rows = csv.DictReader(tally("timeline", "-d", host, *words, "--format=csv").stdout.split("\n"))
    sizes = {row["cgroup"]: int(row["value"]) // MIB for row in rows}
    assert sizes == {DB: 400, WEB: 100, WORKERS: 50}


def test_summaries_and_archives_keep_them(host, tmp_path):
    def seen_in(session):
        return values_of(session, "rss,io", "--by", "service", interval="10m")

    expected = seen_in(host)
    tally("archive", "-d", host, "--service", "db", "-o", tmp_path / "db")
    kept = {key: value for key, value in expected.items() if key[3] != "web.service"}
    assert seen_in(tmp_path / "db") == kept

    thinned = thinned_copy(host, tmp_path / "thinned", 4)
    assert seen_in(thinned) == pytest.approx(expected)


def test_the_format_is_as_documented(host):
    written = Counter()
    for cgroup, _, _, values in SampleFile(min(host.glob("*.tally"))).readings:
        written[cgroup] += values[2] * 4096
    assert (written[DB], written[WEB]) == (300 * MIB, 0)


@pytest.mark.parametrize(
    "options, status, cause",
    [
        ("--show heat", 2, "pressure"),
        ("--show rss --by comm", 2, "--by service"),
        ("--show rss --pid 7", 1, "whole services"),
        ("--show rss --service wbe", 1, "web.service"),
    ],
)
def test_mistakes_are_named(host, options, status, cause):
    assert cause in tally("timeline", "-d", host, *options.split(), status=status).stderr


def test_a_recording_shows_what_it_has_and_names_what_it_lacks(tmp_path):
    varied_session(tmp_path)
    result = tally("timeline", "-d", tmp_path, "--show", "cpu,rss,io")
    assert "CPUs busy" in result.stdout and result.stderr.count("only the daemon keeps") == 1
    tally("timeline", "-d", tmp_path, "--show", "rss", status=1)

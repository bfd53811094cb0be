"""tally fleet answers as the hosts' own reports would, added up."""

import gzip
import json
from collections import Counter

import pytest
from tools.push.database import MOST_KEYS, local_totals, totals
from harness import folded_stacks, tally
from scripted import PERIOD, START, ScriptedSession, varied_session

pytestmark = pytest.mark.heavy
ON_EVERY_ENGINE = True
LABELS = {"web1": "env=stable", "web2": "env=stable", "db1": " env = canary "}


@pytest.fixture(scope="module")
def sessions(tmp_path_factory):
    place = tmp_path_factory.mktemp("hosts")
    return {
        host: varied_session(place / host, host, seed, minutes=70)
        for seed, host in enumerate(LABELS)
    }


@pytest.fixture(scope="module")
def fleet(new_database, sessions):
    database = new_database()
    for host, session in sessions.items():
        database.push(session, "--label", LABELS[host], "--label", "site=north")
    return database


def stacks_in(folded):
    lines = (line.rsplit(" ", 1) for line in folded.split("\n")[:-1])
    return Counter({tuple(stack.split(";")): int(count) for stack, count in lines})


@pytest.mark.parametrize(
    "options",
    [
        "",
        f"--by {MOST_KEYS}",
        "--by host,process",
        "--inclusive",
        f"--since @{START + 300} --until @{START + 3720}",
        "--event off-cpu --by wait,symbol",
        "--event WALL --event cpu-clock",
        "--pid 10,12 --tid 12 --by pid",
        "--cpu 2-3 --by cpu",
        "--comm shop-* --comm shopping --by comm",
        "--process list",
        "--cgroup /shop --by cgroup",
        "--image libc.so.*",
        "--image shop --by comm",
        "--focus serve --ignore render",
        "--focus memcpy --by host",
    ],
)
def test_it_is_the_sum_of_the_local_reports(fleet, sessions, options):
    expected = local_totals(sessions.values(), *options.split())
    assert expected and totals(fleet.rows(*options.split())) == expected


@pytest.mark.parametrize(
    "options, hosts",
    [
        ("--host WEB*", ["web1", "web2"]),
        ("--host web2 --host db1", ["web2", "db1"]),
        ("--label env=canary", ["db1"]),
        ("--label site=north --label env=stable --host *1", ["web1"]),
    ],
)
def test_hosts_and_labels_select(fleet, sessions, options, hosts):
    assert totals(fleet.rows(*options.split())) == local_totals(sessions[host] for host in hosts)


def test_a_range_is_widened_to_whole_minutes(fleet):
    inner = fleet.rows("--since", f"@{START + 130}", "--until", f"@{START + 181}")
    assert inner == fleet.rows("--since", f"@{START + 120}", "--until", f"@{START + 240}")
    assert inner != fleet.rows("--since", f"@{START + 120}", "--until", f"@{START + 180}")


@pytest.mark.parametrize(
    "options, cause",
    [
        ("--host nobody", "holds 3 hosts"),
        ("--label env=none", "holds 3 hosts"),
        ("--since -1h", "holds 3 hosts"),
        ("--event cpu-clock --event cycles", "no event cycles"),
    ],
)
def test_a_question_that_reaches_nothing_says_so(fleet, options, cause):
    assert cause in fleet.fleet(*options.split(), status=1).stderr


def test_a_filter_that_leaves_nothing_is_no_error(fleet):
    assert "match" in fleet.fleet("--comm", "nobody").stdout


def test_it_says_when_nothing_was_pushed(database):
    assert "tally push creates them" in database.fleet(status=1).stderr


def test_it_writes_the_formats_of_export(fleet, sessions, tmp_path):
    expected = sum(map(folded_stacks, sessions.values()), Counter())
    assert stacks_in(fleet.fleet("--format", "folded").stdout) == expected
    for name in "pprof", "html", "svg", "csv":
        fleet.fleet("--format", name, "-o", tmp_path / name)
    assert b"only_on_db1" in gzip.decompress((tmp_path / "pprof").read_bytes())
    assert "3 hosts" in (tmp_path / "svg").read_text()
    assert "<html" in (tmp_path / "html").read_text()
    assert "only_on_web2" in (tmp_path / "csv").read_text()
    assert "--by" in fleet.fleet("--format", "folded", "--by", "host", status=2).stderr


@pytest.mark.parametrize("options", [[], ["--no-inline"]])
def test_a_real_recording_keeps_its_lines_and_inlined_calls(database, chain_session, options):
    database.push(chain_session)
    stacks = stacks_in(database.fleet("--format", "folded", *options).stdout)
    assert stacks == folded_stacks(chain_session, *options)
    rows = database.rows("--by", MOST_KEYS, *options)
    assert any(row["line"] and row["build_id"] for row in rows)
    assert totals(rows) == local_totals([chain_session], "--by", MOST_KEYS, *options)


def test_names_stay_text(database, tmp_path):
    names = [
        "a'); DROP TABLE samples; --",
        "back\\slash\\",
        "tab\tnew\nline",
        '%_`"é',
        "\udcff\x1b",
    ]
    for index, name in enumerate(names):
        with ScriptedSession(tmp_path / f"{index}", name) as session:
            who = dict(comm=name, cgroup=f"/{name}", exe=f"/{name}")
            session.add(0, [(f"/{name}", name)], index + 1, **who)
        database.push(tmp_path / f"{index}", "--label", f"k={name}")
    assert database.holds(*tmp_path.iterdir())
    for index, name in enumerate(names):
        select = [f"--{key}={name}" for key in ("host", "comm", "process", "image", "focus")]
        for option in *select, f"--cgroup=/{name}", f"--label=k={name}":
            assert [row["samples"] for row in database.rows(option)] == [index + 1], option
    assert "\x1b" not in database.fleet("--by", "host,symbol").stdout


def test_a_host_is_found_by_the_label_that_it_had_then(database, tmp_path):
    with ScriptedSession(tmp_path / "live") as live:
        for second, label in (0, "canary"), (120, "stable"):
            live.add(second, ["main", label], 10)
            live.flush()
            database.push(tmp_path / "live", "--label", f"env={label}")
    for label in "canary", "stable":
        rows = database.rows("--label", f"env={label}", "--host", "host")
        assert [(row["symbol"], row["samples"]) for row in rows] == [(label, 10)]


def test_it_tells_of_samples_that_hosts_lost(database, tmp_path):
    with ScriptedSession(tmp_path / "lossy") as session:
        session.add(0, ["main"], 600)
        session.lose(1, 400)
    database.push(tmp_path / "lossy")
    assert "400" in "".join(json.loads(database.fleet("--format", "json").stdout)["notes"])


def test_a_missing_definition_costs_a_name_but_no_sample(database, sessions):
    database.push(sessions["db1"])
    database.sql("TRUNCATE TABLE {db}.stacks")
    stacks = stacks_in(database.fleet("--format", "folded").stdout)
    assert ("shop", "[unknown]", "parse") in stacks
    assert stacks.total() == folded_stacks(sessions["db1"]).total()


@pytest.fixture(scope="module")
def rollout(new_database, tmp_path_factory):
    """Five stable hosts and four canaries, on which `parse` triples after ten minutes."""
    database = new_database()
    for number in range(9):
        path, canary = tmp_path_factory.mktemp("rollout") / "session", number >= 5
        with ScriptedSession(path, f"{'new' if canary else 'old'}{number}") as session:
            for minute in range(20):
                session.add(60 * minute, ["main", "parse"], 300 if canary and minute >= 10 else 100)
                session.add(60 * minute + 59, ["main", "render"], 200)
        database.push(path, "--label", f"env={'canary' if canary else 'stable'}", "--label", "a=b")
    return database


@pytest.mark.parametrize(
    "options, before, after",
    [
        ("--before-label env=stable --label env=canary --label a=b", 2000, 4000),
        ("--before-host old* --host new*", 2000, 4000),
        (f"--label env=canary --before-since @{START} --since @{START + 630}", 4000, 12000),
    ],
)
def test_it_compares_labels_hosts_and_ranges(rollout, options, before, after):
    where = ["--from", rollout.server.url, "--database", rollout.name]
    command = ["fleet", "diff", *where, *options.split(), "--format", "json"]
    answer = json.loads(tally(*command, "--fail-above", "20", status=3).stdout)
    changes = {row["symbol"]: (row["before"], row["after"]) for row in answer["rows"]}
    assert changes["parse"] == (before * PERIOD, after * PERIOD)
    assert changes["render"][0] == changes["render"][1]

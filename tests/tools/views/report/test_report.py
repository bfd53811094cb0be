"""Flat reports and selection, on sessions whose every sample is known."""

import csv
import io
import random
from collections import Counter

import pytest
from harness import folded_stacks, report_rows, tally, tally_json
from scripted import APP, LIBC, PERIOD, START, ScriptedSession

CPU = ["--event", "cpu-clock"]
CONTAINER = "0123456789ab" + "c" * 52
THREADS = [
    dict(pid=10, tid=10, comm="shop", cgroup="/shop", exe=APP),
    dict(pid=10, tid=11, comm="shop-worker", cgroup="/shop/workers", exe=APP),
    dict(pid=12, tid=12, comm="shopping", cgroup="/shopping", exe="/usr/bin/list"),
    dict(pid=13, tid=13, comm="a-very-long-nam", cgroup=f"/docker-{CONTAINER}.scope", exe="/bin/x"),
]
FUNCTIONS = [(APP, "main"), (APP, "serve"), (APP, "parse"), (LIBC, "parse"), (LIBC, "memcpy")]


@pytest.fixture(scope="module")
def known(tmp_path_factory):
    """A session of three files with recursive stacks, and the samples in it."""
    choose = random.Random(1)
    path = tmp_path_factory.mktemp("known") / "session"
    samples = []
    with ScriptedSession(path) as session:
        for second in range(0, 1500, 3):
            stack = choose.choices(FUNCTIONS, k=choose.randint(1, 6))
            sample = dict(second=second, stack=stack, count=choose.randint(1, 9))
            sample |= choose.choice(THREADS)
            session.add(**sample)
            samples.append(sample)
            if second % 60 == 0:
                session.flush()
    return path, samples


def key_of(sample, key, frame):
    derived = {
        "image": frame[0],
        "symbol": frame[1],
        "process": sample["exe"].rsplit("/")[-1],
        "cpu": sample["tid"] % 4,
        "container": CONTAINER[:12] if CONTAINER in sample["cgroup"] else None,
        "host": "host",
        "build_id": None,
    }
    return (derived | sample)[key]


def expected(samples, keys, inclusive=False):
    sums = Counter()
    for sample in samples:
        frames = sample["stack"] if inclusive else sample["stack"][-1:]
        for group in {tuple(key_of(sample, key, frame) for key in keys) for frame in frames}:
            sums[group] += sample["count"]
    return sums


def reported(session, keys, *options, field="samples"):
    rows = report_rows(session, "--by", ",".join(keys), *options)
    assert [row["value"] for row in rows] == sorted((row["value"] for row in rows), reverse=True)
    sums = {tuple(row[key] for key in keys): row[field] for row in rows}
    assert len(sums) == len(rows)
    return +Counter(sums)


@pytest.mark.parametrize(
    "keys",
    ["symbol", "image symbol", "comm symbol", "process pid", "tid cpu image", "cgroup container"]
    + ["host build_id"],
)
def test_rows_are_the_sums_by_their_keys(known, keys):
    session, samples = known
    keys = keys.split()
    assert reported(session, keys) == expected(samples, keys)
    assert reported(session, keys, "--inclusive") == expected(samples, keys, inclusive=True)
    assert reported(session, keys, "--inclusive", field="self_samples") == expected(samples, keys)


def names(sample):
    return [name for _, name in sample["stack"]]


@pytest.mark.parametrize(
    "options, passes",
    [
        (["--pid", "10"], lambda s: s["pid"] == 10),
        (["--pid", "12, 13"], lambda s: s["pid"] > 10),
        (["--tid", "11", "--tid", "13"], lambda s: s["tid"] in (11, 13)),
        (["--cpu", "0-2"], lambda s: s["tid"] % 4 < 3),
        (["--comm", "shop"], lambda s: s["comm"] == "shop"),
        (["--comm", "shop*"], lambda s: s["pid"] != 13),
        (["--comm", "a-very-long-name-indeed"], lambda s: s["pid"] == 13),
        (["--process", "list"], lambda s: s["pid"] == 12),
        (["--cgroup", "/shop"], lambda s: s["pid"] == 10),
        (["--cgroup", "/sys/fs/cgroup/shop/workers/"], lambda s: s["tid"] == 11),
        (["--cgroup", "/"], lambda s: True),
        (["--image", "libc*"], lambda s: s["stack"][-1][0] == LIBC),
        (["--image", APP], lambda s: s["stack"][-1][0] == APP),
        (["--focus", "serve"], lambda s: "serve" in names(s)),
        (
            ["--focus", "m*", "--ignore", "main"],
            lambda s: {"memcpy"} == {"main", "memcpy"} & {*names(s)},
        ),
        (["--since", f"@{START + 300}"], lambda s: s["second"] >= 300),
        (
            ["--since", f"@{START + 30}", "--until", f"@{START + 1260}"],
            lambda s: 30 <= s["second"] < 1260,
        ),
    ],
)
def test_selection_takes_exactly_its_samples(known, options, passes):
    session, samples = known
    chosen = list(filter(passes, samples))
    keys = ["comm", "image", "symbol"]
    assert chosen and reported(session, keys, *options) == expected(chosen, keys)
    stacks = Counter()
    for sample in chosen:
        stacks[(sample["comm"], *names(sample))] += sample["count"]
    assert folded_stacks(session, *options) == stacks


def test_values_are_time_and_shares_are_of_the_selection(known):
    rows = report_rows(known[0], "--pid", "10")
    assert all(row["value"] == row["samples"] * PERIOD for row in rows)
    assert sum(row["percent"] for row in rows) == pytest.approx(100)
    assert list(rows[0]) == ["event", "image", "symbol", "samples", "value", "percent"]


def test_csv_holds_what_json_does(known):
    options = ["--by", "Comm, SYMBOL", "--inclusive"]
    text = tally("report", "-d", known[0], "--format", "CSV", *options).stdout
    lines = list(csv.DictReader(io.StringIO(text)))
    rows = report_rows(known[0], *options)
    assert list(lines[0]) == list(rows[0])
    assert [(line["symbol"], int(line["value"])) for line in lines] == [
        (row["symbol"], row["value"]) for row in rows
    ]


def test_only_text_hides_rows_unasked(tmp_path):
    with ScriptedSession(tmp_path / "s") as session:
        for size in range(1, 101):
            session.add(0, [f"f{size}"], size)
    assert len(report_rows(tmp_path / "s")) == 100
    assert len(report_rows(tmp_path / "s", "--limit", "7")) == 7
    assert len(report_rows(tmp_path / "s", "--threshold", "1%")) == 50
    text = tally("report", "-d", tmp_path / "s", *CPU).stdout
    assert " f61\n" in text and " f60\n" not in text
    assert "and 60 more rows with 36.2%" in text
    assert " f1\n" in tally("report", "-d", tmp_path / "s", "--limit", "0").stdout


def test_events_stand_side_by_side(tmp_path):
    with ScriptedSession(tmp_path / "s") as session:
        session.add(0, ["work"], 75)
        session.add(0, ["lock"], 25)
        session.add(0, ["lock"], waits=True, seconds=4)
    lines = tally("report", "-d", tmp_path / "s", "--by", "symbol").stdout.splitlines()
    assert [line.split() for line in lines[-3:]] == [
        ["cpu-clock", "time", "off-cpu", "time", "symbol"],
        ["75.0%", "1.50", "s", "-", "-", "work"],
        ["25.0%", "500", "ms", "100.0%", "4.00", "s", "lock"],
    ]


def test_hostile_names_stay_one_harmless_frame(tmp_path):
    comm, name = "a b;c\n\x1b[2J", b'=f::<[u8; 2]>\xff,"'
    with ScriptedSession(tmp_path / "s") as session:
        session.add(0, ["main", name], 3, comm=comm)
    [row] = report_rows(tmp_path / "s", "--by", "comm,symbol")
    assert (row["comm"], row["symbol"]) == (comm, '=f::<[u8; 2]>\\xff,"')
    assert folded_stacks(tmp_path / "s") == {("a b_c__[2J", "main", '=f::<[u8_ 2]>\\xff,"'): 3}
    for command in ["report --by comm,symbol", "report --tree", "timeline", "info --images"]:
        assert "\x1b" not in tally(*command.split(), "-d", tmp_path / "s").stdout
    text = tally("report", "-d", tmp_path / "s", "--by", "symbol", "--format", "csv").stdout
    assert list(csv.reader(io.StringIO(text)))[1][1] == "'=f::<[u8; 2]>\\xff,\""


def test_stacks_that_print_alike_are_one_folded_line(tmp_path):
    with ScriptedSession(tmp_path / "s") as session:
        session.add(0, [(APP, "parse")], 1)
        session.add(0, [(LIBC, "parse")], 2)
        session.add(0, ["parse"], 4, truncated=True)
        session.add(0, [], 8)
    result = tally("export", "-d", tmp_path / "s", "--format", "folded")
    assert sorted(result.stdout.splitlines()) == [
        "shop;[truncated];parse 4",
        "shop;[unknown] 8",
        "shop;parse 3",
    ]
    assert "room for one event: writing cpu-clock" in result.stderr


def test_export_leaves_a_file_alone_when_it_fails(known, tmp_path):
    output = tmp_path / "out"
    output.write_text("precious")
    export = ["export", "-d", known[0], "--format", "folded", "-o"]
    tally(*export, output, "--event", "cycles", status=1)
    assert output.read_text() == "precious"
    tally(*export, output)
    assert output.read_text() == tally(*export, "-").stdout
    assert [path.name for path in tmp_path.iterdir()] == ["out"]
    assert "No space left" in tally(*export, "/dev/full", status=1).stderr


def test_a_selection_of_nothing_is_no_error(known):
    assert "No samples match" in tally("report", "-d", known[0], "--comm", "absent").stdout
    assert tally_json("report", "-d", known[0], "--comm", "absent", "--tree")["rows"] == []


@pytest.mark.parametrize(
    "options, message",
    [
        ("--by symbl", "'symbl' is not a key"),
        ("--limit -1", "--limit"),
        ("--threshold 0,5", "not a percentage"),
        ("--pid 3-1", "--pid"),
        ("--cpu 0-99999999", "--cpu"),
        ("--since soon", "--since"),
        ("--since 2020-01-02 --until 2020-01-01", "--until"),
        ("--tree --by comm", "different reports"),
        ("--callers a --callees b", "different reports"),
        ("--daemon", "give one"),
        ("--format xml", "xml"),
    ],
)
def test_wrong_usage_names_the_option(known, options, message):
    assert message in tally("report", "-d", known[0], *options.split(), status=2).stderr

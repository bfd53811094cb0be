"""Every reader answers from a server as it does from the session, and estimates when it may."""

import json

import pytest
from harness import generate_day, tally, tally_json
from scripted import LIBC, START, ScriptedSession, varied_session
from tools.push.database import local_totals, totals

pytestmark = pytest.mark.heavy
ON_EVERY_ENGINE = True


def place_of(database):
    return ["--from", database.server.url, "--database", database.name]


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    path = varied_session(tmp_path_factory.mktemp("readers") / "session")
    vm = "/usr/bin/vm"
    start = [(vm, "main"), ("[python]", "handle|web.py|1|2"), (vm, "interpret")]
    with ScriptedSession(path) as script:
        script.add(70, [*start, ("[python]", "check|web.py|5|6"), (vm, "match")], 50)
        script.add(70, [*start, ("[python]", "check|mail.py|8|9"), (LIBC, "free")], 20)
        script.add(70, [(vm, "main"), (vm, "start_up")], 5)
        script.add(70, [*start, (vm, "lock"), (LIBC, "wait")], waits=True)
    return path


@pytest.fixture(scope="module")
def fleet(new_database, session):
    database = new_database()
    database.push(session)
    return database


@pytest.mark.parametrize(
    "options",
    [
        "",
        "--native",
        "--by symbol,definition",
        "--by line --inclusive",
        "--image [python]",
        "--image [python] --by comm",
        "--by service,user",
        "--service workers --by comm",
        "--hide check --fold render",
    ],
)
def test_runtime_frames_and_services_are_as_in_a_local_report(fleet, session, options):
    rows = tally_json("report", *place_of(fleet), *options.split())["rows"]
    assert rows and totals(rows) == local_totals([session], *options.split())


def test_timeline_has_the_same_minutes(fleet, session):
    def minutes(*place):
        rows = tally_json("timeline", *place, "--interval", "2m")["rows"]
        return [(row["start"], row["value"]) for row in rows]

    assert minutes(*place_of(fleet)) == minutes("-d", session)


@pytest.mark.parametrize(
    "words, expected",
    [
        ("report --tree", "serve"),
        ("report --callers memcpy", "render"),
        ("info", "cpu-clock"),
        ("log", "shows only deploys"),
        ("timeline --show cpu --by service", "shopping"),
        ("export --format html", "<html"),
        (f"diff --before-since @{START} --since @{START + 600} --until +10m", "Before"),
    ],
)
def test_other_readers_take_a_server(fleet, words, expected):
    assert expected.lower() in tally(*words.split(), *place_of(fleet)).stdout.lower()


def test_vital_signs_are_said_to_stay_on_the_hosts(fleet):
    assert "each host" in tally("timeline", "--show", "rss", *place_of(fleet), status=1).stderr


def test_an_estimate_keeps_the_total_and_lies_within_its_margin(database, tmp_path):
    samples = generate_day(tmp_path, "--cpus", 4, "--duration", "6m")
    database.push(tmp_path, "--no-lines")
    estimate = json.loads(database.fleet("--inclusive", "--estimate", "--format", "json").stdout)
    assert estimate["estimated"] and 0.1 < estimate["margin"] <= 0.5
    assert sum(row["self_samples"] for row in estimate["rows"]) == samples
    shares = {(row["image"], row["symbol"]): row["percent"] for row in estimate["rows"]}
    for row in tally_json("report", "-d", tmp_path, "--inclusive")["rows"]:
        error = shares.get((row["image"], row["symbol"]), 0) - row["percent"]
        assert abs(error) < 2 * estimate["margin"]


def test_a_long_wait_lies_in_each_of_its_minutes(database, tmp_path):
    with ScriptedSession(tmp_path) as script:
        script.wait(30, 150, ["main", "lock_table", (LIBC, "futex_wait")])
    database.push(tmp_path)
    for minute, seconds in enumerate([30, 60, 30]):
        one_minute = ["--since", f"@{START + 60 * minute}", "--until", "+1m"]
        (row,) = database.rows("--event", "off-cpu", *one_minute)
        assert row["value"] == seconds * 10**9

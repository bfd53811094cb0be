"""Whatever goes wrong on the way, the server ends up with every sample once."""

import contextlib
import os
import shutil
import subprocess

import pytest
from tools.push.faulty_proxy import proxy
from harness import folded_stacks, run, tally
from own_daemon import wait_for
from scripted import ScriptedSession, varied_session

pytestmark = pytest.mark.heavy


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    return varied_session(tmp_path_factory.mktemp("push") / "session", minutes=14)


def sample_files(session):
    return sorted(path for path in session.iterdir() if path.stat().st_size)


@contextlib.contextmanager
def running(command, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def total(database):
    answer = database.fleet("--format", "folded", "--event", "cpu-clock", status=None)
    return sum(int(line.split()[-1]) for line in answer.stdout.splitlines())


def test_pushing_twice_sends_nothing_more(database, session):
    assert "sent" in database.push(session).stderr
    assert "nothing new" in database.push(session).stderr
    assert database.holds(session)


def test_a_lost_ledger_changes_no_total(database, session):
    database.push(session)
    database.sql("SYSTEM STOP MERGES {db}.samples")
    rows = int(database.sql("SELECT count() FROM {db}.samples"))
    database.sql("TRUNCATE TABLE {db}.files")
    database.push(session, "--label", "again=yes")
    assert int(database.sql("SELECT count() FROM {db}.samples")) == 2 * rows
    assert database.holds(session)
    database.sql("SYSTEM START MERGES {db}.samples")


def test_debug_info_that_comes_and_goes_changes_no_total(database, chain_session):
    database.push(chain_session, "--no-lines")
    assert {row["line"] for row in database.rows("--by", "line")} == {None}
    for options in [], ["--no-lines"]:
        database.sql("TRUNCATE TABLE {db}.files")
        database.push(chain_session, *options)
        assert database.holds(chain_session)


@pytest.mark.parametrize("arrived", [None, 0.5], ids=["whole", "half"])
def test_a_kill_at_any_request_is_made_good(new_database, session, arrived):
    stacks = tally("export", "-d", session, "--format", "folded").stdout.split("\n")
    for fatal in range(1, 100):
        database = new_database()

        def kill(number, request):
            if number < fatal:
                return request.pass_on()
            request.forward(arrived and int(arrived * len(request.body)))
            process.kill()

        with proxy(database.server, kill) as front:
            process = subprocess.Popen(database.push_command(session, url=front.url))
            if process.wait() == 0:
                break
        database.push(session)
        assert sorted(database.fleet("--format", "folded").stdout.split("\n")) == sorted(
            stacks
        ), fatal
        database.sql("DROP DATABASE {db}")
    assert 12 < fatal < 99


def test_a_reply_lost_after_the_insert_is_tried_again(database, session):
    lost = []

    def lose_one(number, request):
        reply = request.forward()
        if lost or "INTO%20samples" not in request.path:
            return request.answer(*reply)
        lost.append(number)

    with proxy(database.server, lose_one) as front:
        assert "Trying again" in database.push(session, url=front.url).stderr
    assert database.holds(session)


def test_it_backs_off_from_a_busy_server(database, session):
    refusals = [(500, b"Code: 252, e.displayText() = Too many parts"), (503, b"busy")]

    def refuse(number, request):
        if refusals and "INSERT" in request.path:
            return request.answer(*refusals.pop(0))
        request.pass_on()

    with proxy(database.server, refuse) as front:
        said = database.push(session, url=front.url).stderr
    assert "Too many parts" in said and said.index("about 1 s") < said.index("about 2 s")
    assert database.holds(session)


def test_a_growing_minute_and_late_samples_count_once(database, tmp_path):
    path = tmp_path / "live"
    with ScriptedSession(path) as live:
        for step, second in enumerate([5, 20, 70, 200, 10, 75, 620, 30, 630] + [640] * 20):
            live.add(second, ["main", "work"], 3)
            live.flush()
            if step < 10 or step == 27:
                database.push(path)
                assert total(database) == 3 * (step + 1)
        stale = tmp_path / "stale"
        tally("archive", "-d", path, "-o", stale)
        live.add(641, ["main", "work"], 1000)
    for source in stale, path, stale:
        database.push(source)
    assert database.holds(path)


def test_following_outlasts_an_outage(database, tmp_path):
    path = tmp_path / "live"
    command = database.push_command(path, "--follow", "--interval", "100ms")
    with ScriptedSession(path) as live:
        live.add(0, ["main", "before"], 2)
        live.flush()
        with running(command, stderr=subprocess.PIPE, text=True) as follower:
            wait_for(lambda: total(database) == 2)
            database.server.stop()
            try:
                live.add(700, ["main", "during"], 5)
                live.flush()
                assert any("Trying again" in line for line in follower.stderr)
            finally:
                database.server.start()
            live.add(1400, ["main", "after"], 7)
            live.flush()
            wait_for(lambda: total(database) == 14)
    assert database.holds(path)


def test_following_returns_to_a_file_that_it_could_not_read(database, session, tmp_path):
    path = shutil.copytree(session, tmp_path / "copy")
    first = sample_files(path)[0]
    content = first.read_bytes()
    first.write_bytes(b"not yet")
    command = database.push_command(path, "--follow", "--interval", "50ms")
    with running(command, stderr=subprocess.DEVNULL):
        wait_for(lambda: total(database))
        (tmp_path / "whole").write_bytes(content)
        os.replace(tmp_path / "whole", first)
        wait_for(lambda: total(database) == sum(folded_stacks(session).values()))
    assert database.holds(session)


def test_following_a_file_as_it_grows_and_closes_sends_what_one_push_would(database, tmp_path):
    path = tmp_path / "live"
    command = database.push_command(path, "--follow", "--interval", "20ms")
    with contextlib.ExitStack() as follower:
        with ScriptedSession(path) as live:
            live.flush()
            follower.enter_context(running(command))
            for step in range(1, 25):
                live.add(step * 37 % 200, ["main", f"f{step % 7}", f"g{step}"], pid=step % 3)
                live.flush()
                if step % 4 == 0:
                    wait_for(lambda: total(database) == step)
            live.add(300, ["main", "last"])
        wait_for(lambda: total(database) == 25)
    assert database.holds(path)
    assert sorted(database.fleet("--format", "folded").stdout.split("\n")) == sorted(
        tally("export", "-d", path, "--format", "folded").stdout.split("\n")
    )


def test_the_daemons_last_moments_are_pushed(database, daemon, workload):
    daemon.start()
    for _ in range(2):
        run(*daemon.cgroup.command(workload("split.c"), 0.3))
        assert "sent" in database.push(daemon.directory).stderr
    daemon.stop()
    database.push(daemon.directory)
    assert database.holds(daemon.directory)


def test_it_says_once_when_retention_came_first(database, tmp_path):
    whole = varied_session(tmp_path / "whole", minutes=45)
    files = sample_files(whole)
    assert len(files) == 5

    def push_only(*kept):
        part = tmp_path / "part"
        shutil.rmtree(part, ignore_errors=True)
        part.mkdir()
        for index in kept:
            os.link(files[index], part / files[index].name)
        return "retention" in database.push(part).stderr

    assert [push_only(0), push_only(1), push_only(3, 4), push_only(3, 4)] == [0, 0, 1, 0]


def test_a_damaged_file_is_named_and_the_rest_is_sent(database, session, tmp_path):
    copy = shutil.copytree(session, tmp_path / "copy")
    first = sample_files(copy)[0]
    first.write_bytes(bytes(100))
    assert first.name in database.push(copy, status=1).stderr
    assert total(database) == sum(folded_stacks(copy).values()) > 0


def test_a_selection_is_refused_since_it_could_count_twice(database, session, tmp_path):
    tally("archive", "-d", session, "--pid", "10", "-o", tmp_path / "part")
    assert "count twice" in database.push(tmp_path / "part", status=1).stderr


def test_hosts_share_frames_and_stacks(database, tmp_path):
    counts = []
    for name in "ab":
        with ScriptedSession(tmp_path / name, name) as session:
            session.add(0, ["main", "serve", "parse"])
        database.push(tmp_path / name)
        counts.append(
            [database.sql(f"SELECT count() FROM {{db}}.{t} FINAL") for t in ("frames", "stacks")]
        )
    assert counts[0] == counts[1] and counts[0][1] == "1\n"


def test_tables_of_another_version_are_left_alone(database, session):
    database.sql("CREATE DATABASE {db}")
    database.sql("CREATE VIEW {db}.about AS SELECT toUInt32(2) AS version, '' AS cluster")
    for result in database.push(session, status=1), database.fleet(status=1):
        assert "version 2" in result.stderr
    assert database.sql("SHOW TABLES FROM {db}") == "about\n"


def thinned_copy(session, path):
    shutil.copytree(session, path)
    tally("compact", "-d", path, "--max-size", "8K")
    assert len(list(path.glob("*.tally"))) < len(sample_files(session))
    return path


def test_compacting_between_pushes_sends_nothing_twice(database, tmp_path):
    whole = varied_session(tmp_path / "whole", minutes=85)
    database.push(whole)
    thinned = thinned_copy(whole, tmp_path / "thinned")
    tally("archive", "-d", thinned, "-o", tmp_path / "archive")
    for source in thinned, tmp_path / "archive":
        assert database.push(source).stderr == "tally push: there is nothing new to send\n"
    assert database.holds(whole)


def test_it_says_when_thinning_came_first_and_a_whole_copy_makes_that_good(database, tmp_path):
    whole = varied_session(tmp_path / "whole", minutes=85)
    said = database.push(thinned_copy(whole, tmp_path / "thinned")).stderr
    assert "thinned before they were sent" in said and "retention" not in said
    database.push(whole)
    assert database.holds(whole)

"""The SQL in doc/fleet.md does what it says, and the unit is sound."""

import re
import time

import pytest
from harness import BUILD, SOURCE, run
from scripted import PERIOD, START, ScriptedSession

pytestmark = pytest.mark.heavy
ON_EVERY_ENGINE = True


def blocks_for(database):
    blocks = re.findall(r"```sql\n(.*?)```", (SOURCE / "doc" / "fleet.md").read_text(), re.S)
    return [block.replace("tally.", f"{database.name}.") for block in blocks]


def push_at(database, path, second, function):
    with ScriptedSession(path, path.name) as session:
        session.add(second - START, ["main", function], 3000)
    database.push(path, "--label", "service=shop")


def test_the_dashboard_queries_give_the_right_figures(database, tmp_path):
    push_at(database, tmp_path / "busy", int(time.time()), "parse")
    push_at(database, tmp_path / "gone", START, "render")
    cpus, functions, silent, _ = blocks_for(database)
    seconds = 3000 * PERIOD // 10**9
    assert database.sql(cpus).split()[::3] == ["busy", f"{seconds // 60}"]
    assert database.sql(functions) == f"parse\t{seconds}\n"
    assert [line.split()[0] for line in database.sql(silent).splitlines()] == ["gone"]


def test_retention_removes_the_old_day_alone(database, tmp_path):
    push_at(database, tmp_path / "old", START, "render")
    push_at(database, tmp_path / "new", START + 86400, "parse")
    database.sql("INSERT INTO {db}.stacks VALUES (1, '2020-01-01', 0, [])")
    day = time.strftime("%Y-%m-%d", time.gmtime(START))
    for statement in blocks_for(database)[-1].replace("2027-03-09", day).split(";"):
        database.sql(statement)
    deadline = time.monotonic() + 120
    while database.sql("SELECT id FROM {db}.stacks WHERE id = 1"):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    assert "nothing new" in database.push(tmp_path / "old").stderr
    assert database.fleet("--format", "folded").stdout == "shop;main;parse 3000\n"


def test_systemd_accepts_the_unit(tmp_path):
    unit = (BUILD / "tally-push.service").read_text()
    path = tmp_path / "tally-push.service"
    path.write_text(re.sub(r"ExecStart=\S+", f"ExecStart={BUILD}/tally", unit))
    assert run("systemd-analyze", "verify", "--man=no", path).stderr == ""

"""Call trees and the tree of processes."""

import pytest
from harness import report_rows, tally
from scripted import LIBC, ScriptedSession

ASCII = {"LC_ALL": "C"}


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    path = tmp_path_factory.mktemp("trees") / "session"
    with ScriptedSession(path) as script:
        script.add(0, ["main", "serve", "walk", "walk", "walk", (LIBC, "memcpy")], 400)
        script.add(0, ["main", "serve", "walk"], 100)
        script.add(0, ["main", "serve", "_ZN4shop6renderIiEEvv", (LIBC, "memcpy")], 300)
        script.add(0, ["main", "collect", "walk"], 145)
        script.add(0, ["main", "rare"], 5)
        script.add(0, ["walk", (LIBC, "memcpy")], 50, truncated=True)
    return path


def outline(session, *options, name="symbol"):
    """Each line as (depth, name, samples), once its parent is checked."""
    rows = report_rows(session, "--event", "cpu-clock", *options)
    for row in rows:
        above = [other for other in rows[: row["id"]] if other["depth"] < row["depth"]]
        assert row["parent"] == (above[-1]["id"] if above else None)
    return [(row["depth"], row[name], row["samples"]) for row in rows]


def test_top_down_folds_recursion_and_sets_truncated_stacks_apart(session):
    assert outline(session, "--tree") == [
        (0, "main", 950),
        (1, "serve", 800),
        (2, "walk", 500),
        (3, "memcpy", 400),
        (2, "shop::render<int>", 300),
        (3, "memcpy", 300),
        (1, "collect", 145),
        (2, "walk", 145),
        (1, "rare", 5),
        (0, "[truncated]", 50),
        (1, "walk", 50),
        (2, "memcpy", 50),
    ]
    assert sum(row["self_samples"] for row in report_rows(session, "--tree")) == 1000


def test_bottom_up_starts_at_the_hottest_leaf(session):
    assert outline(session, "--bottom-up", "--threshold", "35") == [
        (0, "memcpy", 750),
        (1, "walk", 450),
        (2, "serve", 400),
        (3, "main", 400),
    ]


def test_limit_keeps_the_heaviest_nodes(session):
    assert [name for _, name, _ in outline(session, "--tree", "--limit", "5")] == [
        "main",
        "serve",
        "walk",
        "memcpy",
        "shop::render<int>",
    ]


def test_callers_count_each_stack_once(session):
    assert outline(session, "--callers", "walk") == [
        (0, "walk", 695),
        (1, "serve", 500),
        (2, "main", 500),
        (1, "collect", 145),
        (2, "main", 145),
        (1, "[truncated]", 50),
    ]


def test_callees_take_a_name_without_scope_or_template(session):
    assert outline(session, "--callees", "walk") == [(0, "walk", 695), (1, "memcpy", 450)]
    assert outline(session, "--callees", "render")[1:] == [(1, "memcpy", 300)]


def test_a_cold_function_still_shows_its_callers(session):
    assert " main\n" in tally("report", "-d", session, "--callers", "rare").stdout
    assert "has a function 'absent'" in tally("report", "-d", session, "--callers", "absent").stdout


def test_text_indents_only_where_calls_branch(session):
    text = tally(
        "report", "-d", session, "--event", "cpu-clock", "--callees", "main", env=ASCII
    ).stdout
    lines = text.split("\n\n")[1].splitlines()
    column = lines[0].index("symbol")
    assert [line[column:] for line in lines[1:-1]] == [
        "main",
        "|-serve",
        "| |-walk",
        "| | memcpy",
        "| `-shop::render<int>",
        "|   memcpy",
        "`-collect",
        "  walk",
    ]
    assert "left out" in lines[-1]


def test_inclusive_puts_callers_above_their_equals(tmp_path):
    with ScriptedSession(tmp_path / "s") as script:
        script.add(0, ["m", "z", "a"])
    assert [row["symbol"] for row in report_rows(tmp_path / "s", "--inclusive")] == ["m", "z", "a"]


def test_processes_add_up_to_their_ancestors(tmp_path):
    with ScriptedSession(tmp_path / "s") as script:
        script.add(0, ["main"], 1, pid=1, exe="/bin/make")
        script.add(0, ["main"], 2, pid=2, parent=1, exe="/bin/cc")
        script.add(0, ["main"], 10, pid=3, parent=2, exe="/lib/cc1")
        script.add(0, ["main"], 30, pid=4, parent=1, exe="/bin/ld", comm="link.sh")
    assert " link.sh (ld)\n" in tally("report", "-d", tmp_path / "s", "--processes").stdout
    assert outline(tmp_path / "s", "--processes", name="process") == [
        (0, "make", 43),
        (1, "ld", 30),
        (1, "cc", 12),
        (2, "cc1", 10),
    ]

"""--hide, --fold, --by namespace, recursion, long names and the share under --focus."""

import random
from collections import Counter

import pytest
from harness import report_rows, tally, tally_json
from scripted import LIBC, ScriptedSession

SORT = "_ZNSt4listIiE4sortEv"
LONG = "find<" + ", ".join(["std::pair<int, std::basic_string<char>>"] * 9) + ">"


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    path = tmp_path_factory.mktemp("editing") / "session"
    with ScriptedSession(path) as script:
        script.add(0, ["main", "_ZN4shop5serveEv", SORT, "compare"], 40)
        script.add(0, ["main", "_ZN4shop5serveEv", SORT], 20)
        script.add(0, ["main", "_ZN4shop6renderEv", (LIBC, "malloc"), (LIBC, "brk")], 25)
        script.add(0, ["main", *["even", "odd"] * 20, LONG], 15)
    return path


def samples(session, *options, key="symbol"):
    return {row[key]: row["samples"] for row in report_rows(session, *options)}


@pytest.mark.parametrize("flag", ["--hide", "--fold"])
@pytest.mark.parametrize("view", [[], ["--tree"], ["--inclusive"]])
def test_a_rule_that_matches_nothing_says_so(session, flag, view):
    def said(names):
        return tally("report", "-d", session, *view, flag, names).stdout

    assert f"{flag} changed none of these stacks." in said("mallo")
    assert "changed none" not in said("mallo,malloc")


def test_a_view_without_functions_does_not_blame_a_rule(session):
    assert "Note" not in tally("report", "-d", session, "--by", "comm", "--hide", "malloc").stdout


def test_hidden_frames_are_charged_to_their_caller(session):
    assert samples(session, "--hide", "std::*,brk") == {
        "compare": 40,
        "shop::serve": 20,
        "malloc": 25,
        LONG: 15,
    }
    assert samples(session, "--callers", "compare", "--hide", "sort").keys() == {
        "compare",
        "shop::serve",
        "main",
    }
    assert samples(session, "--hide", "*") == {"[hidden]": 100}


def test_stacks_end_at_a_folded_frame(session):
    assert samples(session, "--fold", "sort, malloc", "--fold", "even") == {
        "std::list<int>::sort": 60,
        "malloc": 25,
        "even": 15,
    }


@pytest.mark.parametrize("seed", range(3))
def test_every_view_agrees_with_edits_made_by_hand(tmp_path, seed):
    choose = random.Random(seed)
    stacks = [["main", *choose.choices("abcdef", k=choose.randrange(8))] for _ in range(200)]
    with ScriptedSession(tmp_path) as script:
        for stack in stacks:
            script.add(0, stack)
    ended = [stack[: stack.index("c") + 1] if "c" in stack else stack for stack in stacks]
    edited = [[name for name in stack if name not in "ab"] for stack in ended]
    flags = ["--hide", "a,b", "--fold", "c", "--event", "cpu-clock"]

    own = Counter(stack[-1] for stack in edited)
    assert samples(tmp_path, *flags) == own
    assert samples(tmp_path, *flags, "--inclusive") == Counter(
        name for stack in edited for name in set(stack)
    )
    in_tree = Counter()
    for row in report_rows(tmp_path, *flags, "--tree"):
        in_tree[row["symbol"]] += row["self_samples"]
    assert +in_tree == own
    lines = tally("export", "-d", tmp_path, "--format", "folded", *flags).stdout.splitlines()
    whole = Counter(";".join(["shop", *stack]) for stack in edited)
    assert sorted(lines) == sorted(f"{stack} {count}" for stack, count in whole.items())


def test_a_bad_edit_is_a_usage_error(session):
    assert "needs the name" in tally("report", "-d", session, "--hide", " ,", status=2).stderr
    assert "holder nor inlined" in tally("report", "-d", session, "--self", "x", status=2).stderr


def test_code_without_a_namespace_counts_for_its_image(session):
    by_namespace = ["--by", "namespace"]
    assert samples(session, *by_namespace, key="namespace") == {
        "shop": 55,
        "libc.so.6": 25,
        "std": 20,
    }
    assert samples(session, *by_namespace, "--inclusive", key="namespace")["std"] == 60


def test_mutual_recursion_is_one_round(session):
    rows = report_rows(session, "--callees", "even")
    assert [(row["symbol"], row["samples"]) for row in rows] == [
        ("even", 15),
        ("odd", 15),
        (LONG, 15),
    ]


def test_a_piped_name_is_short_and_can_be_pasted(session):
    line = next(x for x in tally("report", "-d", session).stdout.splitlines() if "find<" in x)
    short = line[line.index("find<") :]
    assert len(short) < len(LONG) / 2
    assert samples(session, "--focus", short) == {LONG: 15}
    assert LONG in tally("report", "-d", session, "--full-names").stdout


def test_focus_shows_the_share_of_the_whole(session):
    text = tally("report", "-d", session, "--focus", "serve", "--event", "cpu-clock").stdout
    assert "60.0% of all 2.00 s" in text
    assert "66.7%" in text and "40.0%" in text
    row = tally_json("report", "-d", session, "--focus", "serve")["rows"][0]
    assert (round(row["percent"]), round(row["whole_percent"])) == (67, 40)

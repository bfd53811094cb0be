"""`tally diff` on what a rebuild and a drifting machine do to a profile."""

import pytest
from harness import WORKLOADS, compile_program, record, tally, tally_json
from scripted import ScriptedSession


def write_sides(directory, before, after):
    for side, stacks in ("before", before), ("after", after):
        for run in range(5):
            with ScriptedSession(directory / side) as session:
                for stack, count in stacks.items():
                    session.add(0, stack.split(), count + 10 * run)
    return ["diff", directory / "before", directory / "after"]


@pytest.mark.parametrize(
    "before, after, status",
    [
        ({"main f": 2000, "main f g": 6000}, {"main f": 7000}, 0),  # g is inlined
        ({"main f": 2000, "main f g": 6000}, {"main f": 8000}, 0),  # for no gain
        ({"main f": 2000, "main g": 6000}, {"main f": 7000}, 0),  # it was a tail call
        ({"main f": 8000}, {"main f": 2000, "main f g": 5000}, 0),  # it is no longer inlined
        ({"main f": 2000, "main f g": 6000}, {"main f": 9000}, 3),
        ({"main f": 2000, "main g": 6000}, {"main f": 4000, "main g": 1000}, 3),
    ],
)
def test_gate_tells_inlining_from_growth(tmp_path, before, after, status):
    result = tally(*write_sides(tmp_path, before, after), "--fail-above", 5, status=status)
    assert " main" not in result.stdout


def test_drift_is_warned_of_and_shares_leave_it_aside(tmp_path):
    before = {"steady": 6000, "grows": 2000, "shrinks": 2000}
    diff = write_sides(tmp_path, before, {"steady": 9000, "grows": 4500, "shrinks": 1500})
    assert "drift in" in tally(*diff).stdout and "tally compare" in tally(*diff).stdout

    document = tally_json(*diff, "--shares")
    changes = {
        row["symbol"]: (round(row["change"]), row["significant"]) for row in document["rows"]
    }
    assert changes == {"steady": (0, False), "grows": (10, True), "shrinks": (-10, True)}
    assert document["unit"] == "%" and document["total"]["before"] == pytest.approx(100)
    text = tally(*diff, "--shares", "--limit", 0).stdout
    assert "drift in" not in text and "not proven" in text and "+9.9%" in text


def record_builds(directory, *builds):
    """Each build is what stands above the source, and a flag."""
    source = directory / "work.c"
    for head, flag in builds:
        source.write_text(head + (WORKLOADS / "work.c").read_text())
        record(directory / "tally_data", compile_program(source, directory / "work", flag), 600)


def test_untouched_lines_match_after_an_edit_above_them(tmp_path, monkeypatch):
    monkeypatch.delenv("TALLY_BUILD_CACHE_SIZE", raising=False)
    record_builds(tmp_path, ("", "-g"), ("\n", "-g"))
    rows = tally_json("diff", "--by", "line", cwd=tmp_path)["rows"]
    own = [row for row in rows if row["file"] == "work.c" and row["before"] + row["after"] > 5e7]
    assert sorted(row["line"] for row in own) == [14, 15, 16]
    assert all(row["before"] and row["after"] for row in own)


@pytest.mark.parametrize("second, side", [("-O1", "the baseline"), ("-g0", "the new profile")])
def test_lines_on_one_side_only_are_refused(tmp_path, monkeypatch, second, side):
    monkeypatch.setenv("TALLY_BUILD_CACHE_SIZE", "0" if second == "-O1" else "1G")
    record_builds(tmp_path, ("", "-g"), ("", second))
    result = tally("diff", "--by", "line", cwd=tmp_path, status=1)
    assert f"{side} has no source lines for {tmp_path}/work" in result.stderr and not result.stdout
    tally("diff", cwd=tmp_path)

"""An archive gives the answers of its session, anywhere, and a stranger's does no harm."""

import random
import shutil
import struct

import pytest
from harness import compile_program, folded_stacks, record, report_rows, run, tally, tally_json
from scripted import START, ScriptedSession, varied_session

EVERY_KEY = "host,process,comm,pid,tid,cpu,cgroup,wait,image,symbol,address"
INLINING = """
static inline __attribute__((always_inline)) void inner(void) {
    for (volatile long i = 0; i < 60000000; i++);
}
static __attribute__((noinline)) void outer(void) { inner(); }
int main(void) { outer(); return 0; }
"""


def archive(session, path, *options):
    tally("archive", "-d", session, "-o", path, *options)
    return path


@pytest.fixture(scope="module")
def varied(tmp_path_factory):
    return varied_session(tmp_path_factory.mktemp("varied") / "session")


@pytest.fixture(scope="module")
def departed(tmp_path_factory):
    """Archives of a stripped program that is gone, and what was said while it was here."""
    place = tmp_path_factory.mktemp("departed")
    (place / "app.c").write_text(INLINING)
    (place / "bin").mkdir()
    program = compile_program(place / "app.c", place / "bin" / "app")
    debug = place / "bin" / "app.debug"
    run("objcopy", "--only-keep-debug", program, debug)
    run("objcopy", "--strip-all", f"--add-gnu-debuglink={debug}", program)
    session = record(place / "session", program)
    said = dict(
        lines=report_rows(session, "--by", "symbol,line"),
        stacks=folded_stacks(session),
        assembly=tally("annotate", "-d", session, "--assembly", "outer").stdout,
    )
    archive(session, place / "plain")
    archive(session, place / "full", "--binaries")
    shutil.rmtree(place / "bin")
    assert folded_stacks(session) != said["stacks"]
    shutil.rmtree(session)
    return place, said


def test_readers_give_the_sessions_answers(varied, tmp_path):
    copy = archive(varied, tmp_path / "all")
    assert report_rows(copy, "--by", EVERY_KEY) == report_rows(varied, "--by", EVERY_KEY)
    assert folded_stacks(copy) == folded_stacks(varied)
    assert tally_json("info", "-d", copy)["samples"] == tally_json("info", "-d", varied)["samples"]
    assert tally("timeline", "-d", copy).stdout
    assert tally_json("diff", varied, copy)["rows"] == tally_json("diff", varied, varied)["rows"]


@pytest.mark.parametrize(
    "select",
    [
        ["--since", f"@{START + 95}", "--until", f"@{START + 1300}"],
        ["--cgroup", "/shop"],
        ["--image", "libc*", "--pid", "11,12"],
        ["--focus", "parse"],
        ["--event", "off-cpu"],
    ],
    ids=lambda select: select[0],
)
def test_a_selection_holds_just_what_a_report_selects(varied, tmp_path, select):
    part = archive(varied, tmp_path / "part", *select)

    def selected(*options):
        """An archive knows nothing of the whole that it was selected from."""
        rows = report_rows(varied, *options, *select)
        return [{key: row[key] for key in row if key != "whole_percent"} for row in rows]

    expected = selected("--by", EVERY_KEY)
    assert expected and expected != report_rows(varied, "--by", EVERY_KEY)
    assert report_rows(part, "--by", EVERY_KEY) == expected
    later = ["--since", f"@{START + 700}", "--by", EVERY_KEY]
    if "--since" not in select:
        assert report_rows(part, *later) == selected(*later)


def test_nothing_of_what_was_not_selected_is_in_it(varied, tmp_path):
    part = archive(varied, tmp_path / "part", "--pid", "10", "--focus", "parse")
    images = {image["path"] for image in tally_json("info", "-d", part)["images"]}
    assert "/opt/shop/bin/shop" in images
    assert {row["comm"] for row in report_rows(part, "--by", "comm")} == {"shop"}
    assert not any("render" in stack for stack in folded_stacks(part))


def test_a_real_recording_survives_being_written_again(chain_session, tmp_path):
    part = archive(chain_session, tmp_path / "part", "--comm", "*")
    assert folded_stacks(part) == folded_stacks(chain_session)
    keys = ["--by", "pid,tid,cpu,build_id,address,line"]
    assert report_rows(part, *keys) == report_rows(chain_session, *keys)


def test_names_lines_and_inlined_calls_need_no_binaries(departed):
    place, said = departed
    assert any(stack[-2:] == ("outer", "inner_[i]") for stack in said["stacks"])
    assert folded_stacks(place / "plain") == said["stacks"]
    assert report_rows(place / "plain", "--by", "symbol,line") == said["lines"]
    assert (place / "plain").stat().st_size < 30_000


def test_binaries_let_it_be_annotated(disassembler, departed):
    place, said = departed
    assert "cmp" in said["assembly"]
    annotate = ["annotate", "--assembly", "outer", "-d"]
    assert tally(*annotate, place / "full").stdout == said["assembly"]
    assert "cmp" not in tally(*annotate, place / "plain", status=None).stdout


def test_an_archive_of_an_archive_loses_nothing(departed, tmp_path):
    place, said = departed
    again = archive(place / "full", tmp_path / "again", "--binaries", "--comm", "app")
    assert folded_stacks(again) == said["stacks"]
    assert tally("annotate", "-d", again, "--assembly", "outer").stdout == said["assembly"]


def test_a_file_that_is_being_written_is_not_called_damaged(tmp_path):
    with ScriptedSession(tmp_path / "live") as live:
        live.add(0, ["main"], 5)
        live.flush()
        copy = archive(tmp_path / "live", tmp_path / "copy")
    result = tally("export", "-d", copy, "--format", "folded", "--event", "cpu-clock")
    assert (result.stdout, result.stderr) == ("shop;main 5\n", "")


def test_an_empty_selection_leaves_the_output_as_it_was(varied, tmp_path):
    (tmp_path / "kept").write_text("precious")
    result = tally("archive", "-d", varied, "--pid", "99", "-o", tmp_path / "kept", status=1)
    assert "no samples match" in result.stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["precious"]


def member(kind, key, stored, size):
    return struct.pack("<IIQQQ", kind, len(key), len(stored), size, 0) + key + stored


START_OF_ARCHIVE = b"TALLYARC\1\0\0\0"
END_OF_ARCHIVE = member(0, b"", b"", 0)


@pytest.mark.parametrize(
    "content, cause",
    [
        (b"", "neither a session"),
        (b"PERFILE2" + bytes(100), "neither a session"),
        (b"TALLYARC\2\0\0\0" + END_OF_ARCHIVE, "newer tally"),
        (START_OF_ARCHIVE, "cut short"),
        (START_OF_ARCHIVE + END_OF_ARCHIVE, "no samples"),
        (START_OF_ARCHIVE + member(3, b"ab", bytes(99), 1 << 40) + END_OF_ARCHIVE, "impossible"),
        (
            START_OF_ARCHIVE + member(1, b"../\x1b[2J", bytes(99), 99) + END_OF_ARCHIVE,
            "sample file",
        ),
    ],
    ids=["empty", "foreign", "newer", "endless", "hollow", "bomb", "path"],
)
def test_bad_archives_are_refused_with_the_cause(tmp_path, content, cause):
    (tmp_path / "bad").write_bytes(content)
    result = tally("report", "-d", tmp_path / "bad", status=1)
    assert cause in result.stderr and "\x1b" not in result.stderr


def test_damage_is_told_or_changes_nothing(departed, tmp_path):
    place, _ = departed
    sound = (place / "plain").read_bytes()
    export = ["export", "--format", "folded", "-d"]
    expected = tally(*export, place / "plain")
    choose = random.Random(5)
    for attempt in range(40):
        data = bytearray(sound)
        at = choose.randrange(len(data))
        if attempt % 4:
            data[at] ^= 1 << choose.randrange(8)
        else:
            del data[at:]
        (tmp_path / "hurt").write_bytes(data)
        result = tally(*export, tmp_path / "hurt", status=None)
        assert result.returncode in (0, 1), result.stderr
        assert result.stdout == expected.stdout or result.stderr != expected.stderr, (attempt, at)

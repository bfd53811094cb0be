"""The frames of a language's runtime, with their files and lines, in every view."""

import gzip
import os
import re

import pytest
from harness import report_rows, tally
from scripted import LIBC, START, ScriptedSession

VM = "/usr/bin/vm"


def write(path, image, source, slow=50):
    def frame(name, first_line, line):
        return (image, f"{name}|{source}|{first_line}|{line}")

    start = [(VM, "main"), (VM, "interpret"), frame("handle", 1, 2), (VM, "interpret")]
    with ScriptedSession(path) as script:
        script.add(0, [*start, frame("validate_email", 5, 6), (VM, "call"), (VM, "match")], slow)
        script.add(0, [*start, frame("validate_email", 5, 7), (VM, "call"), (LIBC, "free")], 20)
        script.add(0, [*start, frame("render", 9, 10), (VM, "interpret")], 25)
        script.add(0, [(VM, "main"), (VM, "start_up")], 5)
        script.add(0, [*start, frame("render", 9, 11), (VM, "lock"), (LIBC, "wait")], waits=True)
    return path


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    path = tmp_path_factory.mktemp("source") / "web.py"
    path.write_text("".join(f"statement {line}\n" for line in range(1, 12)))
    return path


@pytest.fixture(scope="module")
def session(source):
    return write(source.with_name("session"), "[python]", source)


def samples(session, *options, key="symbol"):
    rows = report_rows(session, "--event", "cpu-clock", *options)
    return {row[key]: row["samples"] for row in rows}


@pytest.mark.parametrize("image", ["[python]", "[java]", "[js]", "[php]"])
def test_machinery_is_charged_to_the_frame_that_uses_it(tmp_path, image):
    session = write(tmp_path, image, "web")
    assert samples(session) == {"validate_email": 50, "render": 25, "free": 20, "start_up": 5}
    assert samples(session, "--image", image) == {"validate_email": 50, "render": 25}
    assert list(samples(session, "--callers", "free"))[:3] == ["free", "validate_email", "handle"]


def test_native_shows_the_machinery(session):
    assert samples(session, "--native") == {"match": 50, "interpret": 25, "free": 20, "start_up": 5}
    assert "--native" in tally("report", "-d", session, "--callers", "match").stdout


def test_lines_are_the_scripts(session):
    assert samples(session, "--by", "line", "--inclusive", key="line") == {
        None: 100,
        2: 95,
        6: 50,
        10: 25,
        7: 20,
    }


def test_a_wait_is_charged_to_the_script(session):
    assert [row["symbol"] for row in report_rows(session, "--event", "off-cpu")] == ["render"]


@pytest.mark.parametrize(
    "command",
    [
        ["report"],
        ["report", "--inclusive"],
        ["report", "--tree"],
        ["report", "--focus", "validate_email (web.py:5)"],
        ["timeline", "--by", "symbol"],
        ["annotate", "validate_email"],
        ["export", "--format", "svg"],
    ],
    ids=" ".join,
)
def test_people_see_where_a_function_is_defined(session, command):
    assert "validate_email (web.py:5)" in tally(*command, "-d", session).stdout


def test_annotate_puts_samples_beside_the_script(session):
    lines = tally("annotate", "-d", session, "-e", "cpu-clock", "validate_email").stdout
    assert " 50 " in next(line for line in lines.splitlines() if "statement 6" in line)


def test_annotate_lists_a_function_once_for_all_runs(source, tmp_path):
    for names in ["handle", "render"], ["render", "handle"]:
        with ScriptedSession(tmp_path) as script:
            for name in names:
                script.add(0, [("[python]", f"{name}|{source}|9|10")], 21)
    text = tally("annotate", "-d", tmp_path, "render").stdout
    (line,) = (line for line in text.splitlines() if "statement 10" in line)
    assert " 42 " in line


@pytest.mark.parametrize("changed", [START - 60, START + 60])
def test_annotate_flags_a_script_that_was_changed_since(tmp_path, changed):
    source = tmp_path / "web.py"
    source.write_text("statement\n" * 12)
    os.utime(source, (changed, changed))
    text = tally("annotate", "-d", write(tmp_path / "s", "[python]", source), "render").stdout
    assert ("may have moved" in text) == (changed > START)


def test_exports_carry_the_file(session, source, tmp_path):
    assert str(source) in tally("export", "-d", session, "--format", "callgrind").stdout
    tally("export", "-d", session, "--format", "pprof", "-o", tmp_path / "p")
    assert bytes(source) in gzip.decompress((tmp_path / "p").read_bytes())
    folded = tally("export", "-d", session, "--format", "folded").stdout
    assert ";handle;validate_email 50\n" in folded


def test_diff_follows_a_function_whose_file_moved(session, tmp_path):
    after = write(tmp_path, "[python]", "/srv/release-2/web.py", slow=500)
    lines = tally("diff", session, after).stdout.splitlines()
    assert sum("validate_email (web.py:5)" in line for line in lines) == 1


def test_diff_follows_a_script_under_another_name(session, tmp_path):
    text = tally("diff", session, write(tmp_path, "[python]", "/srv/new.py"), "-n", 0).stdout
    assert re.findall(r"validate_email \((.*)\)", text) == ["new.py:5"]


@pytest.fixture(scope="module")
def namesakes(tmp_path_factory):
    path = tmp_path_factory.mktemp("namesakes")
    with ScriptedSession(path) as script:
        for file, line, count in ("json.py", 299, 60), ("toml.py", 69, 30), ("toml.py", 90, 10):
            loads = "[python]", f"Parser.loads|/lib/{file}|{line}|{line + 1}"
            script.add(0, [(VM, "main"), loads, (LIBC, f"work{line}")], count)
    return path


def test_inclusive_rows_keep_namesakes_apart(namesakes):
    text = tally("report", "-d", namesakes, "--inclusive").stdout
    rows = re.findall(r"(?m)^ *(\d+)\.0%.*Parser.loads \((.*)\)", text)
    assert rows == [("60", "json.py:299"), ("30", "toml.py:69"), ("10", "toml.py:90")]


def test_callgrind_keeps_namesakes_apart(namesakes):
    text = tally("export", "-d", namesakes, "--format", "callgrind").stdout
    assert len(set(re.findall(r"fn=\((\d+)\) Parser.loads \(toml.py:\d+\)", text))) == 2


def test_diff_gives_no_line_for_namesakes_in_one_file(namesakes):
    text = tally("diff", namesakes, namesakes, "--inclusive", "--limit", 0).stdout
    assert sorted(re.findall(r"Parser.loads \((.*)\)", text)) == ["json.py:299", "toml.py"]


@pytest.mark.parametrize(
    "pattern, callees",
    [
        ("Parser.loads (toml.py:69)", {"work69"}),
        ("Parser.loads (toml.py)", {"work69", "work90"}),
        ("loads", {"work299", "work69", "work90"}),
        ("oads", set()),
        ("*toml*", set()),
    ],
)
def test_a_place_picks_one_of_the_namesakes(namesakes, pattern, callees):
    assert set(samples(namesakes, "--focus", pattern)) == callees
    assert set(samples(namesakes, "--callees", pattern)) - {"Parser.loads"} == callees
    assert set(samples(namesakes, "--fold", pattern)) >= {"work299", "work69", "work90"} - callees
    assert not callees & set(samples(namesakes, "--fold", pattern))
    tally("annotate", "-d", namesakes, pattern, status=0 if callees else 1)


def test_stacks_that_lack_their_runtimes_frames_are_told_of(tmp_path):
    with ScriptedSession(tmp_path) as script:
        script.add(0, [(VM, "main"), (VM, "interpret")], 100)
        script.fact("runtime-stacks", 100)
        script.fact("runtime-missed", 70)
    assert "70% of the stacks of Python" in tally("report", "-d", tmp_path).stdout

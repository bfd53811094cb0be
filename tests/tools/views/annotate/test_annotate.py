"""tally annotate, on a workload whose hot lines are known, and against objdump."""

import os
import platform
import re
import shutil
from collections import namedtuple

import pytest
from harness import WORKLOADS, compile_program, record, report_rows, run, tally

SOURCE = WORKLOADS / "annotated.c"
Row = namedtuple("Row", "share samples inlined place text")
ROW = re.compile(r" *(?:([\d.]+)% +([\d,]+))? +(?:([\d.]+)%)? +([0-9a-f]+) [|+│├] ?(.*)")


def rows_in(text):
    matches = filter(None, map(ROW.fullmatch, text.splitlines()))
    return [
        Row(float(share or 0), int((samples or "0").replace(",", "")), float(inlined or 0), *rest)
        for share, samples, inlined, *rest in (match.groups() for match in matches)
    ]


def annotate(session, *options, **run_options):
    return tally("annotate", "-d", session, *options, **run_options)


def marked(rows, mark):
    return next(row for row in rows if f"/* {mark} */" in row.text)


def line_of(mark):
    lines = SOURCE.read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if f"/* {mark} */" in line)


def objdump(program, function):
    listing = run("objdump", "--no-show-raw-insn", f"--disassemble={function}", program).stdout
    return dict(re.findall(r"^ +([0-9a-f]+):\t(.*)$", listing, re.MULTILINE))


def recorded_copy(directory, *flags, source=None):
    """Builds and briefly records a copy of the workload, which the test may then spoil."""
    (directory / "src").mkdir()
    (directory / "src" / "app.c").write_bytes(source or SOURCE.read_bytes())
    program = compile_program(directory / "src" / "app.c", directory / "app", *flags)
    return record(directory / "session", program, 0.15)


@pytest.fixture(scope="module")
def session(workload, tmp_path_factory):
    return record(tmp_path_factory.mktemp("annotate") / "session", workload("annotated.c"), 1)


def test_inlined_code_counts_on_its_own_line(session):
    rows = rows_in(annotate(session, "--source", "work").stdout)
    assert marked(rows, "INLINED").share == pytest.approx(75, abs=10)
    assert marked(rows, "HOT").share == pytest.approx(25, abs=10)
    assert marked(rows, "HOT").place == str(line_of("HOT"))
    assert marked(rows, "CALL").inlined == pytest.approx(75, abs=10)
    assert marked(rows, "CALL").share < 2


def test_no_inline_counts_it_at_the_call(session):
    rows = rows_in(annotate(session, "--no-inline", "work").stdout)
    assert marked(rows, "CALL").share == pytest.approx(75, abs=10)


@pytest.mark.parametrize("view", [["--source"], ["--assembly"], ["--source", "--assembly"]])
def test_every_sample_of_the_function_is_shown_once(session, view):
    expected = next(row for row in report_rows(session) if row["symbol"] == "work")["samples"]
    rows = rows_in(annotate(session, *view, "--context", 0, "work").stdout)
    assert sum(row.samples for row in rows) == expected


def test_instructions_and_their_targets_agree_with_objdump(disassembler, session, workload):
    theirs = objdump(workload("annotated.c"), "work")
    ours = {row.place: row.text for row in rows_in(annotate(session, "--assembly", "work").stdout)}
    assert list(ours) == list(theirs)
    branches = {at: text for at, text in theirs.items() if re.match(r"(call|j|b|cb|tb)", text)}
    targets = {at: re.search(r"<.*>", text)[0] for at, text in branches.items()}
    assert {"<keep>", "<rand@plt>"} < set(targets.values())
    assert targets == {at: re.search(r"<.*>", ours[at])[0] for at in targets}


def test_samples_by_instruction_agree_with_the_report(session):
    by_address = report_rows(session, "--by", "symbol,address")
    expected = {row["address"][2:]: row["samples"] for row in by_address if row["symbol"] == "work"}
    rows = rows_in(annotate(session, "--assembly", "work").stdout)
    assert {row.place: row.samples for row in rows if row.samples} == expected


@pytest.mark.skipif(platform.machine() != "x86_64", reason="needs an x86-64 machine")
def test_calls_through_the_offset_table_are_named(disassembler, tmp_path):
    session = recorded_copy(tmp_path, "-fno-plt")
    assert re.search(
        r"call.*rip.* <rand>", annotate(session, "--assembly", "--intel", "work").stdout
    )


def test_interleaved_instructions_stand_under_their_lines(session):
    under, share = None, {}
    for row in rows_in(annotate(session, "--source", "--assembly", "work").stdout):
        under = row.place if len(row.place) < 3 else under
        share[under] = share.get(under, 0) + row.share
    assert share[str(line_of("INLINED"))] == pytest.approx(75, abs=10)


def test_without_a_symbol_the_hottest_come_first(split_session):
    def titles(*options):
        return re.findall(r"^(\w+) in /", annotate(split_session, *options).stdout, re.MULTILINE)

    assert titles() == ["sixty", "thirty", "ten"]
    assert titles("--limit", 1) == ["sixty"]
    assert titles("--image", "split", "t*") == ["thirty", "ten"]


def test_an_inlined_name_finds_the_function_that_holds_it(session):
    assert annotate(session, "mix").stdout.startswith("work in ")


def test_moved_source_is_found_by_a_map_or_a_directory(tmp_path):
    session = recorded_copy(tmp_path)
    (tmp_path / "src").rename(tmp_path / "moved")
    lost = annotate(session, "--source", "work").stdout
    assert "--source-map" in lost
    assert str(line_of("HOT")) in [row.place for row in rows_in(lost)]
    for option in (
        f"--source-map={tmp_path}/src/={tmp_path}/moved",
        f"--source-dir={tmp_path}/moved",
    ):
        assert marked(rows_in(annotate(session, option, "work").stdout), "HOT").samples
    half_a_name = f"--source-map={tmp_path}/s={tmp_path}/moved"
    assert "HOT" not in annotate(session, "--source", half_a_name, "work").stdout


def test_source_newer_than_the_binary_is_flagged(tmp_path):
    session = recorded_copy(tmp_path)
    assert "newer than" not in annotate(session, "work").stdout
    later = (tmp_path / "app").stat().st_mtime + 60
    os.utime(tmp_path / "src" / "app.c", (later, later))
    assert "newer than app" in annotate(session, "work").stdout
    assert "newer than app" in annotate(session, "--source", "--assembly", "work").stdout


def test_a_rebuilt_binary_is_never_disassembled(tmp_path, workload):
    session = recorded_copy(tmp_path)
    shutil.copy(workload("split.c"), tmp_path / "app")
    output = annotate(session, "--assembly", "work").stdout
    assert "No assembly" in output and "\\x0a" not in output
    assert {row.text for row in rows_in(output)} == {""}


def test_without_debug_info_the_default_is_assembly(disassembler, tmp_path):
    session = recorded_copy(tmp_path, "-g0")
    assert "<work+0x" in annotate(session, "work").stdout
    assert "with -g" in annotate(session, "--source", "work").stdout


def test_odd_bytes_in_source_stay_text(tmp_path):
    source = SOURCE.read_bytes().replace(b"/* HOT */", b"/* HOT */ /* \x1b[2J \xff */")
    session = recorded_copy(tmp_path, source=b"\xef\xbb\xbf" + source.replace(b"\n", b"\r\n"))
    output = annotate(session, "work").stdout
    assert marked(rows_in(output), "HOT").text.endswith(r"/* \x1b[2J \xff */")


def test_output_dir_mirrors_whole_files(session, tmp_path):
    assert annotate(session, "--output-dir", tmp_path).stdout == ""
    rows = rows_in((tmp_path / SOURCE.relative_to("/")).read_text())
    assert [row.text for row in rows] == SOURCE.read_text().expandtabs().splitlines()
    assert marked(rows, "HOT").share == pytest.approx(25, abs=10)


def test_a_copy_of_private_source_is_private(tmp_path):
    session, source = recorded_copy(tmp_path), tmp_path / "src" / "app.c"
    source.chmod(0o600)
    annotate(session, "--output-dir", tmp_path / "out", "work")
    assert (tmp_path / "out" / source.relative_to("/")).stat().st_mode & 0o777 == 0o600


def test_output_dir_holds_paths_that_climb_and_spares_the_source(tmp_path):
    climbing = "/.." * 12 + str(tmp_path / "src" / "app.c")
    session = recorded_copy(
        tmp_path, source=f'#line 2 "{climbing}"\n'.encode() + SOURCE.read_bytes()
    )
    original = (tmp_path / "src" / "app.c").read_bytes()
    annotate(session, "--output-dir", tmp_path / "out", "work")
    assert (tmp_path / "out" / tmp_path.relative_to("/") / "src" / "app.c").is_file()

    (tmp_path / "trap" / tmp_path.relative_to("/")).mkdir(parents=True)
    (tmp_path / "trap" / tmp_path.relative_to("/") / "src").symlink_to(tmp_path / "src")
    refusal = annotate(session, "--output-dir", tmp_path / "trap", "work", status=1)
    assert "is the source itself" in refusal.stderr
    assert (tmp_path / "src" / "app.c").read_bytes() == original


@pytest.mark.parametrize(
    "options, status, message",
    [
        (["no_such_function"], 1, "no_such_function"),
        (["--comm", "nobody"], 1, "no samples"),
        (["work", "main"], 2, "one SYMBOL"),
        (["--source-map", "nonsense"], 2, "OLD=NEW"),
        (["--source-dir", "/no/such/place"], 2, "/no/such/place"),
        (["--context", "-1"], 2, "negative"),
    ],
)
def test_mistakes_are_named(session, options, status, message):
    assert message in annotate(session, *options, status=status).stderr

"""Names in real recordings, as the commands show them."""

import csv
import io
import json
import os
import re
import shutil
from collections import Counter

import pytest
from harness import compile_program, folded_stacks, record, report_rows, run, tally, tally_json
from symbols import PROGRAMS, split_debug_info, symbols_of

SHAPES = PROGRAMS / "shapes.c"


def shares(session, *options):
    """The share of the samples that each function has of its own."""
    rows = report_rows(session, "--by", "symbol", *options)
    return Counter({row["symbol"]: row["percent"] / 100 for row in rows})


def share_with(stacks, *frames):
    """The share of the samples whose stack has FRAMES, one calling the next."""
    wanted = f";{';'.join(frames)};"
    return sum(n for stack, n in stacks.items() if wanted in f"{';'.join(stack)};") / stacks.total()


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld", "mold"])
@pytest.mark.parametrize("kind", ["-pie", "-no-pie", "-static"])
def test_every_linker_gives_the_same_stacks(workload, tmp_path, linker, kind):
    binary = workload(SHAPES, f"-fuse-ld={linker}", kind, "-fPIC")
    stacks = folded_stacks(record(tmp_path / "session", binary))
    assert share_with(stacks, "main", "spin", "inner_[i]") > 0.3
    assert share_with(stacks, "main", "spin_again") > 0.3
    assert share_with(stacks, "_start") > 0.9


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld", "mold"])
def test_library_and_its_stub_are_named_with_their_caller(tmp_path, linker):
    flag, library = f"-fuse-ld={linker}", tmp_path / "library.so"
    compile_program(PROGRAMS / "library.c", library, "-shared", "-fPIC", flag)
    program = tmp_path / "program"
    compile_program(PROGRAMS / "calls_library.c", program, library, flag, "-no-pie")
    stacks = folded_stacks(record(tmp_path / "timer", program))
    assert share_with(stacks, "main", "library_spin") > 0.7

    # Some CPUs hardly ever take the timer's interrupt in a stub.
    code = run("objdump", "--disassemble=caller", program).stdout
    (stub,) = re.findall(r"\t(?:call|bl)\s+([0-9a-f]+) ", code)
    options = ["-e", f"mem:0x{stub}:x", "-c", 1]
    stacks = folded_stacks(record(tmp_path / "breakpoint", program, options=options))
    assert stacks.total() == 100 and share_with(stacks, "main", "caller", "empty@plt") == 1


def test_lines_and_inlines_can_be_shown_or_left_out(workload, tmp_path):
    session = record(tmp_path / "session", workload(SHAPES))
    lines = SHAPES.read_text().splitlines()
    hottest = report_rows(session, "--by", "symbol,line")[:2]
    assert {row["file"] for row in hottest} == {str(SHAPES)}
    assert {(row["symbol"], lines[row["line"] - 1].split()[1]) for row in hottest} == {
        ("spin", "sink++;"),
        ("spin_again", "sink--;"),
    }
    assert not any("_[i]" in "".join(stack) for stack in folded_stacks(session, "--no-inline"))


def test_stripped_code_is_grouped_and_a_debug_file_names_it_later(tmp_path):
    binary = compile_program(SHAPES, tmp_path / "shapes", "-rdynamic")
    address = symbols_of(binary)["spin"].address
    debug_file = split_debug_info(binary, tmp_path / "elsewhere" / "shapes.debug")
    session = record(tmp_path / "session", binary)
    assert shares(session)[f"shapes+{address:#x}"] > 0.3
    result = tally("report", "-d", session)
    assert "--symbol-path" in result.stdout + result.stderr

    binary.unlink()
    assert shares(session, "--symbol-path", debug_file.parent)["spin"] > 0.3
    images = tally("info", "-d", session, "--images", "--symbol-path", debug_file).stdout
    assert any("debug-file" in line and "shapes" in line for line in images.splitlines())


@pytest.mark.parametrize("identity", ["-Wl,--build-id", "-Wl,--build-id=none"])
def test_rebuilt_program_lends_no_lines_and_a_copy_of_the_old_one_does(tmp_path, identity):
    binary = compile_program(SHAPES, tmp_path / "shapes", identity)
    session = record(tmp_path / "session", binary)
    original = report_rows(session, "--by", "symbol,line", "--image", "*/shapes")
    kept = tmp_path / "root" / tmp_path.relative_to("/")
    kept.mkdir(parents=True)
    shutil.copy(binary, kept)

    compile_program(SHAPES, binary, identity, "-O0")
    rows = report_rows(session, "--by", "symbol,line", "--image", "*/shapes")
    assert {row["line"] for row in rows} == {None}
    assert {row["symbol"] for row in rows} == {row["symbol"] for row in original}
    options = ["--by", "symbol,line", "--image", "*/shapes", "--sysroot", tmp_path / "root"]
    assert report_rows(session, *options) == original


@pytest.mark.parametrize("start, holder", [(0, "memfd"), (3 << 16, "file"), (3 << 16, "memfd")])
def test_elf_in_an_archive_or_a_memfd_is_named(workload, tmp_path, start, holder):
    plugin = workload(PROGRAMS / "plugin.c", "-shared", "-fPIC", "-fuse-ld=bfd")
    (tmp_path / "bundle").write_bytes(b"PK".ljust(start)[:start] + plugin.read_bytes() + b"end")
    loader = workload(PROGRAMS / "maps_elf.c", "-D_GNU_SOURCE")
    offset = symbols_of(plugin)["plugin_spin"].address
    session = record(tmp_path / "session", loader, tmp_path / "bundle", start, offset, holder)
    assert share_with(folded_stacks(session), "main", "plugin_spin") > 0.7
    if holder == "file":
        assert report_rows(session, "--by", "line")[0]["file"] == str(PROGRAMS / "plugin.c")


def test_vdso_is_named(workload, tmp_path):
    session = record(tmp_path / "session", workload(PROGRAMS / "reads_clock.c"))
    hottest = report_rows(session, "--image", "[[]vdso]")[0]
    assert "clock_gettime" in hottest["symbol"] and hottest["samples"] > 20


def test_cpp_is_demangled(workload, tmp_path):
    session = record(tmp_path / "session", workload(PROGRAMS / "words.cpp", compiler="g++"))
    frames = {frame for stack in folded_stacks(session) for frame in stack}
    assert any(frame.startswith("text::Counter<std::") for frame in frames)
    assert not any(frame.startswith("_Z") for frame in frames)


@pytest.mark.heavy
@pytest.mark.parametrize(
    "flags, name",
    [
        ("-Ccodegen-units=4", "words::churn"),
        ("-Csymbol-mangling-version=v0", "words::churn::<[u8_ 2]>"),
    ],
)
def test_rust_is_demangled(tmp_path, flags, name):
    run("rustc", "-O", "-g", *flags.split(), PROGRAMS / "words.rs", "-o", tmp_path / "words")
    stacks = folded_stacks(record(tmp_path / "session", tmp_path / "words"))
    frames = {frame for stack in stacks for frame in stack}
    assert any(frame.startswith(name) for frame in frames)
    assert not any(frame.startswith(("_Z", "_R")) or ".llvm." in frame for frame in frames)


def test_awkward_names_stay_one_frame_and_harm_no_terminal(tmp_path):
    directory = tmp_path / os.fsdecode(b"a b\xff")
    directory.mkdir()
    binary = compile_program(SHAPES, directory / "a b;c\n\x1b[2J")
    run("objcopy", "--redefine-sym", "spin_again=f::<[u8; 2]>\n\x1b[2J", binary)
    session = record(tmp_path / "session", binary)
    total = tally_json("info", "-d", session)["samples"]

    stacks = folded_stacks(session)
    assert stacks.total() == total
    assert share_with(stacks, "main", "f::<[u8_ 2]>__[2J") > 0.3
    assert {stack[0] for stack in stacks} == {"a b_c__[2J"}

    keys = ["-d", session, "--by", "comm,image,symbol"]
    rows = json.loads(tally("report", *keys, "--format", "json").stdout)["rows"]
    table = list(csv.DictReader(io.StringIO(tally("report", *keys, "--format", "csv").stdout)))
    assert sum(row["samples"] for row in rows) == sum(int(r["samples"]) for r in table) == total
    assert "a b\\xff/" in rows[0]["image"]
    for result in tally("report", *keys), tally("info", "-d", session, "--images"):
        assert "\x1b" not in result.stdout + result.stderr

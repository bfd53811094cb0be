"""Debug info gives the same lines wherever it is kept, and another build's is refused."""

import os
import platform
import shutil
import socket

import pytest
from harness import compile_program, run
from symbols import (
    PROGRAMS,
    bytes_of,
    in_build_id_tree,
    split_debug_info,
    symbolize,
    symbolize_noting,
    symbols_of,
)

SHAPES = PROGRAMS / "shapes.c"


def line_of(mark):
    return SHAPES.read_text().split(f"/* line of {mark}")[0].count("\n") + 1


INLINED = [["inner", str(SHAPES), line_of("inner")], ["spin", str(SHAPES), line_of("spin")]]


class Program:
    """A build of shapes.c, and what was known of `spin` before anything was taken from it."""

    def __init__(self, directory, *flags, compiler="gcc"):
        directory.mkdir(exist_ok=True)
        self.path = compile_program(SHAPES, directory / "shapes", *flags, compiler=compiler)
        self.addresses = bytes_of(symbols_of(self.path)["spin"])
        self.original = self.places()
        assert ("spin", INLINED, line_of("inner") - 2) in self.original

    def places(self, *options, **run_options):
        rows = symbolize(self.path, self.addresses, *options, **run_options)
        return [(row["name"], row["chain"], row["start_line"]) for row in rows]

    def refusal(self, *options, **run_options):
        rows, notes = symbolize_noting(self.path, self.addresses, *options, **run_options)
        assert all(not row["name"] and not row["chain"] for row in rows)
        return notes


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("version", ["-gdwarf-4", "-gdwarf-5"])
def test_every_form_of_dwarf_gives_the_same_lines(tmp_path, monkeypatch, compiler, version):
    monkeypatch.chdir(tmp_path)
    plain = Program(tmp_path / "plain", version, compiler=compiler)
    for name, flag in ("zlib", "-gz=zlib"), ("split", "-gsplit-dwarf"):
        assert Program(tmp_path / name, version, flag, compiler=compiler).original == plain.original
    assert list(tmp_path.rglob("*.dwo"))


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_link_time_optimisation_keeps_lines(tmp_path, compiler):
    linker = "-fuse-ld=lld" if compiler == "clang" else "-fuse-ld=bfd"
    assert Program(tmp_path, "-flto", linker, compiler=compiler).original


def test_missing_dwo_keeps_lines_and_says_what_is_lost(tmp_path):
    program = Program(tmp_path, "-gsplit-dwarf")
    next(tmp_path.glob("*.dwo")).unlink()
    rows, notes = symbolize_noting(program.path, program.addresses)
    assert [[None, *INLINED[0][1:]]] in [row["chain"] for row in rows]
    assert ".dwo file" in notes


@pytest.mark.parametrize("bits", ["-m64", "-m32"] if platform.machine() == "x86_64" else ["-g"])
@pytest.mark.parametrize("method", ["zstd", "zlib-gnu"])
def test_other_compression_is_read(tmp_path, method, bits):
    program = Program(tmp_path, bits)
    run("objcopy", f"--compress-debug-sections={method}", program.path)
    assert program.places() == program.original


def test_damaged_debug_info_is_told_of(tmp_path):
    program = Program(tmp_path)
    (tmp_path / "noise").write_bytes(b"\xff" * 100)
    run("objcopy", f"--update-section=.debug_info={tmp_path}/noise", program.path)
    rows, notes = symbolize_noting(program.path, program.addresses)
    assert {(row["name"], len(row["chain"])) for row in rows} == {("spin", 0)}
    assert "is damaged" in notes


@pytest.mark.parametrize("identity", ["-Wl,--build-id", "-Wl,--build-id=none"])
@pytest.mark.parametrize("place", ["beside", ".debug", "global"])
def test_debuglink_is_followed(tmp_path, place, identity):
    program, root = Program(tmp_path / "bin", identity), tmp_path / "root"
    root.mkdir()
    directory = {
        "beside": tmp_path / "bin",
        ".debug": tmp_path / "bin" / ".debug",
        "global": root / "usr/lib/debug" / (tmp_path / "bin").relative_to("/"),
    }[place]
    debug_file = split_debug_info(program.path, directory / "odd name.dbg")
    run("objcopy", f"--add-gnu-debuglink={debug_file}", program.path)
    assert program.places("--sysroot", root) == program.original

    split_debug_info(Program(tmp_path / "other", identity, "-O1").path, debug_file)
    assert f"{debug_file} is not from the build" in program.refusal("--sysroot", root)


def test_build_id_tree_is_searched(tmp_path):
    program, tree = Program(tmp_path / "bin"), tmp_path / "usr/lib/debug"
    debug_file = split_debug_info(program.path, in_build_id_tree(tree, program.path))
    assert program.refusal() == ""
    assert program.places("--sysroot", tmp_path) == program.original
    assert program.places("--symbol-path", tree) == program.original
    assert program.places("--symbol-path", debug_file) == program.original
    assert program.places("--symbol-path", f"{tmp_path}:{tree}") == program.original


def test_fifo_in_place_of_a_debug_file_is_passed_over(tmp_path):
    program = Program(tmp_path)
    run("strip", program.path)
    os.mkfifo(tmp_path / "shapes.debug")
    assert program.refusal() == ""


def test_dwz_file_is_followed_and_checked(tmp_path):
    def shared_by_two(directory, *flags):
        program = Program(directory, *flags)
        twin = shutil.copy(program.path, directory / "twin")
        run("dwz", "-m", directory / "shared", "-M", "shared", program.path, twin)
        return program

    program = shared_by_two(tmp_path / "a")
    assert program.places() == program.original

    shared_by_two(tmp_path / "b", "-Dsink=drain")
    shutil.copy(tmp_path / "b" / "shared", tmp_path / "a")
    rows, notes = symbolize_noting(program.path, program.addresses)
    assert {frame[0] for row in rows for frame in row["chain"]} <= {"inner", "spin", None}
    assert "shared, which holds part" in notes


def test_discarded_code_lends_no_lines(tmp_path):
    """The linker moves the lines of `dead` to address 0, from where they reach over `main`."""
    body = "".join(f"sink = {i};\n" for i in range(1000))
    source = tmp_path / "dead.c"
    source.write_text(f"volatile int sink; int main() {{ return sink; }} void dead() {{\n{body}}}")
    binary = compile_program(source, tmp_path / "dead", "-ffunction-sections", "-Wl,--gc-sections")
    rows = symbolize(binary, bytes_of(symbols_of(binary)["main"]))
    assert {frame[0] for row in rows for frame in row["chain"]} == {"main"}
    assert {frame[2] for row in rows for frame in row["chain"]} <= {0, 1}


def with_server(url, cache, **settings):
    settings.update(DEBUGINFOD_URLS=url, DEBUGINFOD_CACHE_PATH=str(cache), no_proxy="127.0.0.1")
    return {"env": {**os.environ, **settings}}


def test_silent_server_runs_into_the_time_limit(tmp_path):
    program = Program(tmp_path)
    run("strip", program.path)
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}"
        notes = program.refusal(**with_server(url, tmp_path / "cache", DEBUGINFOD_MAXTIME="1"))
    assert "set DEBUGINFOD_MAXTIME" in notes

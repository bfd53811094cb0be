"""Split DWARF that was packed into a .dwp file says what it said before it was packed."""

import os
import shutil

import pytest
from harness import CFLAGS, folded_stacks, record, run, tally
from symbols import PROGRAMS, seeded_addresses, split_debug_info, symbolize, symbolize_noting

COUNT = 2000
HELPER = """
static inline int twice(volatile int *n) { return *n + *n * FACTOR; }
int helper(volatile int *n) { return *n ? twice(n) : twice(n + 1) + 1; }
"""


class Split:
    """A program of two units, and its chains as libdw gives them from the .dwo files."""

    def __init__(self, directory, *flags, compiler="gcc", source="shapes.c", factor=3):
        directory.mkdir(exist_ok=True)
        self.path, self.package = directory / "program", directory / "program.dwp"
        (directory / "helper.c").write_text(HELPER.replace("FACTOR", f"{factor} + *n / {factor}"))
        sources = [directory / "helper.c", PROGRAMS / source]
        run(compiler, *CFLAGS, "-w", "-gsplit-dwarf", *flags, "-c", *sources, cwd=directory)
        objects = [f"{source.stem}.o" for source in sources]
        run(compiler, *flags, *objects, "-o", self.path, cwd=directory)
        self.addresses = seeded_addresses(self.path, COUNT)
        self.original = self.chains()
        assert sum(len(chain) > 1 for chain in self.original) > COUNT / 50

    def pack(self, packer="llvm-dwp"):
        parts = sorted(self.path.parent.glob("*.dwo"))
        run(packer, *parts, "-o", self.package)
        for part in parts:
            part.unlink()
        return self

    def chains(self, *options, **run_options):
        rows = symbolize(self.path, self.addresses, *options, **run_options)
        return [row["chain"] for row in rows]


@pytest.mark.parametrize(
    "compiler, flags, packer",
    [
        ("gcc", "-gdwarf-4", "dwp"),
        ("gcc", "-gdwarf-4 -ffunction-sections", "llvm-dwp"),
        ("clang", "-gdwarf-4", "dwp"),
        ("clang", "-gdwarf-5 -fsplit-dwarf-inlining", "llvm-dwp"),
        ("clang", "-gdwarf-5", "llvm-dwp"),
        ("clang", "-gdwarf-5 -ffunction-sections", "llvm-dwp"),
    ],
)
def test_package_gives_the_chains_of_its_parts(tmp_path, compiler, flags, packer):
    program = Split(tmp_path, *flags.split(), compiler=compiler).pack(packer)
    assert program.chains() == program.original


@pytest.mark.heavy
def test_package_of_cpp_is_read_when_compressed(tmp_path):
    program = Split(tmp_path, "-gdwarf-5", compiler="clang++", source="words.cpp").pack()
    run("llvm-objcopy", "--compress-debug-sections=zlib", program.package)
    assert program.chains() == program.original


def test_package_is_found_beside_a_debug_file_and_in_a_symbol_path(tmp_path):
    program = Split(tmp_path / "bin", compiler="clang").pack()
    debug_file = split_debug_info(program.path, tmp_path / "symbols" / "program.debug")
    moved = shutil.move(program.package, debug_file.parent)
    assert program.chains("--symbol-path", debug_file) == program.original
    shutil.move(debug_file, program.path.parent)
    assert program.chains() != program.original
    assert program.chains("--symbol-path", moved) == program.original
    assert program.chains("--symbol-path", debug_file.parent) == program.original


def test_package_of_another_build_lends_no_names(tmp_path):
    program = Split(tmp_path / "a", compiler="clang").pack()
    other = Split(tmp_path / "b", "-O3", "-Dinner=other", compiler="clang", factor=5).pack()
    shutil.copy(other.package, program.package)
    rows, notes = symbolize_noting(program.path, program.addresses)
    assert {frame[0] for row in rows for frame in row["chain"]} == {None}
    assert "No .dwo file or .dwp of this build" in notes


@pytest.mark.parametrize("options", [[], ["--binaries"]])
def test_archive_carries_what_the_package_says(tmp_path, options):
    program = Split(tmp_path / "bin", compiler="clang").pack()
    session, archive = record(tmp_path / "session", program.path), tmp_path / "archive"
    stacks = folded_stacks(session)
    assert any("inner_[i]" in stack for stack in stacks)
    tally("archive", "-d", session, "-o", archive, *options)
    shutil.rmtree(program.path.parent)
    assert folded_stacks(archive) == stacks


@pytest.mark.heavy
def test_newer_libdw_reads_a_package_alike(tmp_path, conda_program):
    libraries = conda_program("perf").parent.parent / "lib"
    assert list(libraries.glob("libdw-0.19*.so")), "perf no longer brings a newer libdw"
    program = Split(tmp_path, "-gdwarf-5", compiler="clang").pack()
    preloaded = f"{libraries}/libdw.so.1 {libraries}/libelf.so.1"
    elsewhere = shutil.move(program.package, tmp_path / "elsewhere")
    chains = program.chains("--symbol-path", elsewhere, env={**os.environ, "LD_PRELOAD": preloaded})
    assert chains == program.original


@pytest.mark.heavy
def test_rust_package_gives_the_chains_of_an_unsplit_build(tmp_path):
    unstable = {**os.environ, "RUSTC_BOOTSTRAP": "1"}  # as splitting is, before Rust 1.65
    chains = []
    for split in "off", "packed":
        options = ["-O", "-g", f"-Csplit-debuginfo={split}", "-Zunstable-options"]
        run("rustc", *options, PROGRAMS / "words.rs", "-o", tmp_path / split, env=unstable)
        for left_behind in tmp_path.glob("*.dwo"):
            left_behind.unlink()
        symbols = run("nm", "-P", tmp_path / split).stdout.splitlines()
        _, _, start, size = next(line for line in symbols if "5words4main" in line).split()
        addresses = range(int(start, 16), int(start, 16) + int(size, 16))
        chains.append([row["chain"] for row in symbolize(tmp_path / split, addresses)])
    assert (tmp_path / "packed.dwp").exists()
    assert chains[0] == chains[1] and max(map(len, chains[0])) > 3

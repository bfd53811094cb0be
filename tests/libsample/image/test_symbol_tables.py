"""The function at each address, from every kind of table that an ELF may have."""

import platform
import re
import shutil

import pytest
from harness import compile_program, run
from symbols import PROGRAMS, bytes_of, symbolize, symbols_of

SHAPES = PROGRAMS / "shapes.c"
IN_ORDER = "-fno-toplevel-reorder"
LINKERS = ["bfd", "gold", "lld", "mold"]
x86_only = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs an x86-64 compiler")


def names_in(binary, addresses):
    return {row["name"] for row in symbolize(binary, addresses)}


def stripped_copy(binary, directory, *options):
    run("strip", *options, binary, "-o", directory / "stripped")
    return directory / "stripped"


@pytest.mark.parametrize("linker", LINKERS)
@pytest.mark.parametrize("kind", ["-pie", "-no-pie", "-static", "-shared"])
def test_names_agree_with_addr2line_for_every_linker(workload, linker, kind):
    binary = workload(SHAPES, f"-fuse-ld={linker}", kind, "-fPIC")
    symbols = symbols_of(binary)
    addresses = [a for name in ("main", "spin", "spin_again") for a in bytes_of(symbols[name])]
    lines = run("addr2line", "-afie", binary, *map(hex, addresses)).stdout
    expected = [chain.splitlines()[-2] for chain in re.split(r"^0x\w+\n", lines, flags=re.M)[1:]]
    assert [row["name"] for row in symbolize(binary, addresses)] == expected


def test_stripped_function_is_a_nameless_range_and_never_its_neighbour(workload, tmp_path):
    binary = workload(SHAPES, "-rdynamic", IN_ORDER)
    symbols, stripped = symbols_of(binary), stripped_copy(binary, tmp_path)
    assert symbols["exported"].address < symbols["spin"].address
    assert symbols["empty_label"].address == symbols["spin_again"].address
    assert names_in(stripped, bytes_of(symbols["exported"])) == {"exported"}
    for name in "spin", "spin_again":
        rows = symbolize(stripped, bytes_of(symbols[name]))
        assert {(row["name"], row["size"]) for row in rows} == {(None, symbols[name].size)}
        assert [row["into"] for row in rows] == list(range(symbols[name].size))


def test_label_without_a_size_owns_its_code_and_no_more(workload):
    binary = workload(SHAPES, "-rdynamic", IN_ORDER)
    symbols = symbols_of(binary)
    assert names_in(binary, [symbols["labelled"].address + i for i in range(3)]) == {"labelled"}
    assert names_in(binary, bytes_of(symbols["spin_again"])) == {"spin_again"}


def test_label_does_not_own_a_function_whose_local_symbol_was_stripped(workload, tmp_path):
    binary = workload(SHAPES, "-rdynamic", IN_ORDER)
    stripped = stripped_copy(binary, tmp_path, "--discard-all", "-N", "empty_label")
    assert names_in(stripped, [symbols_of(binary)["labelled"].address]) == {"labelled"}
    assert names_in(stripped, bytes_of(symbols_of(binary)["spin_again"])) == {None}


def test_clones_keep_their_suffix_and_their_lines(workload):
    binary = workload(SHAPES, "-O3")
    symbols = symbols_of(binary)
    line = SHAPES.read_text().split("/* line of the cold part")[0].count("\n") + 1
    assert names_in(binary, bytes_of(symbols["scaled.constprop.0"])) == {"scaled.constprop.0"}
    (cold,) = [name for name in symbols if name.endswith(".cold")]
    rows = symbolize(binary, bytes_of(symbols[cold]))
    assert {row["name"] for row in rows} == {cold}
    assert ["scaled", str(SHAPES), line] in [row["chain"][-1] for row in rows]


@pytest.mark.parametrize("strip", [False, True])
def test_current_version_wins_over_an_old_alias(tmp_path, strip):
    (tmp_path / "versions").write_text("V1 { global: old; }; V2 { global: current; } V1;")
    flags = ["-shared", "-fPIC", "-DVERSIONS", f"-Wl,--version-script={tmp_path}/versions"]
    library = compile_program(PROGRAMS / "library.c", tmp_path / "library.so", *flags)
    symbols = symbols_of(library)
    assert symbols["old@V1"] == symbols["current"]
    library = stripped_copy(library, tmp_path) if strip else library
    assert names_in(library, bytes_of(symbols["current"])) == {"current"}


def test_mini_debug_info_names_static_functions(workload, tmp_path):
    binary = workload(SHAPES)
    run("objcopy", "--only-keep-debug", binary, tmp_path / "mini")
    run("objcopy", "-S", "--keep-symbol=spin", tmp_path / "mini")
    run("xz", tmp_path / "mini")
    stripped = stripped_copy(binary, tmp_path)
    run("objcopy", f"--add-section=.gnu_debugdata={tmp_path}/mini.xz", stripped)
    rows = symbolize(stripped, bytes_of(symbols_of(binary)["spin"]))
    assert {(row["name"], row["source"]) for row in rows} == {("spin", "minidebuginfo")}


def called_addresses(binary, function, objdump):
    """Where FUNCTION's direct calls go, in order."""
    code = run(objdump, f"--disassemble={function}", binary).stdout
    return [
        int(target, 16) for target in re.findall(r"\t(?:call|bl)\s+([0-9a-f]+) <(?!__x86)", code)
    ]


def check_stubs(directory, *flags, compiler="gcc", objdump="objdump"):
    library, program = directory / "library.so", directory / "program"
    compile_program(PROGRAMS / "library.c", library, *flags, "-shared", "-fPIC", compiler=compiler)
    compile_program(PROGRAMS / "calls_library.c", program, library, *flags, compiler=compiler)
    stubs = called_addresses(program, "caller", objdump)
    stubs.append(called_addresses(program, "main", objdump)[-1])
    run("llvm-strip", program)
    for into in 0, 5:
        rows = symbolize(program, [stub + into for stub in stubs])
        assert {row["name"] for row in rows} == {"empty@plt", "library_spin@plt"}
        assert {row["into"] for row in rows} == {into}


@x86_only
@pytest.mark.parametrize("linker", LINKERS)
@pytest.mark.parametrize("flags", ["-Wl,-z,lazy", "-Wl,-z,now", "-m32", "-m32 -fno-pie -no-pie"])
def test_plt_stubs_are_named(tmp_path, linker, flags):
    check_stubs(tmp_path, f"-fuse-ld={linker}", *flags.split())


@x86_only
@pytest.mark.parametrize("flags", ["-Wl,-z,ibtplt", "-fuse-ld=lld -Wl,-z,force-ibt"])
def test_ibt_stubs_are_named(tmp_path, flags):
    check_stubs(tmp_path, "-fcf-protection", *flags.split())


@pytest.mark.heavy
@pytest.mark.parametrize("flags", ["-Wl,-z,lazy", "-no-pie -Wl,-z,force-bti,-z,pac-plt"])
def test_arm64_stubs_are_named(tmp_path, flags):
    tool = "aarch64-linux-gnu-"
    if not shutil.which(tool + "gcc"):
        pytest.skip("needs a compiler for arm64")
    (tmp_path / "clock.c").write_text("long clock(void) { return 0; }")
    run(tool + "gcc", "-shared", "-nostdlib", "clock.c", "-o", "libclock.so", cwd=tmp_path)
    without_libc = ["-nostdlib", tmp_path / "libclock.so"]
    check_stubs(
        tmp_path, *without_libc, *flags.split(), compiler=tool + "gcc", objdump=tool + "objdump"
    )


def test_stub_of_an_indirect_function_has_its_name(workload):
    binary = workload(SHAPES, "-fuse-ld=bfd", "-static", "-fPIC")
    names = names_in(binary, called_addresses(binary, "__strdup", "objdump")[:1])
    assert names == {"strlen@plt"}


@pytest.mark.heavy
@pytest.mark.parametrize("mode", ["exe", "pie"])
@pytest.mark.parametrize("linker", ["internal", "external"])
def test_stripped_go_is_named_from_its_own_table(tmp_path, mode, linker):
    binary = tmp_path / "spin"
    options = [f"-buildmode={mode}", f"-ldflags=-linkmode={linker}"]
    run("go", "build", *options, "-o", binary, PROGRAMS / "spin.go")
    symbols = {name: symbol for name, symbol in symbols_of(binary).items() if symbol.size}
    wanted = [name for name in symbols if re.fullmatch(r"(main|time)\.\w+", name)]
    assert "main.spin" in wanted
    ends = [symbols[name].address + symbols[name].size - 1 for name in wanted]
    rows = symbolize(stripped_copy(binary, tmp_path), ends)
    assert [row["name"] for row in rows] == wanted
    assert {row["source"] for row in rows} == {"go-table"}

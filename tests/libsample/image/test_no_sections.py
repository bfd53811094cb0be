"""A file without section headers has the names that the dynamic linker knows."""

import platform
import shutil

import pytest
from harness import compile_program, run
from symbols import PROGRAMS, bytes_of, split_debug_info, symbolize, symbols_of

x86_only = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs an x86-64 compiler")


def without_sections(binary):
    bare = binary.with_suffix(".bare")
    run("llvm-objcopy", "--strip-sections", binary, bare)
    assert "no sections" in run("readelf", "-S", bare).stdout
    return bare


def code_addresses(binary):
    lines = [line.split() for line in run("readelf", "-lW", binary).stdout.splitlines()]
    (load,) = [words for words in lines if words[:1] == ["LOAD"] and "E" in words]
    return range(int(load[2], 16), int(load[2], 16) + int(load[4], 16))


def compare(binary):
    """Gives the names found. Each byte of code has the name that it had, or none."""
    addresses, stripped = code_addresses(binary), binary.with_suffix(".stripped")
    run("llvm-strip", binary, "-o", stripped)
    before = [row["name"] for row in symbolize(stripped, addresses)]
    after = [row["name"] for row in symbolize(without_sections(binary), addresses)]
    assert [hex(a) for a, old, new in zip(addresses, before, after) if new not in (old, None)] == []
    return set(after)


@pytest.mark.parametrize(
    "flags",
    [
        "-Wl,--hash-style=gnu",
        "-Wl,--hash-style=sysv -no-pie",
        "-Wl,-z,now,-z,noseparate-code",
        "-fuse-ld=lld",
        "-fuse-ld=mold",
        pytest.param("-m32", marks=x86_only),
        pytest.param("-fcf-protection -Wl,-z,ibtplt", marks=x86_only),
    ],
)
def test_exported_functions_and_stubs_are_named_and_no_others(tmp_path, flags):
    binary = compile_program(
        PROGRAMS / "shapes.c", tmp_path / "shapes", "-rdynamic", *flags.split()
    )
    assert compare(binary) >= {"main", "exported", "clock@plt", "abort@plt"}


def test_stubs_are_named_where_nothing_is_exported(tmp_path):
    assert "clock@plt" in compare(compile_program(PROGRAMS / "shapes.c", tmp_path / "shapes"))


@pytest.mark.heavy
def test_arm64_library_is_named(tmp_path):
    (tmp_path / "a.c").write_text("int other(void); int own(void) { return other() + 1; }")
    run("aarch64-linux-gnu-gcc", "-shared", "-nostdlib", "a.c", "-o", "a.so", cwd=tmp_path)
    assert compare(tmp_path / "a.so") >= {"own", "other@plt"}


def test_debug_file_is_found_by_the_build_id_in_a_segment(tmp_path):
    binary = compile_program(PROGRAMS / "shapes.c", tmp_path / "shapes", "-Wl,--build-id")
    addresses = bytes_of(symbols_of(binary)["spin"])
    debug_file = split_debug_info(binary, tmp_path / "symbols" / "shapes.debug")
    rows = symbolize(without_sections(binary), addresses, "--symbol-path", debug_file)
    assert {row["name"] for row in rows} == {"spin"}
    assert "inner" in {frame[0] for row in rows for frame in row["chain"]}


def test_section_headers_that_were_cut_off_count_as_missing(tmp_path):
    binary = compile_program(PROGRAMS / "shapes.c", tmp_path / "shapes", "-rdynamic")
    address, cut = symbols_of(binary)["main"].address, shutil.copy(binary, tmp_path / "cut")
    run("truncate", "-s", "-100", cut)
    assert symbolize(cut, [address])[0]["name"] == "main"

"""libtally-events as other programs get it: installed, found by pkg-config, and frozen."""

import os
import re
from pathlib import Path

import pytest
from harness import BUILD, SOURCE, built_with, run


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    root = tmp_path_factory.mktemp("installed")
    parts = ["libLTLIBRARIES", "eventsincludeHEADERS", "pkgconfigDATA"]
    run("make", "-C", BUILD, f"DESTDIR={root}", *(f"install-{part}" for part in parts))
    return root


@pytest.fixture(scope="module")
def library(installed):
    return next(installed.rglob("libtally-events.so.1"))


@pytest.fixture(scope="module")
def flags(installed):
    folder = next(installed.rglob("tally-events.pc")).parent
    variables = {"PKG_CONFIG_SYSROOT_DIR": str(installed), "PKG_CONFIG_LIBDIR": str(folder)}
    found = run("pkg-config", "--cflags", "--libs", "tally-events", env=os.environ | variables)
    return found.stdout.split()


def test_example_builds_against_it_and_counts_its_pages(library, flags, tmp_path):
    # A sanitized library can only be loaded by a program that its own compiler sanitized.
    compiler = run("make", "-s", "-C", BUILD, "--eval=cc:; @echo $(CC) $(CFLAGS)", "cc").stdout
    source = SOURCE / "libevents" / "example" / "count_self.c"
    run(*compiler.split(), "-Wall", source, *flags, "-o", tmp_path / "a")
    output = run(tmp_path / "a", env={"LD_LIBRARY_PATH": library.parent}).stdout
    count, event = output.split()
    assert event == "page-faults:u"
    assert 1000 <= int(count) <= (1300 if "sanitize" in compiler else 1005)


@pytest.mark.parametrize("compiler, language", [("gcc", "c"), ("g++", "c++")])
def test_each_header_stands_alone(installed, flags, compiler, language):
    headers = list(installed.rglob("*.h"))
    assert len(headers) > 10
    for header in headers:
        options = ["-fsyntax-only", "-Wall", "-Wextra", "-pedantic", "-Werror", "-x", language, "-"]
        run(compiler, flags[0], *options, input=f"#include <libevents/{header.name}>\n")


def test_exported_symbols_are_those_released_and_declared(installed, library):
    exported = set(re.findall(r" [TDBR] (\S+)", run("nm", "-D", library).stdout))
    assert exported == set(Path(__file__).with_name("exported_symbols.txt").read_text().split())
    headers = "".join(header.read_text() for header in installed.rglob("*.h"))
    declared = set(re.findall(r"TALLY_API [^;(]*\b(tally_\w+)\(", headers))
    assert declared == {symbol.split("@")[0] for symbol in exported}


def test_it_needs_only_libc(library):
    needed = re.findall(r"NEEDED.*\[(.*?)\.so", run("readelf", "-d", library).stdout)
    assert set(needed) - {"libasan", "libubsan", "libtsan"} == {"libc"}


def test_bpf_program_reads_stored_counters_and_writes_to_bpf_output(root):
    if not built_with("BPF"):
        pytest.skip("needs a build with BPF")
    assert run(BUILD / "tests/libevents/bpf_relay").stdout.split() == ["10", "20", "30"]

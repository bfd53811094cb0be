"""Function, file, line and inline chain agree with llvm-symbolizer on 10,000 seeded addresses.

These kinds of difference are allowed for, and there is no other:
- Among aliases, tally takes the public name and LLVM any. Ours must be one at that address.
- For an inlined C function, LLVM gives an assembler name such as __GI_atoi, and tally the name in
  the source, as LLVM does with --functions=short.
- LLVM leaves . and .. in paths, and puts a relative directory of compilation in front twice.
- For code without DWARF, LLVM makes up a frame of line 0 from the symbol table.
"""

import json
import os
import re
from collections import defaultdict
from pathlib import Path

import pytest
from harness import run
from symbols import PROGRAMS, in_build_id_tree, seeded_addresses, symbolize

COUNT = 10_000


def llvm_chains(binary, addresses, functions):
    options = ["--output-style=JSON", "--no-demangle", f"--functions={functions}"]
    output = run("llvm-symbolizer", "--obj", binary, *options, input="\n".join(map(hex, addresses)))
    chains = [json.loads(line)["Symbol"] for line in output.stdout.splitlines()]
    names = sorted({frame["FunctionName"] for chain in chains for frame in chain} - {""})
    plain = dict(zip(names, run("c++filt", "-p", "-i", input="\n".join(names)).stdout.splitlines()))
    return [
        [[plain.get(f["FunctionName"]), tidy(f["FileName"]), f["Line"]] for f in chain]
        for chain in chains
    ]


def tidy(path):
    return os.path.normpath(re.sub(r"^(\./[^/]+/)\1", r"\1", path)) if path else None


def compare(binary, symbol_file, functions="linkage"):
    aliases = defaultdict(set)
    for line in run("nm", "--defined-only", symbol_file).stdout.splitlines():
        aliases[int(line.split()[0], 16)].add(line.split()[2])

    addresses = seeded_addresses(symbol_file, COUNT)
    theirs = llvm_chains(binary, addresses, functions)
    with_lines = with_inlines = 0
    for address, row, expected in zip(addresses, symbolize(binary, addresses), theirs, strict=True):
        assert row["symbol"] in {
            spelling
            for alias in aliases[address - row["into"]]
            for spelling in (alias, alias.split("@")[0])
        }, hex(address)
        chain = row["chain"]
        if not chain:
            assert [frame[2] for frame in expected] == [0], hex(address)
            continue
        assert chain[:-1] == expected[:-1], hex(address)
        assert chain[-1][1:] == expected[-1][1:], hex(address)
        with_lines += 1
        with_inlines += len(chain) > 1
    assert with_lines > 0.8 * COUNT and with_inlines > 0.1 * COUNT


def test_libc_with_its_debug_package():
    libc = Path(run("gcc", "-print-file-name=libc.so.6").stdout.strip()).resolve()
    compare(libc, in_build_id_tree(Path("/usr/lib/debug"), libc), functions="short")


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_cpp(workload, compiler):
    binary = workload(PROGRAMS / "words.cpp", compiler=compiler)
    compare(binary, binary)


@pytest.mark.heavy
def test_rust(tmp_path):
    run("rustc", "-O", "-g", PROGRAMS / "words.rs", "-o", tmp_path / "words")
    compare(tmp_path / "words", tmp_path / "words")

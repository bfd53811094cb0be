"""The compiled rules say what `readelf -wF` says, at both ends of every row."""

import json
import re
from pathlib import Path

import pytest
from harness import BUILD, run

X86 = "rax rdx rcx rbx rsi rdi rbp rsp r8 r9 r10 r11 r12 r13 r14 r15 ra".split()
ARM64 = [f"x{number}" for number in range(30)] + ["ra", "sp"]


def readelf_rows(path):
    """Yields each row as its start, its end, its cells by heading, and its CIE's augmentation."""
    text = run("readelf", "--debug-dump=frames-interp,no-follow-links", "-W", path).stdout
    cies = {}
    for record in text.split("\n\n"):
        head, *table = record.strip().split("\n")
        if not re.search(r" (CIE|FDE) ", head):
            continue
        cells = [re.sub(r" \(\w+\)", "", line).split() for line in table]
        rows = [(int(row[0], 16), dict(zip(cells[0][1:], row[1:]))) for row in cells[1:]]
        if cie := re.match(r'(\w+) \w+ \w+ CIE "(\w*)"', head):
            cies[cie[1]] = (cie[2], rows[-1][1] if rows else {})
        elif fde := re.search(r"FDE cie=(\w+) pc=(\w+)\.\.(\w+)", head):
            augmentation, initial = cies[fde[1]]
            rows = rows or [(int(fde[2], 16), initial)]
            ends = [start for start, _ in rows[1:]] + [int(fde[3], 16)]
            for (start, row), end in zip(rows, ends):
                if start < min(end, ends[-1]):
                    yield start, min(end, ends[-1]), row, augmentation


def expected_rule(row, names):
    """readelf writes "u" both for undefined and for never mentioned."""
    base, sign, offset = re.match(r"(\w+)([+-]?)(\d*)", row["CFA"].replace("x30", "ra")).groups()
    rule = {"CFA": f"{names.index(base)}{sign}{offset}" if sign else base}
    for name, cell in row.items():
        if name in names and cell not in ("u", "s"):
            rule[str(names.index(name))] = cell
    return rule


def plt_of(path):
    found = re.search(r" \.plt +PROGBITS +(\w+) \w+ (\w+)", run("readelf", "-SW", path).stdout)
    return range(int(found[1], 16), int(found[1], 16) + int(found[2], 16))


def compare_with_readelf(path):
    names = ARM64 if "AArch64" in run("readelf", "-h", path).stdout else X86
    probes = [(at, *row[2:]) for row in readelf_rows(path) for at in (row[0], row[1] - 1)]
    addresses = "".join(f"{address:x}\n" for address, _, _ in probes)
    printed = run(
        BUILD / "tests/daemon/unwind/print_rules", path, input=addresses
    ).stdout.splitlines()
    assert len(printed) == len(probes)

    plt, ends = plt_of(path), 0
    for (address, row, augmentation), rule in zip(probes, map(json.loads, printed)):
        if rule == "end":
            ends += 1
            assert row["ra"] == "u", hex(address)
        elif rule == "signal":
            assert "S" in augmentation, hex(address)
        elif address in plt and row["CFA"] == "exp":
            # The expression adds the word that a stub pushes in its eleventh byte.
            assert rule == {"CFA": "7+16" if address % 16 >= 11 else "7+8", "16": "c-8"}
        else:
            defined = {name: cell for name, cell in rule.items() if cell != "u"}
            assert defined == expected_rule(row, names), hex(address)
    assert ends < 40
    return len(probes) // 2


def library(name, compiler="gcc"):
    return Path(run(compiler, f"-print-file-name={name}").stdout.strip()).resolve()


@pytest.mark.parametrize("name", ["libc.so.6", "libstdc++.so.6"])
def test_all_rules_of_a_library_agree_with_readelf(name):
    assert compare_with_readelf(library(name)) > 15_000


@pytest.mark.heavy
def test_all_rules_of_arm64_libc_agree_with_readelf():
    assert compare_with_readelf(library("libc.so.6", "aarch64-linux-gnu-gcc")) > 15_000


@pytest.mark.parametrize(
    "flags",
    [
        ["-fno-asynchronous-unwind-tables"],
        ["-fno-asynchronous-unwind-tables", "-gz", "-gdwarf64"],
        ["-Wl,--no-eh-frame-hdr"],
    ],
    ids=["debug_frame", "compressed debug_frame", "eh_frame without its header"],
)
def test_rules_are_found_without_a_search_table(workload, flags):
    assert compare_with_readelf(workload("chain.c", *flags)) > 20

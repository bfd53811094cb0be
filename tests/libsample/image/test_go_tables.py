"""Stripped Go is named from the table that its runtime needs, however it was linked."""

import os
import re

import pytest
from harness import run
from symbols import PROGRAMS, symbolize, symbols_of


@pytest.mark.heavy
@pytest.mark.parametrize(
    "release, mode, linker",
    [
        ("the system's", "exe", "internal"),
        ("the newest", "exe", "bfd"),
        ("the newest", "pie", "lld"),
    ],
)
def test_stripped_go_is_named_from_its_own_table(tmp_path, conda_program, release, mode, linker):
    go, binary = conda_program("go") if release == "the newest" else "go", tmp_path / "spin"
    external = f"-linkmode=external -extld=gcc -extldflags=-fuse-ld={linker}"
    options = [f"-buildmode={mode}", f"-ldflags={'' if linker == 'internal' else external}"]
    settings = {**os.environ, "CGO_ENABLED": "0" if linker == "internal" else "1", "CC": "gcc"}
    run(go, "build", *options, "-o", binary, PROGRAMS / "spin.go", env=settings)

    symbols = {name: symbol for name, symbol in symbols_of(binary).items() if symbol.size}
    wanted = [name for name in symbols if re.fullmatch(r"(main|time)\.\w+", name)]
    assert "main.spin" in wanted
    ends = [symbols[name].address + symbols[name].size - 1 for name in wanted]
    for how in ["objcopy", "--strip-all"], ["llvm-objcopy", "--strip-sections"]:
        run(*how, binary, tmp_path / "stripped")
        rows = symbolize(tmp_path / "stripped", ends)
        assert [row["name"] for row in rows] == wanted, how
        assert {row["source"] for row in rows} == {"go-table"}

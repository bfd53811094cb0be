"""`record --alloc` on real programs: beside heaptrack, and under their own tests."""

import math
import os
import re

import pytest
from harness import WORKLOADS, record, report_rows, run, tally
from heaptrack import PYTHON, counted_bytes, estimated_bytes
from pytest import approx

pytestmark = pytest.mark.heavy
WINDOW = 256 * 1024
ROWS = "select length(group_concat(hex(zeroblob(value % 3000)))) from generate_series(1, 30000)"
PROGRAMS = {
    "clang": "clang++ -std=c++17 -fsyntax-only -xc++ -include regex /dev/null".split(),
    "sqlite3": ["sqlite3", ":memory:", ROWS],
    "numpy": [PYTHON, WORKLOADS / "memory/objects.py", "numpy"],
}


@pytest.mark.parametrize("command", PROGRAMS.values(), ids=PROGRAMS)
def test_top_sites_agree_with_heaptrack(command, tmp_path):
    run("heaptrack", "-o", tmp_path / "peer", *command)
    top = counted_bytes(tmp_path / "peer.zst").most_common(3)
    ours = estimated_bytes(record(tmp_path / "s", *command, options=["--alloc"]))
    assert top[0][1] > 40 * WINDOW
    for site, size in top:
        deviation = math.sqrt(size * WINDOW)
        assert ours[site] == approx(size, abs=5 * deviation), (top, ours.most_common(5))


def test_pythons_own_tests_pass_with_the_library(tmp_path):
    suites = "test_mmap test_array test_threading_local test_os".split()
    chosen = [f"--match=*{word}*" for word in "Fork Mmap Byte Local Exec Spawn".split()]
    command = PYTHON, "-m", "test", "--tempdir", tmp_path, *chosen, *suites
    environment = {**os.environ, "PYTHONMALLOC": "malloc"}
    result = tally("record", "--alloc", "-d", tmp_path / "s", "--", *command, env=environment)
    assert "All 4 tests OK" in result.stdout and ", 0 lost" in " ".join(result.stderr.split())


def test_python_functions_get_what_they_allocate(root, tmp_path):
    session = record(tmp_path / "s", *PROGRAMS["numpy"], options=["--alloc"])
    rows = report_rows(session, "-e", "alloc-bytes", "--inclusive", "--by", "image,symbol")
    (ours,) = (row for row in rows if (row["image"], row["symbol"]) == ("[python]", "arrays"))
    assert ours["value"] == approx(60 * 8 * 950_000, rel=0.1)  # the elements of a round


def test_go_program_gets_advice(tmp_path):
    (tmp_path / "main.go").write_text('package main\nimport "C"\nfunc main() {}\n')
    environment = {**os.environ, "GOCACHE": str(tmp_path / "cache")}
    run("go", "build", "-o", "gopher", "main.go", cwd=tmp_path, env=environment)
    result = tally("record", "--alloc", "--", "./gopher", cwd=tmp_path)
    assert re.search(r"gopher .* Go program.*--growth", " ".join(result.stderr.split()))

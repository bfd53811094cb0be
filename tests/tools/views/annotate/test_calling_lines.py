"""`tally annotate` gives each line what it costs with its callees."""

import re

import pytest
from harness import compile_program, record, report_rows, tally

SOURCE = """
static volatile long sink;
__attribute__((noipa)) static void spin(long n) { while (n--) sink = n; }
__attribute__((noipa)) static void walk(int depth) {
    if (!depth) { spin(2000000); return; }
    walk(depth - 1); walk(depth - 1);
}
__attribute__((noipa)) static void flat(void) { spin(50000000); }
int main(void) {
    walk(6);
    flat();
    return 0;
}
"""


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    directory = tmp_path_factory.mktemp("calls")
    (directory / "calls.c").write_text(SOURCE)
    program = compile_program(directory / "calls.c", directory / "calls")
    return record(directory / "session", program)


def share_on(text, session, *arguments):
    lines = tally("annotate", "-d", session, *arguments).stdout.splitlines()
    return float(re.match(r" *([\d.]+)%", next(line for line in lines if text in line))[1])


@pytest.mark.parametrize("callee", ["walk", "flat"])
def test_line_of_main_costs_what_its_callee_does(session, disassembler, callee):
    totals = {row["symbol"]: row["value"] for row in report_rows(session, "--inclusive")}
    expected = pytest.approx(100 * totals[callee] / totals["main"], abs=0.06)
    assert share_on(f" {callee}(", session, "main", "--context", 0) == expected
    assert share_on(f"<{callee}>", session, "main", "--assembly") == expected


def test_recursion_counts_once_on_each_line(session):
    assert 95 < share_on("spin(2000000)", session, "walk") <= 100
    assert 95 < share_on("walk(depth - 1)", session, "walk") <= 100


def test_addresses_come_with_their_symbols(session):
    assert report_rows(session, "--by", "address")[0]["symbol"] == "spin"

"""Profiles for clang and lld, read by those tools."""

import re

import pytest
from harness import WORKLOADS, compile_program, record, run, tally
from scripted import ScriptedSession
from symbols import symbols_of

PROFILING = ["-fdebug-info-for-profiling", "-ffunction-sections", "-fuse-ld=lld"]


def export(session, form):
    path = session.with_suffix(f".{form}")
    tally("export", "-d", session, "--format", form, "-o", path)
    return path


@pytest.fixture(scope="module")
def interpreted(workload, tmp_path_factory):
    program = workload("interpreter.c", *PROFILING, compiler="clang")
    session = tmp_path_factory.mktemp("interpreter") / "session"
    return record(session, program, 100000, options=["-F", 4000])


def test_clang_applies_the_samples_and_promotes_the_hot_indirect_call(interpreted, tmp_path):
    profile = export(interpreted, "llvm-sample")
    assert "Function: add: " in run("llvm-profdata", "show", "--sample", profile).stdout
    assert re.search(r"^ 3(\.\d+)?: \d+ add:\d+", profile.read_text(), re.M)

    def remarks(*flags):
        source = WORKLOADS / "interpreter.c"
        command = ["clang", "-O2", "-g", "-c", PROFILING[0], source, "-o", tmp_path / "object"]
        return run(*command, "-Rpass=pgo-icall-prom|sample-profile", *flags).stderr

    said = remarks(f"-fprofile-sample-use={profile}", "-Rpass-analysis=sample-profile")
    assert "samples from profile" in said and "Promote indirect call to add" in said
    assert "warning" not in said and not remarks()


def test_inlined_cpp_calls_nest_under_their_mangled_names(tmp_path):
    source = tmp_path / "nested.cpp"
    source.write_text(
        "volatile long sink;\n"
        "namespace shop { inline void count() {\n"
        "  for (long i = 0; i < 100000000; i++) sink = i; } }\n"
        "int main() {\n\n"
        "  shop::count(); }\n"
    )
    program = compile_program(source, tmp_path / "nested", PROFILING[0], compiler="clang++")
    profile = export(record(tmp_path / "session", program), "llvm-sample").read_text()
    assert re.match(r"main:\d+:\d+\n 2: _ZN4shop5countEv:\d+\n  1(\.\d+)?: \d+\n", profile)


def test_lld_puts_the_hottest_functions_first(workload, tmp_path):
    session = record(tmp_path / "session", workload("work.c"), 300, 1000)
    order = export(session, "symbol-order")
    names = order.read_text().split()
    assert names[0] == "audit" and {"parse", "main"} < set(names)
    flags = [*PROFILING[1:], f"-Wl,--symbol-ordering-file={order},--fatal-warnings"]
    symbols = symbols_of(compile_program("work.c", tmp_path / "ordered", *flags))
    assert names[:4] == sorted(names[:4], key=lambda name: symbols[name].address)


def test_names_that_would_break_a_line_are_left_out(tmp_path):
    with ScriptedSession(tmp_path / "session") as session:
        session.add(0, ["main", "two\nlines"], 9)
        session.add(0, ["main", "_ZN4shop5countEv"], 5)
    order = export(tmp_path / "session", "symbol-order")
    assert order.read_text() == "_ZN4shop5countEv\nmain\n"


def test_program_without_lines_is_refused(workload, tmp_path):
    record(tmp_path, workload("work.c", "-g0"), 200)
    result = tally("export", "-d", tmp_path, "--format", "llvm-sample", status=1)
    assert "Build it with -g" in result.stderr and not result.stdout

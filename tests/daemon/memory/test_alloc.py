"""`record --alloc` on programs whose bytes are known. A tenth is over 3.5 standard deviations."""

import ctypes.util
import os
import shutil
import signal
import sys

import pytest
from daemon.memory.stepping import stepping
from harness import BUILD, built_with, folded_stacks, record, report_rows, run, tally, tally_json
from pytest import approx

MB, MIB = 10**6, 2**20
LIBRARY = BUILD / "libtally-alloc.so"
UNWINDERS = ["copy", "best"][: 1 + built_with("BPF")]
FAMILY = "malloc calloc realloc aligned_alloc posix_memalign memalign".split()


@pytest.fixture(params=[None, "jemalloc", "tcmalloc_minimal"])
def allocator(request):
    """An environment in which programs use it."""
    library = request.param and ctypes.util.find_library(request.param)
    if request.param and not library:
        pytest.skip(f"needs lib{request.param}")
    return {**os.environ, "LD_PRELOAD": library} if library else None


def record_alloc(session, *command, options=(), **run_options):
    return record(session, *command, options=["--alloc", *options], **run_options)


def bytes_by(session, event, *options, key="symbol"):
    rows = report_rows(session, "-e", event, "--by", key, "--no-inline", "--limit", 0, *options)
    return {row[key]: row["value"] for row in rows if row["value"] > MB}


def notes(session):
    return " ".join(tally_json("report", "-d", session)["notes"])


def test_each_function_of_the_family_gets_its_bytes(sites, allocator, tmp_path):
    session = record_alloc(tmp_path / "s", sites, "family", env=allocator)
    expected = {f"by_{name}": approx(400 * MB, rel=0.1) for name in FAMILY}
    assert bytes_by(session, "alloc-bytes") == expected
    assert bytes_by(session, "live-bytes") == {}


def test_operators_count_once_and_still_throw(workload, allocator, tmp_path):
    program = workload("memory/operators.cpp", compiler="g++")
    session = record_alloc(tmp_path / "s", program, env=allocator)
    leak = {"leak_by_nothrow_new": 50 * MB}
    churn = dict.fromkeys(["by_new", "by_aligned_new"], approx(400 * MB, rel=0.1))
    assert bytes_by(session, "alloc-bytes") == churn | leak
    assert bytes_by(session, "live-bytes") == leak


def test_cpp_that_a_c_program_loads_works_too(workload, tmp_path):
    plugin = workload("memory/operators.cpp", "-shared", "-fPIC", compiler="g++")
    script = f"import ctypes; exit(ctypes.CDLL('{plugin}').run())"
    session = record_alloc(tmp_path / "s", sys.executable, "-Sc", "from sys import exit;" + script)
    assert bytes_by(session, "live-bytes")["leak_by_nothrow_new"] == 50 * MB


@pytest.mark.parametrize("unwinder", UNWINDERS)
def test_leak_among_far_larger_temporaries_comes_first(sites, tmp_path, unwinder):
    session = record_alloc(tmp_path / "s", sites, "hidden", options=["--unwinder", unwinder])
    leak = {"leak": approx(400 * MB, rel=0.1)}
    assert bytes_by(session, "alloc-bytes") == {"temporary": approx(50_000 * MB, rel=0.1), **leak}
    assert bytes_by(session, "live-bytes") == leak
    stack = folded_stacks(session, "-e", "live-bytes", "--no-inline").most_common(1)[0][0]
    assert stack[1] == "_start" and stack[-3:] == ("main", "hidden", "leak")
    assert bytes_by(session, "peak-bytes") == leak
    levels = tally_json("timeline", "-d", session, "-e", "live-bytes", "--interval", "10ms")["rows"]
    assert max(row["value"] or 0 for row in levels) < bytes_by(session, "live-bytes")["leak"] + MB
    assert notes(session) == ""


def test_mappings_count_until_each_part_is_unmapped(sites, allocator, tmp_path):
    session = record_alloc(tmp_path / "s", sites, "mappings", env=allocator)
    assert bytes_by(session, "live-bytes") == {"mapped_and_trimmed": 60 * MIB, "remapped": 30 * MIB}


def test_threads_forks_and_execs_are_followed(sites, tmp_path):
    session = record_alloc(tmp_path / "s", "sh", "-c", f"{sites} relatives; exec {sites} relatives")
    held = {"leak": 20 * MB, "in_child": 60 * MB}
    assert bytes_by(session, "alloc-bytes") == {"handed_over": 40 * MB, **held}
    assert bytes_by(session, "live-bytes") == held
    assert bytes_by(session, "peak-bytes") == {"leak": 10 * MB, "in_child": 30 * MB}


def test_the_peaks_of_several_runs_are_not_passed_off_as_one(sites, tmp_path):
    tally("record", "-d", tmp_path, "--alloc", "--repeat", 2, sites, "relatives")
    text = tally("report", "-d", tmp_path, "-e", "peak-bytes").stdout
    assert "Each of the 2 runs adds its own peak, of 40.0 MB on average" in text


def test_signal_handlers_may_interrupt_the_library(sites, tmp_path):
    session = record_alloc(tmp_path / "s", sites, "interrupted")
    assert bytes_by(session, "alloc-bytes")["temporary"] == approx(2000 * MIB, rel=0.1)
    assert bytes_by(session, "live-bytes") == {}


def test_live_bytes_are_those_held_at_the_end_of_the_range(phases):
    session, high, low = phases
    at_high = {"spike": 300 * MB, "leak": 10 * MB}
    assert bytes_by(session, "live-bytes", "--until", high) == at_high
    assert bytes_by(session, "live-bytes", "--since", high, "--until", low) == {"leak": 60 * MB}
    assert bytes_by(session, "alloc-bytes", "--since", high) == {"leak": 50 * MB}
    assert bytes_by(session, "peak-bytes") == at_high


def test_frees_that_were_lost_are_told_and_are_no_leak(sites, tmp_path):
    with stepping(tmp_path / "s", sites, "frees_at_once") as (recorder, step):
        recorder.send_signal(signal.SIGSTOP)
        step()
        recorder.send_signal(signal.SIGCONT)
    assert bytes_by(tmp_path / "s", "live-bytes") == {}
    assert "Frees were lost" in notes(tmp_path / "s")


def test_static_program_runs_and_gets_advice(workload, tmp_path):
    program = workload("memory/sites.c", "-static")
    result = tally("record", "--alloc", "-d", tmp_path / "s", "--", program, "relatives")
    for text in " ".join(result.stderr.split()), notes(tmp_path / "s"):
        assert "allocations of sites were not seen" in text and "--growth" in text


def test_running_processes_are_refused_with_advice(tmp_path):
    result = tally("record", "--alloc", "-d", tmp_path / "s", "-p", os.getpid(), status=125)
    assert "--growth" in result.stderr


def test_library_needs_only_libc():
    needed = [line for line in run("readelf", "-d", LIBRARY).stdout.split("\n") if "NEEDED" in line]
    assert [line for line in needed if "[libc.so" not in line and "[ld-linux" not in line] == []


@pytest.mark.user_sampling
def test_it_takes_no_privilege(root, sites, public_path):
    for program in BUILD / "tally-record", LIBRARY, sites:
        shutil.copy(program, public_path)
    user = ["setpriv", f"--reuid={2_000_000 + os.getpid()}", "--regid=65534", "--clear-groups"]
    run(*user, "./tally-record", "--alloc", "./sites", "hidden", cwd=public_path)
    assert bytes_by(public_path / "tally_data", "live-bytes") == {"leak": approx(400 * MB, rel=0.1)}

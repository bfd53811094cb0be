"""Code without unwind tables gets its rules from its instructions, or from a debug file."""

import os
import shutil

import pytest
from harness import BUILD, SOURCE, folded_stacks, record, run
from daemon.unwind.expected_stacks import share_whole, user_stacks

NO_CFI = "-fno-asynchronous-unwind-tables", "-fno-unwind-tables", "-g0"
ARM64, HEAVY = "aarch64-linux-gnu-gcc", pytest.mark.heavy


def assert_analysis_agrees_with_cfi(path):
    *faults, totals = run(BUILD / "tests/daemon/unwind/check_analysis", path).stdout.splitlines()
    right, wrong, left_out = map(int, totals.split())
    assert wrong == 0, faults[:10]
    assert right > 50 * left_out and right > 1000


@pytest.mark.parametrize(
    "compiler, name",
    [("gcc", "libm.so.6"), ("gcc", "libzstd.so"), pytest.param(ARM64, "libc.so.6", marks=HEAVY)],
)
def test_analysis_of_a_library_agrees_with_its_cfi(analysis, compiler, name):
    assert_analysis_agrees_with_cfi(run(compiler, f"-print-file-name={name}").stdout.strip())


@pytest.mark.parametrize("compiler", ["gcc", pytest.param(ARM64, marks=HEAVY)])
def test_analysis_of_small_code_agrees_with_its_cfi(analysis, tmp_path, compiler):
    """Alpine builds with -Os, which leaves no padding between functions."""
    options = "-Os", "-fPIC", "-fstack-protector-strong", "-shared", "-nostdlib"
    sources = [tmp_path / f"{name}.i" for name in ("generic", "named", "pmu_terms")]
    for source in sources:
        original = SOURCE / "libevents/parse" / f"{source.stem}.c"
        run("gcc", "-E", "-D_GNU_SOURCE", f"-I{SOURCE}", original, "-o", source)
    run(compiler, *options, *sources, "-o", tmp_path / "small.so")
    assert_analysis_agrees_with_cfi(tmp_path / "small.so")


@pytest.mark.parametrize("linking", ["-static", "-pie"])
@pytest.mark.parametrize(
    "case, frames",
    [
        ("signal", ("main", "interrupted", "traps_at_once", None, "handler", "spin")),
        ("thread", (None, "thread_routine", "spin")),
    ],
)
def test_musl_reaches_the_entry(analysis, workload, tmp_path, unwinder, linking, case, frames):
    program = workload("hard_stacks.c", linking, compiler="musl-gcc")
    session = record(tmp_path / "session", program, case, 0.15, options=["--unwinder", unwinder])
    assert share_whole(session, *frames) > 0.9


def test_time_inside_a_stripped_musl_has_whole_stacks(analysis, workload, tmp_path, unwinder):
    program = workload("uses_libc.c", compiler="musl-gcc")
    session = record(tmp_path / "session", program, 0.25, options=["--unwinder", unwinder])
    assert share_whole(session, "main", "use_libc") == 1
    stacks = folded_stacks(session, "--no-inline")
    assert user_stacks(session, "use_libc").total() > 0.9 * stacks.total()


@pytest.mark.parametrize("flag", ["-fomit-frame-pointer", "-fno-omit-frame-pointer"])
def test_program_built_without_tables_is_whole(analysis, workload, tmp_path, unwinder, flag):
    program = workload("chain.c", *NO_CFI, flag)
    session = record(tmp_path / "session", program, 0.2, 3, options=["--unwinder", unwinder])
    stacks = folded_stacks(session, "--no-inline")
    whole = sum(count for stack, count in stacks.items() if stack[1] == "_start")
    assert whole > 0.9 * stacks.total()


def split_off_debug_file(program, directory):
    """Gives a copy of `program` whose .debug_frame is only in the debug file beside it."""
    stripped, debug_file = directory / "program", directory / "program.debug"
    run("objcopy", "--only-keep-debug", "--compress-debug-sections", program, debug_file)
    run("objcopy", "--strip-debug", f"--add-gnu-debuglink={debug_file}", program, stripped)
    return stripped, debug_file


@pytest.fixture
def only_debug_frame(workload):
    """Its assembly keeps frames in ways that only CFI can tell."""
    if os.uname().machine != "x86_64":
        pytest.skip("needs x86-64, for the workload's assembly")
    return lambda *flags: workload("odd_frames.c", "-fno-asynchronous-unwind-tables", *flags)


def share_through_odd_frames(program, session, *prefix):
    tally_record = BUILD / "tally", "record", "-d", session, "--"
    run(*tally_record, *prefix, program, 0.2)
    frames = "frame_in_rbx", "return_address_in_r12", "frame_in_memory", "frame_by_arithmetic"
    return share_whole(session, "compare", *frames, "realigned", "spin")


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_rules_come_from_a_debuglink_of_the_same_build(
    analysis, only_debug_frame, tmp_path, build_id
):
    flag = f"-Wl,--build-id={build_id}"
    program, debug_file = split_off_debug_file(only_debug_frame(flag), tmp_path)
    assert share_through_odd_frames(program, tmp_path / "same") > 0.9

    run("objcopy", "--only-keep-debug", only_debug_frame(flag, "-g3"), debug_file)
    assert share_through_odd_frames(program, tmp_path / "other") == 0


def test_rules_come_by_build_id_from_the_root_of_the_process(root, only_debug_frame, tmp_path):
    built = only_debug_frame("-static", "-Wl,--build-id=0x" + "ab" * 20)
    _, debug_file = split_off_debug_file(built, tmp_path)
    tree = tmp_path / "usr/lib/debug/.build-id/ab"
    tree.mkdir(parents=True)
    shutil.move(debug_file, tree / ("ab" * 19 + ".debug"))
    assert share_through_odd_frames("/program", tmp_path / "session", "chroot", tmp_path) > 0.9

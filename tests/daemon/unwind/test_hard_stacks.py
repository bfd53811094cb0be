"""Stacks that unwinders tend to get wrong: each is right, or marked as truncated."""

import os
import re
import shutil

import pytest
from harness import TALLY, WORKLOADS, folded_stacks, record, run, tally, tally_json
from daemon.unwind.expected_stacks import TRUNCATED, share_whole, user_stacks

# Until the rules are learnt, stacks are handed over, and large ones may overwrite each other.
NEARLY_ALL = 0.9


@pytest.fixture
def recorded(workload, tmp_path):
    def record_case(case, *options, flags=()):
        program = workload("hard_stacks.c", *flags)
        return record(tmp_path / "session", program, case, 0.25, options=options)

    return record_case


def test_caller_of_a_function_that_never_returns_is_not_its_neighbour(recorded, unwinder):
    session = recorded("noreturn", "--unwinder", unwinder)
    assert share_whole(session, "main", "ends_in_a_call", "spin") == 1


def test_signal_at_a_first_byte_leads_to_the_interrupted_function(recorded, unwinder):
    session = recorded("signal", "--unwinder", unwinder)
    frames = "main", "interrupted", "traps_at_once", None, "handler", "spin"
    assert share_whole(session, *frames) == 1


def test_handler_on_an_alternate_stack_is_whole_in_the_kernel(recorded, unwinder):
    session = recorded("alternate", "--unwinder", unwinder, "-F", 500)
    frames = "main", "on_alternate_stack", "traps_at_once", None, "handler", "spin"
    share = share_whole(session, *frames)
    assert share > 0.7 if unwinder == "bpf" else share == 0


def test_thread_reaches_its_entry(recorded, unwinder):
    share = share_whole(recorded("thread", "--unwinder", unwinder), "thread_routine", "spin")
    assert share > NEARLY_ALL if unwinder == "bpf" else share == 1


def test_cold_part_leads_to_the_caller_of_its_function(recorded, unwinder):
    session = recorded("cold", "--unwinder", unwinder)
    assert share_whole(session, "main", "has_cold_part.cold", "rarely", "spin") == 1


def test_vdso_reaches_main(recorded, unwinder):
    session = recorded("clock", "--unwinder", unwinder)
    assert share_whole(session, "main", "reads_the_clock") == 1
    assert tally_json("info", "-d", session)["truncated"] < 3
    assert folded_stacks(session, "--image", "*vdso*").total() > 20


def test_frame_larger_than_a_copy_is_whole_in_the_kernel(recorded, unwinder):
    share = share_whole(recorded("huge", "--unwinder", unwinder), "main", "huge_frame", "spin")
    assert share > NEARLY_ALL if unwinder == "bpf" else share == 0


def test_frame_pointers_carry_a_copy_past_a_huge_frame(recorded):
    session = recorded("huge", "--unwinder", "copy", flags=["-fno-omit-frame-pointer"])
    assert share_whole(session, "main", "huge_frame", "spin") > NEARLY_ALL


DEEP = "main", "deep", *["recurse"] * 1100, "spin"


def test_deep_recursion_is_whole_in_the_kernel(recorded, unwinder):
    share = share_whole(recorded("deep", "--unwinder", unwinder), *DEEP)
    assert share > 0.7 if unwinder == "bpf" else share == 0


def test_deep_recursion_is_whole_by_frame_pointers(recorded, bpf):
    session = recorded("deep", "--call-graph=fp", flags=["-O0", "-fno-omit-frame-pointer"])
    assert share_whole(session, *DEEP) == 1


def test_chain_of_frame_pointers_that_breaks_is_marked(recorded, unwinder):
    session = recorded("noreturn", "--call-graph=fp", "--unwinder", unwinder)
    assert {stack[0] for stack in user_stacks(session, "spin")} == {TRUNCATED}


def test_assembly_and_realigned_frames_are_whole(workload, tmp_path, unwinder):
    program = workload("odd_frames.c")
    session = record(tmp_path / "session", program, 0.25, options=["--unwinder", unwinder])
    assembly = "return_address_in_r12", "frame_in_memory", "frame_by_arithmetic"
    frames = "frame_in_rbx", *(assembly if os.uname().machine == "x86_64" else ()), "realigned"
    assert share_whole(session, "compare", *frames, "spin") > NEARLY_ALL


def test_program_of_32_bits_is_named_and_marked(recorded, unwinder):
    if os.uname().machine != "x86_64":
        pytest.skip("needs x86-64")
    session = recorded("noreturn", "--unwinder", unwinder, flags=["-m32"])
    assert set(user_stacks(session, "spin")) == {(TRUNCATED, "spin")}


def test_rules_of_an_unloaded_library_give_no_wrong_frame(workload, tmp_path, unwinder):
    libraries = [
        workload("swaps_libraries.c", "-shared", "-fPIC", f"-DWORK={name}", f"-DFRAME={words}")
        for name, words in (("first", 32), ("second", 64))
    ]
    program = workload("swaps_libraries.c")
    options = ["--unwinder", unwinder, "-F", 4000]
    session = record(tmp_path / "session", program, *libraries, options=options)
    assert share_whole(session, "main", "first") > 0.3
    assert share_whole(session, "main", "second") > 0.3


def test_stacks_are_whole_inside_a_pid_namespace(workload, tmp_path, bpf):
    session = tmp_path / "session"
    command = TALLY, "record", "-d", session, "--", workload("hard_stacks.c"), "huge", 0.25
    run("unshare", "--pid", "--fork", "--mount-proc", *command)
    assert tally_json("info", "-d", session)["unwinder"] == "bpf"
    assert share_whole(session, "main", "huge_frame", "spin") > NEARLY_ALL


def test_copy_serves_without_the_capabilities_and_says_why(workload, tmp_path, bpf):
    session = tmp_path / "session"
    without = "setpriv", "--bounding-set=-bpf,-sys_admin", TALLY, "record", "-d", session
    refusal = run(*without, "--unwinder=bpf", "--", "true", status=125).stderr
    assert "cannot unwind in the kernel" in refusal and "CAP_BPF" in refusal
    run(*without, "--", workload("hard_stacks.c"), "noreturn", 0.25)
    assert tally_json("info", "-d", session)["unwinder"] == "copy"
    assert "CAP_BPF" in tally("info", "-d", session).stdout
    assert share_whole(session, "main", "ends_in_a_call", "spin") == 1


@pytest.fixture(scope="module")
def go_program(tmp_path_factory):
    if not shutil.which("go"):
        pytest.skip("needs go")
    directory = tmp_path_factory.mktemp("go")
    environment = {**os.environ, "GOCACHE": str(directory / "cache"), "GOPATH": str(directory)}
    run("go", "build", "-o", directory / "program", WORKLOADS / "system_stack.go", env=environment)
    return directory / "program"


@pytest.mark.heavy
def test_go_reaches_main_from_every_stack(go_program, tmp_path, unwinder):
    session = record(tmp_path / "session", go_program, options=["--unwinder", unwinder, "-F", 4000])
    leaves = user_stacks(session, "main.leaf")
    expected = "runtime.goexit", "runtime.main", "main.main", "main.middle", "main.leaf"
    assert leaves[expected] > NEARLY_ALL * leaves.total()
    stacks = folded_stacks(session, "--no-inline")
    on_system_stack = [stack for stack in stacks if "runtime.(*mheap).alloc.func1" in stack]
    assert any("main.main" in stack and "runtime.systemstack" in stack for stack in on_system_stack)
    monitoring = {stack[1] for stack in stacks if "runtime.sysmon" in stack}
    assert monitoring - {TRUNCATED} == {"runtime.mstart"}
    info = tally_json("info", "-d", session)
    assert info["truncated"] < 0.03 * info["samples"]


PYTHON_CALLS = """
import os, time
def inner():
    return sum(i * i for i in range(20000))
def outer():
    while time.process_time() < 0.4:
        inner()
outer()
print(os.getpid())
"""


@pytest.mark.heavy
def test_python_callers_show_without_frame_pointers(conda_program, tmp_path, unwinder):
    session = tmp_path / "session"
    command = conda_program("python3.12"), "-X", "perf", "-c", PYTHON_CALLS
    pid = tally("record", "-d", session, "--unwinder", unwinder, "--", *command).stdout.strip()
    os.unlink(f"/tmp/perf-{pid}.map")
    stacks = folded_stacks(session, "--no-inline")
    through_both = sum(
        count
        for stack, count in stacks.items()
        if stack[1] == "_start" and re.search("py::outer.*py::inner", ";".join(stack))
    )
    assert through_both > 0.7 * stacks.total()

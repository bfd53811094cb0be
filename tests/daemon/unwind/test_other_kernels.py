"""The hard stacks on Debian's kernel, whose verifier is older, and on arm64."""

import pytest
from guest.cross import compile_for_arm64
from harness import compile_program, folded_stacks, tally_json
from daemon.unwind.expected_stacks import share_whole

SIGNAL = "main", "interrupted", "traps_at_once", None, "handler", "spin"
DEEP = "main", "deep", *["recurse"] * 1100, "spin"


def record_in(guest, program, case, options):
    name = f"{program.name}-{case}-{len(options)}"
    guest.run(
        f"cp {program} /tmp; tally record -d {name} {options} -- /tmp/{program.name} {case} 1"
    )
    guest.run(f"cp -r {name} $SHARED")
    return guest.shared / name


def test_deep_stacks_and_waits_are_unwound_in_an_older_kernel(guest):
    program = compile_program("hard_stacks.c", guest.shared / "hard_stacks")
    session = record_in(guest, program, "deep", "--unwinder bpf --off-cpu -F 149")
    assert tally_json("info", "-d", session)["unwinder"] == "bpf"
    assert share_whole(session, *DEEP) > 0.5


@pytest.fixture(scope="module")
def signed_program(arm64_guest):
    output = arm64_guest.shared / "hard_stacks"
    return compile_for_arm64("hard_stacks.c", output, "-mbranch-protection=standard")


@pytest.mark.parametrize("unwinder", ["copy", "bpf"])
def test_arm64_signal_frames_and_the_vdso_are_unwound(arm64_guest, signed_program, unwinder):
    options = f"--unwinder {unwinder} -F 199"
    assert share_whole(record_in(arm64_guest, signed_program, "signal", options), *SIGNAL) == 1
    clock = record_in(arm64_guest, signed_program, "clock", options)
    assert share_whole(clock, "main", "reads_the_clock") == 1
    assert folded_stacks(clock, "--image", "*vdso*").total() > 10
    assert tally_json("info", "-d", clock)["truncated"] < 3

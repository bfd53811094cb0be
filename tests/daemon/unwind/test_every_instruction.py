"""A walk gives the true frames at every instruction: prologues, epilogues and PLT stubs too."""

import pytest
from harness import BUILD, run

BUILDS = {
    "bfd": ("gcc", "-fuse-ld=bfd"),
    "bfd, bound now": ("gcc", "-Wl,-z,now"),
    "bfd with IBT": ("gcc", "-fcf-protection", "-Wl,-z,ibtplt"),
    "gold, not PIE": ("gcc", "-fuse-ld=gold", "-no-pie"),
    "lld": ("gcc", "-fuse-ld=lld"),
    "lld with IBT": ("gcc", "-fuse-ld=lld", "-fcf-protection", "-Wl,-z,force-ibt"),
    "mold": ("gcc", "-fuse-ld=mold"),
    "static": ("gcc", "-static"),
    "frame pointers": ("gcc", "-fno-omit-frame-pointer"),
    "forced realignment": ("gcc", "-mforce-drap", "-mstackrealign"),
    "clang": ("clang",),
}


@pytest.mark.parametrize("build", BUILDS)
def test_frames_are_true_at_every_instruction(workload, build):
    compiler, *flags = BUILDS[build]
    program = workload("odd_frames.c", *flags, compiler=compiler)
    assert int(run(BUILD / "tests/daemon/unwind/step_through", program).stdout) > 200


@pytest.mark.parametrize(
    "flags",
    [("-static", "-s", "-Os", "-fno-asynchronous-unwind-tables"), ("-pie",)],
    ids=["static, stripped and without any CFI", "dynamic"],
)
def test_frames_are_true_at_every_instruction_in_musl(analysis, workload, flags):
    program = workload("uses_libc.c", *flags, compiler="musl-gcc")
    assert int(run(BUILD / "tests/daemon/unwind/step_through", program).stdout) > 10_000

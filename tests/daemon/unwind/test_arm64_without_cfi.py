"""musl and fibers on arm64."""

import pytest
from guest.cross import HOST, compile_for_arm64
from guest.packages import cached, own_release, private_apt
from harness import compile_program
from daemon.unwind.expected_stacks import share_whole, user_stacks


def compile_with_musl(source, output):
    def fill(root):
        with private_apt("arm64", own_release()) as apt:
            apt.unpack(["musl", "musl-dev"], root)

    usr = cached("musl-arm64", [], fill) / "usr"
    libraries = usr / "lib/aarch64-linux-musl"
    headers = "-nostdinc", "-isystem", usr / "include/aarch64-linux-musl"
    objects = [libraries / name for name in ("crt1.o", "crti.o", "libc.a", "crtn.o")]
    linking = "-static", "-nostdlib", "-Wl,--start-group", *objects, "-lgcc", "-Wl,--end-group"
    # Debian's libc.a comes with a .debug_frame, which would do the work.
    options = *headers, *linking, "-Wl,--strip-debug"
    return compile_program(source, output, *options, compiler=f"{HOST}-gcc")


def recorded(guest, program, unwinder, *arguments):
    name = "-".join([program.name, unwinder, *arguments])
    options = f"-d {name} --unwinder {unwinder} -F 199"
    command = " ".join([f"/tmp/{program.name}", *arguments, "0.5"])
    guest.run(f"cp {program} /tmp; tally record {options} -- {command}; cp -r {name} $SHARED")
    return guest.shared / name


@pytest.mark.parametrize("unwinder", ["copy", "bpf"])
def test_musl_reaches_the_entry_on_arm64(arm64_guest, unwinder):
    program = compile_with_musl("hard_stacks.c", arm64_guest.shared / "musl_stacks")
    frames = "main", "interrupted", "traps_at_once", None, "handler", "spin"
    assert share_whole(recorded(arm64_guest, program, unwinder, "signal"), *frames) > 0.9
    thread = recorded(arm64_guest, program, unwinder, "thread")
    assert share_whole(thread, "start", "thread_routine", "spin") > 0.9
    program = compile_with_musl("uses_libc.c", arm64_guest.shared / "uses_musl")
    assert share_whole(recorded(arm64_guest, program, unwinder), "main", "use_libc") > 0.9


@pytest.mark.parametrize(
    "kind, root",
    [
        ("makecontext", ()),
        ("zero", ()),
        ("stub", ("finishing_stub",)),
        ("called", ("calling_stub",)),
    ],
)
def test_fiber_ends_at_its_entry_on_arm64(arm64_guest, kind, root):
    program = compile_for_arm64("fibers.c", arm64_guest.shared / "fibers")
    stacks = user_stacks(recorded(arm64_guest, program, "bpf", kind), "spin")
    assert stacks[(*root, "fiber_entry", "spin")] > 0.9 * stacks.total()

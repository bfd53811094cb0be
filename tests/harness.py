"""Runs the built commands and builds workloads, for tests and benchmarks alike."""

import functools
import json
import os
import shutil
import subprocess
from collections import Counter
from pathlib import Path
from unittest import SkipTest

SOURCE = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("TALLY_BUILD", SOURCE / "build")).resolve()
CONDA = Path(os.environ.get("TALLY_CONDA", SOURCE / "build" / "conda"))
SERVERS = CONDA.parent / "servers" / "bin"
TALLY = BUILD / "tally"
WORKLOADS = SOURCE / "tests" / "workloads"
CFLAGS = ["-O2", "-g", "-fomit-frame-pointer", "-fno-optimize-sibling-calls"]
GENERATED_START = 1_735_689_600
OPTIONAL_PARTS = ["bpf", "libpfm", "disassembly", "top", "fleet"]
# Put before a command that has a session of its own, to have it go ahead of the other tests.
# Where the kernel shares the CPUs among sessions, a thread's own nice value counts only within one.
AHEAD = ["sh", "-c", '{ echo -15 > /proc/self/autogroup; } 2>&-; exec nice -n -15 "$@"', "sh"]
AHEAD_IN_NEW_SESSION = ["setsid", "-w", *AHEAD]


def need(program, path=None):
    """Skips the test without a program that some releases do not ship."""
    if not shutil.which(program, path=path):
        raise SkipTest(f"needs {program}")


def run(*command, status=0, timeout=300, **options):
    """Runs a command, captures its output as text and checks its status (None takes any)."""
    words = [os.fspath(w) if isinstance(w, (os.PathLike, bytes)) else str(w) for w in command]
    if os.sep not in os.fsdecode(words[0]):
        need(words[0], (options.get("env") or os.environ).get("PATH"))
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    result = subprocess.run(
        words, capture_output=True, errors="surrogateescape", timeout=timeout, **options
    )
    assert status in (None, result.returncode), f"{words}: {result.returncode}\n{result.stderr}"
    return result


def built_with(part):
    """Whether configure left a part in: "BPF", "LIBPFM", "DISASSEMBLY", "TOP" or "FLEET"."""
    return f"#define HAVE_{part} 1" in (BUILD / "config.h").read_text()


def built_with_asan():
    """Then its heap says nothing of the real one's."""
    return "__asan_init" in run("nm", BUILD / "tallyd").stdout


def tally(*arguments, **options):
    return run(TALLY, *arguments, **options)


def tally_json(*arguments, **options):
    return json.loads(tally(*arguments, "--format", "json", **options).stdout)


def record(session, *command, options=(), **run_options):
    tally("record", "-d", session, *options, "--", *command, **run_options)
    return session


def record_ahead(session, *command, options=(), **run_options):
    """For exact counts: a timer on whole CPUs hits a program that shares its CPU only by chance."""
    words = TALLY, "record", "-d", session, *options, "--", *command
    run(*AHEAD_IN_NEW_SESSION, *words, **run_options)
    return session


def generate_day(session, *options):
    """Adds a made-up run of the daemon, which starts at GENERATED_START. Gives its samples."""
    made = run(BUILD / "tests" / "generate_day", "-d", session, *options, timeout=None)
    return json.loads(made.stdout)["samples"]


def thinned_copy(session, copy, removed):
    """With summaries, which alone stand for that many of its oldest files."""
    copy.mkdir()
    for file in session.glob("*.tally"):
        shutil.copyfile(file, copy / file.name)
    tally("compact", "-d", copy)
    for file in sorted(copy.glob("*.tally"))[:removed]:
        file.unlink()
    return copy


def report_rows(session, *options):
    return tally_json("report", "-d", session, *options)["rows"]


def folded_stacks(session, *options):
    """Samples by stack, each a tuple of the thread's name and its frames, outermost first."""
    stacks = Counter()
    output = tally("export", "-d", session, "--format", "folded", *options).stdout
    for line in output.split("\n")[:-1]:
        stack, count = line.rsplit(" ", 1)
        stacks[tuple(stack.split(";"))] += int(count)
    return stacks


@functools.cache
def _can_link(compiler, linker_flag):
    return run(compiler, linker_flag, "-Wl,--version", status=None).returncode == 0


def compile_program(source, output, *flags, compiler="gcc"):
    """Builds SOURCE, a path or a name in tests/workloads, without frame pointers."""
    for flag in map(str, flags):
        if flag.startswith("-fuse-ld=") and not _can_link(compiler, flag):
            raise SkipTest(f"needs {compiler} {flag}")
    run(compiler, *CFLAGS, "-pthread", WORKLOADS / source, "-o", output, *flags)
    return Path(output)

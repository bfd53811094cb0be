"""Loads that would fill a daemon's memory, for its tests and its benchmark."""

import contextlib
import shutil
import subprocess
from pathlib import Path

from harness import compile_program

PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}


def build(directory, *flags):
    return compile_program("files/crowd.c", directory / "crowd", *flags)


def start(cgroup, *command, lines=1):
    process = cgroup.start(*command, **PIPES)
    for _ in range(lines):
        assert process.stdout.readline() == "ready\n"
    return process


def work(process):
    process.stdin.write("x")
    process.stdin.flush()
    assert process.stdout.readline() == "worked\n"


def large_programs(cgroup, directory, count, symbols):
    """That many running copies of one program, each a file of its own."""
    source = directory / "symbols.s"
    functions = (f".type f{n},%function\nf{n}: ret\n.size f{n},.-f{n}\n" for n in range(symbols))
    source.write_text("".join(functions) + '.section .note.GNU-stack,"",%progbits\n')
    program = build(directory, source, "-g0")
    copies = [shutil.copy(program, directory / f"large{number}") for number in range(count)]
    return [start(cgroup, copy, "threads", 0) for copy in copies]


@contextlib.contextmanager
def large_maps(cgroup, directory, count, lines):
    """That many processes, which have each run code that their own perf map lists last."""
    program = compile_program("files/prefork.c", directory / "prefork")
    with contextlib.ExitStack() as cleanup:
        for _ in range(count):
            process = cgroup.start(program, lines, 0, 100, **PIPES)
            cleanup.callback(Path(process.stdout.readline().strip()).unlink)
            assert process.stdout.readline() == "worked\n"
        yield


def workers(cgroup, directory, count, libraries):
    flags = ["-shared", "-fPIC", "-DWORK=work"]
    library = compile_program("files/obeys.c", directory / "library", *flags)
    copies = [shutil.copy(library, directory / f"{number}.so") for number in range(libraries)]
    return start(cgroup, build(directory), "workers", count, *copies, lines=count)

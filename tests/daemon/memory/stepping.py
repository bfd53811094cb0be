"""Recording a workload that pauses, with `--alloc`."""

import os
import subprocess
import time
from contextlib import contextmanager

from harness import TALLY


@contextmanager
def stepping(session, *command):
    """Gives the recorder, and a function that lets the program run to its next pause."""
    words = [TALLY, "record", "--alloc", "-d", session, "--", *command]
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as recorder:

        def step():
            os.write(recorder.stdin.fileno(), b"\n")
            recorder.stdout.readline()

        recorder.stdout.readline()
        yield recorder, step
    assert recorder.returncode == 0


def moment():
    """One that lies in a slot of its own."""
    time.sleep(0.03)
    now = time.time()
    time.sleep(0.03)
    return f"@{now:.3f}"

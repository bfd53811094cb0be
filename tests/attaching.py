"""Recording something that already runs, without racing the start of the recorder."""

import contextlib
import signal
import subprocess
import time
from pathlib import Path

from harness import TALLY


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.01)


@contextlib.contextmanager
def ready_process(*command, start=subprocess.Popen, **options):
    """A workload that has printed its first line, and goes on when its input is closed."""
    pipes = dict(stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    with start(list(map(str, command)), **pipes, **options) as process:
        try:
            assert process.stdout.readline() == b"ready\n"
            yield process
        finally:
            process.kill()


@contextlib.contextmanager
def recording(session, *options, prefix=()):
    """Samples while the block runs. The first flush shows that sampling has begun."""
    command = [*prefix, TALLY, "record", "-d", session, "--flush-interval", "50ms", *options]
    with subprocess.Popen(list(map(str, command)), stderr=subprocess.PIPE, text=True) as recorder:
        try:
            wait_until(lambda: recorder.poll() is not None or any(Path(session).glob("*.tally")))
            yield recorder
        finally:
            recorder.send_signal(signal.SIGINT)
            errors = recorder.stderr.read()
    assert recorder.returncode == 0, errors

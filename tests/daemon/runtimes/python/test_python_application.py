"""A Flask application under gunicorn, beside py-spy and beside the application's own clock."""

import contextlib
import json
import os
import signal
import socket
import subprocess
import urllib.request
from collections import Counter
from pathlib import Path

import pytest
from daemon.runtimes.installed import conda_prefix
from daemon.runtimes.stored_stacks import is_in_order, names_of, python_names, stored_stacks
from harness import TALLY, WORKLOADS

PAGES = "signup", "catalogue", "forecast", "offers"


@contextlib.contextmanager
def running(*command, stop, **options):
    with subprocess.Popen(list(map(str, command)), **options) as process:
        try:
            yield process
        finally:
            process.send_signal(stop)


@pytest.fixture
def shop():
    """The pid of gunicorn's one worker, and a function that gets a page."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

        def get(page):
            return opener.open(f"http://127.0.0.1:{listener.getsockname()[1]}/{page}").read()

        command = (
            conda_prefix("pythons", "apps") / "bin/gunicorn",
            "-b",
            f"fd://{listener.fileno()}",
        )
        options = {
            "pass_fds": [listener.fileno()],
            "cwd": WORKLOADS,
            "env": dict(os.environ, OPENBLAS_NUM_THREADS="1"),
        }
        with running(*command, "shop:app", stop=signal.SIGINT, **options) as master:
            for page in PAGES:
                get(page)
            yield int(Path(f"/proc/{master.pid}/task/{master.pid}/children").read_text()), get


def shares_of_pages(sums):
    inside = {page: sum(n for names, n in sums.items() if page in names) for page in PAGES}
    return {page: amount / sum(inside.values()) for page, amount in inside.items()}


def read_py_spy(path):
    sums = Counter()
    for line in path.read_text().splitlines():
        stack, count = line.rsplit(" ", 1)
        sums[tuple(frame.split(" (")[0] for frame in stack.split(";"))] += int(count)
    return sums


@pytest.mark.heavy
@pytest.mark.alone
def test_shares_agree_with_py_spy_and_with_the_applications_clock(bpf, shop, tmp_path):
    """py-spy samples by the wall clock, so whatever else ran would count in its shares alone."""
    worker, get = shop
    spy = (
        conda_prefix("pythons", "apps") / "bin/py-spy",
        "record",
        "-r",
        400,
        "--nonblocking",  # Its own pauses would give more samples to the deeper stacks.
        "-f",
        "raw",
        "-p",
        worker,
    )
    ours = TALLY, "record", "-d", tmp_path / "session", *bpf.options, "-p", worker
    quiet = {"stop": signal.SIGINT, "stdout": subprocess.DEVNULL}
    before = spent = Counter(json.loads(get("spent")))
    with running(*ours, **quiet), running(*spy, "-o", tmp_path / "spied", **quiet):
        while spent.total() < before.total() + 6:
            for page in PAGES:
                get(page)
            spent = Counter(json.loads(get("spent")))

    stacks = stored_stacks(tmp_path / "session", "weight")
    names = python_names(stacks)
    shares, spied = shares_of_pages(names), read_py_spy(tmp_path / "spied")
    clocked = shares_of_pages({(page,): time for page, time in (spent - before).items()})
    assert shares == pytest.approx(clocked, abs=0.04)
    assert shares == pytest.approx(shares_of_pages(spied), abs=0.08)

    # py-spy leaves out the class of a method.
    plain = {tuple(name.split(".")[-1] for name in stack) for stack in names}
    assert all(stack in plain for stack, _ in spied.most_common(5))
    for order in [
        ["^SyncWorker.handle$", "^Flask.wsgi_app$", "^forecast$", "^convolve$", "correlate"],
        ["^offers$", "^BaseEventLoop.run_forever$", "^quote$", "list_?sort", "<lambda>$"],
    ]:
        assert any(is_in_order(order, names_of(stack)) for stack in stacks), order

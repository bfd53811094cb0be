"""Sessions whose every sample a test chooses, written by scripted_session.c."""

import os
import random
import subprocess

from harness import BUILD

START = 1_700_002_800  # on the hour
PERIOD = 20_000_000
OTHER, FUTEX, SLEEP, DISK, SOCKET, RUN_QUEUE, CHILD, THROTTLED = range(1, 9)
LOG_KINDS = ["crash", "killed", "oom", "forks", "throttled"]
APP, LIBC = "/opt/shop/bin/shop", "/usr/lib/libc.so.6"


def _stack_fields(stack):
    frames = [frame if isinstance(frame, tuple) else (APP, frame) for frame in reversed(stack)]
    return [len(frames), *sum(frames, ())]


class ScriptedSession:
    """Its last file is being written until the `with` ends."""

    def __init__(self, path, host="host", waits_on_request=False):
        command = [BUILD / "tests" / "scripted_session", path, host]
        command += ["on-request"] * waits_on_request
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.communicate()
        assert self.process.returncode == 0

    def _send(self, *fields):
        texts = (field if isinstance(field, bytes) else os.fsencode(str(field)) for field in fields)
        self.process.stdin.write(b"".join(text + b"\0" for text in texts))

    def add(
        self,
        second,
        stack,
        count=1,
        pid=7,
        comm="shop",
        cgroup="/shop",
        exe=APP,
        waits=False,
        tid=None,
        parent=0,
        seconds=None,
        truncated=False,
    ):
        """STACK is outermost first: names in APP, or pairs of an image and a name.

        WAITS is True for a futex, or a WaitReason. SECONDS is the weight, if not COUNT periods.
        TRUNCATED is True, or a CutReason.
        """
        wait = FUTEX if waits is True else int(waits)
        who = [pid, tid or pid, parent, comm, cgroup, exe]
        weight = [count, count * PERIOD if seconds is None else round(seconds * 1e9)]
        calls = [int(truncated), *_stack_fields(stack)]
        self._send("sample", START + second, wait, *who, *weight, *calls)

    def wait(self, since, until, stack, kind=FUTEX, waker=None, ended=True, began=None, **who):
        """One wait, or the rest of one that BEGAN earlier.

        WAKER is the name and the stack of a thread of pid 99.
        """
        whole = until - (since if began is None else began)
        self._send("lasting", round((until - since) * 1e9), round(whole * 1e9) // 10**6)
        if waker:
            self._send("waker", 99, 99, 0, waker[0], "/shop", APP, *_stack_fields(waker[1]))
        self.add(since, stack, int(ended), waits=kind, seconds=until - since, **who)

    def sampling(self, since, until):
        self._send("sampling", START + since, START + until)

    def fact(self, key, value):
        self._send("fact", key, value)

    def lose(self, second, count):
        self._send("lose", START + second, count)

    def gap(self, since, until, reason, subject):
        self._send("gap", START + since, START + until, reason, subject)

    def vitals(self, since, until, cgroup="", rss=0, read=0, written=0, stalls=(0, 0, 0), held=0):
        """Of the host, without a CGROUP. STALLS and HELD, the time throttled, are in seconds."""
        times = [round(seconds * 1e9) for seconds in (*stalls, held)]
        self._send("vitals", START + since, START + until, cgroup, rss, read, written, *times)

    def entry(self, kind, since, who, until=None, count=1, signal=0, amount=0, other=(0, "", "")):
        """WHO and OTHER are each a pid, a name and a cgroup."""
        times = START + since, START + (until or since)
        self._send("entry", LOG_KINDS.index(kind), *times, count, signal, amount, *who, *other)

    def flush(self):
        self._send("flush")
        self.process.stdin.flush()
        assert self.process.stdout.readline()


def varied_session(path, host="host", seed=0, minutes=25):
    """Several programs, cgroups and kinds of stack, over several files."""
    choose = random.Random(seed)
    programs = [
        dict(pid=10, comm="shop", cgroup="/shop"),
        dict(pid=11, comm="shop-worker", cgroup="/shop/workers"),
        dict(pid=12, comm="shopping", cgroup="/shopping", exe="/usr/bin/list"),
    ]
    stacks = [
        [],
        ["main"],
        ["main", "serve", "parse"],
        ["main", "serve", "parse", (LIBC, "memcpy")],
        ["main", "serve", "render", (LIBC, "memcpy")],
        ["main", "collect", f"only_on_{host}"],
    ]
    with ScriptedSession(path, host) as session:
        for minute in range(minutes):
            for _ in range(12):
                second = 60 * minute + choose.randrange(60)
                who = choose.choice(programs)
                session.add(second, choose.choice(stacks), choose.randint(1, 9), **who)
            session.add(60 * minute, ["main", "lock", (LIBC, "futex_wait")], waits=True, **who)
            session.flush()
    return path

"""Python's frames in containers, under the daemon, for other events, and on other machines."""

import shutil
import subprocess
from pathlib import Path

import pytest
from daemon.runtimes.python.judging import judge_calls, judge_churn, judge_shapes
from daemon.runtimes.pythons import DEBIAN, PROGRAMS, setting
from daemon.runtimes.stored_stacks import is_in_order, names_of, python_names, stored_stacks
from daemon.runtimes.ways import Way
from guest.cross import HOST
from guest.packages import cached, own_release, private_apt
from harness import folded_stacks, tally
from own_daemon import wait_for

CALLS = PROGRAMS / "calls.py", 300000, 2
NEW_PIDS = "unshare", "--pid", "--mount-proc", "--fork"
CONTAINER = """
mount -t tmpfs none $0 && cd $0 && mkdir usr app && cp $1 $2 app
mount --rbind /usr usr && ln -s usr/lib usr/lib64 . && mv app/python* app/service
PYTHONHOME=/usr exec chroot . /app/service /app/calls.py $3 $4
"""


@pytest.mark.parametrize("unwinder", ["bpf", "copy"])
def test_container_with_its_own_root_and_pids(bpf, tmp_path, unwinder):
    (tmp_path / "root").mkdir()
    command = *NEW_PIDS, "sh", "-c", CONTAINER, tmp_path / "root", DEBIAN, *CALLS
    session, _ = Way([], ["--unwinder", unwinder]).record(tmp_path, *command)
    assert judge_calls(stored_stacks(session)) > 10
    assert "/app/calls.py" in tally("report", "-d", session, "--by", "file").stdout


def test_tally_itself_in_a_container(bpf, tmp_path):
    session, _ = Way(NEW_PIDS, bpf.options).record(tmp_path, DEBIAN, *CALLS)
    assert judge_calls(stored_stacks(session)) > 10


WORKERS = """
import os, sys
def serve():
    while True: sum(range(1000))
def start_worker():
    if os.fork() == 0: serve()
start_worker()
print(flush=True)
sys.stdin.readline()
start_worker()
os.wait()
"""


@pytest.mark.parametrize("unwinder", ["bpf", "copy"])
def test_daemon_names_workers_from_before_and_after_its_start(bpf, daemon, unwinder):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    master = daemon.cgroup.start(DEBIAN, "-c", WORKERS, **pipes)
    master.stdout.readline()
    daemon.start("-F", 499, "--unwinder", unwinder)
    master.stdin.write(b"\n")

    def lines_of_starts():
        daemon.flush()
        serving = [s for s in stored_stacks(daemon.directory) if "serve" in names_of(s)]
        return {f.line for stack in serving for f in stack.frames if f.name == "<module>"}

    wait_for(lambda: lines_of_starts() == {7, 10})


EVENTS = """
import mmap, os, time
def touch():
    pages = mmap.mmap(-1, 2000 * 4096)
    pages.madvise(mmap.MADV_NOHUGEPAGE)
    for at in range(0, len(pages), 4096):
        pages[at] = 1
def read_zeroes():
    with open("/dev/zero", "rb", 0) as zeroes:
        while time.process_time() < 0.4: zeroes.read(1 << 20)
def nap():
    time.sleep(0.01)
while time.process_time() < 0.2: pass
touch()
read_zeroes()
for _ in range(20): nap()
"""


def test_faults_waits_and_kernel_frames_have_their_python_callers(bpf, tmp_path):
    options = "-e", "cpu-clock,page-faults/period=10/", "--off-cpu"
    session, _ = bpf.record(tmp_path, DEBIAN, "-c", EVENTS, options=options)
    stacks = stored_stacks(session, "weight")

    def weights(event):
        return python_names({s: weight for s, weight in stacks.items() if s.event == event})

    assert weights("page-faults")["<module>", "touch"] == pytest.approx(2000, abs=50)
    assert weights("off-cpu")["<module>", "nap"] > 0.19e9
    reading = [names_of(stack) for stack in stacks if "vfs_read" in names_of(stack)]
    order = "^<module>$", "^read_zeroes$", "^read$|_read$", "^vfs_read$"
    assert any(is_in_order(order, names) for names in reading)
    assert any("nap" in stack for stack in folded_stacks(session, "-e", "off-cpu"))


def record_in(guest, name, options, command):
    output = guest.run(f"tally record -d {name} {options} -- {command}; cp -r {name} $SHARED")
    return stored_stacks(guest.shared / name), output.stdout


def check_in(guest, python):
    options = "--unwinder bpf -F 199"
    shapes = f"{python} {PROGRAMS}/shapes.py 0.3 methods callback generators threads forked deep"
    judge_shapes(*record_in(guest, "python-shapes", options, shapes))
    stacks, _ = record_in(guest, "python-churn", options, f"{python} {PROGRAMS}/churn.py 3")
    assert judge_churn(stacks) > 20


def test_older_kernel(guest):
    check_in(guest, DEBIAN)


@pytest.fixture
def arm64_python(arm64_guest):
    """Debian's interpreter for arm64, with this machine's library, which is already compiled."""
    name = DEBIAN.resolve().name
    packages = [f"{name}-minimal", "libexpat1"]

    def fill(root):
        with private_apt("arm64", own_release()) as apt:
            apt.unpack(packages, root)

    home = arm64_guest.shared / "python"
    shutil.copytree(cached("python-arm64", packages, fill) / "usr", home, symlinks=True)
    unneeded = shutil.ignore_patterns("*.so", "config-*", "test")
    shutil.copytree(Path(setting(DEBIAN, "LIBDEST")), home / "lib" / name, ignore=unneeded)
    return f"env LD_LIBRARY_PATH={home}/lib/{HOST} {home}/bin/{name} -B"


def test_arm64(arm64_guest, arm64_python):
    check_in(arm64_guest, arm64_python)

"""A file on a file system that does not answer delays only its own names."""

import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest
from daemon.collect.samples_in import samples_in
from harness import run
from own_daemon import wait_for

OPERATIONS = ["open", "read", "flush"]


@dataclass
class Mount:
    path: Path
    flag: Path
    server: subprocess.Popen


@pytest.fixture(params=OPERATIONS)
def mount(request, root, daemon, workload, library, tmp_path):
    """It asks for `daemon` so that it answers again before that is killed."""
    if not os.access("/dev/fuse", os.W_OK):
        pytest.skip("needs /dev/fuse")
    flags = run("pkg-config", "--cflags", "--libs", "fuse3").stdout.split()
    server = workload("files/stalling_fs.c", "-D_GNU_SOURCE", *flags)
    files, point, flag = tmp_path / "files", tmp_path / "mount", tmp_path / "stall"
    files.mkdir()
    point.mkdir()
    flag.touch()
    shutil.copy(library("hung_work"), files / "hung.so")
    shutil.copy(library("neighbour_work"), files / "neighbour.so")
    command = [server, files, flag, request.param, point]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        wait_for(lambda: point.is_mount())
        yield Mount(point, flag, process)
        flag.unlink(missing_ok=True)
        run("umount", "-l", point)
        process.terminate()


def test_other_files_keep_their_names_and_the_daemon_stops(daemon, obeying, mount):
    daemon.start("-F", 999)
    hung = obeying()
    hung.do(f"open {mount.path}/hung.so", "call hung_work", "close")
    assert mount.server.stdout.readline() == "stalled\n"
    obeying().do("spin", f"open {mount.path}/neighbour.so", "call neighbour_work")
    for name in "own_work", "neighbour_work":
        wait_for(lambda: samples_in(daemon.directory, name) > 50, 30)
    daemon.stop()
    info = daemon.info()
    assert info["samples"] > 250 and info["lost"] == 0


def test_the_file_gets_its_names_once_it_answers(daemon, obeying, mount):
    daemon.start("-F", 999)
    hung = obeying()
    hung.do(f"open {mount.path}/hung.so", "call hung_work", "close", f"open {mount.path}/hung.so")
    assert mount.server.stdout.readline() == "stalled\n"
    mount.flag.unlink()
    hung.do("call hung_work")
    wait_for(lambda: samples_in(daemon.directory, "hung_work") > 50, 30)

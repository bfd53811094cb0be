"""The claims of doc/security.md that need no machine of their own."""

import os
import re
import shutil
import stat
import sys
from pathlib import Path

import pytest
from harness import BUILD, built_with_asan, compile_program, record, report_rows, run, tally
from own_daemon import wait_for
from libsample.store.format_reader import SampleFile, chunks

AS_NOBODY = {"user": 65534, "group": 65534, "extra_groups": []}
CAPABILITIES = {
    "dac_read_search": 2,
    "ipc_lock": 14,
    "sys_ptrace": 19,
    "syslog": 34,
    "perfmon": 38,
    "bpf": 39,
    "checkpoint_restore": 40,
}
SYS_ADMIN = 21
KERNEL_KINDS = 1, 2

KEEPS_A_SECRET = r"""
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
int main(void)
{
    volatile char secret[4096];
    for (size_t i = 0; i + 32 < sizeof secret; i += 16)
        sprintf((char *)secret + i, "%s-on-stack", getenv("WORD"));
    while (clock() < CLOCKS_PER_SEC / 5)
        secret[4095]++;
}
"""


def everything_stored(directory):
    """All bytes of all files, as they lie and unpacked."""
    stored = b""
    for path in filter(Path.is_file, directory.rglob("*")):
        stored += path.read_bytes()
        if path.suffix == ".tally":
            stored += b"".join(c.data for _, columns in chunks(path.read_bytes()) for c in columns)
    return stored


@pytest.fixture(scope="module")
def secretive(tmp_path_factory):
    source = tmp_path_factory.mktemp("secretive") / "secretive.c"
    source.write_text(KEEPS_A_SECRET)
    program = compile_program(source, source.with_suffix(""))
    return ["env", "WORD=hunter2", program, "--password=hunter2"]


@pytest.mark.parametrize("unwinder", ["best", "copy"])
def test_secrets_on_stacks_in_arguments_and_environments_are_not_stored(
    daemon, secretive, unwinder, tmp_path
):
    daemon.start("-F", 999, "--unwinder", unwinder, "--off-cpu")
    options = ["--unwinder", unwinder]
    session = record(tmp_path / "session", *daemon.cgroup.command(*secretive), options=options)
    daemon.stop()
    for directory in session, daemon.directory:
        stored = everything_stored(directory)
        assert b"secretive" in stored and b"hunter2" not in stored


def test_the_search_for_secrets_finds_arguments_that_were_asked_for(secretive, tmp_path):
    record(tmp_path, *secretive, options=["--keep-args"])
    stored = everything_stored(tmp_path)
    assert b"--password=hunter2" in stored and b"on-stack" not in stored


def test_no_kernel_address_is_stored(root, tmp_path):
    record(tmp_path, "dd", "if=/dev/urandom", "of=/dev/null", "bs=1M", "count=30")
    file = SampleFile(next(tmp_path.glob("*.tally")))
    kernel = {n for n, image in enumerate(file.images) if image and image.kind in KERNEL_KINDS}
    numbers = [f.offset for f in file.frames[1:] if file.functions[f.function].image in kernel]
    assert numbers
    numbers += [f.start for f in file.functions[1:] if f.image in kernel]
    for image in (file.images[n] for n in kernel):
        numbers += [image.start, image.end, *sum(image.segments, [])]
    assert max(numbers) < 2**32


def test_every_thread_keeps_only_the_capabilities_that_it_needs(daemon):
    daemon.start()
    allowed = sum(1 << bit for bit in CAPABILITIES.values())
    if int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) > 2:
        allowed |= 1 << SYS_ADMIN
    for task in daemon.proc("task").iterdir():
        status = (task / "status").read_text()
        masks = re.findall(r"^Cap\w+:\s*(\w+)", status, re.MULTILINE)
        assert len(masks) == 5 and not any(int(mask, 16) & ~allowed for mask in masks)
        assert "NoNewPrivs:\t1" in status


def test_daemon_has_no_network_socket_or_library(daemon):
    daemon.start()
    links = {os.readlink(fd) for fd in daemon.proc("fd").iterdir()}
    sockets = {link[8:-1] for link in links if link.startswith("socket:")}
    local = (daemon.proc("net/unix").read_text() + daemon.proc("net/netlink").read_text()).split()
    assert sockets and sockets <= set(local)
    assert not re.search("curl|debuginfod|ssl|ncurses", run("ldd", BUILD / "tallyd").stdout)


def test_others_are_refused_and_told_the_fix(daemon, public_path):
    daemon.directory = public_path / "store"
    daemon.start()
    for path in daemon.directory, *daemon.directory.iterdir():
        assert not path.stat().st_mode & stat.S_IRWXO
    for command in "report", "status", "flush", "stop":
        program = shutil.copy(BUILD / f"tally-{command}", public_path)
        result = run(program, "-d", daemon.directory, status=1, **AS_NOBODY)
        assert "Permission denied" in result.stderr and "sudo" in result.stderr
        assert result.stdout == ""


def test_directory_that_another_user_linked_is_refused(cgroup, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    link = tmp_path / "store"
    link.symlink_to("elsewhere")
    os.lchown(link, 65534, 65534)
    result = tally("start", "-d", f"{link}/", "--cgroup", cgroup.name, status=1)
    assert "symbolic link" in result.stderr and not list((tmp_path / "elsewhere").iterdir())


def test_odd_files_and_a_storm_of_forks_leave_the_daemon_small(daemon, workload, tmp_path):
    sound = workload("churn.c").read_bytes()
    # The ELF header's section table: far away, and as long as can be.
    wild = sound[:40] + (2**39).to_bytes(8, "little") + sound[48:60] + b"\xff\xff" + sound[62:]
    daemon.start("-F", 999)
    for name, content, size in ("wild", wild, 2**40), ("cut", sound, len(sound) - 900):
        (tmp_path / name).write_bytes(content)
        os.truncate(tmp_path / name, size)
        (tmp_path / name).chmod(0o755)
        run(*daemon.cgroup.command(tmp_path / name, 0, 50000))

    swapped = Path(shutil.copy(workload("churn.c"), tmp_path / "swapped"))
    script = f"import os; fd = os.open('{swapped}', 0); os.unlink('{swapped}'); "
    script += f"os.mkfifo('{swapped}'); os.execve(fd, ['swapped', '0', '50000'], {{}})"
    run(*daemon.cgroup.command(sys.executable, "-c", script))

    descriptors = daemon.descriptors()
    run(*daemon.cgroup.command(workload("churn.c"), 1500, 0))
    run(*daemon.cgroup.command(workload("split.c"), 0.1))
    assert "sixty" in {row["symbol"] for row in report_rows(daemon.directory)}
    wait_for(lambda: daemon.descriptors() <= descriptors + 8)
    assert daemon.heap_megabytes() < (512 if built_with_asan() else 64)

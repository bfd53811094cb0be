"""Readers give up on a binary whose file system does not answer, and show the stored names."""

import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from attaching import ready_process
from harness import record, run, tally
from own_daemon import wait_for

READERS = {
    "report": ["report", "--by", "symbol,line"],
    "export": ["export", "--format", "folded"],
    "annotate": ["annotate", "sixty"],
}


@pytest.mark.heavy
@pytest.mark.parametrize("operation", ["getattr", "open", "read", "flush"])
def test_readers_end_with_the_stored_names(root, workload, tmp_path, operation):
    if not os.access("/dev/fuse", os.W_OK):
        pytest.skip("needs /dev/fuse")
    flags = run("pkg-config", "--cflags", "--libs", "fuse3").stdout.split()
    server = workload("files/stalling_fs.c", "-D_GNU_SOURCE", *flags)
    files, point, flag = tmp_path / "files", tmp_path / "mount", tmp_path / "stall"
    files.mkdir()
    point.mkdir()
    shutil.copy(workload("split.c"), files / "hung")
    shutil.copy(workload("split.c"), point / "hung")
    session = record(tmp_path / "session", point / "hung", 0.1)
    shutil.rmtree(os.path.join(os.environ["XDG_CACHE_HOME"], "tally"), ignore_errors=True)

    def read(name):
        return tally(*READERS[name], "-d", session, status=None, timeout=60)

    command = [server, files, flag, operation, point]
    # In this namespace the path leads to the file beneath the mount.
    with (
        ready_process("unshare", "--mount", "sh", "-c", "echo ready; read _"),
        subprocess.Popen(command, stdout=subprocess.DEVNULL) as process,
    ):
        try:
            wait_for(point.is_mount)
            flag.touch()
            with ThreadPoolExecutor() as pool:
                results = dict(zip(READERS, pool.map(read, READERS)))
            flag.unlink()
            assert "split.c:" in read("report").stdout
        finally:
            flag.unlink(missing_ok=True)
            run("umount", "-l", point)
            process.terminate()
    for name in "report", "export":
        assert results[name].returncode == 0 and "sixty" in results[name].stdout
    assert "split.c:" not in results["report"].stdout
    for result in results.values():
        assert "does not answer" in result.stdout + result.stderr

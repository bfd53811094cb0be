"""Unwind rules that are kept between runs."""

import os
import shutil
import struct
import tempfile
import time

import pytest
from harness import WORKLOADS, compile_program, folded_stacks, record, run
from own_cgroup import OwnCgroup
from own_daemon import OwnDaemon

DEPTH = 5
NOBODY = 65534


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache/tally"


@pytest.fixture(scope="module")
def builds(tmp_path_factory):
    """Two of one size and one build-id, which only their stack frames tell apart."""
    directory = tmp_path_factory.mktemp("builds")
    if run("stat", "-fc", "%T", directory).stdout.strip() not in ("ext2/ext3", "xfs", "btrfs"):
        pytest.skip("needs a file system on a disk")
    source = (WORKLOADS / "chain.c").read_text()
    for size in 256, 512:
        (directory / "chain.c").write_text(source.replace("frame[256]", f"frame[{size}]"))
        flags = "-static", "-Wl,--build-id=0x0123456789abcdef"
        compile_program(directory / "chain.c", directory / str(size), *flags)
        os.truncate(directory / str(size), 2 << 20)
    return directory / "256", directory / "512"


def install(build, program):
    """Overwrites it in place and with one time, and waits until it is old enough to be kept."""
    shutil.copyfile(build, program)
    program.chmod(0o755)
    os.utime(program, (1, 1))
    time.sleep(0.05)
    return program


def assert_whole_stacks(session):
    burning = [stack for stack in folded_stacks(session, "--no-inline") if stack[-1] == "burn"]
    assert burning
    for stack in burning:
        assert stack[1] == "_start" and stack.count("descend") == DEPTH, stack


def record_whole(program, *options):
    """Without the kernel's frames, so that the cache gets only the program's rules."""
    options = ["-e", "cpu-clock:u", *options]
    session = tempfile.mkdtemp(dir=program.parent)
    assert_whole_stacks(record(session, program, 0.1, DEPTH, options=options))


def files_in(cache):
    return [path for path in cache.iterdir() if path.is_file()]


def with_every_piece_damaged(kept):
    """The heads stay sound, so only a run that reads a piece can know."""
    head = struct.Struct("=4Q")
    damaged, offset = bytearray(kept), 0
    while offset < len(kept):
        _, size, _, _ = head.unpack_from(kept, offset)
        damaged[offset + head.size + size // 2] ^= 0xFF
        offset += head.size + size
    return bytes(damaged)


@pytest.mark.parametrize("unwinder", ["best", "copy"])
def test_later_runs_read_the_rules_and_replace_them_if_damaged(builds, cache, tmp_path, unwinder):
    program = install(builds[0], tmp_path / "chain")
    record_whole(program, "--unwinder", unwinder)
    (kept,) = files_in(cache)
    first = kept.read_bytes()
    assert kept.stat().st_mode & 0o077 == 0

    record_whole(program, "--unwinder", unwinder)
    assert kept.read_bytes().startswith(first)

    damaged = with_every_piece_damaged(kept.read_bytes())
    kept.write_bytes(damaged)
    record_whole(program, "--unwinder", unwinder)
    assert not any(path.read_bytes().startswith(damaged) for path in files_in(cache))


def test_program_overwritten_with_the_same_id_size_and_time_has_its_own(builds, cache, tmp_path):
    for count, build in enumerate(builds, 1):
        record_whole(install(build, tmp_path / "chain"))
        assert len(files_in(cache)) == count


def test_root_keeps_nothing_by_way_of_another_users_home(root, builds, tmp_path, monkeypatch):
    home, victim = tmp_path / "home", tmp_path / "victim"
    home.mkdir()
    victim.mkdir(mode=0o700)
    (home / ".cache").symlink_to(victim)
    os.chown(home, NOBODY, NOBODY)
    monkeypatch.setenv("XDG_CACHE_HOME", str(home / ".cache"))
    record_whole(install(builds[0], tmp_path / "chain"))
    assert not list(victim.iterdir())


def test_daemon_keeps_rules_and_outlives_their_truncation(root, builds, cache, tmp_path):
    program = install(builds[0], tmp_path / "chain")
    with OwnCgroup() as cgroup, OwnDaemon(tmp_path / "store", cgroup) as daemon:
        for _ in range(2):
            daemon.start("-F", 999, "--no-waits")
            run(*cgroup.command(program, 0.1, DEPTH))
            daemon.flush()
            assert files_in(cache)
            for path in files_in(cache):
                os.truncate(path, 50)
            run(*cgroup.command(program, 0.1, DEPTH))
            daemon.stop()
    assert_whole_stacks(tmp_path / "store")

"""The daemon holds no file for longer than it needs to, and the names do not suffer."""

import os
import resource
import shutil
from pathlib import Path

import pytest
from daemon.collect.samples_in import samples_in
from harness import run
from own_daemon import wait_for

# A file is let go at the next tick. Nothing else closes it within a minute.
SOON = 15


def held_under(daemon, directory):
    targets = []
    for link in daemon.proc("fd").iterdir():
        try:
            targets.append(os.readlink(link))
        except FileNotFoundError:
            pass
    return [target for target in targets if target.startswith(str(directory))]


@pytest.fixture
def mount(root, tmp_path):
    point = tmp_path / "mount"
    point.mkdir()
    yield point
    run("umount", "-l", point, status=None)


def unmounts(point):
    return run("umount", point, status=None).returncode == 0


def test_file_system_unmounts_after_its_last_user_exits(daemon, obeying, workload, mount):
    run("mount", "-t", "tmpfs", "none", mount)
    daemon.start("-F", 999)
    program = obeying(shutil.copy(workload("files/obeys.c"), mount))
    program.do("spin")
    program.end()
    wait_for(lambda: unmounts(mount), SOON)
    assert samples_in(daemon.directory, "own_work") > 50


def test_bind_mount_goes_though_others_run_the_same_file(
    daemon, obeying, workload, tmp_path, mount
):
    static = workload("files/obeys.c", "-static")
    jail = mount / static.parent.relative_to("/")
    jail.mkdir(parents=True)
    run("mount", "--bind", static.parent, jail)
    try:
        daemon.start("-F", 999)
        inside = obeying("chroot", mount, static)
        inside.do("spin")
        wait_for(lambda: held_under(daemon, jail))
        outside = obeying(static)
        outside.do("spin")
        inside.end()
        wait_for(lambda: outside.do("spin") or unmounts(jail), SOON)
    finally:
        run("umount", "-l", jail, status=None)


def test_tmp_of_a_process_that_generated_code_is_let_go(daemon, cgroup, workload, mount):
    run("mount", "-t", "tmpfs", "none", mount)
    shutil.copy(workload("files/prefork.c", "-static"), mount / "prefork")
    (mount / "private").mkdir()
    (mount / "tmp").symlink_to("/../private")
    daemon.start("-F", 999)
    run(*cgroup.command("chroot", mount, "/prefork", 1, 0, 200))
    wait_for(lambda: unmounts(mount), SOON)
    assert samples_in(daemon.directory, "piece_1") > 100


def test_library_that_was_closed_and_deleted_is_let_go(daemon, obeying, library, tmp_path):
    plugin = Path(shutil.copy(library("plugin_work"), tmp_path / "plugin.so"))
    daemon.start("-F", 999)
    program = obeying()
    program.do(f"open {plugin}")
    wait_for(lambda: held_under(daemon, plugin))
    program.do("call plugin_work", "close")
    plugin.unlink()
    wait_for(lambda: not held_under(daemon, plugin), SOON)
    assert samples_in(daemon.directory, "plugin_work") > 50


def test_file_that_was_let_go_and_rewritten_gives_its_new_names(daemon, obeying, library, tmp_path):
    plugin = tmp_path / "plugin.so"
    daemon.start("-F", 999)
    program = obeying()
    for name in "aaaa", "bbbb":
        shutil.copyfile(library(name), plugin)
        os.utime(plugin, (1e9, 1e9))
        program.do(f"open {plugin}", f"call {name}", "close")
        wait_for(lambda: not held_under(daemon, plugin), SOON)
    first, second = (samples_in(daemon.directory, name) for name in ("aaaa", "bbbb"))
    assert 50 < first < 150 and 50 < second < 150


def test_more_libraries_than_descriptors_all_get_their_names(
    daemon, cgroup, obeying, library, tmp_path
):
    daemon.start("-F", 999)
    resource.prlimit(daemon.pid, resource.RLIMIT_NOFILE, (1024, 1024))
    program = obeying()
    for number in range(1100):
        program.do(f"open {shutil.copy(library('early_work'), tmp_path / f'{number}.so')}")
    program.do("call early_work", f"open {library('late_work')}", "call late_work")
    assert samples_in(daemon.directory, "early_work") > 50
    assert samples_in(daemon.directory, "late_work") > 50

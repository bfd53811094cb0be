"""Our Debian package on a machine that boots systemd, with tallyd under its own unit."""

import os
import re
import shutil
import tempfile

import pytest
from guest.machine import AS_USER, Guest
from guest.packages import bootstrap, cached, own_release
from guest.steady import assert_whole_stacks
from harness import SOURCE, compile_program, folded_stacks, run
from symbols import PROGRAMS

pytestmark = [pytest.mark.heavy, pytest.mark.exhaustive, pytest.mark.xdist_group("systemd")]
SHOP = ["--cgroup", "/system.slice/shop.service"]


def build_packages(folder):
    """Without optimization, to be quick. `make check-release` builds them as shipped."""
    names = run("git", "ls-files", "-co", "--exclude-standard", cwd=SOURCE).stdout.splitlines()
    (folder / "tally").mkdir()
    present = [name for name in names if os.path.lexists(SOURCE / name)]
    run("cp", "-a", "--parents", *present, folder / "tally", cwd=SOURCE)
    environment = dict(
        os.environ, DEB_BUILD_OPTIONS="noopt nostrip", DPKG_DEB_COMPRESSOR_TYPE="none"
    )
    environment |= {"DEB_CFLAGS_APPEND": "-g0", "PATH": f"/usr/lib/ccache:{os.environ['PATH']}"}
    command = ["dpkg-buildpackage", "--no-sign", "--build=binary", "--jobs=auto"]
    run(*command, cwd=folder / "tally", env=environment, timeout=3600)
    return [*folder.glob("tally_*.deb"), *folder.glob("libtally-events1_*.deb")]


def system_disk(packages):
    """Debian with systemd and what those packages depend on."""
    fields = ", ".join(run("dpkg-deb", "-f", path, "Depends").stdout for path in packages)
    needed = {name for name in re.findall(r"(?:^|, )([^ ,\n]+)", fields) if "tally" not in name}
    wanted = sorted(needed | {"systemd", "systemd-container"})

    def fill(folder):
        with tempfile.TemporaryDirectory() as root:
            bootstrap(root, own_release(), wanted)
            run("/usr/sbin/mkfs.ext4", "-q", "-d", root, folder / "disk", "1G", timeout=900)

    return cached("systemd", (own_release(), wanted), fill) / "disk"


@pytest.fixture(scope="module")
def machine(x86_host, tmp_path_factory):
    if os.geteuid() != 0:
        pytest.skip("needs root")
    packages = build_packages(tmp_path_factory.mktemp("packages"))
    scratch = tmp_path_factory.mktemp("systemd")
    with Guest("amd64", None, None, scratch, disk=system_disk(packages)) as guest:
        for package in packages:
            shutil.copy(package, guest.shared)
        guest.run(
            """
            /usr/bin/dpkg -i $SHARED/*.deb
            test $(systemctl is-enabled tallyd) = disabled
            echo 'frequency = 149' >> /etc/tally/tallyd.conf
            systemctl enable --now tallyd || { journalctl -u tallyd >&2; exit 1; }
            """
        )
        yield guest


@pytest.fixture(scope="module")
def shop(machine):
    """The machine, after a service ran two programs that exist only in its container."""
    compile_program("steady.c", machine.shared / "steady")
    compile_program(PROGRAMS / "jit.c", machine.shared / "jit", "-D_GNU_SOURCE")
    machine.run(
        """
        mount-new overlay /run/container /
        # An emulator takes long to read libc, and cannot keep the stacks that wait for it.
        for name in warm-up steady; do cp $SHARED/steady /run/container/opt/$name; done
        for try in $(seq 20); do tally flush && break; done
        for kind in map dump; do cp $SHARED/jit /run/container/opt/jit-$kind; done
        systemd-run --unit shop --wait --pipe -p Delegate=yes \\
            systemd-nspawn --keep-unit --register=no --console=pipe -D /run/container \\
            sh -ec '/opt/warm-up; sleep 3; /opt/warm-up; sleep 2
                /opt/steady; /opt/jit-map map; /opt/jit-dump dump'
        """
    )
    return machine


@pytest.fixture(scope="module")
def store(shop):
    shop.run("tally flush")
    return shop.fetch("/var/lib/tally")


def test_native_code_in_a_container_is_named(store):
    assert_whole_stacks(store, "/opt/steady", *SHOP)


@pytest.mark.parametrize("kind", ["map", "dump"])
def test_generated_code_in_a_container_is_named(store, kind):
    stacks = folded_stacks(store, *SHOP, "--comm", f"jit-{kind}", "--image", "*jit]", "--no-inline")
    under = {stack[-1] for stack in stacks if stack[1] == "_start" and stack[-2] == "run_second"}
    assert under == {"second"}, stacks


def test_members_of_the_group_can_read_and_others_cannot(shop):
    assert "Permission denied" in shop.run(f"{AS_USER} tally report --daemon", status=1).stderr
    member = AS_USER.replace("--clear-groups", "--groups tally")
    assert "work" in shop.run(f"{member} tally report --daemon --comm steady").stdout


def test_daemon_reloads_and_restarts_and_keeps_its_samples(shop):
    status = shop.json("systemctl reload tallyd; tally status --format json")
    assert status["notes"] == []
    assert shop.run("systemctl show tallyd -P NRestarts").stdout == "0\n"
    shop.run("systemctl stop tallyd; test $(systemctl show tallyd -P Result) = success")
    assert shop.json("systemctl start tallyd; tally status --format json")["pid"] != status["pid"]
    assert_whole_stacks(shop.fetch("/var/lib/tally"), "/opt/steady", *SHOP)

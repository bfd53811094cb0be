"""
The checks before a release, which take too long for CI: `make check-release`, as root. They start
from the last commit, and download Debian's packages.
"""

import os
import re
import shlex
import shutil

import pytest
from guest.machine import Guest
from guest.packages import bootstrap, own_release
from harness import OPTIONAL_PARTS, SOURCE, run

HOURS = 3 * 3600
JOBS = f"-j{os.cpu_count()}"
SWITCHES = [f"--disable-{part}" for part in OPTIONAL_PARTS]
RELEASES = ["bookworm", "trixie"]
ORDERING = "tests/package/glib_ordering.c"
MAIN_JOB = "cd /tmp && tally record -- sh -c 'seq 30000000 | md5sum' && tally report --by comm"


def run_long(*command, **options):
    result = run(*command, status=None, timeout=HOURS, **options)
    assert result.returncode == 0, result.stdout[-20000:] + result.stderr
    return result


def shell(script, directory):
    # What the test run put in the environment is not meant for these builds.
    kept = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("TALLY_", "PYTEST_"))
    }
    return run_long("bash", "-ec", script, cwd=directory, env=kept)


def clone(directory):
    run("git", "clone", "-q", SOURCE, directory)
    return directory


class Root:
    """A minimal Debian system in a directory."""

    def __init__(self, path):
        self.path = path

    def run(self, script):
        # Programs inside can make mount namespaces only if their root is a mount.
        mounts = "mount --bind $0 $0; for d in proc sys dev; do mount --rbind /$d $0/$d; done"
        enter = (
            'exec chroot $0 env -i PATH="$1" HOME=/root DEBIAN_FRONTEND=noninteractive sh -ec "$2"'
        )
        path = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin"
        command = ["unshare", "--mount", "sh", "-ec", f"{mounts}; {enter}", self.path, path, script]
        return run_long(*command)


def minimal_root(path, release):
    bootstrap(path, release)
    path.chmod(0o755)
    return Root(path)


def assert_no_warnings(result):
    output = result.stdout + result.stderr
    assert not re.findall(r"(?im)^.*\bwarnings?\b.*|^(?:Going on|Building) without.*", output)


@pytest.fixture(scope="module", params=RELEASES)
def demo_root(request, tmp_path_factory):
    """A minimal root after `./quickstart demo` in /srv/tally, and how that went."""
    root = minimal_root(tmp_path_factory.mktemp(request.param), request.param)
    clone(root.path / "srv" / "tally")
    return root, root.run("/srv/tally/quickstart demo")


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("packages")
    shell(f"dpkg-buildpackage --no-sign {JOBS}", clone(folder / "tally"))
    return folder


def test_distcheck(tmp_path):
    shell(f"autoreconf -i; ./configure; make {JOBS} distcheck", clone(tmp_path / "tally"))


@pytest.mark.parametrize("options", [SWITCHES, ["CC=clang"]], ids=["switches-off", "clang"])
def test_other_builds_are_clean_and_pass_their_tests(tmp_path, options):
    script = (
        f"autoreconf -i; mkdir build; cd build; ../configure --enable-werror {shlex.join(options)}"
    )
    shell(f"{script}; make {JOBS} check", clone(tmp_path / "tally"))


def test_the_collector_has_no_data_races(tmp_path):
    """Any report fails it, so the tests' own verdicts, which count on full speed, do not matter."""
    checkout = clone(tmp_path / "tally")
    wrapped = re.findall(r"\*?__wrap_(\w+)\(", (checkout / ORDERING).read_text())
    result = shell(
        f"""
        clang -c $(pkg-config --cflags glib-2.0) -fPIC {ORDERING}; ar rc libordering.a *.o
        autoreconf -i; mkdir build; cd build
        ../configure CC=clang CFLAGS='-O1 -g -fsanitize=thread' LIBS="-L$PWD/.. -lordering" \\
            LDFLAGS=-Wl,--wrap={",--wrap=".join(wrapped)}
        make {JOBS} test-programs
        export TSAN_OPTIONS='ignore_noninstrumented_modules=1 log_path={tmp_path}/race'
        pytest-3 -n 2 -m 'not heavy' ../tests/daemon ../tests/tools/control/record || true
        """,
        checkout,
    )
    assert re.search(r"\b\d{3} passed", result.stdout), "the collector hardly ran"
    assert not [path.read_text() for path in tmp_path.glob("race.*")]


def test_packages_have_no_lintian_errors(packages):
    run_long("lintian", "--fail-on", "error", *packages.glob("*.changes"))


def test_packages_work_in_a_minimal_root(packages, tmp_path):
    root = minimal_root(tmp_path, own_release())
    for package in packages.glob("*.deb"):
        if "dbgsym" not in package.name:
            shutil.copy(package, root.path / "srv")
    root.run("apt-get update; apt-get install -y --no-install-recommends /srv/*.deb")
    assert "md5sum" in root.run(MAIN_JOB).stdout
    root.run(
        """
        getent group tally
        ls /etc/tally/tallyd.conf /lib/systemd/system/tallyd.service /usr/share/man/man1/tally.1.gz
        ls /usr/share/bash-completion/completions/tally /usr/share/zsh/vendor-completions/_tally
        test ! -e /etc/systemd/system/multi-user.target.wants/tallyd.service
        apt-get purge -y tally libtally-events1
        test ! -e /etc/tally
        """
    )


def test_quickstart_demo_works_in_a_minimal_root(demo_root):
    assert "sqlite3VdbeExec" in demo_root[1].stdout
    assert_no_warnings(demo_root[1])


def test_quickstart_test_works_in_a_minimal_root(demo_root):
    assert_no_warnings(demo_root[0].run("TALLY_NO_SKIPS=1 /srv/tally/quickstart test"))


def test_install_outlives_the_checkout(demo_root):
    root, _ = demo_root
    root.run("make -C /srv/tally/build install")
    # The mount hides the checkout for this one script, and the later tests still have it.
    assert "md5sum" in root.run(f"mount -t tmpfs none /srv; {MAIN_JOB}").stdout
    root.run("make -C /srv/tally/build uninstall; test ! -e /usr/local/bin/tally")


def test_demo_uses_sudo_where_users_may_not_profile(demo_root, tmp_path):
    root, _ = demo_root
    root.run(
        """
        apt-get install -y sudo
        useradd tester
        echo 'tester ALL=(ALL) NOPASSWD: ALL' > /etc/sudoers.d/tester
        chown -R tester /srv/tally
        """
    )
    with Guest("amd64", root.path / "usr", root.path, tmp_path) as guest:
        result = guest.run(
            f"""
            test $(cat /proc/sys/kernel/perf_event_paranoid) = 3
            cd {root.path}
            for name in proc sys dev tmp run; do mount -o bind /$name $name; done
            for name in srv/tally/build/demo*; do
                mount -t tmpfs -o uid=1000,mode=700 tmpfs $name
            done
            chroot . /usr/bin/setpriv --reuid 1000 --regid 1000 --init-groups \
                env -i PATH=/usr/bin /srv/tally/quickstart demo
            """,
            timeout=HOURS,
        )
    assert "the record step runs under sudo" in result.stderr
    assert "sqlite3VdbeExec" in result.stdout

"""Fixtures that every end-to-end test may use."""

import functools
import os
import shutil
import tempfile
from pathlib import Path

import pytest
from guest import cross
from guest.machine import Guest
from harness import BUILD, CONDA, built_with, compile_program, record_ahead
from own_cgroup import OwnCgroup
from own_daemon import OwnDaemon

pytest_plugins = ["alone", "exhaustive", "skips"]


@pytest.fixture(autouse=True, scope="session")
def private_environment(tmp_path_factory):
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))
    os.environ["TALLY_BUILD_CACHE_SIZE"] = "0"  # so that a binary which a test removes is gone
    for name in "DEBUGINFOD_URLS", "MAKEFLAGS", "MAKELEVEL":
        os.environ.pop(name, None)


@pytest.fixture(scope="session")
def workload(tmp_path_factory):
    """workload("split.c", FLAG...) is the path of that program, built once."""

    @functools.cache
    def build(source, *flags, compiler="gcc"):
        output = tmp_path_factory.mktemp("workload") / Path(source).stem
        return compile_program(source, output, *flags, compiler=compiler)

    return build


@pytest.fixture(scope="session")
def split_session(workload, tmp_path_factory):
    """A recording of `split 2`, shared between tests: do not change it."""
    return record_ahead(tmp_path_factory.mktemp("split") / "session", workload("split.c"), 2)


@pytest.fixture(scope="session")
def chain_session(workload, tmp_path_factory):
    """A recording of `chain 1 20`, shared between tests: do not change it."""
    return record_ahead(tmp_path_factory.mktemp("chain") / "session", workload("chain.c"), 1, 20)


@pytest.fixture
def root():
    if os.geteuid() != 0:
        pytest.skip("needs root")


@pytest.fixture
def disassembler():
    if not built_with("DISASSEMBLY"):
        pytest.skip("tally was configured with --disable-disassembly")


@pytest.fixture
def cgroup(root):
    with OwnCgroup() as group:
        yield group


@pytest.fixture
def daemon(cgroup, tmp_path):
    """Not yet started. It watches `cgroup`."""
    with OwnDaemon(tmp_path / "store", cgroup) as own:
        yield own


@pytest.fixture
def public_path():
    """A scratch directory that other users can enter and write to."""
    path = Path(tempfile.mkdtemp(prefix="tally-test-"))
    path.chmod(0o777)
    yield path
    shutil.rmtree(path)


@pytest.fixture(scope="session")
def conda_program():
    """conda_program("perf") is the path of conda-forge's build of that program."""

    def find(name):
        if not (CONDA / "bin").is_dir():
            pytest.skip("needs micromamba, to install programs from conda-forge")
        return CONDA / "bin" / name

    return find


@pytest.fixture(scope="session")
def x86_host():
    if os.uname().machine != "x86_64":
        pytest.skip("needs an x86-64 host")


@pytest.fixture(scope="session")
def guest(x86_host, tmp_path_factory):
    """An x86-64 guest with two CPUs and this machine's /usr. Put back what a test changes."""
    with Guest("amd64", "/usr", BUILD, tmp_path_factory.mktemp("guest")) as machine:
        yield machine


@pytest.fixture(scope="session")
def arm64_guest(tmp_path_factory):
    """An arm64 guest with one CPU, hardware counters, and tally built for it."""
    usr, build = cross.sysroot() / "usr", cross.build_tally()
    with Guest("arm64", usr, build, tmp_path_factory.mktemp("arm64")) as machine:
        yield machine


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """The tests of one guest are heavy, and go to one worker so that it boots once."""
    for item in items:
        for name in {"guest", "arm64_guest"}.intersection(item.fixturenames):
            item.add_marker(pytest.mark.heavy)
            item.add_marker(pytest.mark.xdist_group(name))

"""The main job on each kernel, with the programs and the samples on each kind of file system."""

import re

import pytest
from guest.kernels import KERNELS
from guest.machine import Guest
from guest.steady import assert_whole_stacks
from harness import BUILD, compile_program, tally_json

pytestmark = pytest.mark.heavy
PLACES = {"ext4": "/ext4", "btrfs": "/btrfs", "overlayfs": "/ext4/overlay"}
on_each_file_system = pytest.mark.parametrize("place", PLACES.values(), ids=PLACES)


@pytest.fixture(
    scope="module",
    params=[pytest.param(name, marks=pytest.mark.xdist_group(name)) for name in KERNELS],
)
def machine(request, x86_host, tmp_path_factory):
    scratch = tmp_path_factory.mktemp("matrix")
    with Guest("amd64", "/usr", BUILD, scratch, request.param) as guest:
        for work in "work", "first", "other":
            compile_program("steady.c", guest.shared / work, f"-DWORK={work}")
        guest.run(
            """
            mount-new ext4 /ext4
            mount-new btrfs /btrfs
            mkdir /ext4/lower
            for place in /ext4 /btrfs /ext4/lower; do
                for name in steady steady-early steady-late; do cp $SHARED/work $place/$name; done
            done
            mount-new overlay /ext4/overlay /ext4/lower
            """
        )
        yield guest


@on_each_file_system
def test_recording_has_whole_named_stacks(machine, place):
    report = machine.run(f"cd {place}; tally record -F 499 -- ./steady; tally report").stdout
    session = machine.fetch(f"{place}/tally_data")
    assert_whole_stacks(session, f"{place}/steady")
    assert re.search(r" steady +work\n", report)
    unwinder = tally_json("info", "-d", session)["unwinder"]
    assert unwinder == ("copy" if machine.kernel == "5.10" else "bpf")


@pytest.fixture(scope="module")
def store(machine):
    """What the daemon saw of programs in each place, which began before and after it did."""
    machine.run(
        f"""
        for place in {" ".join(PLACES.values())}; do
            $place/steady-early /tmp/go > $place/ready &
            until test -s $place/ready; do sleep 0.1; done
        done
        tally start -d /btrfs/store -F 199
        trap 'tally stop -d /btrfs/store' EXIT
        # An emulator may read libc for longer than the daemon lets samples wait for it.
        for try in 1 2 3 4 5; do
            /ext4/steady
            tally report -d /btrfs/store --comm steady --inclusive | grep -q sort_pair && break
        done
        touch /tmp/go
        wait
        for place in {" ".join(PLACES.values())}; do $place/steady-late; done
        """
    )
    return machine.fetch("/btrfs/store")


@on_each_file_system
@pytest.mark.parametrize("program", ["steady-early", "steady-late"])
def test_daemon_has_whole_named_stacks(store, place, program):
    assert_whole_stacks(store, f"{place}/{program}")


@pytest.fixture(scope="module")
def twins(machine):
    """Two snapshots whose programs differ in nothing but their bytes and their change time."""
    machine.run(
        """
        cd /btrfs
        btrfs subvolume create first
        cp $SHARED/first first/steady
        btrfs subvolume snapshot first other
        cat $SHARED/other > other/steady
        touch -r first/steady other/steady
        test "$(stat -c '%i %s' first/steady)" = "$(stat -c '%i %s' other/steady)"
        for name in first other; do mount-new overlay /ext4/$name /btrfs/$name; done
        mkdir /app
        """
    )
    return machine


@pytest.mark.parametrize("parent", ["/btrfs", "/ext4"], ids=["snapshots", "overlays-of-them"])
def test_programs_at_one_inode_and_one_path_keep_their_own_names(twins, parent):
    (twins.shared / "both.sh").write_text(
        f"""
        for name in first other; do
            unshare -m sh -ec "mount --bind {parent}/$name /app; exec /app/steady" &
            echo $!
        done
        wait
        """
    )
    pids = twins.run(f"tally record -d {parent}/twins -F 499 -- sh $SHARED/both.sh").stdout.split()
    session = twins.fetch(f"{parent}/twins")
    for pid, work in zip(pids, ["first", "other"], strict=True):
        assert_whole_stacks(session, "/app/steady", "--pid", pid, work=work)

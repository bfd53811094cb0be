"""
The main job on each kernel, with programs on each kind of file system. Starting a collector takes
an emulator long, so each kernel has one recording and one daemon.
"""

import re

import pytest
from guest.kernels import KERNELS
from guest.machine import Guest
from guest.steady import assert_whole_stacks
from harness import BUILD, compile_program, report_rows, tally_json

pytestmark = pytest.mark.heavy
PLACES = {"ext4": "/ext4", "btrfs": "/btrfs", "overlayfs": "/ext4/overlay"}
EACH_PLACE = f"for place in {' '.join(PLACES.values())}"
on_each_file_system = pytest.mark.parametrize("place", PLACES.values(), ids=PLACES)

# The programs of two snapshots differ in nothing but their bytes and their change time.
SET_UP = """
mount-new ext4 /ext4
mount-new btrfs /btrfs
mkdir /ext4/lower /app
for place in /ext4 /btrfs /ext4/lower; do
    for name in steady steady-early steady-late; do cp $SHARED/work $place/$name; done
done
mount-new overlay /ext4/overlay /ext4/lower

cd /btrfs
btrfs subvolume create first
cp $SHARED/first first/twin
btrfs subvolume snapshot first other
cat $SHARED/other > other/twin
touch -r first/twin other/twin
test "$(stat -c '%i %s' first/twin)" = "$(stat -c '%i %s' other/twin)"
for name in first other; do mount-new overlay /ext4/$name /btrfs/$name; done
"""

RECORDED = f"""
{EACH_PLACE}; do $place/steady; done
for twin in /btrfs/first /btrfs/other /ext4/first /ext4/other; do
    unshare -m sh -ec "mount --bind $twin /app; exec /app/twin" &
    echo $twin=$!
done
wait
"""


def images(place, program):
    """The records of Linux 6.12.43 give a file on overlayfs its path within its layer."""
    return f"{place}/{program}", *["--image", f"/{program}"] * (place in ("/app", "/ext4/overlay"))


@pytest.fixture(
    scope="module",
    params=[pytest.param(name, marks=pytest.mark.xdist_group(name)) for name in KERNELS],
)
def machine(request, x86_host, tmp_path_factory):
    scratch = tmp_path_factory.mktemp("matrix")
    with Guest("amd64", "/usr", BUILD, scratch, request.param) as guest:
        for work in "work", "first", "other":
            compile_program("steady.c", guest.shared / work, f"-DWORK={work}")
        guest.run(SET_UP)
        yield guest


@pytest.fixture(scope="module")
def recording(machine):
    """The session, and what the programs and the guest's own report printed."""
    (machine.shared / "recorded.sh").write_text(RECORDED)
    script = "cd /ext4/overlay; tally record -F 499 -- sh $SHARED/recorded.sh; tally report"
    output = machine.run(script).stdout
    return machine.fetch("/ext4/overlay/tally_data"), output


def test_stacks_are_unwound_in_every_kernel_that_can(machine, recording):
    info = tally_json("info", "-d", recording[0])
    assert info["unwinder"] == ("copy" if machine.kernel == "5.10" else "bpf"), info


@on_each_file_system
def test_recording_has_whole_named_stacks(recording, place):
    session, output = recording
    assert_whole_stacks(session, *images(place, "steady"))
    assert re.search(r"steady +work\n", output)


@pytest.mark.parametrize("parent", ["/btrfs", "/ext4"], ids=["snapshots", "overlays-of-them"])
def test_programs_at_one_inode_and_one_path_keep_their_own_names(recording, parent):
    session, output = recording
    for work in "first", "other":
        pid = re.search(rf"{parent}/{work}=(\d+)", output)[1]
        assert_whole_stacks(session, *images("/app", "twin"), "--pid", pid, work=work)


@pytest.fixture(scope="module")
def store(machine):
    """What the daemon saw of programs in each place, which began before and after it did."""
    machine.run(
        f"""
        # Naming the kernel's frames holds up an emulator's writer for longer than one flush waits.
        flush() {{ for try in $(seq 20); do tally flush -d /btrfs/store && break; done; }}
        {EACH_PLACE}; do
            $place/steady-early /tmp/go > $place/ready &
            until test -s $place/ready; do sleep 0.1; done
        done
        tally start -d /btrfs/store -F 199
        trap 'tally stop -d /btrfs/store' EXIT
        flush
        # An emulator may read libc for longer than the daemon lets samples wait for it.
        for try in 1 2 3 4 5; do
            /ext4/steady
            tally report -d /btrfs/store --comm steady --inclusive | grep -q sort_pair && break
        done
        touch /tmp/go
        wait
        {EACH_PLACE}; do $place/steady-late; done
        flush
        """
    )
    return machine.fetch("/btrfs/store")


@on_each_file_system
@pytest.mark.parametrize("program", ["steady-early", "steady-late"])
def test_daemon_has_whole_named_stacks(store, place, program):
    assert_whole_stacks(store, *images(place, program))


def test_daemon_samples_growth(store):
    assert report_rows(store, "-e", "growth-bytes")

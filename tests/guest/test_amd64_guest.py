"""What takes a machine of one's own: sysctls, CPU hotplug and counting the whole system."""

import pytest
from guest.machine import AS_USER
from harness import compile_program

PARANOID = "/proc/sys/kernel/perf_event_paranoid"
CPU1 = "/sys/devices/system/cpu/cpu1/online"


@pytest.fixture(scope="module")
def known(guest):
    return compile_program("known.c", guest.shared / "known")


@pytest.fixture
def paranoid(guest):
    yield lambda level: guest.run(f"echo {level} > {PARANOID}")
    guest.run(f"echo 3 > {PARANOID}")


@pytest.mark.parametrize(
    "level, allowed",
    [(3, []), (2, ["record"]), (1, ["record", "kernel"]), (0, ["record", "kernel", "system"])],
)
def test_check_follows_the_paranoid_level(guest, paranoid, level, allowed):
    paranoid(level)
    guest.run(f"{AS_USER} tally check --format json > $SHARED/check", status=0 if allowed else 1)
    rows = {row["ability"]: row for row in guest.json("cat $SHARED/check")["rows"]}
    for ability in "record", "kernel", "system":
        assert rows[ability]["obstacle"] == (None if ability in allowed else "paranoid")
        assert ability in allowed or "sysctl kernel.perf_event_paranoid=" in rows[ability]["reason"]


def test_refusal_comes_before_the_command_runs(guest):
    result = guest.run(f"{AS_USER} tally stat -- echo ran", status=125)
    assert result.stdout == ""
    assert "perf_event_paranoid is 3" in result.stderr


def test_whole_machine_is_counted_by_cpu(guest, known):
    rows = guest.json(
        "tally stat -a --per-cpu -e syscalls:sys_enter_getppid --format json "
        f"-- taskset -c 1 {known} getppid 500"
    )["rows"]
    assert {row["cpu"]: row["value"] for row in rows} == {0: 0, 1: 500}


def test_cpu_list_leaves_the_others_out(guest, known):
    script = "tally stat -C {} -e syscalls:sys_enter_getppid --format json -- taskset -c 1 {}"
    values = [
        guest.json(script.format(cpu, f"{known} getppid 70"))["rows"][0]["value"] for cpu in (0, 1)
    ]
    assert values == [0, 70]


@pytest.mark.parametrize("online_at_start", [True, False])
def test_counting_follows_a_cpu_that_comes_online(guest, known, online_at_start):
    work = f"taskset -c 1 {known} getppid"
    before = f"{work} 100; echo 0 > {CPU1}" if online_at_start else ":"
    (guest.shared / "hotplug.sh").write_text(
        f"""
        {before}
        echo 1 > {CPU1}
        # tally stat looks for new CPUs before it prints an interval.
        lines=$(wc -l < counts)
        until [ $(wc -l < counts) -gt $((lines + 2)) ]; do sleep 0.1; done
        {work} 1000
        """
    )
    lines = guest.run(
        f"""
        echo {int(online_at_start)} > {CPU1}
        tally stat -a -I 100ms -e syscalls:sys_enter_getppid --format csv \
            -o counts -- /busybox/sh -e $SHARED/hotplug.sh
        grep getppid counts
        """
    ).stdout.splitlines()
    # The shell asks for its parent once, on a CPU that is counted.
    assert sum(int(line.split(",")[1]) for line in lines) == 1 + (1100 if online_at_start else 1000)


@pytest.fixture
def host_daemon(guest):
    guest.run(f"echo 1 > {CPU1}; tally start -d /tmp/hotplug -F 99; sleep 2")
    yield
    guest.run("tally stop -d /tmp/hotplug; rm -r /tmp/hotplug")


def test_the_daemon_soon_samples_a_cpu_that_went_and_came_back(guest, host_daemon):
    guest.run(
        f"""
        echo 0 > {CPU1}
        echo 1 > {CPU1}
        sleep 3
        timeout 2 taskset -c 1 /busybox/md5sum /dev/zero || true
        """
    )
    assert guest.json("tally info -d /tmp/hotplug --comm md5sum --format json")["samples"] > 50

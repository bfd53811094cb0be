"""The daemon on a machine of its own, with Debian's perf_event_paranoid of 3."""

import pytest
from guest.machine import AS_USER, Guest
from harness import BUILD, compile_program, run, tally_json

CPU1 = "/sys/devices/system/cpu/cpu1/online"
QUICK_START = "tally start --call-graph=none"
IN_GROUP = "/usr/bin/setpriv --reuid 1000 --regid 1000 --groups 990"


@pytest.fixture(scope="module")
def churn(guest):
    return compile_program("churn.c", guest.shared / "churn")


@pytest.fixture
def machine(guest):
    yield guest
    guest.run(
        f"""
        tally stop || true
        rm -rf /var/lib/tally
        sed -i /^tally:/d /etc/group
        echo 1 > {CPU1}
        """
    )


def samples_by(guest, key, options=""):
    rows = guest.json(f"tally report --daemon --by {key} {options} --format json")["rows"]
    return {row[key]: row["samples"] for row in rows}


def until_sampled(churn, cpu, since):
    """A script that works on that CPU until the daemon has seen it there."""
    report = f"tally report --daemon --since {since} --cpu {cpu} --by symbol 2>&1"
    return f"until {report} | grep -q brief_work; do taskset -c {cpu} {churn} 0 300000; done"


def test_whole_machine_with_what_ran_before_and_a_module_loaded_after(machine, churn):
    machine.run(
        f"""
        {churn} 0 900000000 &
        trap "kill $!" EXIT
        tally start -F 199
        until tally report --daemon --by symbol 2>&1 | grep -q brief_work; do sleep 0.2; done
        """
    )
    machine.run(
        """
        load-modules brd
        until tally export --daemon --format folded 2>&1 | grep -q brd_submit_bio; do
            for i in 1 2 3 4; do dd if=/dev/zero of=/dev/ram0 bs=4k count=4000 conv=fsync; done
        done
        rmmod brd
        """
    )
    folded = machine.run("tally export --daemon --format folded").stdout.splitlines()
    assert any(line.startswith("churn;_start;") and "brief_work" in line for line in folded)
    assert any("brd_submit_bio_[k]" in line for line in folded)
    assert any(";kthread_[k];" in line for line in folded)


def test_cpu_is_sampled_when_it_comes_and_when_it_returns(machine, churn):
    machine.run(f"echo 0 > {CPU1}; tally start; echo 1 > {CPU1}")
    machine.run(until_sampled(churn, 1, "@1"), timeout=300)
    machine.run(f"echo 0 > {CPU1}; sleep 1; echo 1 > {CPU1}; since=$(date +%s); echo $since > t")
    machine.run(until_sampled(churn, 1, "@$(cat t)"), timeout=300)

    status = machine.json("tally status --format json")
    held = int(machine.run(f"grep CapEff /proc/{status['pid']}/status").stdout.split()[1], 16)
    assert bin(held).count("1") == 8 and status["notes"] == []


def test_throttling_is_reported(machine, churn):
    machine.run(
        f"""
        limit=/proc/sys/kernel/perf_event_max_sample_rate
        trap "echo $(cat $limit) > $limit" EXIT
        echo 250 > $limit
        {QUICK_START} -c 1000000
        {churn} 0 1000000
        """
    )
    assert "The kernel throttled sampling" in machine.run("tally report --daemon").stdout
    assert machine.json("tally status --format json")["losses"]["throttle"] > 0


def test_samples_follow_a_step_of_the_clock(machine, churn):
    machine.run(f"{QUICK_START}; {churn} 0 200000; date +%s > t; date -s @$(($(cat t) + 7200))")
    try:
        machine.run(until_sampled(churn, 0, "@$(($(cat t) + 7200))"), timeout=300)
        assert samples_by(machine, "comm", "--until @$(($(cat t) + 60))")["churn"] > 0
        assert len(machine.json("tally info --daemon --format json")["gaps"]) == 1
    finally:
        machine.run("date -s @$(($(date +%s) - 7200))")


def test_group_may_read_and_flush_but_not_stop(machine, churn):
    machine.run(f"{QUICK_START}; {churn} 0 400000; tally stop; echo tally:x:990: >> /etc/group")
    machine.run(QUICK_START)
    assert "Permission denied" in machine.run(f"{AS_USER} tally report", status=1).stderr
    result = machine.run(
        f"{IN_GROUP} sh -ec 'tally flush; tally status; tally report --comm churn'"
    )
    assert "brief_work" in result.stdout and "Permission denied" not in result.stderr
    assert "only root" in machine.run(f"{IN_GROUP} tally stop", status=1).stderr
    machine.run(f"{IN_GROUP} touch /var/lib/tally/mine", status=1)


@pytest.mark.heavy
def test_frozen_disk_stalls_no_sampling_and_a_power_cut_loses_nothing_confirmed(tmp_path):
    with Guest("amd64", "/usr", BUILD, tmp_path) as guest:
        disk = guest.shared / "disk"
        run("/usr/sbin/mkfs.ext4", "-q", disk, "16M")
        churn = compile_program("churn.c", guest.shared / "churn")
        guest.run(
            f"""
            load-modules loop crc32c_generic ext4
            mkdir /mnt
            mount -t ext4 -o loop,commit=600 {disk} /mnt
            {QUICK_START} -d /mnt/store -F 199 --flush-interval 1h
            /usr/sbin/fsfreeze -f /mnt
            {churn} 0 500000
            tally status -d /mnt/store >&2
            /usr/sbin/fsfreeze -u /mnt
            tally flush -d /mnt/store
            """
        )
    run("/usr/sbin/e2fsck", "-y", disk, status=None)
    run("/usr/sbin/debugfs", "-R", f"rdump /store {tmp_path}", disk)
    info = tally_json("info", "-d", tmp_path / "store", "--comm", "churn")
    assert info["samples"] > 20 and info["lost"] == 0


@pytest.mark.heavy
def test_cgroups_are_those_of_version_1_where_perf_event_is_there(tmp_path):
    with Guest("amd64", "/usr", BUILD, tmp_path) as guest:
        churn = compile_program("churn.c", guest.shared / "churn")
        guest.run(
            f"""
            mkdir /v1 /sys/fs/cgroup/unit
            mount -t cgroup -o perf_event none /v1
            mkdir /v1/web
            tally record --call-graph=none --cgroup /web \\
                sh -c 'echo $$ > /v1/web/cgroup.procs; exec {churn} 0 300000'
            """
        )
        rows = guest.json("tally report --by cgroup --format json")["rows"]
        assert [row["cgroup"] for row in rows] == ["/web"]
        assert "is on cgroup v1" in guest.run("tally record --cgroup /unit true", status=125).stderr

"""Hardware counters and the arm64 unwinders, on an emulated CPU that counts exactly."""

import re

import pytest
from guest.cross import HOST, compile_for_arm64
from harness import folded_stacks, report_rows, run, tally_json

LOOPS = 50_000_000
INSTRUCTIONS = 2 * LOOPS
# The emulator takes 8 ns for an instruction, and its cycle counter runs at 1 GHz.
CYCLES = 8 * INSTRUCTIONS


@pytest.fixture(scope="module")
def known(arm64_guest):
    compile_for_arm64("known.c", arm64_guest.shared / "known")
    arm64_guest.run("cp $SHARED/known /tmp")
    return "/tmp/known"


def count(guest, events, command, options=""):
    return guest.json(f"tally stat {options} -e '{events}' --format json -- {command}")["rows"]


def test_cycles_and_instructions_are_counted(arm64_guest, known):
    cycles, instructions = count(arm64_guest, "{cycles,instructions}:u", f"{known} loop {LOOPS}")
    assert instructions["value"] == pytest.approx(INSTRUCTIONS, rel=0.005)
    assert cycles["value"] == pytest.approx(CYCLES, rel=0.005)
    assert instructions["metric_unit"] == "instructions per cycle"
    assert instructions["metric"] == pytest.approx(1 / 8, rel=0.01)


def test_every_spelling_counts_the_same(arm64_guest, known):
    pmu = arm64_guest.run("ls /sys/bus/event_source/devices | grep armv8").stdout.strip()
    events = f"r8:u,{pmu}/inst_retired/u,{pmu}/event=8/u,INST_RETIRED:100000:0:0:1"
    for row in count(arm64_guest, events, f"{known} loop {LOOPS}"):
        assert row["value"] == pytest.approx(INSTRUCTIONS, rel=0.005), row["event"]


@pytest.mark.parametrize("options", ["", "--per-cpu"])
def test_multiplexed_counts_are_scaled(arm64_guest, known, options):
    rows = count(arm64_guest, ",".join(["instructions:u"] * 12), f"{known} loop {LOOPS}", options)
    assert len(rows) == 12
    for row in rows:
        assert 0.3 < row["running"] / row["enabled"] < 0.8
        assert row["raw"] < 0.8 * INSTRUCTIONS
        assert row["value"] == pytest.approx(INSTRUCTIONS, rel=0.15)


@pytest.mark.parametrize(
    "events, reason",
    [
        ("{" + ",".join(["instructions"] * 12) + "}", "does not fit in its group"),
        ("branch-misses", "this CPU does not have that event"),
    ],
)
def test_what_the_pmu_cannot_do_is_explained(arm64_guest, events, reason):
    result = arm64_guest.run(f"tally stat -e '{events}' -- echo ran", status=125)
    assert reason in result.stderr
    assert result.stdout == ""


def test_list_shows_the_hardware_that_is_there(arm64_guest):
    listed = arm64_guest.json("tally list hardware --format json")
    names = {row["event"] for row in listed["rows"]}
    assert {"cycles", "instructions"} <= names
    assert "branch-misses" not in names
    assert [pmu for pmu in listed["pmus"] if pmu["core"] and "event" in pmu["terms"]]


def record(guest, name, options, command):
    """The session, which the host's own tally then reads."""
    guest.run(f"tally record -d {name} {options} -- {command}; cp -r {name} $SHARED")
    return guest.shared / name


def test_cycles_and_instructions_are_sampled_each_at_its_own_period(arm64_guest, known):
    options = "-e cycles/period=5000000/u,instructions/period=1000000/u"
    session = record(arm64_guest, "hardware", options, f"{known} loop {LOOPS}")
    rows = {row["event"]: row for row in report_rows(session) if row["symbol"] == "loop"}
    assert rows["cycles:u"]["samples"] == pytest.approx(CYCLES / 5e6, rel=0.03)
    assert rows["instructions:u"]["samples"] == pytest.approx(INSTRUCTIONS / 1e6, rel=0.03)
    assert rows["instructions:u"]["value"] == pytest.approx(INSTRUCTIONS, rel=0.03)


SIGNED = "-mbranch-protection=pac-ret+leaf"
CHAIN = re.compile(
    r"[^;]*;_start;[^;]*;[^;]*;main;(descend;){20}sort_keys;([^;]*(sort|libc)[^;]*;)+compare;burn"
)


@pytest.mark.parametrize("flag", ["-mbranch-protection=none", SIGNED], ids=["plain", "signed"])
@pytest.mark.parametrize("unwinder", ["copy", "bpf"])
def test_chain_has_exactly_the_expected_stack(arm64_guest, unwinder, flag):
    name = f"{unwinder}-{flag == SIGNED}"
    program = compile_for_arm64("chain.c", arm64_guest.shared / f"chain-{name}", flag)
    assert ("paciasp" in run(f"{HOST}-objdump", "-d", program).stdout) == (flag == SIGNED)
    arm64_guest.run(f"grep -qw paca /proc/cpuinfo; cp {program} /tmp")
    options = f"--unwinder {unwinder} -e cycles -F 299"
    session = record(arm64_guest, name, options, f"/tmp/{program.name} 2 20")
    assert tally_json("info", "-d", session)["unwinder"] == unwinder
    stacks = folded_stacks(session, "--no-inline")
    burning = {";".join(stack): count for stack, count in stacks.items() if stack[-1] == "burn"}
    right = sum(count for stack, count in burning.items() if CHAIN.fullmatch(stack))
    assert right > 300 and right >= 0.995 * sum(burning.values()), burning


def test_allocations_are_marked_and_followed(arm64_guest):
    program = compile_for_arm64("memory/sites.c", arm64_guest.shared / "sites", "-fno-builtin")
    arm64_guest.run(f"cp {program} /tmp; tally record --alloc -d alloc -- ./sites relatives")
    rows = arm64_guest.json("tally report -d alloc -e live-bytes --format json")["rows"]
    assert [row["value"] for row in rows[:2]] == [30_000_000, 10_000_000]

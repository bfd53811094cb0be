"""Events encode as perf and libpfm4 encode them, and each one's name parses back to it."""

import ctypes
import os
import re
import struct
import sys

import pytest
from harness import BUILD, built_with, run, tally, tally_json

HARDWARE = """cycles instructions cache-references cache-misses branch-instructions branch-misses
    bus-cycles stalled-cycles-frontend idle-cycles-backend ref-cycles""".split()
SOFTWARE = """cpu-clock task-clock faults cs migrations minor-faults major-faults alignment-faults
    emulation-faults dummy bpf-output cgroup-switches""".split()
CACHE = """L1-dcache-loads L1-dcache-store-misses L1-dcache-prefetches L1-icache-load-misses
    LLC-stores LLC-prefetch-misses dTLB-load-misses iTLB-loads branch-load-misses
    node-store-misses""".split()
OTHERS = """r1a8 r1a8:k 1:2 cycles:u cycles:kh cs:upp faults:D mem:0x1000 mem:0x1000/2:w
    mem:0x2000:x mem:0x1000/8:rw:u software/config=2/u""".split()
# Without a unit mask, these names of OProfile's are the kernel's generic events on any CPU.
CLASSICS = dict(CPU_CLK_UNHALTED=0, INST_RETIRED=1, RETIRED_INSTRUCTIONS=1, BR_INST_RETIRED=4)


def encode(events, **variables):
    text = "".join(f"{event}\n" for event in events)
    output = run(BUILD / "tests/libevents/encode", input=text, env=os.environ | variables).stdout
    for event, line in zip(events, output.splitlines(), strict=True):
        assert not line.startswith("error"), f"{event}: {line}"
        yield {name: int(value) for name, value in re.findall(r"(\w+)=(\d+)", line)}


def perf_encoding(event, fields):
    """perf prints the fields that are not zero, before it tries to open the event."""
    output = run("perf", "stat", "-vv", "-e", event, "true", status=None).stderr
    block = output.split("perf_event_attr:")[1].split("-----")[0]
    printed = dict(re.findall(r"(\w+)(?: })? +(0x[0-9a-f]+|\d+)\b", block))
    return {field: int(printed.get(field, "0"), 0) for field in fields}


@pytest.mark.parametrize("events", [HARDWARE, SOFTWARE, CACHE, OTHERS], ids=lambda each: each[0])
def test_perf_agrees(events):
    for event, ours in zip(events, encode(events)):
        assert ours == perf_encoding(event, ours), event


def test_perf_agrees_on_a_pmu_from_sysfs():
    if not os.path.exists("/sys/bus/event_source/devices/msr/events/tsc"):
        pytest.skip("needs the msr PMU")
    events = ["msr/tsc/", "msr/event=0x4/", "msr/config=1,config1=7/"]
    for event, ours in zip(events, encode(events)):
        assert ours == perf_encoding(event, ours), event


def test_a_tracepoint_of_each_system_parses_as_listed(root):
    rows = tally_json("list", "tracepoint")["rows"]
    events = list({row["event"].split(":")[0]: row["event"] for row in rows}.values())
    assert len(events) > 10
    assert {each["type"] for each in encode(events)} == {2}


def print_libpfm_encodings(events):
    """Runs in a process of its own, since libpfm4 reads its environment once."""
    library = ctypes.CDLL("libpfm.so.4")
    assert library.pfm_initialize() == 0
    user_and_kernel = 0x9
    for event in events:
        attr = ctypes.create_string_buffer(256)
        if not library.pfm_get_perf_event_encoding(
            event.encode(), user_and_kernel, attr, None, None
        ):
            print(event, *struct.unpack_from("I4xQ40xQ", attr))


@pytest.fixture
def x86_models():
    if os.uname().machine != "x86_64" or not built_with("LIBPFM"):
        pytest.skip("needs libpfm4's tables for x86")


@pytest.mark.parametrize("model", ["skl", "icx", "amd64_fam17h_zen2", "amd64_fam19h_zen3"])
def test_libpfm_agrees_on_every_event_and_unit_mask(x86_models, model):
    forced = {"LIBPFM_FORCE_PMU": model}
    rows = tally_json("list", "--all", "cpu", env=os.environ | forced)["rows"]
    events = [row["event"] for row in rows]
    events += [f"{row['event']}:{mask['name']}" for row in rows for mask in row["unit_masks"]]
    environment = os.environ | forced | {"PYTHONPATH": os.pathsep.join(sys.path)}
    output = run(sys.executable, "-B", __file__, *events, env=environment).stdout
    expected = {
        event: list(map(int, codes)) for event, *codes in map(str.split, output.splitlines())
    }
    assert len(expected) > 100
    expected |= {name: [0, code, 0] for name, code in CLASSICS.items()}
    lower_case = [event.lower() for event in expected]
    for (event, codes), ours in zip(expected.items(), encode(lower_case, **forced)):
        assert [ours["type"], ours["config"], ours["config1"]] == codes, event


def test_known_codes_in_every_notation(x86_models):
    events = """skl::MEM_LOAD_RETIRED:L3_MISS skl::mem_load_retired.l3_miss:upp
        skl::MEM_LOAD_RETIRED:2003:0x20 skl::MEM_LOAD_RETIRED:2003:l3_miss:0:1""".split()
    encodings = list(encode(events, LIBPFM_ENCODE_INACTIVE="1"))
    assert {(each["type"], each["config"]) for each in encodings} == {(4, 0x20D1)}
    assert [each["exclude_kernel"] for each in encodings] == [0, 1, 0, 1]


@pytest.mark.parametrize(
    "event, advice",
    [
        ("MEM_LOAD_RETIRED:L3_MIS", "Did you mean L3_MISS"),
        ("MEM_LOAD_RETIRED", "needs a unit mask\nMEM_LOAD_RETIRED has these: L1_HIT"),
        ("MEM_LOAD_RETIERD:L3_MISS", "MEM_LOAD_RETIRED"),
    ],
)
def test_mistaken_model_events_get_advice(x86_models, event, advice):
    environment = os.environ | {"LIBPFM_FORCE_PMU": "skl"}
    result = tally("stat", "-e", event, "true", status=125, env=environment)
    assert advice in result.stderr


if __name__ == "__main__":
    print_libpfm_encodings(sys.argv[1:])

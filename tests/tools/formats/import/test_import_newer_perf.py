"""What newer perfs write than any that the tests can install."""

import struct
import subprocess

import pytest
from harness import folded_stacks, report_rows, run, tally

SAMPLE, CALLCHAIN_DEFERRED = 9, 22
FLAGS_OFFSET, BUILD_ID_BIT = 40, 34


def piped_records(data):
    at = 16
    while at < len(data):
        kind, _, size = struct.unpack_from("<IHH", data, at)
        yield kind, data[at : at + size]
        at += size


def import_bytes(data, directory):
    (directory / "data").write_bytes(data)
    return tally("import", directory / "data", "-d", directory / "session").stderr


@pytest.fixture
def deferred(root, workload):
    program = workload("names/deferred_callers.c", "-O0", "-fno-omit-frame-pointer")
    result = subprocess.run([program], capture_output=True, timeout=60)
    if result.returncode == 77:
        pytest.skip("needs Linux 6.19, for deferred callchains")
    assert CALLCHAIN_DEFERRED in {kind for kind, _ in piped_records(result.stdout)}
    return result.stdout


def test_deferred_callers_are_joined_with_their_samples(deferred, tmp_path):
    assert "perf deferred" not in import_bytes(deferred, tmp_path)
    stacks = folded_stacks(tmp_path / "session")
    total = sum(kind == SAMPLE for kind, _ in piped_records(deferred))
    assert sum(stacks.values()) == total
    # libc has no frame pointers, so enter_kernel is passed over.
    whole = [n for stack, n in stacks.items() if "main;outer" in ";".join(stack)]
    assert sum(whole) > 0.8 * total
    assert stacks.most_common(1)[0][0][-1].endswith("_[k]")


def test_samples_whose_callers_were_lost_are_kept_and_told_of(deferred, tmp_path):
    kept = [record for kind, record in piped_records(deferred) if kind != CALLCHAIN_DEFERRED]
    told = import_bytes(deferred[:16] + b"".join(kept), tmp_path)
    total = sum(kind == SAMPLE for kind, _ in piped_records(deferred))
    assert f"which perf deferred and did not store: {total}." in told
    assert sum(folded_stacks(tmp_path / "session").values()) == total


def test_build_ids_are_read_when_only_the_tracking_event_asks_for_them(workload, tmp_path):
    path = tmp_path / "perf.data"
    with subprocess.Popen([workload("split.c"), "60"]) as running:
        try:
            options = ["-N", "--no-bpf-event", "--buildid-mmap", "-e", "cpu-clock", "-D", 10]
            run("perf", "record", *options, "-p", running.pid, "-o", path, "sleep", 0.5)
        finally:
            running.kill()
    data = bytearray(path.read_bytes())
    attr_size, attrs, attrs_size = struct.unpack_from("<QQQ", data, 16)
    assert attrs_size == 2 * attr_size
    for index in range(2):
        at = attrs + index * attr_size + FLAGS_OFFSET
        flags = struct.unpack_from("<Q", data, at)[0] & ~(1 << BUILD_ID_BIT)
        struct.pack_into("<Q", data, at, flags | index << BUILD_ID_BIT)
    import_bytes(data, tmp_path)
    assert report_rows(tmp_path / "session")[0]["symbol"] == "sixty"

"""tally import of what perf records, judged by what perf reports."""

import bz2
import os
import re
import shutil
import signal
import struct
import subprocess
from collections import Counter

import pytest
from harness import TALLY, compile_program, folded_stacks, report_rows, run, tally, tally_json

DWARF = ["--call-graph", "dwarf"]
MODES = {
    "flat": [],
    "frame-pointers": ["-g"],
    "dwarf": DWARF,
    "events": ["-g", "-e", "cpu-clock,page-faults/period=1/"],
    "compressed": ["-z", *DWARF],
    "build-ids-in-maps": ["--buildid-mmap"],
    "piped": DWARF,
    "piped-compressed-events": ["-z", "-e", "cpu-clock,page-faults/period=1/"],
}


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch):
    """perf keeps copies of binaries in ~/.debug."""
    monkeypatch.setenv("HOME", str(tmp_path))


def perf_record(path, *command, options=(), perf="perf", piped=False):
    words = [perf, "record", "-q", "--no-bpf-event", "-F", "999"]
    words += [] if "-e" in options else ["-e", "cpu-clock"]
    words += [*options, "-o", "-" if piped else path, "--", *map(str, command)]
    with open(path if piped else os.devnull, "wb") as output:
        subprocess.run(words, stdout=output, check=True, timeout=120)
    return path


def image_name(path):
    return "[kernel]" if path.startswith("[kernel") else os.path.basename(path)


def totals(rows, program):
    """Samples and values by event and image, and within the program by symbol too."""
    sums = Counter()
    for event, image, symbol, samples, value in rows:
        key = (event, image_name(image), symbol if image_name(image) == program.name else "")
        # perf and tally spell the names of stubs differently.
        if not re.fullmatch(r"|burn|compare|descend|sort_keys|main", key[2]):
            key = (*key[:2], "")
        sums[*key, "samples"] += samples
        sums[*key, "value"] += value
    return sums


def perf_rows(path, perf="perf"):
    options = ["--stdio", "--no-children", "-g", "none", "-F", "sample,period,dso,sym", "-t", "|"]
    for line in run(perf, "report", "-i", path, *options).stdout.splitlines():
        if heading := re.match(r"# Samples: .* of event '([a-z-]+)", line):
            event = heading[1]
        elif line.strip() and not line.startswith("#"):
            samples, period, image, symbol = (field.strip() for field in line.split("|"))
            yield event, image, symbol[4:], int(samples), int(period)


def our_rows(session):
    for row in report_rows(session):
        yield row["event"].split(":")[0], row["image"], row["symbol"], row["samples"], row["value"]


def imported(path, *options, **run_options):
    session = path.parent / "session"
    return session, tally("import", path, "-d", session, *options, **run_options).stderr


def symbols(session):
    return {row["symbol"] for row in report_rows(session)}


def check_mode(perf, mode, workload, tmp_path):
    program = workload("chain.c")
    data = tmp_path / "perf.data"
    options = ["-N", *MODES[mode]]
    perf_record(data, program, 0.2, 5, options=options, perf=perf, piped="piped" in mode)
    session, _ = imported(data)

    assert totals(our_rows(session), program) == totals(perf_rows(data, perf), program)
    if "dwarf" in options:
        stacks = [stack for stack in folded_stacks(session, "--no-inline") if stack[-1] == "burn"]
        assert stacks
        for stack in stacks:
            ours = [frame for frame in stack if re.fullmatch("main|descend|sort_keys", frame)]
            assert ours == ["main", *["descend"] * 5, "sort_keys"]
            assert stack[:2] == ("chain", "_start")


@pytest.mark.parametrize("mode", MODES)
def test_counts_agree_with_perf(mode, workload, tmp_path):
    check_mode("perf", mode, workload, tmp_path)


@pytest.mark.heavy
@pytest.mark.parametrize("mode", MODES)
def test_counts_agree_with_the_perf_of_conda_forge(mode, conda_program, workload, tmp_path):
    check_mode(conda_program("perf"), mode, workload, tmp_path)


@pytest.fixture(scope="module")
def recording(workload, tmp_path_factory):
    path = tmp_path_factory.mktemp("perf") / "perf.data"
    return perf_record(path, workload("chain.c"), 0.2, 5, options=["-N", *DWARF])


def test_frame_pointer_stacks_are_kept(workload, tmp_path):
    program = workload("split.c", "-O0", "-fno-omit-frame-pointer")
    session, _ = imported(perf_record(tmp_path / "data", program, 0.2, options=["-N", "-g"]))
    assert folded_stacks(session).most_common(1)[0][0][-2:] == ("main", "sixty")


def test_a_live_pipe_is_read(workload, tmp_path):
    command = ["perf", "record", "-q", "--no-bpf-event", "-e", "cpu-clock", "-o", "-"]
    with subprocess.Popen([*command, workload("split.c"), "0.2"], stdout=subprocess.PIPE) as perf:
        tally("import", "-", "-d", tmp_path / "session", stdin=perf.stdout)
    assert report_rows(tmp_path / "session")[0]["symbol"] == "sixty"


def test_an_interrupt_does_not_lose_a_piped_recording(workload, tmp_path):
    data = perf_record(tmp_path / "data", workload("chain.c"), 0.2, options=DWARF, piped=True)
    content = data.read_bytes()
    command = [TALLY, "import", "-", "-d", tmp_path / "session"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, bufsize=0) as importer:
        importer.stdin.write(content[:-100])
        importer.send_signal(signal.SIGINT)
        importer.communicate(content[-100:])
    assert importer.returncode == 0
    assert report_rows(tmp_path / "session")[0]["symbol"] == "burn"


def test_children_and_running_processes_keep_their_names(workload, tmp_path):
    split, chain = workload("split.c"), workload("chain.c")
    script = f"{split} 0.1 & {chain} 0.1; wait"
    session, _ = imported(perf_record(tmp_path / "data", "sh", "-c", script, options=["-N"]))
    rows = report_rows(session, "--by", "comm,symbol")
    assert {("split", "sixty"), ("chain", "burn")} <= {(r["comm"], r["symbol"]) for r in rows}

    with subprocess.Popen([split, "60"]) as running:
        try:
            options = ["-N", "-p", str(running.pid), *DWARF]
            session, _ = imported(perf_record(tmp_path / "data", "sleep", 0.5, options=options))
        finally:
            running.kill()
    assert folded_stacks(session).most_common(1)[0][0][-2] == "main"


def test_kernel_names_agree_with_perf(root, tmp_path):
    command = ["dd", "if=/dev/zero", "of=/dev/null", "bs=1M", "count=3000", "status=none"]
    for options in ["-N"], ["-z"]:
        data = perf_record(tmp_path / "data", *command, options=options)
        session, _ = imported(data)
        theirs, ours = next(perf_rows(data)), next(our_rows(session))
        assert (ours[1], ours[3]) == ("[kernel]", theirs[3])
        addresses = {}
        for line in open("/proc/kallsyms"):
            addresses[line.split()[2]] = line.split()[0]
        assert addresses[ours[2]] == addresses[theirs[2]]


def test_another_kernel_gets_names_only_from_its_own_kallsyms(root, tmp_path):
    command = ["dd", "if=/dev/zero", "of=/dev/null", "bs=1M", "count=1000", "status=none"]
    data = perf_record(tmp_path / "data", *command, options=["-N"])
    build = re.search(r"(\w+) \[kernel", run("perf", "buildid-list", "-i", data).stdout)[1]
    data.write_bytes(data.read_bytes().replace(bytes.fromhex(build), b"\x11" * 20))

    session, told = imported(data)
    assert "No names for the kernel" in told
    assert "+0x" in report_rows(session, "--image", "[kernel]")[0]["symbol"]
    session, _ = imported(data, "--kallsyms", "/proc/kallsyms")
    assert "+0x" not in report_rows(session, "--image", "[kernel]")[0]["symbol"]


@pytest.mark.parametrize("options", [["-N"], ["-z"]], ids=["by build-id", "by inode"])
def test_a_rebuilt_program_lends_no_names(options, workload, tmp_path):
    program = tmp_path / "program"
    shutil.copy(workload("split.c"), program)
    data = perf_record(tmp_path / "data", program, 0.1, options=options)
    (tmp_path / "old").mkdir()
    program.rename(tmp_path / "old" / "program")
    compile_program("chain.c", program)

    session, told = imported(data)
    assert f"No names for {program}" in told
    assert all("+0x" in row["symbol"] for row in report_rows(session, "--image", "program"))
    session, _ = imported(data, "--symbol-path", tmp_path / "old")
    assert "sixty" in symbols(session)


def test_a_deleted_program_is_found_in_the_cache_of_perf(workload, tmp_path):
    program = shutil.copy(workload("split.c"), tmp_path / "program")
    data = perf_record(tmp_path / "data", program, 0.1, options=["-e", "cpu-clock:u"])
    program.unlink()
    assert "sixty" in symbols(imported(data)[0])


@pytest.mark.heavy
def test_generated_code_is_named_by_its_perf_map(tmp_path):
    script = "function hot(){let x=0;for(let i=0;i<2e8;i++)x^=i*3;return x};hot();hot()"
    command = ["node", "--perf-basic-prof", "--no-logfile-per-isolate", "--logfile=/dev/null"]
    session, _ = imported(perf_record(tmp_path / "data", *command, "-e", script, options=["-N"]))
    top = report_rows(session, "--by", "pid,symbol")[0]
    os.unlink(f"/tmp/perf-{top['pid']}.map")
    assert "hot" in top["symbol"]


def test_the_recording_has_a_date(recording, tmp_path):
    tally("import", recording, "-d", tmp_path)
    written = recording.stat().st_mtime
    inside = tally_json("info", "-d", tmp_path, "--since", f"@{written - 100}")
    assert inside["samples"] == tally_json("info", "-d", tmp_path)["samples"] > 0
    assert inside["unwinder"] == "copy"


def with_u64(data, offset, value):
    return data[:offset] + struct.pack("<Q", value) + data[offset + 8 :]


def data_offset(data):
    return struct.unpack_from("<Q", data, 40)[0]


DAMAGE = {
    "truncated: it ends within its header": lambda data: data[:50],
    "truncated: it has": lambda data: data[: len(data) // 2],
    "and its header tells of": lambda data: data[:-10],
    "perf record was killed": lambda data: with_u64(data, 48, 0),
    "a record has a size of 0": lambda data: with_u64(data, data_offset(data), 9),
    "big-endian": lambda data: data[7::-1] + data[8:],
    "recorded on s390_x": lambda data: data.replace(os.uname().machine.encode()[:6], b"s390_x"),
    "unpack it with gzip": lambda data: b"\x1f\x8b" + data,
    "unpack it with bzip2": lambda data: bz2.compress(data, 1),
    "not a profile": lambda data: b"\x7fELF" + data,
    "neither a perf.data nor folded stacks": lambda data: data[8:],
    "it is empty": lambda data: b"",
}


def snapshot(directory):
    return {path: path.is_file() and path.read_bytes() for path in directory.rglob("*")}


@pytest.mark.parametrize("cause", DAMAGE)
def test_a_bad_file_is_named_and_changes_nothing(cause, recording, tmp_path):
    session, bad = tmp_path / "session", tmp_path / "bad.data"
    for _ in range(2):
        tally("import", "-", "-d", session, input="app;main 1\n")
    before = snapshot(session)
    bad.write_bytes(DAMAGE[cause](recording.read_bytes()))

    told = tally("import", bad, "-d", session, status=1).stderr
    assert cause in told and str(bad) in told
    assert snapshot(session) == before
    tally("import", bad, "-d", tmp_path / "new", status=1)
    assert not (tmp_path / "new").exists()


def test_a_stray_record_between_two_events_is_damage(tmp_path):
    def record(kind, body):
        return struct.pack("<IHH", kind, 2, 8 + len(body)) + body

    def event(config, number):
        ip_tid_time_id, sample_id_all = 0x47, 1 << 18
        attr = struct.pack("<II5Q", 1, 128, config, 1000, ip_tid_time_id, 0, sample_id_all)
        return record(64, attr.ljust(128, b"\0") + struct.pack("<Q", number))

    stray_comm = record(3, struct.pack("<II8sIIQQ", 5, 5, b"x", 5, 5, 10, 999))
    sample = record(9, struct.pack("<QIIQQ", 0x1000, 5, 5, 20, 1))
    data = tmp_path / "data"
    head = struct.pack("<8sQ", b"PERFILE2", 16)
    data.write_bytes(head + event(0, 1) + stray_comm + event(1, 2) + sample)
    session, told = imported(data, status=1)
    assert "belongs to none of its events" in told and not session.exists()


def test_a_pipe_that_breaks_late_changes_nothing(workload, tmp_path):
    data = perf_record(tmp_path / "data", workload("chain.c"), 0.2, options=DWARF, piped=True)
    os.truncate(data, data.stat().st_size - 3)
    session, told = imported(data, status=1)
    assert "truncated" in told and not session.exists()


def test_a_file_cannot_come_through_a_pipe(recording, tmp_path):
    script = 'cat "$1" | "$2" import - -d "$3"'
    told = run("sh", "-c", script, "-", recording, TALLY, tmp_path, status=1).stderr
    assert "name the file" in told


def test_a_directory_of_perf_is_refused_by_name(workload, tmp_path):
    data = perf_record(tmp_path / "data", workload("split.c"), 0.05, options=["-N", "--threads"])
    for path in data, data / "data":
        assert "--threads" in tally("import", path, "-d", tmp_path / "new", status=1).stderr


def test_lost_samples_count_once(workload, tmp_path):
    """The workload stops perf for a while, so that its ring overflows."""
    script = f"kill -STOP $PPID; {workload('split.c')} 0.2; kill -CONT $PPID; sleep 0.2"
    data = perf_record(tmp_path / "data", "sh", "-c", script, options=["-N", "-m", "8", *DWARF])
    session, _ = imported(data)
    statistics = run("perf", "report", "-i", data, "--stats").stdout
    lost = int(re.findall(r"LOST_SAMPLES events: +(\d+)", statistics)[-1])
    assert lost > 100
    assert tally_json("info", "-d", session)["lost"] == lost

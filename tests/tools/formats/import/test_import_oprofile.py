"""tally import of OProfile's sessions, judged by what its own opreport printed."""

import os

import pytest
from harness import folded_stacks, report_rows, tally, tally_json


def imported(path, *options, **run_options):
    session = path.parent / "session"
    return session, tally("import", path, "-d", session, *options, **run_options).stderr


def write_kallsyms(example):
    """The recorded kernel's symbols, as far as flat.details.txt tells of them."""
    base = 0xFFFFFFFF81000000
    symbols = {base: "_stext"}
    for line in (example / "flat.details.txt").read_text().splitlines():
        if "/proc/kallsyms" in line:
            symbols[base + int(line.split()[0], 16)] = line.split()[-1]
    path = example / "kallsyms"
    path.write_text("".join(f"{address:x} T {symbols[address]}\n" for address in sorted(symbols)))
    return path


def samples_by(session, keys, *options):
    rows = report_rows(session, "--by", keys, *options)
    return {tuple(row[key] for key in keys.split(",")): row["samples"] for row in rows}


def test_flat_counts_are_exact(example):
    options = ["--symbol-path", example, "--kallsyms", write_kallsyms(example)]
    session, _ = imported(example / "flat", *options)
    lines = [line.split() for line in (example / "flat.symbols.txt").read_text().splitlines()]
    assert samples_by(session, "symbol") == {(words[3],): int(words[0]) for words in lines}
    top = report_rows(session)[0]
    assert (top["event"], top["value"]) == ("CPU_CLK_UNHALTED", 1205 * 1000000)


@pytest.mark.parametrize("options, answer", [("-l", "symbols"), ("-gdf", "details")])
def test_opreport_prints_what_the_original_did(options, answer, example, old):
    kallsyms = write_kallsyms(example)
    session, _ = imported(example / "flat", "--symbol-path", example, "--kallsyms", kallsyms)
    text = old("opreport", "--session-dir", session, "-p", example, "-n", options).stdout
    assert text == (example / f"flat.{answer}.txt").read_text()


def test_opreport_reads_the_original_directory(example, old):
    root = example.parent.parent
    text = old("opreport", "--session-dir", example / "arcs", "-R", root, "-cgf").stdout
    for line in (example / "arcs.callgraph.txt").read_text().splitlines()[1:3]:
        without_application = line.replace("/srv/example/chain       ", "", 1)
        assert f"\n{without_application}\n" in text


def test_opreport_shows_the_cpus_that_were_kept_apart(example, old):
    text = old("opreport", "--session-dir", example / "arcs", "-p", example, "-l").stdout
    assert "Samples on CPU 0\nSamples on CPU 1\n" in text
    assert "\n2        100.000  1999     99.8003  chain                    burn\n" in text


def test_arcs_stay_arcs(example):
    session, _ = imported(example / "arcs", "--sysroot", example.parent.parent)
    assert tally_json("info", "-d", session)["samples"] == 2005
    stacks = folded_stacks(session, "--no-inline")
    assert stacks["chain", "burn"] == 2001
    assert all(len(stack) == 2 for stack in stacks)

    callers = tally("report", "-d", session, "--callers", "burn").stdout
    assert "libc.so.6" in callers
    text = tally("export", "-d", session, "--format", "callgrind").stdout
    calls = [int(line[6:].split()[0]) for line in text.splitlines() if line.startswith("calls=")]
    assert max(calls) == 2003


def test_threads_and_cpus_are_kept(example):
    session, _ = imported(example / "arcs")
    expected = {(17951, 17951, 0): 2, (17951, 17951, 1): 2003}
    assert samples_by(session, "pid,tid,cpu") == expected


def test_a_changed_binary_and_an_unknown_kernel_get_no_names(example):
    os.utime(example / "split", (0, 1))
    session, told = imported(example / "flat", "--symbol-path", example)
    assert "No names for /srv/example/split" in told and "No names for the kernel" in told
    assert all("+0x" in row["symbol"] for row in report_rows(session))
    assert samples_by(session, "image") == {("/srv/example/split",): 2003, ("[kernel]",): 3}


@pytest.mark.parametrize("within", ["samples", "samples/current", "samples/current/"])
def test_any_level_of_the_directory_will_do(within, example):
    tally("import", f"{example}/flat/{within}", "-d", example / "session")
    assert tally_json("info", "-d", example / "session")["samples"] == 2006


@pytest.mark.parametrize(
    "cause, damage",
    [
        ("truncated", lambda data: data[:1000]),
        ("ends after 0 bytes", lambda data: b""),
        ("not one of OProfile's", lambda data: b"text" + data[4:]),
        ("version 0x12", lambda data: data[:4] + b"\x12" + data[5:]),
        ("big-endian", lambda data: data[:4] + data[7:3:-1] + data[8:]),
        ("damaged", lambda data: data[:76] + b"\xff\xff" + data[78:]),
    ],
)
def test_a_bad_sample_file_is_named(cause, damage, example):
    victim = max((example / "flat").rglob("CPU_CLK*"))
    victim.write_bytes(damage(victim.read_bytes()))
    session, told = imported(example / "flat", status=1)
    assert cause in told and str(victim) in told
    assert not session.exists()


def test_another_directory_is_refused(tmp_path):
    (tmp_path / "empty").mkdir()
    assert "none of OProfile's sample files" in imported(tmp_path / "empty", status=1)[1]

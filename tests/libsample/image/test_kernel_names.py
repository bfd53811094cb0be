"""Names for the kernel, its modules and BPF programs."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from harness import record, report_rows, run, tally, tally_json
from symbols import PROGRAMS

RANDOM = ["dd", "if=/dev/urandom", "of=/dev/null", "bs=1M", "count=50"]


def test_kernel_is_named_alike_with_and_without_its_cache(root, tmp_path):
    environment = {**os.environ, "XDG_CACHE_HOME": str(tmp_path / "cache")}
    for session in tmp_path / "cold", tmp_path / "warm":
        rows = report_rows(record(session, *RANDOM, env=environment))
        assert any(row["image"] == "[kernel]" and "chacha" in row["symbol"] for row in rows[:3])
        assert {file.stat().st_mode & 0o077 for file in (tmp_path / "cache/tally").iterdir()} == {0}


def test_vmlinux_gives_lines_only_if_it_is_the_recorded_kernel(root, tmp_path):
    session = record(tmp_path / "session", *RANDOM)
    images = tally_json("info", "-d", session)["images"]
    (build_id,) = [image["build_id"] for image in images if image["path"] == "[kernel]"]
    source, vmlinux = tmp_path / "kernel.c", tmp_path / "vmlinux"
    source.write_text('\n\nvoid _start(void) { __asm__(".skip 48 << 20"); }')
    options = ["--by", "line", "--image", "*kernel]", "--vmlinux", vmlinux]
    for identity, place in (build_id, (str(source), 3)), ("1234", (None, None)):
        run("gcc", "-g", "-nostdlib", f"-Wl,--build-id=0x{identity}", source, "-o", vmlinux)
        hottest = report_rows(session, *options)[0]
        assert (hottest["file"], hottest["line"]) == place
    vmlinux.unlink()


@pytest.fixture
def runs_bpf(root, workload):
    if Path("/proc/sys/net/core/bpf_jit_enable").read_text() == "0\n":
        pytest.skip("needs the kernel's BPF compiler")
    return workload(PROGRAMS / "runs_bpf.c")


def hottest_code(session):
    row = report_rows(session)[0]
    return row["image"], row["symbol"]


def test_bpf_program_is_named_after_it_is_gone(runs_bpf, tmp_path):
    if tally("record", "-d", tmp_path / "session", runs_bpf, status=None).returncode == 77:
        pytest.skip("needs BPF")
    image, symbol = hottest_code(tmp_path / "session")
    assert image == "[bpf]" and re.fullmatch(r"bpf_prog_[0-9a-f]{16}_counts", symbol)


def test_bpf_program_loaded_earlier_has_its_name_in_kallsyms(runs_bpf, tmp_path):
    with subprocess.Popen([runs_bpf, "for ever"], stdout=subprocess.PIPE) as process:
        try:
            if not process.stdout.readline():
                pytest.skip("needs BPF")
            tally("record", "-d", tmp_path / "session", "-p", process.pid, "--duration", "500ms")
            kallsyms = Path("/proc/kallsyms").read_text()
        finally:
            process.kill()
    image, symbol = hottest_code(tmp_path / "session")
    assert image == "[bpf]" and f" {symbol}\t[bpf]" in kallsyms


@pytest.mark.heavy
def test_module_that_is_loaded_meanwhile_is_named(guest):
    work = "insmod /modules/brd.ko; dd if=/dev/zero of=/dev/ram0 bs=4k count=4000 oflag=direct"
    guest.run(f"tally record -d module --call-graph=fp -- /busybox/sh -c '{work}'; rmmod brd")
    stacks = guest.run("tally export -d module --format folded").stdout
    assert re.search(r"submit_bio\w*_\[k\];brd_submit_bio_\[k\]", stacks)
    images = guest.json("tally info -d module --format json")["images"]
    # A module that is sampled as it starts is a second image, larger by its code for starting.
    (build_id,) = {image["build_id"] for image in images if image["path"] == "[brd]"}
    assert build_id

"""PHP's frames on every version, against what PHP itself says."""

import json
import shutil
import socket
import struct
import subprocess
from collections import Counter

import pytest
from daemon.runtimes.judging import judge_churn, judge_shapes
from daemon.runtimes.php.phps import (
    DEBIAN_RELEASES,
    PROGRAMS,
    VERSIONS,
    debian_files,
    debian_php,
    find_php,
    twig_command,
)
from daemon.runtimes.stored_stacks import (
    frames_in,
    is_in_order,
    names_of,
    stored_stacks,
    sums_by_names,
)
from harness import SOURCE, compile_program, run, tally
from own_daemon import wait_for

PHP = "[php]"
SPIN = "Shop\\spin"
SHAPES = "split methods callback frameless generators fibers größe_計算 deep".split()
with_and_without_opcache = pytest.mark.parametrize("opcache", [False, True])


@pytest.fixture(params=[pytest.param(version, marks=pytest.mark.heavy) for version in VERSIONS])
def php(request):
    return find_php(request.param)


def test_layout_is_that_of_the_headers(php, tmp_path):
    flags = [f"-I{php.headers}/{folder}" for folder in ("", "main", "Zend", "TSRM")]
    flags += ["-w", "-D_GNU_SOURCE", f"-I{SOURCE}"]
    printer = compile_program(PROGRAMS.parent / "print_layout.c", tmp_path / "printer", *flags)
    assert run(printer).stdout.strip() in (SOURCE / "daemon/runtimes/php/recognise.c").read_text()


@with_and_without_opcache
def test_stacks_are_the_backtraces_and_keep_their_shares(php, opcache, bpf, tmp_path):
    command = *php.command(opcache), PROGRAMS / "shapes.php", 0.1, *SHAPES
    session, output = bpf.record(tmp_path, *command)
    stacks = stored_stacks(session)
    found = judge_shapes(PHP, SPIN, stacks, output)
    assert max(map(len, found)) == 1000
    callers = {stack[-1][0]: count for stack, count in found.items()}
    three, one = callers["Shop\\three"], callers["Shop\\one"]
    assert three / (three + one) == pytest.approx(0.75, abs=0.05)

    source, lines = (PROGRAMS / "shapes.php").read_text().splitlines(), Counter()
    for stack, count in stacks.items():
        frames = frames_in(PHP, stack)
        if frames and frames[-1].name == SPIN:
            lines[source[frames[-1].line - 1].strip()] += count
            if "usort" in names_of(stack) and not stack.cut:
                order = ["^usort$", "^execute_ex$", "^zend_call_function$", "closure"]
                assert is_in_order(order + ["^array_map$", "^execute_ex$"], names_of(stack))
    assert sum(n for line, n in lines.items() if "$i" in line) > 0.9 * lines.total()
    assert lines.most_common(1)[0][0].startswith("$sum =")


@pytest.mark.heavy
@pytest.mark.user_sampling
def test_without_privilege(unprivileged, tmp_path):
    command = (*find_php("8.5").command(), PROGRAMS / "shapes.php", 0.2, "callback", "generators")
    session, output = unprivileged.record(tmp_path, *command)
    judge_shapes(PHP, SPIN, stored_stacks(session), output)


@pytest.mark.heavy
def test_code_from_the_jit_has_its_callers(bpf, tmp_path):
    jit = "-d", "opcache.jit=tracing", "-d", "opcache.jit_buffer_size=16M"
    command = (*find_php("8.4").command(True), *jit, PROGRAMS / "shapes.php", 0.1, *SHAPES[:3])
    session, output = bpf.record(tmp_path, *command)
    assert sum(judge_shapes(PHP, SPIN, stored_stacks(session), output).values()) > 500


def ask_fpm(path, **parameters):
    """One FastCGI request."""
    BEGIN, PARAMETERS, INPUT, RESPONDER = 1, 4, 5, 1
    pairs = b"".join(
        struct.pack(">II", len(name) | 1 << 31, len(value) | 1 << 31) + name + value
        for name, value in ((name.encode(), str(v).encode()) for name, v in parameters.items())
    )
    records = (BEGIN, struct.pack(">H6x", RESPONDER)), (PARAMETERS, pairs)
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(str(path))
        for kind, body in *records, (PARAMETERS, b""), (INPUT, b""):
            connection.sendall(struct.pack(">BBHH2x", 1, kind, 1, len(body)) + body)
        return connection.makefile("rb").read()


FPM_SETTINGS = """
error_log = {0}/log
[pool]
listen = {0}/socket
pm = static
pm.max_children = 2
env[SCRATCH] = {0}
"""


@pytest.mark.heavy
@with_and_without_opcache
@pytest.mark.parametrize("version", DEBIAN_RELEASES)
def test_requests_to_a_running_fpm_keep_their_own_names(version, opcache, bpf, daemon, public_path):
    php = find_php(version)
    (public_path / "settings").write_text(FPM_SETTINGS.format(public_path))
    command = *php.command(opcache, php.fpm), "-F", "-R", "-y", public_path / "settings"
    daemon.cgroup.start(*command, stderr=subprocess.DEVNULL)
    wait_for((public_path / "socket").exists)
    daemon.start("-F", 4999)
    script = {"SCRIPT_FILENAME": PROGRAMS / "request.php", "REQUEST_METHOD": "GET"}
    for number in range(1000000, 1000600):
        assert b"served" in ask_fpm(public_path / "socket", NUMBER=number, **script)
    daemon.flush()
    assert judge_churn(PHP, stored_stacks(daemon.directory)) > 100


@pytest.mark.heavy
def test_shares_in_twig_agree_with_its_own_clock(bpf, tmp_path):
    command = *twig_command(), 1.5
    session, output = bpf.record(tmp_path, *command)
    names, spent = sums_by_names(PHP, stored_stacks(session, "weight")), json.loads(output)
    times = {work: sum(n for stack, n in names.items() if work in stack) for work in spent}
    share = times["compile"] / sum(times.values())
    assert share == pytest.approx(spent["compile"] / sum(spent.values()), abs=0.05)
    order = ("^compile$", r"^Twig\\Environment::compileSource$", r"^Twig\\Lexer::", "^preg_match")
    assert any(is_in_order(order, stack) for stack in names)


@pytest.mark.parametrize(
    "flags, reason",
    [
        (['-DVERSION="7.4.33"'], "8.1 to 8.5"),
        (['-DVERSION="8.5.0alpha1"'], "8.1 to 8.5"),
        (['-DVERSION="8.6.0"'], "8.1 to 8.5"),
        (['-DVERSION="8.4.1"', "-DTHREAD_SAFE"], "not thread-safe"),
    ],
)
def test_unknown_build_gets_native_frames_and_one_note(bpf, workload, tmp_path, flags, reason):
    session, _ = bpf.record(tmp_path, workload(PROGRAMS / "impostor.c", "-rdynamic", *flags))
    report = tally("report", "-d", session).stdout
    (note,) = [line for line in report.splitlines() if "PHP" in line]
    assert reason in note and "execute_ex" in report


def test_arm64(arm64_guest):
    usr = shutil.copytree(debian_files("8.2", "arm64"), arm64_guest.shared / "php", symlinks=True)
    php = " ".join(map(str, debian_php(usr, "8.2").command()))
    shapes = f"{php} {PROGRAMS}/shapes.php 0.3 callback generators deep"
    output = arm64_guest.run(
        f"tally record -d php-shapes -F 199 {shapes}; cp -r php-shapes $SHARED"
    )
    judge_shapes(PHP, SPIN, stored_stacks(arm64_guest.shared / "php-shapes"), output.stdout)

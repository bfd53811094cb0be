"""OProfile's commands, run as its users' scripts run them."""

import os
import re
import subprocess
from collections import Counter

import pytest
from harness import WORKLOADS, folded_stacks, report_rows, run, tally, tally_json

NAMES = "operf ocount opreport opannotate opgprof oparchive ophelp opcontrol".split()
RULE = "-" * 79 + "\n"


@pytest.fixture(scope="module")
def place(old, workload, tmp_path_factory):
    """Where operf ran split and chain at once, after a run of split alone."""
    place = tmp_path_factory.mktemp("operf")
    split, chain = workload("split.c"), workload("chain.c")
    old("operf", split, 0.2, cwd=place)
    script = f"{split} 0.4 & {chain} 0.4 3; wait"
    old("operf", "--callgraph", "-l", "--vmlinux=x", "sh", "-c", script, cwd=place)
    return place


@pytest.fixture
def opreport(old, place):
    return lambda *arguments, **options: old("opreport", *arguments, cwd=place, **options)


def symbol_counts(text):
    counts = Counter()
    for line in text.splitlines():
        counts[line.split()[-1]] += int(line.split()[0])
    return counts


def ours(place, *options):
    rows = report_rows(place / "oprofile_data", "--by", "symbol", *options)
    return {row["symbol"]: row["samples"] for row in rows}


def total(place, *options):
    return sum(ours(place, *options).values())


def test_the_summary_nests_images_under_applications(opreport, place):
    lines = opreport().stdout.splitlines()
    assert re.fullmatch(r"CPU: .+, speed \d+ MHz \(estimated\)", lines[0])
    assert re.fullmatch(r"Counted cpu-clock events \(.+\) with .* 0x00 \(.+\) count \d+", lines[1])
    assert lines[2:5] == ["cpu-clock:1001001|", "  samples|      %|", "-" * 18]
    programs = [line for line in lines[5:] if not line.startswith("\t")]
    assert all(re.fullmatch(r"[ \d]{9} [ \d.]{7} \S+", line) for line in programs)
    counts = symbol_counts("\n".join(programs))
    assert counts["chain"] == total(place, "--comm", "chain")
    assert counts.total() == total(place)


def test_columns_depend_on_the_data(opreport, workload):
    def heading(*options):
        return re.split(r"  +", opreport(*options).stdout.splitlines()[2])

    assert heading("-l") == ["samples", "%", "image name", "app name", "symbol name"]
    assert heading("-lx", workload("split.c")) == ["samples", "%", "symbol name"]
    expected = ["vma", "samples", "cum. samples", "%", "cum. %", "linenr info", "symbol name"]
    assert heading("-lxwag", "split") == expected


@pytest.mark.parametrize(
    "words, options",
    [
        ("split", "--process split"),
        ("image:spl*,chain", "--process split --process chain"),
        ("IMAGE:split lib-image:split", "--image split"),
        ("image:split,chain image-exclude:split", "--process chain"),
        ("cpu:all event:CPU_CLK_UNHALTED unit-mask:0x0", ""),
        ("session:current,previous session-exclude:previous", ""),
    ],
)
def test_specifications_choose_samples(words, options, opreport, place):
    counts = symbol_counts(opreport("-nl", *words.split()).stdout)
    assert counts.total() == total(place, *options.split())


def test_threads_and_cpus_can_be_chosen(opreport, place):
    top = report_rows(place / "oprofile_data", "--by", "pid,cpu")[0]
    for tag in "tgid", "tid":
        text = opreport("-nl", f"{tag}:{top['pid']}", f"cpu:{top['cpu']}").stdout
        assert symbol_counts(text).total() == top["samples"]
    assert "split" not in symbol_counts(opreport("-n", "lib-image-exclude:split", "-mlib").stdout)


def test_separated_threads_stand_side_by_side(old, workload, tmp_path):
    def opreport(*options):
        return old("opreport", "--session-dir", tmp_path, "split", *options).stdout.splitlines()

    script = "{0} 0.1; {0} 0.2".format(workload("split.c"))
    old("operf", "-d", tmp_path, "--separate-thread", "sh", "-c", script)
    rows = report_rows(tmp_path, "--by", "tid,symbol", "--process", "split")
    tids, counts = zip(*sorted((r["tid"], r["samples"]) for r in rows if r["symbol"] == "sixty"))
    lines = opreport("-i", "sixty")
    assert lines[2:4] == [f"Processes with a thread ID of {tid}" for tid in tids]
    assert lines[5].split() == [str(counts[0]), "100.000", str(counts[1]), "100.000", "sixty"]
    assert opreport()[4] == "".join(f"{f'tid:{tid}':>17}|" for tid in tids)
    assert opreport("-ni", "sixty", "--merge=tgid")[0].split()[::2] == [str(sum(counts)), "sixty"]

    old("operf", "-d", tmp_path, "sh", "-c", script)
    assert opreport("-l")[2].count("samples") == 1


def test_symbols_are_filtered_and_sorted(opreport, place):
    counts = ours(place)
    text = opreport("-n", "-i", "sixty,ten", "--sort=symbol", "--reverse-sort").stdout
    assert list(symbol_counts(text).items()) == [(name, counts[name]) for name in ("ten", "sixty")]
    assert sum(float(line.split()[1]) for line in text.splitlines()) == pytest.approx(100)
    whole = opreport("-n", "-%", "-i", "burn").stdout
    assert float(whole.split()[1]) == pytest.approx(100 * counts["burn"] / total(place), abs=1e-4)
    assert list(symbol_counts(opreport("-nl", "-t", "35%").stdout)) == ["burn"]
    assert "burn" not in opreport("-nl", "-e", "burn").stdout


def test_two_sessions_are_compared(opreport):
    lines = opreport("-l", "{", "session:previous", "}", "{", "}").stdout.splitlines()
    assert lines[2].startswith("samples  %        diff %    image name")
    change = {line.split()[-1]: line.split()[2] for line in lines[3:]}
    assert change["burn"] == "+++" and -75 < float(change["sixty"]) < -25
    backwards = opreport("-nl", "{", "}", "{", "session:previous", "}").stdout
    assert re.search(r"^0 +0 +--- +chain +chain +burn$", backwards, re.MULTILINE)


def test_callers_and_callees_come_from_the_stacks(opreport, place):
    blocks = opreport("-c", "-i", "descend", "chain").stdout.split(RULE)
    stacks = folded_stacks(place / "oprofile_data", "--no-inline", "--process", "chain")
    pairs = Counter()
    for stack, count in stacks.items():
        for pair in zip(stack[1:], stack[2:]):
            pairs[pair] += count
    callers, callees = re.split(r"^\d.* descend\n", blocks[1], flags=re.MULTILINE)
    assert symbol_counts(callers) == {name: pairs[name, "descend"] for name in ("main", "descend")}
    assert symbol_counts(callees)["sort_keys"] == pairs["descend", "sort_keys"]
    assert "descend [self]\n" in callees and len(blocks) == 3


@pytest.mark.heavy
def test_gprof2dot_reads_the_call_graph(opreport, conda_program, place):
    text = opreport("-cgf").stdout
    graph = run(conda_program("gprof2dot"), "-f", "oprofile", input=text).stdout
    assert re.search(r':compare" -> "[^"]*:burn"', graph)
    own = re.search(r'label="[^"]*\\nburn\\n[\d.]+%\\n\(([\d.]+)%\)', graph)[1]
    assert own == f"{100 * ours(place)['burn'] / total(place):.2f}"


@pytest.mark.heavy
def test_op2calltree_reads_the_details(opreport, place, tmp_path):
    run("op2calltree", input=opreport("-gdf").stdout, cwd=tmp_path)
    text = (tmp_path / "oprof.out.split").read_text()
    # A sample inside execve has the new name, but no executable is mapped yet for --process.
    assert f"summary: {total(place, '--comm', 'split')}\n" in text
    sixty = text.split("fn=sixty\n")[1].split("fn=")[0]
    costs = re.findall(r"^0x\w+ 19 (\d+)$", sixty, re.MULTILINE)
    assert sum(map(int, costs)) == ours(place)["sixty"]


def test_opannotate_puts_samples_beside_source_and_assembly(old, place, workload, tmp_path):
    samples, program = ours(place)["sixty"], workload("split.c")
    share = f"{samples:6} {100 * samples / total(place, '--process', 'split'):7.4f}"
    source = (WORKLOADS / "split.c").read_text().splitlines()
    line = f"{share} :{source[18]} /* sixty total: {share} */"
    text = old("opannotate", "--source", program, cwd=place).stdout
    assert f"\n{' ' * 15}:{source[17]}\n{line}\n" in text

    old("opannotate", "-s", "-o", tmp_path, "--include-file=*/split.c", program, cwd=place)
    (copy,) = (path for path in tmp_path.rglob("*") if path.is_file())
    assert copy.read_text().splitlines()[18] == line

    text = old("opannotate", "--assembly", "-i", "sixty", program, cwd=place).stdout
    address = re.search(r"(\w+) T sixty", run("nm", program).stdout)[1]
    assert f"\n{address} <sixty>: /* sixty total: {share} */\n" in text
    assert sum(map(int, re.findall(r"^ +(\d+) +[\d.]+ : +\w+:\t", text, re.M))) == samples


def test_opgprof_writes_for_gprof(old, place, workload, tmp_path):
    program = workload("split.c")
    old("opgprof", "--session-dir", place / "oprofile_data", program, cwd=tmp_path)
    assert re.search(r"name *\n.* sixty\n", run("gprof", "-bp", program, cwd=tmp_path).stdout)


def test_an_archive_reads_without_the_program(old, workload, tmp_path):
    program = tmp_path / "program"
    run("cp", workload("split.c"), program)
    old("operf", "./program", 0.2, cwd=tmp_path)
    assert f"{program}\n" in old("oparchive", "--list-files", cwd=tmp_path).stdout
    before = old("opreport", "-gdf", "./program", cwd=tmp_path).stdout
    old("oparchive", "-o", "saved", "./program", cwd=tmp_path)
    run("rm", "-r", program, tmp_path / "oprofile_data")
    assert old("opreport", "-gdf", "archive:saved", cwd=tmp_path).stdout == before


def test_cycles_fall_back_to_the_timer_and_say_so(old, workload, tmp_path):
    has_counters = tally("stat", "-e", "cycles:u", "true", status=None).returncode == 0
    event = "CPU_CLK_UNHALTED:2000000:0:0:1"
    told = old("operf", "-d", tmp_path, "-e", event, workload("split.c"), 0.2).stderr
    assert ("timer" in told) != has_counters
    assert old("opreport", "--session-dir", tmp_path, "-nl").stdout.split("\n")[0].endswith("sixty")
    assert ("timer" in old("ocount", "true").stderr) != has_counters


def test_operf_appends_and_passes_the_status_on(old, workload, tmp_path):
    old("operf", "-d", tmp_path, workload("split.c"), 0.1)
    old("operf", "-d", tmp_path, "-a", "sh", "-c", f"{workload('chain.c')} 0.1; exit 3", status=3)
    assert {"sixty", "burn"} <= {row["symbol"] for row in report_rows(tmp_path)}


def test_ocount_prints_both_layouts(old, tmp_path):
    text = old("ocount", "-e", "task-clock,page-faults", "true").stdout
    assert re.fullmatch(
        r"\nEvents were actively counted for \d+ nanoseconds.\n"
        r"Event counts \(actual\) for true:\n"
        r"\tEvent +Count +% time counted\n"
        r"\ttask-clock +\d+(,\d\d\d)+ +100.00\n"
        r"\tpage-faults +\d+ +100.00\n",
        text,
    )
    old("ocount", "-b", "-f", tmp_path / "counts", "-e", "page-faults:0:0:1", "false", status=1)
    assert re.fullmatch(r"page-faults:0x0:0:1,\d+,100.00\n", (tmp_path / "counts").read_text())


def test_ocount_follows_a_process_by_intervals(old, workload):
    with subprocess.Popen([workload("split.c"), "60"]) as running:
        try:
            text = old("ocount", "-btp", running.pid, "-e", "task-clock", "-i", "200:2").stdout
        finally:
            running.kill()
    assert re.fullmatch(rf"(timestamp,\d+\.\d\n{running.pid},task-clock,\d+,[\d.]+\n){{1,2}}", text)


def test_ophelp_lists_and_checks_events(old):
    assert "\npage-faults: (counter: all)\n\t" in old("ophelp").stdout
    assert old("ophelp", "page-faults").stdout == "2\n"
    default = old("ophelp", "--get-default-event").stdout.strip()
    assert old("ophelp", "--check-events", default, "page-faults:100").stdout == "0\n1\n"
    assert "page-faults" in old("ophelp", "-e", "page-fualts:100", status=1).stderr


def test_opcontrol_drives_the_daemon(old, cgroup, workload, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    directory = tmp_path / "samples"

    def symbols(*words):
        result = old("opreport", "--session-dir", directory, "-nl", *words, status=None)
        return set(symbol_counts(result.stdout)) & {"sixty", "burn"}

    old("opcontrol", "--setup", "--no-vmlinux", "--session-dir", directory, "--cgroup", cgroup.path)
    assert old("opcontrol", "--status").stdout == "Daemon not running\n"
    old("opcontrol", "--start", "--callgraph=8")
    try:
        run(*cgroup.command(workload("split.c"), 0.2))
        old("opcontrol", "--dump")
        assert symbols() == {"sixty"}
        old("opcontrol", "--save=first")
        assert "exists already" in old("opcontrol", "--save=first", status=1).stderr
        run(*cgroup.command(workload("chain.c"), 0.2))
        assert "not running" not in old("opcontrol", "--status").stdout
        old("opcontrol", "--stop")
        assert (symbols(), symbols("session:first")) == ({"burn"}, {"sixty"})
        assert tally_json("info", "-d", directory)["unwinder"] != "none"
        old("opcontrol", "--reset")
        assert (symbols(), symbols("session:first")) == (set(), {"sixty"})
    finally:
        old("opcontrol", "--shutdown")


@pytest.mark.parametrize(
    "words, cause",
    [
        ("opreport --xml", "--xml is not offered"),
        ("opreport -X", "--xml is not offered"),
        ("opreport session:a,b", "several names"),
        ("opreport --sort=size", "'size' is none of"),
        ("opreport -t lots", "not a percentage"),
        ("opreport { a }", "two pairs"),
        ("opreport imag:a", "no profile specification"),
        ("opannotate", "--source, --assembly or both"),
        ("opannotate -a --objdump-params=-r", "--objdump-params"),
        ("opgprof { } { }", "only opreport"),
        ("oparchive", "--output-directory"),
        ("ophelp --xml", "--xml is not offered"),
        ("ophelp --cpu-type=i386/core_2", "--cpu-type is not offered"),
        ("operf", "one of a command"),
        ("ocount -i soon true", "--time-interval"),
        ("opcontrol --image=/bin/ls", "--image is not offered"),
    ],
)
def test_wrong_usage_is_named(words, cause, old, tmp_path):
    assert cause in old(*words.split(), cwd=tmp_path, status=2).stderr
    assert not os.listdir(tmp_path)


def test_nothing_to_report_is_an_error(opreport):
    assert "no samples match" in opreport("absent", status=1).stderr
    assert "no samples in" in opreport("session:absent", status=1).stderr


@pytest.mark.parametrize("name", NAMES)
def test_the_manual_has_every_option(name, old):
    assert old(name, "-v").stdout == tally("--version").stdout.replace("tally", name)
    page = (WORKLOADS / "../../doc/man/tally-oprofile.1").read_text().replace("\\-", "-")
    for option in re.findall(r"^ +(?:-., )?(--[a-z-]+)", old(name, "--usage").stdout, re.M):
        assert option in page

"""tally import of folded stacks, as people save them."""

import random
from collections import Counter

import pytest
from harness import folded_stacks, report_rows, tally, tally_json

TEXT = """\
web server;main;operator new(unsigned long) 12
web server;main;parse_[i];read;vfs_read_[k] 30
worker;[truncated];größe 5
web server;main;operator new(unsigned long) 8
"""
STACKS = {
    ("web server", "main", "operator new(unsigned long)"): 20,
    ("web server", "main", "parse_[i]", "read", "vfs_read_[k]"): 30,
    ("worker", "[truncated]", "größe"): 5,
}
SPELLINGS = {
    "plain": TEXT.encode(),
    "CRLF": TEXT.replace("\n", "\r\n").encode(),
    "CR": TEXT.replace("\n", "\r").encode(),
    "no last newline": TEXT.rstrip().encode(),
    "blank lines": ("\n \n" + TEXT.replace("\n", "\n\t\n\n")).encode(),
    "comments": ("# made on host 7\n#\n" + TEXT).encode(),
    "padding": TEXT.replace("\n", "  \n  ").replace(";", "; ").encode(),
    "tabs": TEXT.replace(" 30", "\t30").replace(" 12", " \t 12").encode(),
    "no-break space": TEXT.replace(" 30", "\u00a030").encode(),
    "decimals": TEXT.replace(" 30", " 3e1").replace(" 12", " 12.0").encode(),
    "zero count": (TEXT + "idle;nothing 0\n").encode(),
    "UTF-8 mark": TEXT.encode("utf-8-sig"),
    "UTF-16LE": ("\ufeff" + TEXT.replace("\n", "\r\n")).encode("utf-16-le"),
    "UTF-16BE": ("\ufeff" + TEXT).encode("utf-16-be"),
}


def imported(tmp_path, content, *options, **run_options):
    (tmp_path / "stacks").write_bytes(content)
    session = tmp_path / "session"
    told = tally("import", tmp_path / "stacks", "-d", session, *options, **run_options).stderr
    return session, told


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_gives_the_same_stacks(spelling, tmp_path):
    session, _ = imported(tmp_path, SPELLINGS[spelling])
    assert folded_stacks(session) == STACKS


def test_other_commands_see_threads_kernel_and_truncation(tmp_path):
    session, _ = imported(tmp_path, TEXT.encode())
    top = report_rows(session, "--by", "comm,image,symbol")[0]
    assert (top["comm"], top["image"], top["symbol"]) == ("web server", "[kernel]", "vfs_read")
    info = tally_json("info", "-d", session)
    assert (info["samples"], info["truncated"]) == (55, 5)


def test_stacks_without_a_thread_name_get_one(tmp_path):
    session, _ = imported(tmp_path, b"main;work 3\nmain 1\n", "--comm", "app")
    assert folded_stacks(session) == {("app", "main", "work"): 3, ("app", "main"): 1}


def test_a_lone_name_keeps_its_samples_and_gets_a_hint(tmp_path):
    session, told = imported(tmp_path, b"main;work 3\nmain 1\n")
    assert {row["symbol"]: row["samples"] for row in report_rows(session)} == {"work": 3, "main": 1}
    assert "--comm" in told


def test_a_recording_survives_export_and_import(chain_session, tmp_path):
    text = tally("export", "-d", chain_session, "--format", "folded").stdout
    tally("import", "-", "-d", tmp_path, input=text)
    assert folded_stacks(tmp_path) == folded_stacks(chain_session)


def test_random_stacks_survive(tmp_path):
    generator = random.Random(8)
    names = ["a", "b c", "_ZN1a1bEv", "f<int, 2>", "x_[k]", "y_[i]", "#1", "7", "é", "z_[j]"]
    stacks = Counter()
    for _ in range(3000):
        stack = ("app", *generator.choices(names, k=generator.randint(1, 12)))
        stacks[stack] += generator.randint(1, 2**40)
    text = "".join(f"{';'.join(stack)} {count}\n" for stack, count in stacks.items())
    assert folded_stacks(imported(tmp_path, text.encode())[0]) == stacks


def test_a_stack_that_is_too_deep_is_marked(tmp_path):
    session, told = imported(tmp_path, b"app;" + b"f;" * 3000 + b"leaf 1\n")
    assert folded_stacks(session) == {("app", "[truncated]", *["f"] * 2047, "leaf"): 1}
    assert "2048" in told


def test_a_second_import_retires_the_first_unless_it_appends(tmp_path):
    imported(tmp_path, b"app;one 1\n")
    imported(tmp_path, b"app;two 2\n")
    session, _ = imported(tmp_path, b"app;three 3\n", "--append")
    assert folded_stacks(session) == {("app", "two"): 2, ("app", "three"): 3}
    assert folded_stacks(session / "previous") == {("app", "one"): 1}


@pytest.mark.parametrize(
    "line, cause",
    [
        (b"app;main", "does not end with a space and a count"),
        (b"app;main -3", "does not end with a space and a count"),
        (b"app;main 1,234", "does not end with a space and a count"),
        (b"app;main 1.5", "not a whole number"),
        (b"app;main 1e30", "above"),
        (b";; 4", "no frames"),
        (b"app;ma\0in 4", "not text"),
        (b"x" * (17 << 20), "longer than 16 MiB"),
    ],
    ids=lambda value: value[:16] if isinstance(value, str) else len(value),
)
def test_a_bad_line_is_named(line, cause, tmp_path):
    session, told = imported(tmp_path, b"app;main 1\r\n\r\n" + line + b"\n", status=1)
    assert "line 3: " in told and cause in told
    assert not session.exists()

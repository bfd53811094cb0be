"""Each command has a man page that formats cleanly and has the options that --help has."""

import re

import pytest
from harness import BUILD, SOURCE, run, tally

PAGES = SOURCE / "doc" / "man"
COMMANDS = re.findall(r"^  ([a-z]+)  ", tally("--help").stdout.split("Examples")[0], re.MULTILINE)
PROGRAMS = [
    name for name in ["tallyd", *(f"tally-{c}" for c in COMMANDS)] if (BUILD / name).exists()
]
EVERYWHERE = {"-h", "--help", "--version"}
OPTION = r"(?<![\w-])(?:--[a-z][a-z-]*[a-z]|-[a-zA-Z](?![\w-]))"


def offered_by(program):
    lines = re.findall(
        r"^  (?:(?:-\w, |    )--[\w-]+|-\w )", run(BUILD / program, "--help").stdout, re.M
    )
    return set(re.findall(OPTION, "\n".join(lines)))


def source_of(program):
    page = PAGES / f"{program}.{8 if program == 'tallyd' else 1}"
    return re.sub(r"\\f[BIRP]", "", page.read_text().replace("\\-", "-"))


def described_in(program):
    """The options that head a paragraph."""
    return set(
        re.findall(OPTION, "\n".join(re.findall(r"^\.T[PQ].*\n(.*)", source_of(program), re.M)))
    )


@pytest.mark.parametrize("program", PROGRAMS)
def test_page_has_the_options_of_help(program):
    offered, text = offered_by(program), source_of(program)
    assert EVERYWHERE <= offered
    assert described_in(program) - offered == set()

    # A page may leave the options that it shares to another page that it refers to.
    others = set(re.findall(r"^\.BR (tally[\w-]*) \(", text.split("SEE ALSO")[0], re.M))
    shared = set().union(*(described_in(other) for other in others))
    assert offered - set(re.findall(OPTION, text)) - shared - EVERYWHERE == set()


def test_main_page_has_every_command():
    assert len(COMMANDS) > 15
    assert (
        re.findall(r"^\.B ([a-z]+)$", source_of("tally").split(".SH OPTIONS")[0], re.M)[1:]
        == COMMANDS
    )


@pytest.mark.parametrize("page", sorted(PAGES.iterdir()), ids=lambda page: page.name)
def test_page_is_installed_and_formats_without_warnings(page):
    assert f"doc/man/{page.name}" in (SOURCE / "Makefile.in").read_text()
    assert run("groff", "-t", "-man", "-ww", "-z", "-Tutf8", page).stderr == ""

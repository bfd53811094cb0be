"""CI notices a test that was skipped on a machine that could have run it."""

import os
import platform
import sys

import pytest
from harness import SOURCE, run

X86 = platform.machine() == "x86_64"
TESTS = """
import pytest
from harness import run

def test_program(): run("no-such-program")
def test_called(): pytest.skip("needs go")
@pytest.mark.skipif(True, reason="needs x86-64")
def test_marked(): pass
def test_excused(): pytest.skip("the mirror no longer has it")
"""


@pytest.mark.parametrize("strict", ["", "1"])
def test_skip_is_a_failure_unless_the_machine_excuses_it(tmp_path, strict):
    (tmp_path / "test_it.py").write_text(TESTS)
    environment = dict(os.environ, TALLY_NO_SKIPS=strict, PYTHONPATH=SOURCE / "tests")
    command = [sys.executable, "-m", "pytest", "-q", "-p", "skips"]
    result = run(*command, cwd=tmp_path, env=environment, status=1 if strict else 0)
    counts = "2 failed, 1 skipped, 1 error" if X86 else "2 failed, 2 skipped"
    assert result.stdout.splitlines()[-1].startswith(counts if strict else "4 skipped")

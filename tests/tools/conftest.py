"""OProfile's own recordings, and the commands that bear its names."""

from pathlib import Path

import pytest
from harness import BUILD, run


@pytest.fixture
def example(tmp_path):
    """Holds the sessions flat and arcs, their programs, and what OProfile's opreport printed."""
    (tmp_path / "srv").mkdir()
    run("tar", "-xf", Path(__file__).with_name("oprofile-recordings.tar.gz"), cwd=tmp_path / "srv")
    return tmp_path / "srv" / "example"


@pytest.fixture(scope="session")
def old():
    """old("opreport", ARGUMENT...) runs that command."""
    if not (BUILD / "opreport").exists():
        pytest.skip("needs ./configure --enable-oprofile-names")
    return lambda name, *arguments, **options: run(BUILD / name, *arguments, **options)

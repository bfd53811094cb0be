"""A recording keeps its lines and code when its program is rebuilt in place."""

import os
import shutil

import pytest
from harness import WORKLOADS, compile_program, record, report_rows, tally
from symbols import split_debug_info


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.delenv("TALLY_BUILD_CACHE_SIZE", raising=False)
    return tmp_path / "cache" / "tally" / "builds"


def hottest_file(session):
    return report_rows(session, "--by", "file")[0]["file"]


@pytest.mark.parametrize("separate_debug_file", [False, True])
def test_old_build_has_lines_after_a_rebuild(cache, tmp_path, separate_debug_file):
    def build(*flags):
        program = compile_program("split.c", tmp_path / "split", *flags)
        if separate_debug_file:
            split_debug_info(program, tmp_path / "split.debug")
        return program

    session = record(tmp_path / "session", build(), 0.05)
    build("-O1")
    assert hottest_file(session).endswith(("split.c", ".h"))
    listing = tally("annotate", "-d", session, "sixty")
    assert "split.c" in listing.stdout and "recorded" not in listing.stdout + listing.stderr
    assert len(list(cache.glob("*.debug"))) == separate_debug_file
    assert all(path.stat().st_mode & 0o077 == 0 for path in [cache, *cache.iterdir()])


def test_old_run_is_annotated_with_the_source_that_it_was_built_from(cache, tmp_path):
    source = tmp_path / "work.c"
    source.write_text((WORKLOADS / "work.c").read_text())
    session = record(tmp_path / "session", compile_program(source, tmp_path / "work"), 60)
    before = tally("annotate", "-d", session, "main").stdout
    source.write_text("/* edited */\n" * 30 + source.read_text())
    compile_program(source, tmp_path / "work")
    after = tally("annotate", "-d", session, "main").stdout.splitlines()
    assert [line for line in after if "a copy from the time" not in line] == before.splitlines()
    assert "store(check(" in before and len(after) == len(before.splitlines()) + 1


def test_least_recently_recorded_builds_go_first(cache, workload, tmp_path, monkeypatch):
    original = workload(
        "split.c", "-Wl,--build-id=none", f"-ffile-prefix-map={WORKLOADS}=/gone"
    ).read_bytes()
    monkeypatch.setenv("TALLY_BUILD_CACHE_SIZE", str(4 * len(original) + 100))
    program = tmp_path / "split"
    for step, build in enumerate([0, 1, 2, 3, 0, 4]):
        program.write_bytes(original + bytes([build]))
        program.chmod(0o755)
        record(tmp_path / f"step{step}", program, 0.03)
    program.unlink()
    assert len(list(cache.iterdir())) == 4
    assert hottest_file(tmp_path / "step0") and not hottest_file(tmp_path / "step1")


def test_files_of_others_are_not_kept(root, cache, workload, tmp_path):
    program = shutil.copy(workload("split.c"), tmp_path)
    os.chown(program, 12345, 12345)
    record(tmp_path / "session", program, 0.03)
    assert not list(cache.glob("*"))


def test_wrong_size_is_told_and_the_recording_stays(cache, workload, tmp_path, monkeypatch):
    monkeypatch.setenv("TALLY_BUILD_CACHE_SIZE", "lots")
    result = tally("record", "-d", tmp_path / "session", workload("split.c"), 0.03)
    assert "TALLY_BUILD_CACHE_SIZE: 'lots'" in result.stderr and hottest_file(tmp_path / "session")

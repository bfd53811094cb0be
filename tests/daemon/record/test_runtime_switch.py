"""Runtimes' frames are on with either unwinder, unless they are turned off."""

import pytest
from daemon.runtimes.pythons import DEBIAN
from harness import record, report_rows

SPIN = "import time\nwhile time.process_time() < 0.3: pass"


@pytest.mark.parametrize("unwinder", ["best", "copy"])
@pytest.mark.parametrize("options", [[], ["--no-runtimes"]])
def test_no_runtimes_leaves_native_stacks(root, tmp_path, unwinder, options):
    record(tmp_path, DEBIAN, "-Sc", SPIN, options=["--unwinder", unwinder, *options])
    images = {row["image"] for row in report_rows(tmp_path, "--inclusive")}
    assert ("[python]" in images) == (not options)

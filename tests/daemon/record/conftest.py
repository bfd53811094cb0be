from pathlib import Path

import pytest


@pytest.fixture
def brief(workload):
    return workload(Path(__file__).with_name("brief.c"))

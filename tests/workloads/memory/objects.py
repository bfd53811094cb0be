"""Allocation-heavy Python: builds, encodes and parses records. With "numpy", arrays instead."""

import json
import sys


def records():
    for _ in range(12):
        rows = [{"id": i, "name": f"user{i}", "tags": [str(i), "x" * 20]} for i in range(50_000)]
        assert len(json.loads(json.dumps(rows))) == len(rows)


def arrays():
    import numpy

    for _ in range(60):
        values = numpy.arange(200_000, dtype=float)
        numpy.sort(numpy.concatenate([values * 2, numpy.zeros(50_000)]))


arrays() if sys.argv[1:] == ["numpy"] else records()

"""
A read is the least of 200 rounds of 5,000 reads of one software counter. The wall time of counting
`true` with each tool's default events is the median of 21 runs.
"""

from bench.cost import median_cost
from harness import BUILD, TALLY, run


def measure(figures, scratch):
    ours, bare = map(float, run(BUILD / "tests" / "libevents" / "read_cost").stdout.split())
    figures.ratio("reading a counter", ours, "read(2)", bare, "ns", at_most=1.1)
    ours, perf = (median_cost(tool, "stat", "--", "true", runs=21).wall for tool in (TALLY, "perf"))
    figures.ratio("`tally stat -- true`", ours * 1e3, "perf stat", perf * 1e3, "ms", at_most=1)

"""The bytes allocated at each call site, as heaptrack counts them and as tally estimates them."""

import re
import subprocess
from collections import Counter
from pathlib import Path

from harness import report_rows

PYTHON = "/usr/bin/python3"  # Debian's, which has Debian's NumPy


def _site(image, address):
    """Only an address's offset in its page is the same in two runs."""
    return re.match(r"[a-zA-Z]*", Path(image).name)[0], address % 4096


def counted_bytes(path):
    """Its reports have no such figure, so this reads the tables and events of its file."""
    strings, places, traces, kinds, events = [""], [None], [None], [], Counter()
    with subprocess.Popen(["zstd", "-dc", path], stdout=subprocess.PIPE, errors="replace") as zstd:
        for line in zstd.stdout:
            if line[0] == "+":
                events[line] += 1
            elif line[0] == "s":
                strings.append(line[:-1].split(" ", 2)[2])
            elif line[0] in "ita":
                table = {"i": places, "t": traces, "a": kinds}[line[0]]
                table.append([int(word, 16) for word in line.split()[1:]] + [0])
    sites = Counter()
    for line, count in events.items():
        size, trace, _ = kinds[int(line[2:], 16)]
        while trace and strings[places[traces[trace][0]][2]].startswith("operator new"):
            trace = traces[trace][1]
        if trace:
            address, image, *_ = places[traces[trace][0]]
            sites[_site(strings[image], address + 1)] += size * count
    return sites


def estimated_bytes(session):
    sites = Counter()
    options = "-e", "alloc-bytes", "--by", "image,address", "--native", "--no-inline", "--limit", 0
    for row in report_rows(session, *options):
        sites[_site(row["image"], int(str(row["address"]), 0))] += row["value"]
    return sites

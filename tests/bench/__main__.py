"""Runs each bench_NAME.py beside this file, and prints its figures as Markdown tables."""

import importlib
import os
import sys
import tempfile
from pathlib import Path

from bench.figures import Figures


def main(names):
    known = sorted(path.stem[len("bench_") :] for path in Path(__file__).parent.glob("bench_*.py"))
    if unknown := set(names) - set(known):
        sys.exit(f"no benchmark named {', '.join(unknown)}; there are: {', '.join(known)}")
    missed = 0
    for name in names or known:
        module = importlib.import_module(f"bench.bench_{name}")
        with tempfile.TemporaryDirectory(prefix="tally-bench-") as scratch:
            os.environ["XDG_CACHE_HOME"] = f"{scratch}/cache"
            figures = Figures(name, module.__doc__)
            module.measure(figures, Path(scratch))
        missed += figures.missed
    print(f"\nTargets missed: {missed}")
    return 1 if missed else 0


sys.exit(main(sys.argv[1:]))

"""Runs a shell script in a guest: PYTHONPATH=tests python3 -m guest [-k KERNEL] < SCRIPT"""

import argparse
import sys
import tempfile
from pathlib import Path

from guest.kernels import KERNELS
from guest.machine import Guest
from harness import BUILD, SOURCE

parser = argparse.ArgumentParser(prog="guest", description=__doc__, epilog=Guest.__doc__)
parser.add_argument("-k", "--kernel", choices=KERNELS, default="6.1")
kernel = parser.parse_args().kernel
script = f"SOURCE='{SOURCE}' BUILD='{BUILD}'\n{sys.stdin.read()}"
with tempfile.TemporaryDirectory() as scratch:
    with Guest("amd64", "/usr", BUILD, Path(scratch), kernel) as guest:
        result = guest.run(script, status=None, timeout=3600)
print(result.stdout, end="")
print(result.stderr, end="", file=sys.stderr)
sys.exit(result.returncode)

"""subinterpreter.py SECONDS spins in a second interpreter, on the thread of the first."""

import sys

try:
    import _interpreters as interpreters
except ImportError:
    import _xxsubinterpreters as interpreters

GUEST = f"""
import time
def guest():
    end = time.thread_time() + {sys.argv[1]}
    while time.thread_time() < end:
        sum(range(3000))
guest()
"""


def host():
    interpreter = interpreters.create()
    interpreters.run_string(interpreter, GUEST)
    interpreters.destroy(interpreter)


host()

"""waiting.py has one thread that waits until stdin ends, and one that naps until then."""

import sys
import threading
import time


def nap():
    time.sleep(0.03)


def keep_napping():
    while True:
        nap()


def wait_for_input():
    print("ready", flush=True)
    sys.stdin.read()


threading.Thread(target=keep_napping, daemon=True).start()
wait_for_input()

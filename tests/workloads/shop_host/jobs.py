"""jobs.py JOB [FILE]: a batch job that hogs something until it is ended, or that crashes."""

import ctypes
import os
import sys
import time


def save_snapshot(path):
    with open(path, "wb", buffering=0) as file:
        while True:
            for _ in range(32):
                file.write(bytes(1 << 20))
                os.fsync(file.fileno())
            file.seek(0)


def transcode():
    while True:
        sum(range(100_000))


def read_exif():
    time.sleep(1)
    ctypes.string_at(8)


globals()[sys.argv[1]](*sys.argv[2:])

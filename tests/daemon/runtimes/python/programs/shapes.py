"""
shapes.py SECONDS SHAPE... spends that much CPU time in spin() under each shape of stack. Each time
it also prints the stack above spin() as the interpreter itself has it, the outermost frame first.
"""

import json
import os
import re
import sys
import threading
import time

SECONDS = float(sys.argv[1])


def tell():
    frame, stack = sys._getframe(2), []
    while frame:
        code = frame.f_code
        name = getattr(code, "co_qualname", code.co_name)
        stack.insert(0, [name, code.co_filename, frame.f_lineno])
        frame = frame.f_back
    sys.stdout.write(json.dumps(stack) + "\n")
    sys.stdout.flush()


def spin(share=1):
    if share:
        tell()
    end = time.thread_time() + SECONDS * share
    while time.thread_time() < end:
        for i in range(2000):
            i * i
    return 0


def split():
    """It runs five times as long as the others, so that chance hardly moves its shares."""

    def three():
        spin(15)

    def one():
        spin(5)

    three()
    one()


class Cart:
    def __init__(self, share):
        self.share = share
        spin(share)

    @property
    def total(self):
        return spin(self.share)


def methods():
    for share in [0] * 100 + [0.5]:  # often enough for the interpreter to take its short cuts
        Cart(share).total


def callback():
    sorted([1], key=lambda _: re.sub("a", lambda _: str(spin()), "a"))


def generators():
    def inner():
        yield spin()

    def outer():
        yield from inner()

    return sum(value for value in outer())


def coroutines():
    import asyncio

    async def leaf():
        await asyncio.sleep(0)
        spin(0.5)

    async def task():
        await leaf()

    async def main():
        await asyncio.gather(task(), leaf())

    asyncio.run(main())


def threads():
    def left():
        spin(0.5)

    def right():
        spin(0.5)

    pool = [threading.Thread(target=work) for work in (left, right)]
    for thread in pool:
        thread.start()
    for thread in pool:
        thread.join()


def forked():
    if os.fork() == 0:
        spin()
        os._exit(0)
    os.wait()


def deep(depth=998):
    return deep(depth - 1) if depth else spin()


def größe_計算():
    exec(compile("\n" * 70000 + "spin()", "/nowhere/🐍 file.py", "exec"))


sys.setrecursionlimit(2000)
while time.thread_time() < 0.2:  # The first samples come before the interpreter is recognised.
    pass
for shape in sys.argv[2:]:
    globals()[shape]()

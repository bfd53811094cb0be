"""A steady service. SIGUSR1 has it check an address that makes its pattern backtrack, for 3 s."""

import re
import signal
import time

ADDRESS = re.compile(r"(\w+\.?)+@\w+")


def validate_email(address):
    return ADDRESS.match(address)


def handle(address, seconds):
    end = time.process_time() + seconds
    while time.process_time() < end:
        validate_email(address)


signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
while True:
    if signal.sigtimedwait([signal.SIGUSR1], 0.1):
        handle("a" * 20, 3)
    handle("ada@example", 0.002)

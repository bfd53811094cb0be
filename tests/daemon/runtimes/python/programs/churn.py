"""
churn.py SECONDS makes, runs and frees functions, so that each takes the memory of the one before.
They differ only in their names and files. Each f_N, in file_N, is called by caller_K and calls
callee_K, for K = N % 3, so that a stack shows whether its name is right.
"""

import sys
import time


def callee_0():
    sum(range(3000))


def callee_1():
    sum(range(3000))


def callee_2():
    sum(range(3000))


def caller_0(function):
    function(callee_0)


def caller_1(function):
    function(callee_1)


def caller_2(function):
    function(callee_2)


def run_one(number):
    names = {}
    exec(compile(f"def f_{number}(callee): callee()", f"file_{number}", "exec"), names)
    function = names.pop(f"f_{number}")
    (caller_0, caller_1, caller_2)[number % 3](function)
    return id(function.__code__)


addresses, count, end = set(), 0, time.process_time() + float(sys.argv[1])
while time.process_time() < end:
    addresses.add(run_one(1000000 + count))
    count += 1
print(count, len(addresses))

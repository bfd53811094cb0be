"""
calls.py ROUNDS [THREADS] does almost nothing but call and return, in ways that change the stack
every few hundred nanoseconds. A function's name is that of its caller and one more letter.
"""

import sys
import threading


def a_aa(n):
    return n + 1


def a_ab(n):
    yield n
    yield n


def a_a(n):
    return a_aa(n) + sum(a_ab(n))


def a_ba(n):
    return -n


def a_bb(n):
    return n * n


def a_b(n):
    return max((n, 1), key=a_ba) + a_bb(n)


def a_(rounds):
    for n in range(rounds):
        a_a(n)
        a_b(n)


count = int(sys.argv[2]) if sys.argv[2:] else 1
pool = [threading.Thread(target=a_, args=[int(sys.argv[1]) // count]) for _ in range(count)]
for thread in pool:
    thread.start()
for thread in pool:
    thread.join()

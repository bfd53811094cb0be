"""
A Flask application whose pages use regular expressions, templates, NumPy and asyncio.
As a program, it makes its own requests: shop.py SECONDS [WORKERS]
"""

import asyncio
import os
import re
import sys
import time
from collections import Counter

import flask
import numpy

app = flask.Flask("shop")
PAGES = "signup", "catalogue", "forecast", "offers"
TABLE = app.jinja_env.from_string(
    "{% for item in items %}<li>{{ item.name | title }}: {{ '%.2f' % item.price }}{% endfor %}"
)
spent = Counter()


def page(work):
    """Serves WORK, and keeps count of its CPU time."""

    def serve():
        start = time.thread_time()
        answer = work()
        spent[work.__name__] += time.thread_time() - start
        return answer

    app.add_url_rule(f"/{work.__name__}", work.__name__, serve)


@page
def signup():
    return {
        "valid": bool(re.fullmatch(r"([a-z]+\.?)+@example\.org", "someonewithatyp@example.ogr"))
    }


@page
def catalogue():
    return TABLE.render(items=[{"name": f"item <{n}>", "price": n / 7} for n in range(300)])


@page
def forecast():
    sales = numpy.random.default_rng(1).normal(size=50000)
    return {"median": numpy.median(numpy.convolve(sales, numpy.ones(30) / 30))}


async def quote(supplier):
    await asyncio.sleep(0)
    return min(sorted(range(1000), key=lambda price: price * supplier % 97)[:10])


@page
def offers():
    async def ask_all():
        return await asyncio.gather(*map(quote, range(10)))

    return asyncio.run(ask_all())


@app.route("/spent")
def time_spent():
    return spent


def browse(seconds):
    client, end = app.test_client(), time.process_time() + seconds
    while time.process_time() < end:
        for name in PAGES:
            assert client.get(f"/{name}").status_code == 200


def run_workers(seconds, count):
    """Each works in its turn, says so, and stays until stdin ends."""
    for _ in range(count):
        finished, finishing = os.pipe()
        if os.fork() == 0:
            __import__("sqlite3")  # so that each has mappings of its own
            browse(seconds)
            os.close(finishing)
            sys.stdin.read()
            os._exit(0)
        os.close(finishing)
        os.read(finished, 1)
        os.close(finished)
    print("done", flush=True)
    sys.stdin.read()


if __name__ == "__main__":
    if sys.argv[2:]:
        run_workers(float(sys.argv[1]), int(sys.argv[2]))
    else:
        print("ready", flush=True)
        browse(float(sys.argv[1]))

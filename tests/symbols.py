"""Names chosen addresses with tally's libraries, and reads ELF files with binutils."""

import json
import random
import re
from collections import namedtuple

from harness import BUILD, SOURCE, run

PROGRAMS = SOURCE / "tests" / "workloads" / "names"
Symbol = namedtuple("Symbol", "address size")


def symbolize_noting(binary, addresses, *options, **run_options):
    """One row for each address, and what was said on stderr."""
    words = "\n".join(map(hex, addresses))
    result = run(BUILD / "tests" / "symbolize", *options, binary, input=words, **run_options)
    rows = [json.loads(line) for line in result.stdout.splitlines()]
    assert len(rows) == len(addresses) > 0
    return rows, result.stderr


def symbolize(binary, addresses, *options, **run_options):
    return symbolize_noting(binary, addresses, *options, **run_options)[0]


def symbols_of(binary):
    """The code symbols by name, as nm lists them."""
    rows = (line.split() for line in run("nm", "-P", binary).stdout.splitlines())
    return {
        name: Symbol(int(rest[0], 16), int(rest[1], 16) if rest[1:] else 0)
        for name, kind, *rest in rows
        if kind in "tTwWi" and rest
    }


def bytes_of(symbol):
    return range(symbol.address, symbol.address + symbol.size)


def seeded_addresses(binary, count):
    """Addresses inside functions, each byte as likely as any other."""
    functions = sorted({symbol for symbol in symbols_of(binary).values() if symbol.size})
    chance = random.Random(1)
    chosen = chance.choices(functions, [symbol.size for symbol in functions], k=count)
    return [chance.choice(bytes_of(symbol)) for symbol in chosen]


def build_id(binary):
    return re.search(r"Build ID: (\w+)", run("readelf", "-n", binary).stdout)[1]


def in_build_id_tree(tree, binary):
    digits = build_id(binary)
    return tree / ".build-id" / digits[:2] / f"{digits[2:]}.debug"


def split_debug_info(binary, debug_file):
    """Moves the symbols and DWARF of BINARY to DEBUG_FILE."""
    debug_file.parent.mkdir(parents=True, exist_ok=True)
    run("objcopy", "--only-keep-debug", binary, debug_file)
    run("strip", binary)
    return debug_file

"""Running staged_waits.c, and reading its waits back."""

from collections import Counter

from harness import folded_stacks, report_rows, tally


def printed(text):
    """By the first word of each line, the numbers after it."""
    return {name: list(map(float, rest)) for name, *rest in map(str.split, text.splitlines())}


def record_staged(session, *command, options=(), **run_options):
    words = ["record", "-d", session, "--off-cpu", *options, *command]
    return printed(tally(*words, **run_options).stdout)


def waits_by(session, keys, *options):
    """Seconds, by the value of the key or a tuple of them. Idle threads are among them."""
    sums = Counter()
    for row in report_rows(session, "-e", "off-cpu", "--idle", "--by", keys, *options):
        values = tuple(row[key] for key in keys.split(","))
        sums[values if "," in keys else values[0]] += row["value"] / 1e9
    return sums


def waited_in(session, function, *options):
    stacks = folded_stacks(session, "-e", "off-cpu", "--idle", *options)
    return sum(micros for stack, micros in stacks.items() if function in stack) / 1e6

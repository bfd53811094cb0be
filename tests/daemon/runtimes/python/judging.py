"""What the stacks of each of the programs must be like. Each judge gives the samples it checked."""

import functools

from daemon.runtimes import judging
from daemon.runtimes.stored_stacks import python_names, readable

judge_shapes = functools.partial(judging.judge_shapes, "[python]", "spin")
judge_churn = functools.partial(judging.judge_churn, "[python]")


def judge_calls(stacks):
    checked = 0
    for names, count in python_names(readable("[python]", stacks)).items():
        own = [name for name in names if name.startswith("a_")]
        if own:
            assert names[0].endswith("_bootstrap") and list(names[3:]) == own
            assert own == [own[-1][:length] for length in range(2, len(own[-1]) + 1)]
            checked += count
    return checked

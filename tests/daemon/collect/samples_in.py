from harness import folded_stacks


def samples_in(session, function, *options):
    """How many samples have that function on a whole stack."""
    stacks = folded_stacks(session, *options)
    return sum(n for stack, n in stacks.items() if function in stack and "[truncated]" not in stack)

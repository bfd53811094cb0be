"""The page stays small however many stacks there are."""

import random

from harness import tally


def test_too_many_stacks_give_a_small_page_or_with_exact_none(tmp_path):
    choose = random.Random(1)
    levels = [[f"f{depth}_{n}" for n in range(40)] for depth in range(25)]
    stacks = (";".join(choose.choice(names) for names in levels) for _ in range(50_000))
    (tmp_path / "stacks.folded").write_text("".join(f"app;{stack} 1\n" for stack in stacks))
    tally("import", tmp_path / "stacks.folded", "-d", tmp_path / "session")
    export = ["export", "-d", tmp_path / "session", "--format", "html"]
    assert len(tally(*export).stdout) < 5_000_000
    assert "Leave out --exact" in tally(*export, "--exact", status=1).stderr

"""A benchmark's table of results, each beside its peer and its target."""


class Figures:
    def __init__(self, name, method):
        self.missed = 0
        print(f"\n## {name}\n\n{method.strip()}\n")
        print("| figure | tally | peer | ratio | target |\n| --- | --- | --- | --- | --- |")

    def ratio(self, what, ours, peer_name, peers, unit, at_most=None):
        """OURS beside a peer's figure. AT_MOST bounds ours divided by the peer's."""
        ratio = ours / peers
        target = ""
        if at_most is not None:
            target = self._judge(f"at most {_fraction(at_most)}", ratio <= at_most)
        peer = f"{peer_name}: {_amount(peers, unit)}"
        self._row(what, _amount(ours, unit), peer, _fraction(ratio), target)

    def value(self, what, ours, unit, at_most=None, at_least=None):
        """A figure that needs no peer: a size, a share or a count."""
        target = ""
        if at_most is not None:
            target = self._judge(f"at most {_amount(at_most, unit)}", ours <= at_most)
        if at_least is not None:
            target = self._judge(f"at least {_amount(at_least, unit)}", ours >= at_least)
        self._row(what, _amount(ours, unit), "", "", target)

    def _judge(self, target, met):
        self.missed += not met
        return target if met else f"{target}: **missed**"

    def _row(self, *cells):
        print("| " + " | ".join(cells) + " |", flush=True)


def _number(value):
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"


def _amount(value, unit):
    return f"{_number(value)} {unit}".strip()


def _fraction(ratio):
    return f"1/{_number(round(1 / ratio, 1))}" if 0 < ratio <= 0.5 else f"{ratio:.3g}x"

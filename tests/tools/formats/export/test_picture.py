"""tally export --format svg, and what can be told of the page without a browser."""

import random
import re
from collections import Counter
from xml.etree import ElementTree

import pytest
from harness import tally

SVG = "{http://www.w3.org/2000/svg}"


def export(directory, stacks, form):
    (directory / "stacks.folded").write_bytes(stacks)
    tally("import", directory / "stacks.folded", "-d", directory / "session")
    return tally("export", "-d", directory / "session", "--format", form).stdout


def boxes(picture):
    """The name, left, top and width of each box."""
    return [
        (group.find(f"{SVG}title").text.rsplit(" (", 1)[0],)
        + tuple(int(group.find(f"{SVG}rect").get(key)) for key in ("x", "y", "width"))
        for group in ElementTree.fromstring(picture).iter(f"{SVG}g")
    ]


def test_a_recording_is_drawn_to_scale(split_session):
    picture = tally("export", "-d", split_session, "--format", "svg").stdout
    widths = {name: width for name, _, _, width in boxes(picture)}
    shares = [100 * widths[name] / widths["all"] for name in ("split", "sixty", "thirty", "ten")]
    assert shares == pytest.approx([100, 60, 30, 10], abs=5)


def test_random_stacks_can_be_read_back_from_the_geometry(tmp_path):
    generator = random.Random(7)
    stacks = [generator.choices("abc", k=generator.randint(2, 6)) for _ in range(200)]
    expected = Counter(
        ("all", *stack[:depth]) for stack in stacks for depth in range(len(stack) + 1)
    )
    drawn = boxes(export(tmp_path, "".join(f"{';'.join(s)} 1\n" for s in stacks).encode(), "svg"))

    found = {}
    for _, x, y, width in drawn:
        middle = x + width / 2
        above = [box for box in drawn if box[2] <= y and box[1] <= middle <= box[1] + box[3]]
        found[tuple(box[0] for box in above)] = round(len(stacks) * width / drawn[0][3])
    assert found == expected


def test_names_stay_text_in_the_picture(tmp_path):
    stacks = b"app;</title><script>&]]> 1\napp;a\x01\xff\xef\xbf\xbf 1\n"
    picture = export(tmp_path, stacks, "svg")
    assert [box[0] for box in boxes(picture)][2:] == ["</title><script>&]]>", "a\\x01\\xff\ufffd"]
    assert "<script" not in picture


def test_no_samples_give_an_empty_picture(split_session):
    picture = tally("export", "-d", split_session, "--format", "svg", "--comm", "nobody").stdout
    assert boxes(picture) == [] and "0 samples" in picture


def test_the_page_refers_to_nothing_else_and_holds_no_name_as_markup(tmp_path):
    page = export(tmp_path, b"app;</script><img onerror=alert(1)> 1\n", "html")
    assert "onerror" not in page
    assert "default-src 'none'" in page
    assert not re.search(r"https?:|\b(src|href)=", page)

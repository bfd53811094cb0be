"""The flame graph page, in a real browser."""

import re
import shlex

import pytest
from harness import SOURCE, compile_program, record, report_rows, run, tally
from scripted import DISK, LIBC, ScriptedSession

pytestmark = pytest.mark.heavy

HOSTILE = "</script><img src=x onerror=document.title='hacked'>"
# By name, from the left: app is 80% wide, with parse 0-50% and render 50-80%; then worker.
STACKS = f"""\
app;main;parse;lex 300
app;main;parse;parse;lex 100
app;main;parse 100
app;main;render;copy 200
app;main;render;operator[] 100
worker;{HOSTILE};copy 150
worker;{HOSTILE};read_[k] 50
"""
ENTER, ESCAPE, BACKSPACE, LEFT, UP, RIGHT, DOWN = "\ue007\ue00c\ue003\ue012\ue013\ue014\ue015"


def imported(directory, stacks):
    directory.mkdir(exist_ok=True)
    (directory / "stacks.folded").write_text(stacks)
    tally("import", directory / "stacks.folded", "-d", directory / "session")
    return directory / "session"


def exported(session, *options):
    tally("export", "-d", session, "--format", "html", "-o", session.parent / "page.html", *options)
    return session.parent / "page.html"


@pytest.fixture(scope="module")
def driver():
    from browser import chromium

    with chromium() as started:
        yield started


@pytest.fixture
def visit(driver):
    from browser import Page

    pages = []
    yield lambda *address: pages.append(Page(driver, *address)) or pages[-1]
    assert pages[-1].complaints() == []


@pytest.fixture(scope="module")
def known_page(tmp_path_factory):
    return exported(imported(tmp_path_factory.mktemp("page"), STACKS))


@pytest.fixture
def page(visit, known_page):
    return visit(known_page)


def table(page):
    return dict(zip(page.texts("td.function"), page.texts("#rows td:nth-child(2) span")))


def test_boxes_are_as_wide_as_their_share(page):
    assert page.point(0.48, 3)[:3] == ["parse", "500 (50.0%)", "self 100 (10.0%)"]
    assert page.point(0.52, 3)[:2] == ["render", "300 (30.0%)"]
    assert page.point(0.82, 1)[:2] == ["worker", "200 (20.0%)"]


@pytest.mark.parametrize(
    "name, short",
    [
        ("v8::internal::(anonymous namespace)::Invoke(int)", "v8::internal::Invoke"),
        ("core::iter::sum::<Vec<u8>>::inner", "core::iter::sum::inner"),
        ("std::map<int, std::pair<A, B> >::find(int const&) const", "std::map::find"),
        ("std::operator< <char, std::allocator<char> >", "std::operator<"),
        ("A<int>::operator<<(std::pair<B, C>)", "A::operator<<"),
        ("Less<T>::operator()(T)", "Less::operator()"),
    ],
)
def test_a_narrow_box_has_the_name_without_its_brackets(name, short):
    words = (SOURCE / "tools/formats/export/page/words.js").read_text()
    script = f"{words}; console.log(shorterNames({name!r})[1])"
    assert run("node", "--input-type=module", input=script).stdout == short + "\n"


def test_a_click_zooms_and_back_returns(page):
    page.click(0.6, 3)
    assert [page.point(across, 4)[0] for across in (0.05, 0.95)] == ["copy", "operator[]"]
    page.driver.back()
    page.wait(lambda: page.point(0.05, 4)[0] == "lex")


def test_the_inverted_graph_merges_a_leaf_across_its_callers(page):
    page.find("#show-inverted").click()
    assert page.point(0.2, 1)[:2] == ["lex", "400 (40.0%)"]
    assert page.point(0.5, 1)[:2] == ["copy", "350 (35.0%)"]
    assert page.point(0.5, 2)[:2] == ["render", "200 (20.0%)"]
    assert page.point(0.7, 2)[:2] == [HOSTILE, "150 (15.0%)"]


@pytest.mark.parametrize(
    "search, matched",
    [
        ("PARSE ", "Matched 500 (50.0%)"),
        ("/^(lex|copy)$/", "Matched 750 (75.0%)"),
        ("operator[]", "Matched 100 (10.0%)"),
        ("/lex(/", "No match"),
        ("operator||", "No match"),
        ("operator()", "No match"),
    ],
)
def test_a_search_counts_each_stack_once(page, search, matched):
    page.press("/", search)
    assert page.find("#matched").text == matched


def test_a_search_fades_the_other_boxes(page):
    parse, render = page.colour(0.2, 3), page.colour(0.6, 3)
    page.press("/", "parse")
    assert page.colour(0.2, 3) == parse and page.colour(0.6, 3) != render


def test_the_table_sorts_and_leads_to_the_graph(page):
    page.find("#show-functions").click()
    assert list(table(page))[:2] == ["lex", "copy"]
    page.find("#sort-total").click()
    assert list(table(page).items())[:2] == [("main", "80.0%"), ("parse", "50.0%")]
    page.find("#sort-total").click()
    assert list(table(page))[0] == "read"
    page.find("#sort-function").click()
    assert list(table(page)) == sorted(table(page))
    page.find("#rows tr:nth-child(5) button").click()
    assert page.find("#graph").is_displayed()
    assert page.find("#matched").text == "Matched 100 (10.0%)"


def test_the_process_filter_narrows_every_view(page):
    page.find("#process option[value='task=worker']").click()
    assert page.find("#total").text.startswith("200 ")
    assert page.point(0.1, 3)[:2] == ["copy", "150 (75.0%)"]
    page.find("#show-functions").click()
    assert set(table(page)) == {"copy", "read", HOSTILE}


def test_keys_reach_what_the_pointer_does(page):
    page.press(DOWN, DOWN, DOWN, RIGHT)
    assert page.details()[0] == "render"
    page.press(ENTER, DOWN, RIGHT, LEFT)
    assert page.details()[0] == "copy" and page.fragment().count(".") == 2
    page.press(BACKSPACE)
    assert page.fragment().count(".") == 1
    page.press(ESCAPE, "3")
    assert page.fragment() == "#view=functions"
    page.press("?")
    assert page.find("#help").is_displayed()


def test_the_address_keeps_the_view(page, visit, known_page):
    page.press("2", DOWN, RIGHT, ENTER, "t", "/", "render")
    again = visit(known_page, page.fragment())
    assert again.details()[0] == "copy"
    assert again.find("#matched").text == "Matched 300 (30.0%)"
    assert again.find("html").get_attribute("data-theme") == "dark"


def test_a_nonsensical_address_still_draws(visit, known_page):
    page = visit(known_page, "#view=x&zoom=99.y&range=9-&sort=z&event=none&theme=%00&other=1")
    assert page.point(0.2, 3)[0] == "parse"


def test_the_theme_follows_the_system_until_it_is_chosen(page):
    def is_dark():
        colour = page.find("body").value_of_css_property("background-color")
        return int(re.search(r"\d+", colour)[0]) < 128

    def prefer(scheme):
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        page.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})

    prefer("dark")
    assert is_dark()
    page.press("t")
    assert not is_dark()
    prefer("light")


def test_a_hostile_name_stays_text_and_nothing_is_fetched(page):
    assert page.point(0.9, 2)[0] == HOSTILE
    page.press("3")
    assert HOSTILE in table(page)
    assert page.texts("img") == [] and "hacked" not in page.driver.title
    assert page.driver.execute_script("return performance.getEntriesByType('resource')") == []


def test_the_deepest_stack_can_be_scrolled_to(visit, tmp_path):
    page = visit(exported(imported(tmp_path, "app;" + "deeper;" * 2000 + "bottom 5\n")))
    page.driver.execute_script("document.getElementById('graph').scrollTop = 1e6")
    page.move("#graph", 0.5, page.find("#graph").rect["height"] - 27).perform()
    assert page.details()[0] == "bottom"


def test_no_samples_is_said(visit, tmp_path):
    page = visit(exported(imported(tmp_path, STACKS), "--comm", "nobody"))
    assert page.find("#empty").is_displayed()


def test_dragging_on_the_strip_selects_a_time(visit, workload, tmp_path):
    first, second = (shlex.quote(str(workload(name))) for name in ("split.c", "chain.c"))
    session = record(tmp_path / "session", "sh", "-c", f"{first} 0.7; {second} 0.7 3")
    page = visit(exported(session), "#view=functions")
    samples = sum(row["samples"] for row in report_rows(session))
    assert page.find("#total").text.endswith(f" in {samples:,} samples")
    assert {"sixty", "burn"} < set(table(page))

    page.drag_time(0.01, 0.2)
    assert "sixty" in table(page) and "burn" not in table(page)
    assert re.fullmatch(r"[\d.]+ s to [\d.]+ s \(.*\)", page.find("#range").text)
    page.press(*[RIGHT] * 20)
    assert "burn" in table(page) and "sixty" not in table(page)
    page.move("#strip", 0.5, 20).click().perform()
    assert {"sixty", "burn"} < set(table(page))


def test_each_event_has_its_own_graph(visit, workload, tmp_path):
    options = ["-e", "cpu-clock,page-faults"]
    page = visit(exported(record(tmp_path / "session", workload("split.c"), 0.2, options=options)))
    assert " ms of cpu-clock in " in page.find("#total").text
    page.find("#event option[value='page-faults']").click()
    assert re.match(r"[\d,]+ page-faults", page.find("#total").text)


def test_a_comparison_is_red_where_time_grew_and_blue_where_it_shrank(visit, tmp_path):
    before = imported(tmp_path / "a", "old;main;gone 100\nold;main;grew 100\nold;main;same 100\n")
    after = imported(tmp_path / "b", "new;main;grew 300\nnew;main;same 100\nnew;main;young 100\n")
    (tmp_path / "diff.html").write_text(tally("diff", before, after, "--format", "html").stdout)
    page = visit(tmp_path / "diff.html")
    assert re.fullmatch(r"300 → 500 \(\+66.7%\) \w+: not proven", page.find("#total").text)
    assert page.point(0.4, 2)[:2] == ["grew", "100 → 300 (+200.0%)"]
    gone, grew, same = (page.colour(across, 2) for across in (0.05, 0.4, 0.75))
    assert gone[2] > gone[0] + 100 and grew[0] > grew[2] + 100 and same[0] == same[2]
    page.press("3")
    assert page.texts("td.function") == ["grew", "young", "main", "same", "gone"]


def test_a_comparison_has_the_totals_of_the_text(visit, workload, tmp_path):
    sides = [
        record(tmp_path / f"{runs}", workload("split.c"), 0.15, options=["--repeat", runs])
        for runs in (3, 1)
    ]
    tally("diff", *sides, "--format", "html", "-o", tmp_path / "diff.html")
    total = visit(tmp_path / "diff.html").find("#total").text
    assert tally("diff", *sides).stdout.startswith(total.split(" (")[0].replace("→", "->"))


def test_inlined_calls_do_not_look_new_when_the_old_binary_is_gone(visit, tmp_path):
    for side, flag in ("before", "-O1"), ("after", "-O2"):
        record(tmp_path / side, compile_program("annotated.c", tmp_path / "app", flag), 0.15)
    tally("diff", "before", "after", "--format", "html", "-o", "diff.html", cwd=tmp_path)
    names = visit(tmp_path / "diff.html", "#view=functions").texts("td.function")
    assert "work" in names and "mix" not in names


def test_a_search_steps_to_each_place_however_narrow(visit, tmp_path):
    stacks = "app;main;hot 100000\napp;main;a;rare 2\napp;main;b;rare 1\n"
    page = visit(exported(imported(tmp_path, stacks)))
    page.press("/", "rare")
    assert page.find("#places").text == "2 places"
    page.press(ENTER)
    assert [page.point(0.5, depth)[0] for depth in (3, 4)] == ["a", "rare"]
    page.press("n")
    assert (page.find("#places").text, page.point(0.5, 3)[0]) == ("2 of 2 places", "b")
    page.press("2", "1")
    assert page.point(0.5, 3)[0] == "b"


def test_escape_leaves_the_search_and_the_menu_in_every_view(page):
    page.press("3", "/", "lex", ESCAPE, "p", ESCAPE, "2")
    assert page.fragment() == "#view=inverted"


def test_a_name_can_be_read_whole(page):
    page.click(0.9, 2)
    page.press("c")
    assert page.find("#whole-name").get_attribute("value") == HOSTILE


@pytest.fixture(scope="module")
def waits(tmp_path_factory):
    path = tmp_path_factory.mktemp("waits") / "session"
    scheduler = ("[kernel]", "schedule")
    with ScriptedSession(path) as script:
        script.sampling(0, 10)
        script.wait(1, 9, ["main", "lookup", (LIBC, "pthread_mutex_lock"), scheduler], tid=8)
        script.wait(2, 4, ["main", "save", (LIBC, "fsync"), scheduler], DISK, tid=9)
        script.wait(5, 6, ["main", ("/opt/libdb.so", "save"), scheduler], DISK, tid=9)
    return exported(path, "--event", "off-cpu", "--comm", "shop")


def test_waits_are_listed_as_in_the_report(visit, waits):
    page = visit(waits, "#view=functions")
    assert page.find("#total").text == "11.0 s of off-cpu in 3 waits"
    assert "--comm shop" in page.find("#facts").text
    assert page.find(".peak").text == "2.0 threads"
    assert page.texts("td.function")[:3] == ["lookup", "save", "save"]
    assert page.texts("td.wait")[:3] == ["futex", "disk", "disk"]
    page.find("#wait option[value='wait=disk']").click()
    assert page.find("#total").text.startswith("3.00 s")
    page.find("#rows tr:nth-child(2) button").click()
    assert page.find("#matched").text == "Matched 1.00 s (33.3%)"


def test_a_thread_can_be_chosen(visit, waits):
    page = visit(waits)
    page.choose("#thread option", "shop, tid 8")
    assert page.find("#total").text.startswith("8.00 s")


def test_a_change_within_the_noise_is_not_red(visit, tmp_path):
    before = imported(tmp_path / "a", "app;main;f 100\napp;main;g 100\n")
    after = imported(tmp_path / "b", "app;main;f 110\napp;main;g 90\n")
    tally("diff", before, after, "--format", "html", "-o", tmp_path / "diff.html")
    page = visit(tmp_path / "diff.html")
    assert len(set(page.colour(0.2, 2))) == 1
    page.press("3")
    assert page.texts("td.self_change")[0] == "+10+10.0%not proven"
    assert page.texts("td.more, td.less") == []
    size = page.driver.get_window_size()
    page.driver.set_window_size(700, size["height"])
    width = page.find("td.function").rect["width"]
    page.driver.set_window_size(**size)
    assert width >= 200

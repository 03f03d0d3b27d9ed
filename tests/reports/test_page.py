"""The page in a real browser."""

import pytest
from selenium.webdriver.common.keys import Keys

from reports import samples
from support.page import printing, screen_of, select, sideways_scrollers, text_of, visible, without_scripts
from tickproof_report.plots.style import NARROW

PHONE_PX = 390
DESKTOP_PX = 1280


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    return samples.write_report(tmp_path_factory.mktemp("full"), samples.full_document())


@pytest.fixture(scope="module")
def hostile_page(tmp_path_factory):
    text = samples.HOSTILE
    table = samples.figure(text, "table", columns=[text] * 9, rows=[[text, "W" * 400]], title=text, lead=True)
    plot = {**samples.of_values([1, 2], text=text)[0], "name": text}
    fields = {"summary": text, "remedy": text, "subject": text, "unit": text, "key": True, text: text}
    content = samples.document(
        [
            samples.finding(text, "untrusted", fault=text, **fields),
            samples.finding("s/" + "W" * 300, figures=[table, plot], **fields),
            samples.finding("s/" + text, summary="\ud800" + "W" * 300, remedy=text),
        ],
        title=text,
        headline=text,
        about=[[text, text]],
        answers=[
            {"section": "s", **dict.fromkeys(("summary", "question", "reply"), text), "rows": [[text, text]]}
        ],
        notices=[text],
        sections=[{"name": "s", "question": text}],
        facts=[{"title": text, "rows": [[text, text]]}],
    )
    return samples.write_report(tmp_path_factory.mktemp("hostile"), content)


def in_view(browser, selector):
    box = "document.querySelector(arguments[0]).getBoundingClientRect()"
    return browser.execute_script(
        f"const box = {box}; return box.top >= 0 && box.top < innerHeight", selector
    )


def shown_ids(browser):
    rows = "[...document.querySelectorAll('.findings .particulars > code')]"
    return browser.execute_script(f"return {rows}.filter(e => e.checkVisibility()).map(e => e.textContent)")


def test_the_answer_comes_first(browser, page):
    browser.get(page.as_uri())
    order = "#result #about #headline #notices #answers #faults #lead #evidence #facts".split()
    tops = [select(browser, selector)[0].rect["y"] for selector in order]
    assert tops == sorted(tops)
    assert in_view(browser, "#answers .terms")
    assert "FAIL" in text_of(browser, "#result")[0]
    assert text_of(browser, "#about dd") == ["580.1", "node1"]
    assert text_of(browser, "#headline") == ["Found 1 faulty operation of 22."]
    assert text_of(browser, ".card :is(h2, .reply, td)") == ["Which timer?", "Use event time.", "420 µs"]
    assert text_of(browser, "#answers dt") == ["Event time"]
    assert "fault:\nwrong answer" in text_of(browser, "#faults")[0]


def test_sections_start_folded_with_their_answers_and_the_broken_one_first(browser, page):
    browser.get(page.as_uri())
    assert text_of(browser, ".evidence .name") == ["broken", "calm", "long", "unlisted"]
    assert text_of(browser, ".gist") == ["All is calm.", "Readings are long."]
    assert shown_ids(browser) == ["broken/order"]


def test_every_finding_has_one_row(browser, page):
    browser.get(page.as_uri())
    with printing(browser):
        assert sorted(shown_ids(browser)) == sorted(one["id"] for one in samples.full_document()["findings"])
        assert len(visible(browser, "figure")) == len(select(browser, "figure"))
        assert visible(browser, "#search") == []


def test_values_have_units_and_a_missing_one_stays_blank(browser, page):
    browser.get(page.as_uri() + "#section-broken")
    assert text_of(browser, "#section-broken td.value") == ["4.22 µs\n4.18 µs to 4.29 µs", ""]


def test_every_picture_loads_and_nothing_comes_from_outside(browser, page):
    browser.get(page.as_uri())
    widths = browser.execute_script("return [...document.images].map(image => image.naturalWidth)")
    assert len(widths) == len(list(page.parent.glob("figures/*.png"))) == len(samples.typical_figures())
    assert min(widths) >= 2 * select(browser, "#lead img")[0].rect["width"]
    outside = "link, iframe, object, [src]:not([src^='data:']), [srcset]:not([srcset^='data:'])"
    assert select(browser, outside) == []
    assert browser.execute_script("return performance.getEntriesByType('resource').length") == 0
    targets = (
        "return [...document.links].map(a => !!document.getElementById(a.getAttribute('href').slice(1)))"
    )
    assert set(browser.execute_script(targets)) == {True}


def test_a_phone_gets_a_plot_laid_out_for_it(browser, page):
    with screen_of(browser, PHONE_PX):
        browser.get(page.as_uri())
        (image,) = select(browser, "#lead img")
        assert image.get_property("naturalWidth") == NARROW.width * NARROW.pixels_per_point
        assert image.rect["width"] >= NARROW.width, "its text is not scaled down"


@pytest.mark.parametrize("width_px", [PHONE_PX, DESKTOP_PX])
def test_the_navigation_opens_a_section_and_stays_in_view(browser, page, width_px):
    with screen_of(browser, width_px):
        browser.get(page.as_uri())
        if width_px == PHONE_PX:
            assert visible(browser, "#contents li") == []
            select(browser, "#menu summary")[0].click()
        select(browser, "#contents [href='#section-long']")[0].click()
        assert browser.execute_script("return scrollY") > 0
        assert in_view(browser, "#section-long") and in_view(browser, "#search")
        assert shown_ids(browser) == ["broken/order", "long/bias"]
        assert bool(visible(browser, "#contents li")) == (width_px == DESKTOP_PX)


def test_a_search_finds_folded_rows_and_leaves_the_page_as_it_was(browser, page):
    browser.get(page.as_uri() + "#section-calm")
    before = shown_ids(browser)
    (search,) = select(browser, "#search")
    search.send_keys("FLOOR_17_ copy")
    assert shown_ids(browser) == ["long/event/copy/floor_17_corrected"]
    assert text_of(browser, "#matches span") == ["1 match"]
    assert visible(browser, "figure, #answers, .evidence") == ["section-long"]
    search.send_keys(" 22 us (")
    assert (shown_ids(browser), text_of(browser, "#matches span")) == ([], ["No matches"])
    search.send_keys(Keys.ESCAPE)
    assert shown_ids(browser) == before and visible(browser, "#matches") == []


@pytest.mark.parametrize(
    "words, selector",
    [
        ("above 420 us", ".findings"),
        ("which timer?", ".card"),
        ("Example 9000", ".facts"),
        ("of sweep", "figure"),
    ],
)
def test_a_search_reaches_units_facts_and_figures(browser, page, words, selector):
    browser.get(page.as_uri())
    select(browser, "#search")[0].send_keys(words)
    assert len(visible(browser, selector)) == len(visible(browser, "[data-searched]")) == 1


def test_a_number_is_searched_whole_and_with_its_unit(browser, page):
    browser.get(page.as_uri())
    select(browser, "#search")[0].send_keys("20 us")
    assert visible(browser, "[data-searched]") == []


def test_each_count_keeps_as_many_rows_as_it_says(browser, page):
    browser.get(page.as_uri())
    counts = {}
    for button in select(browser, ".filters button"):
        button.click()
        counts[button.get_attribute("data-filter")] = len(shown_ids(browser))
        assert button.text.split()[1] == str(len(shown_ids(browser)))
    assert counts == dict(fault=1, untrusted=1, limited=11, undecided=1, not_measured=1, trusted=83)
    select(browser, "#search")[0].send_keys("calm")
    assert shown_ids(browser) == ["calm/tick"]
    select(browser, "#matches button")[0].click()
    assert shown_ids(browser) == ["broken/order"]


def test_the_page_reads_without_scripts(browser, page):
    with without_scripts(browser):
        browser.get(page.as_uri())
        assert visible(browser, "#search, .filters :enabled") == []
        select(browser, "#contents [href='#section-long']")[0].click()
        select(browser, "#section-long > summary")[0].click()
        select(browser, "#section-long .more summary")[0].click()
        assert len(shown_ids(browser)) == 94


@pytest.mark.parametrize("width_px", [PHONE_PX, 720, DESKTOP_PX])
def test_nothing_overflows_sideways(browser, page, hostile_page, width_px):
    with screen_of(browser, width_px):
        browser.get(page.as_uri())
        assert sideways_scrollers(browser) == []
        browser.get(hostile_page.as_uri())
        assert set(sideways_scrollers(browser)) <= (set() if width_px == PHONE_PX else {"scrolls"})


def test_hostile_text_stays_text(browser, hostile_page):
    browser.get(hostile_page.as_uri())
    selectors = (
        "h1, #headline, #about dd, #notices li, .card h2, .reply, .card td, .question, .gist, "
        ".evidence figcaption b, #facts td, .data td"
    )
    for selector in selectors.split(", "):
        texts = [element.get_property("textContent").strip() for element in select(browser, selector)]
        assert samples.HOSTILE in texts, selector
    assert len(select(browser, "script")) == 1
    assert [image.get_attribute("alt") for image in select(browser, "img")] == [samples.HOSTILE]


def test_a_run_without_findings_still_says_that_it_is_incomplete(browser, page, tmp_path):
    empty = samples.write_report(tmp_path, samples.document([], result="inconclusive", complete=False))
    browser.get(empty.as_uri())
    assert "INCONCLUSIVE" in text_of(browser, "#result")[0]
    assert text_of(browser, "#incomplete") == ["INCOMPLETE"]
    assert select(browser, "section") == []
    browser.get(page.as_uri())
    assert select(browser, "#incomplete") == []


def test_without_short_answers_key_findings_lead_and_read_without_raw_fields(browser, tmp_path):
    words = {"subject": "gain", "summary": "gain is slow.", "remedy": "Run `a <b>`."}
    details = {"host_ns": 13304, "lines": list(range(20)), "files": []}
    findings = [
        samples.finding("s/named", key=True, **words, **details),
        samples.finding("s/unnamed", key=True, subject="gain", summary="One ` stays."),
    ]
    browser.get(samples.write_report(tmp_path, samples.document(findings)).as_uri())
    named, unnamed = text_of(browser, "#key tbody tr")
    assert "gain:" not in named and "gain: One ` stays." in unnamed
    assert text_of(browser, "#key .command") == ["a <b>"]
    assert "host: 13.3 µs" in named and "10; 11 and 8 more" in named and "files" not in named


def test_a_tables_links_stay_paths(browser, tmp_path):
    paths = ["a b/report.html#x", "javascript:alert(1)", "//host/x"]
    links = [{"row": row, "column": 1, "path": path} for row, path in enumerate(paths)]
    table = samples.figure(
        "t", "table", columns=["", ""], rows=[["fail", "link"]] * 3, links=links, tones=["bad"]
    )
    browser.get(
        samples.write_report(tmp_path, samples.document([samples.finding("s/t", figures=[table])])).as_uri()
    )
    targets = [link.get_attribute("href") for link in select(browser, ".data a")]
    assert len(targets) == 3 and all(target.startswith(tmp_path.as_uri() + "/") for target in targets)
    assert targets[0].endswith("/a%20b/report.html%23x")
    assert len(select(browser, ".data .badge.fail")) == 1


def test_a_fault_links_to_its_reproducer(browser, tmp_path):
    wrong = samples.finding("s/sum", "untrusted", fault="wrong_answer", reproducer="reproducers/s-sum.c")
    browser.get(samples.write_report(tmp_path, samples.document([wrong])).as_uri())
    (link,) = select(browser, "#faults a")
    assert link.get_attribute("href") == (tmp_path / "reproducers/s-sum.c").as_uri()

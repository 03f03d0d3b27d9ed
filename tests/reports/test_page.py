"""The page in a real browser."""

import pytest

from reports import samples
from support.page import select, text_of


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
        notices=[text],
        sections=[{"name": "s", "question": text}],
        facts=[{"title": text, "rows": [[text, text]]}],
    )
    return samples.write_report(tmp_path_factory.mktemp("hostile"), content)


def test_the_answer_comes_first(browser, page):
    browser.get(page.as_uri())
    order = [
        "#result",
        "#headline",
        "#notices",
        "#faults",
        "#lead",
        "#key",
        "#contents",
        ".evidence",
        "#facts",
    ]
    tops = [select(browser, selector)[0].rect["y"] for selector in order]
    assert tops == sorted(tops)
    assert tops[order.index("#lead")] < browser.execute_script("return innerHeight")
    assert "FAIL" in text_of(browser, "#result")[0]
    assert "fault:\nwrong answer" in text_of(browser, "#faults")[0]
    assert "Subtract it" in text_of(browser, "#key tbody tr")[0]


def test_evidence_runs_from_worst_to_best(browser, page):
    browser.get(page.as_uri())
    assert text_of(browser, "#contents a") == ["broken", "long", "calm", "unlisted", "facts"]
    assert text_of(browser, "#section-1 code") == ["broken/order", "broken/spread", "broken/gap"]


def test_values_have_units_and_a_missing_one_stays_blank(browser, page):
    browser.get(page.as_uri())
    assert "4.22 µs (95%: 4.18 µs to 4.29 µs)" in text_of(browser, "#section-1 .particulars")[0]
    assert text_of(browser, "#section-1 .compact td:nth-child(3)") == [""]


def test_every_picture_loads_and_nothing_comes_from_outside(browser, page):
    browser.get(page.as_uri())
    widths = browser.execute_script("return [...document.images].map(image => image.naturalWidth)")
    assert len(widths) == len(list(page.parent.glob("figures/*.png"))) == len(samples.typical_figures())
    assert min(widths) > 1000
    assert select(browser, "script, link, iframe, object, [src]:not([src^='data:'])") == []
    assert browser.execute_script("return performance.getEntriesByType('resource').length") == 0
    targets = (
        "return [...document.links].map(a => !!document.getElementById(a.getAttribute('href').slice(1)))"
    )
    assert set(browser.execute_script(targets)) == {True}
    assert text_of(browser, "#figure-modes td") == ["batched", "4 ms", "gated", "5 ms"]


def test_the_long_remainder_is_folded_but_opens_and_prints(browser, page):
    def visible_rows():
        rows = "[...document.querySelectorAll('#section-2 details tbody tr')]"
        return browser.execute_script(f"return {rows}.filter(row => row.checkVisibility()).length")

    browser.get(page.as_uri())
    assert visible_rows() == 0
    assert "10 limited" in text_of(browser, "#section-2 summary")[0]
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": "print"})
    printed = visible_rows()
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": ""})
    assert printed == 90
    select(browser, "#section-2 summary")[0].click()
    assert visible_rows() == 90


@pytest.mark.parametrize("width_px", [500, 720, 1280])
def test_nothing_overflows_sideways(browser, page, hostile_page, width_px):
    browser.set_window_size(width_px, 900)
    for path in (page, hostile_page):
        browser.get(path.as_uri())
        browser.execute_script("document.querySelectorAll('details').forEach(fold => fold.open = true)")
        assert browser.execute_script(
            "const e = document.documentElement; return e.scrollWidth <= e.clientWidth"
        )


def test_hostile_text_stays_text(browser, hostile_page):
    browser.get(hostile_page.as_uri())
    for selector in (
        "h1",
        "#headline",
        "#notices li",
        ".question",
        "article figcaption b",
        "#facts td",
        ".data td",
    ):
        assert samples.HOSTILE in text_of(browser, selector), selector
    assert select(browser, "script") == []
    assert [image.get_attribute("alt") for image in select(browser, "img")] == [samples.HOSTILE]


def test_a_run_without_findings_still_says_that_it_is_incomplete(browser, page, tmp_path):
    empty = samples.write_report(tmp_path, samples.document([], result="inconclusive", complete=False))
    browser.get(empty.as_uri())
    assert "INCONCLUSIVE" in text_of(browser, "#result")[0]
    assert text_of(browser, "#incomplete") == ["INCOMPLETE"]
    assert select(browser, "section") == []
    browser.get(page.as_uri())
    assert select(browser, "#incomplete") == []


def test_a_finding_reads_without_repeats_or_raw_fields(browser, tmp_path):
    words = {"subject": "gain", "summary": "gain is slow.", "remedy": "Run `a <b>`."}
    details = {"host_ns": 13304, "lines": list(range(20)), "files": []}
    findings = [
        samples.finding("s/named", key=True, **words, **details),
        samples.finding("s/unnamed", key=True, subject="gain", summary="One ` stays."),
    ]
    browser.get(samples.write_report(tmp_path, samples.document(findings)).as_uri())
    named, unnamed = text_of(browser, "article")
    assert "gain:" not in named and "gain: One ` stays." in unnamed
    assert text_of(browser, "article .command") == ["a <b>"]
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

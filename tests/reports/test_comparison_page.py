"""A comparison's page in a real browser. No number here was measured."""

import pytest

from reports import samples
from support.page import select, text_of

COMMAND = "tickproof run --suite overheads --icd '/opt/new  driver.icd' --seed 7"


def metric(id, outcome="same", ratio=1.0, **fields):
    numbers = {"old": 4000, "new": 4000 * ratio, "ratio": ratio, "interval": [ratio - 0.01, ratio + 0.01]}
    limits = {"tolerance": 0.03, "smallest_change": 0.045, "unit": "ns"}
    return {"id": id, "outcome": outcome, "summary": f"About {id}.", **numbers, **limits, **fields}


def fault(id, outcome, **fields):
    return {"id": id, "outcome": outcome, "fault": "wrong_answer", "summary": f"About {id}.", **fields}


def write_comparison(folder, changes, figures=()):
    known = samples.finding("answers/known", "untrusted", fault="wrong_answer")
    findings = [samples.finding("changes/all", figures=list(figures)), known]
    return samples.write_report(folder, samples.document(findings, result="fail", changes=changes))


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    evidence = {"fails": True, "reproduce": COMMAND, "readings": "readings/launch #1.jsonl"}
    changes = [
        metric("costs/launch", "worse", 1.31, gating=True, place="enqueue", **evidence),
        fault("answers/new", "new", fails=True),
        metric("costs/build", "worse", 2.0, waiver="Reported (until 2031-01-01)"),
        metric("costs/copy", "inconclusive", gating=True, blocks_a_pass=True, remedy="Add 2 runs a side."),
        {"id": "costs/gone", "outcome": "missing", "gating": True, "blocks_a_pass": True, "old": 5},
        fault("answers/known", "same"),
        fault("answers/cured", "better"),
        metric("costs/noisy", "inconclusive"),
        *(metric(f"costs/steady_{n}", gating=n < 5) for n in range(50)),
    ]
    processes = {**samples.of_values([1, 2])[1], "name": "change-costs-launch"}
    figures = [{**samples.forest(), "lead": True}, processes]
    return write_comparison(tmp_path_factory.mktemp("comparison"), changes, figures)


@pytest.fixture(scope="module")
def hostile_page(tmp_path_factory):
    texts = dict.fromkeys("label summary remedy unit place reproduce".split(), samples.HOSTILE)
    links = ["javascript:alert(1)", "//example.org/x", samples.HOSTILE, "\ud800" + "W" * 300]
    changes = [metric(link, "worse", fails=True, readings=link, **texts) for link in links * 2]
    changes.append(fault("f", "new", waiver=samples.HOSTILE))
    return write_comparison(tmp_path_factory.mktemp("hostile-comparison"), changes)


def test_the_answer_leads_to_failures_then_doubts_then_the_rest(browser, page):
    browser.get(page.as_uri())
    order = ["#headline", "#failures", "#undecided", "#waived", "#old-faults", "#lead", "#metrics"]
    tops = [select(browser, selector)[0].rect["y"] for selector in order]
    assert tops == sorted(tops)
    tally = text_of(browser, "header .tally")[0]
    assert all(part in tally for part in ("1 new fault", "2 worse", "50 same", "1 known fault", "1 cured"))


def test_a_failure_has_its_numbers_its_command_and_its_readings(browser, page):
    browser.get(page.as_uri())
    assert text_of(browser, "#failures .particulars code") == ["costs/launch", "answers/new"]
    launch, new_fault = text_of(browser, "#failures article")
    for part in ("worse", "from 4 µs to 5.24 µs", "ratio 1.310 (95%: 1.300 to 1.320)", "place: enqueue"):
        assert part in launch
    assert "new fault:\nwrong answer" in new_fault and "not measured" not in new_fault
    select(browser, ".reproduce code")[0].click()
    assert browser.execute_script("return getSelection().toString()").strip() == COMMAND
    figure, readings = (link.get_attribute("href") for link in select(browser, "#failures a"))
    assert readings == (page.parent / "readings/launch #1.jsonl").as_uri()
    assert select(browser, "#" + figure.partition("#")[2] + " img")


def test_what_does_not_fail_stays_visible_and_is_named_in_words(browser, page):
    browser.get(page.as_uri())
    assert text_of(browser, "#undecided code") == ["costs/copy", "costs/gone"]
    assert "Add 2 runs a side." in text_of(browser, "#undecided")[0]
    assert "Reported (until 2031-01-01)" in text_of(browser, "#waived")[0]
    known, cured = text_of(browser, "#old-faults .badge")
    assert "known" in known and "cured" in cured
    assert select(browser, "#faults") == []


def test_unchanged_metrics_are_folded_but_print(browser, page):
    def visible_rows():
        rows = "[...document.querySelectorAll('#metrics tbody tr')]"
        return browser.execute_script(f"return {rows}.filter(row => row.checkVisibility()).length")

    browser.get(page.as_uri())
    assert visible_rows() == 4
    cells = text_of(browser, "#metrics td")
    assert cells[2:8] == ["4 µs", "5.24 µs", "1.310\n1.300 to 1.320", "3%", "4.5%", "yes"]
    assert cells[26:31] == ["5", "not measured", "", "", ""]
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": "print"})
    printed = visible_rows()
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": ""})
    assert printed == 55


def test_hostile_text_stays_text_and_links_stay_files(browser, hostile_page):
    browser.get(hostile_page.as_uri())
    assert select(browser, "script, img") == []
    assert samples.HOSTILE in text_of(browser, ".reproduce code")
    assert samples.HOSTILE in text_of(browser, "#waived td")
    links = [link.get_attribute("href") for link in select(browser, "a.readings")]
    assert len(links) == 8 and all(link.startswith(hostile_page.parent.as_uri()) for link in links)


@pytest.mark.parametrize("width_px", [500, 1280])
def test_nothing_overflows_sideways(browser, page, hostile_page, width_px):
    browser.set_window_size(width_px, 900)
    for path in (page, hostile_page):
        browser.get(path.as_uri())
        browser.execute_script("document.querySelectorAll('details').forEach(fold => fold.open = true)")
        assert browser.execute_script(
            "const e = document.documentElement; return e.scrollWidth <= e.clientWidth"
        )

"""A comparison's page in a real browser. No number here was measured."""

import json
from pathlib import Path

import pytest

from reports import samples
from support.page import printing, screen_of, select, sideways_scrollers, text_of, visible

COMMAND = "tickproof run --suite overheads --icd '/opt/new  driver.icd' --seed 7"


def metric(id, outcome="same", ratio=1.0, **fields):
    numbers = {"old": 4000, "new": 4000 * ratio, "ratio": ratio, "interval": [ratio - 0.01, ratio + 0.01]}
    limits = {"tolerance": 0.03, "smallest_change": 0.045, "unit": "ns"}
    return {"id": id, "outcome": outcome, "summary": f"About {id}.", **numbers, **limits, **fields}


def fault(id, outcome, **fields):
    return {"id": id, "outcome": outcome, "fault": "wrong_answer", "summary": f"About {id}.", **fields}


def write_comparison(folder, changes, figures=(), **fields):
    known = samples.finding(
        "answers/known", "untrusted", fault="wrong_answer", reproducer="reproducers/known.c"
    )
    findings = [samples.finding("changes/all", figures=list(figures)), known]
    return samples.write_report(folder, samples.document(findings, result="fail", changes=changes, **fields))


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    evidence = {"fails": True, "reproduce": COMMAND, "readings": "readings/launch #1.jsonl"}
    undecided = {"blocks_a_pass": True, "remedy": "Add 2 runs a side."}
    rate = {"unit": "GB/s", "higher_is_better": True, "tolerance": 1.0}
    changes = [
        metric("costs/launch", "worse", 1.31, gating=True, **evidence),
        fault("answers/new", "new", fails=True),
        metric("costs/rate", "worse", 0.25, fails=True, **rate),
        *(metric(f"costs/call_{n}", "worse", 1.2, fails=True) for n in range(8)),
        metric("costs/suspect", "inconclusive", 1.2, **undecided),
        metric("costs/build", "worse", 2.0, waiver="Reported (until 2031-01-01)"),
        *(metric(f"costs/copy_{n}", "inconclusive", gating=True, **undecided) for n in range(3)),
        {"id": "costs/gone", "outcome": "missing", "gating": True, "blocks_a_pass": True, "old": 5},
        fault("answers/known", "same"),
        fault("answers/cured", "better"),
        metric("costs/gain", "better", 0.5),
        metric("costs/noisy", "inconclusive"),
        *(metric(f"costs/steady_{n}", gating=n < 5) for n in range(50)),
    ]
    calls = ["costs/launch", *(f"costs/call_{n}" for n in range(8)), "costs/suspect", "costs/unknown"]
    groups = [
        {"title": "The enqueue call takes longer", "basis": "They rose alike.", "ids": calls},
        {"title": "It is unclear whether copies take longer", "ids": ["costs/copy_0", "costs/copy_1"]},
    ]
    processes = {**samples.of_values([1, 2])[1], "name": "change-costs-launch"}
    figures = [{**samples.forest(), "lead": True}, processes]
    about = [["Baseline", "driver 580, 3 runs"], ["Candidate", "driver 595, 1 run"]]
    return write_comparison(
        tmp_path_factory.mktemp("comparison"), changes, figures, change_groups=groups, about=about
    )


@pytest.fixture(scope="module")
def hostile_page(tmp_path_factory):
    texts = dict.fromkeys("label subject summary remedy unit reproduce".split(), samples.HOSTILE)
    links = ["javascript:alert(1)", "//example.org/x", samples.HOSTILE, "\ud800" + "W" * 300]
    changes = [metric(link, "worse", fails=True, readings=link, **texts) for link in links * 2]
    changes.append(fault("f", "new", waiver=samples.HOSTILE))
    groups = [{"title": samples.HOSTILE, "basis": samples.HOSTILE, "ids": links[:2]}, {"ids": []}]
    return write_comparison(tmp_path_factory.mktemp("hostile-comparison"), changes, change_groups=groups)


def shown_rows(browser):
    return len(visible(browser, ".changes [data-grade]"))


def test_what_was_compared_leads_to_failures_then_doubts_then_the_rest(browser, page):
    browser.get(page.as_uri())
    order = "#about #headline #failures #undecided #waived #lead #old-faults #gains #metrics".split()
    tops = [select(browser, selector)[0].rect["y"] for selector in order]
    assert tops == sorted(tops)
    tally = text_of(browser, "header .tally")[0]
    assert all(part in tally for part in ("1 new fault", "10 worse", "50 same", "1 known fault", "1 cured"))


def test_a_cause_has_its_metrics_its_command_and_its_readings(browser, page):
    browser.get(page.as_uri())
    launch, new_fault, rate = text_of(browser, "#failures article")
    assert launch.startswith("The enqueue call takes longer") and "They rose alike." in launch
    assert "7 more" in launch and "1 inconclusive" in launch
    assert text_of(browser, "#failures td")[2:7] == [
        "4 µs",
        "5.24 µs",
        "+31.0%\n+30.0% to +32.0%",
        "+3%",
        "+4.5%",
    ]
    assert "new fault:\nwrong answer" in new_fault and "not measured" not in new_fault
    assert rate.startswith("About costs/rate.") and "−75.0%" in rate and "−50%" in rate
    select(browser, ".reproduce summary")[0].click()
    select(browser, ".reproduce code")[0].click()
    assert browser.execute_script("return getSelection().toString()").strip() == COMMAND
    figure, readings = select(browser, "#failures a")
    assert readings.get_attribute("href") == (page.parent / "readings/launch #1.jsonl").as_uri()
    figure.click()
    assert visible(browser, "#evidence figure") == [figure.get_attribute("href").partition("#")[2]]


def test_what_does_not_fail_stays_visible_and_is_named_in_words(browser, page):
    browser.get(page.as_uri())
    assert text_of(browser, "#undecided .cause code") == ["costs/copy_0", "costs/copy_1"]
    assert text_of(browser, "#undecided .cause")[0].count("Add 2 runs a side.") == 1
    assert text_of(browser, "#undecided > div code") == ["costs/copy_2", "costs/gone"]
    assert "Reported (until 2031-01-01)" in text_of(browser, "#waived")[0]
    known, cured = text_of(browser, "#old-faults .badge")
    assert "known" in known and "cured" in cured
    assert (
        select(browser, "a.program")[0].get_attribute("href")
        == (page.parent / "reproducers/known.c").as_uri()
    )
    assert select(browser, "#faults, #section-answers") == []


def test_every_change_has_one_row_which_its_count_finds_and_which_prints(browser, page):
    browser.get(page.as_uri())
    assert shown_rows(browser) == 12
    with printing(browser):
        assert shown_rows(browser) == 71
    counts = {}
    for button in select(browser, ".filters button"):
        button.click()
        counts[button.get_attribute("data-filter")] = shown_rows(browser)
        assert button.text.split()[1] == str(shown_rows(browser))
    assert sum(counts.values()) == 71
    assert (counts["inconclusive"], counts["unclear"]) == (4, 1)


def test_a_search_shows_a_folded_metric_under_its_cause(browser, page):
    browser.get(page.as_uri())
    select(browser, "#search")[0].send_keys("call_7")
    assert shown_rows(browser) == 1
    assert text_of(browser, "#failures h3")[0] == "The enqueue call takes longer"


def test_a_value_far_below_its_tolerance_moves_by_an_amount(browser, tmp_path):
    tiny = metric("time/builds", ratio=1.5, interval=[-249, 251], tolerance=1250, smallest_change=2500)
    browser.get(write_comparison(tmp_path, [tiny, metric("time/wild", smallest_change=1e7)]).as_uri())
    assert select(browser, ".changes td")[-1].get_property("textContent") == "too noisy"
    cells = [cell.get_property("textContent") for cell in select(browser, ".changes td")[4:7]]
    assert cells == ["+2 µs −1 ms to +1 ms", "+5 ms", "+10 ms"]


def test_a_comparison_from_before_the_groups_still_draws(browser, tmp_path):
    recorded = json.loads((Path(__file__).parents[1] / "recorded/records-1/findings.json").read_text())
    browser.get(samples.write_report(tmp_path, recorded).as_uri())
    assert len(select(browser, ".changes [data-grade]")) == len(recorded["changes"]) == 4


def test_hostile_text_stays_text_and_links_stay_files(browser, hostile_page):
    browser.get(hostile_page.as_uri())
    assert len(select(browser, "script")) == 1 and select(browser, "img") == []
    for selector in (".reproduce code", ".cause h3", ".basis", ".label", "#waived .remark"):
        assert any(
            samples.HOSTILE in item.get_property("textContent") for item in select(browser, selector)
        ), selector
    links = [link.get_attribute("href") for link in select(browser, "a.readings")]
    assert len(links) == 8 and all(link.startswith(hostile_page.parent.as_uri()) for link in links)


@pytest.mark.parametrize("width_px", [390, 1120, 1280])
def test_nothing_overflows_sideways(browser, page, hostile_page, width_px):
    with screen_of(browser, width_px):
        for path in (page, hostile_page):
            browser.get(path.as_uri())
            assert sideways_scrollers(browser) == []

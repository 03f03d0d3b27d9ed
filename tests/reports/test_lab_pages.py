"""The fleet's page and a device's history in a real browser. No number here was measured."""

import pytest

from reports import samples
from support.page import screen_of, select, sideways_scrollers, text_of, visible

VERDICT = (
    "The best write rate fell 50.6%, along with 43 related metrics. The driver is the only recorded cause."
)
TONES = {"fail": "bad", "silent": "unknown", "pass": "good"}


def table(name, columns, rows, **fields):
    tones = [TONES.get(row[0], "fair") for row in rows]
    return samples.figure(name, "table", columns=columns, rows=rows, tones=tones) | fields


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    statuses = ["fail", "silent", *["pass"] * 38]
    columns = ["Result", "Machine", "Driver", "Night", "What happened", "", "", ""]
    rows = [
        [
            status,
            f"gpu{n:02} 0000:3b:00.0",
            "595.45.04 (changed)",
            "2027-01-01",
            VERDICT,
            "verdict",
            "report",
            "history",
        ]
        for n, status in enumerate(statuses)
    ]
    troubles = [[*row[:2], VERDICT, "verdict"] for row in rows[:2]]
    trouble = table("trouble", ["Result", "Machines", "What happened", ""], troubles, lead=True)
    findings = [
        samples.finding("fleet/summary", figures=[trouble]),
        samples.finding("fleet/model", figures=[table("model", columns, rows)]),
        *(samples.finding("fleet/device", status=status) for status in statuses),
        samples.finding("fleet/driver/versions", "limited", key=True),
        samples.finding("fleet/correction"),
    ]
    document = samples.document(findings, result="fail", sections=[{"name": "fleet", "question": "Well?"}])
    return samples.write_report(tmp_path_factory.mktemp("fleet"), document)


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    columns = ["Outcome", "When", "What moved", "From", "To", "Also moved", "What else changed"]
    row = ["worse", "2027-02-01", "Launch time rose 40%", "10 µs", "14 µs", "14 metrics", VERDICT]
    figures = [samples.sweep() | {"lead": True}, table("movements", columns, [row], lead=True)]
    findings = [samples.finding("steps/launch", "limited", figures=figures), samples.finding("nights/recent")]
    document = samples.document(findings, sections=[{"name": "steps", "question": "What moved?"}])
    return samples.write_report(tmp_path_factory.mktemp("history"), document)


def test_the_fleet_opens_with_its_trouble_and_a_count_or_a_search_finds_devices(browser, fleet):
    browser.get(fleet.as_uri())
    assert len(visible(browser, "#trouble tbody tr")) == 2 and visible(browser, "#models tbody tr") == []
    assert [code.get_property("textContent") for code in select(browser, ".findings code")] == [
        "fleet/driver/versions",
        "fleet/correction",
    ]
    for button, count in zip(select(browser, ".filters button"), [1, 1, 38], strict=True):
        button.click()
        assert int(button.text.split()[1]) == len(visible(browser, "#models tbody tr")) == count
    select(browser, "#search")[0].send_keys("gpu17")
    assert len(visible(browser, "#models tbody tr")) == 1


def test_a_history_opens_with_what_moved_then_its_plot(browser, history):
    browser.get(history.as_uri())
    assert text_of(browser, ".product") == ["tickproof history"]
    assert select(browser, "#lead table")[0].rect["y"] < select(browser, "#lead img")[0].rect["y"]
    assert visible(browser, "#evidence tr") == []


@pytest.mark.parametrize("width_px", [390, 720, 1280])
def test_nothing_overflows_sideways(browser, fleet, history, width_px):
    with screen_of(browser, width_px):
        for path in (fleet, history):
            browser.get(path.as_uri())
            assert sideways_scrollers(browser) == []

"""Each export is read by a parser that is not ours."""

import csv
import io
import json
import shutil
import subprocess
import sys
from datetime import datetime
from pathlib import Path
from xml.etree import ElementTree

import pytest
from prometheus_client.parser import text_string_to_metric_families

from support.program import WRONG_CALL, contents, tickproof

COMPARE_PY = "/usr/share/benchmark/compare.py"
RECORDED = Path(__file__).parents[1] / "recorded/format-1"
AWKWARD = '=1+1, "<b>&]]>\\ µ\n\x00\x1b\uffff'
CLEANED = '=1+1, "<b>&]]>\\ µ\n\ufffd\ufffd\ufffd'


def finding(name, **fields):
    return dict(id=name, verdict="trusted", unit="ns", summary="So.", remedy="", key=False) | fields


def change(name, outcome, **fields):
    texts = dict(label="", aspect="level", unit="ns", place="unknown", summary="So.", remedy="")
    return dict(id=name, outcome=outcome, gating=False) | texts | fields


def judged(folder, result="pass", **fields):
    document = dict(format=1, result=result, title="GPU", headline="So.", complete=True)
    document |= dict(notices=[], sections=[], facts=[], findings=[]) | fields
    folder.mkdir()
    (folder / "findings.json").write_text(json.dumps(document))
    return folder


def export(folder, form):
    process = tickproof("export", folder, "--format", form)
    assert process.returncode == 0, process.stderr
    return process.stdout


def junit_outcomes(folder):
    suite = ElementTree.fromstring(export(folder, "junit")).find("testsuite")
    cases = suite.findall("testcase")
    for count, tag in ("failures", "failure"), ("errors", "error"), ("skipped", "skipped"):
        assert int(suite.get(count)) == sum(case[0].tag == tag for case in cases)
    return [(case.get("name"), case[0].tag, case[0].get("message")) for case in cases]


def prometheus_samples(folder):
    families = text_string_to_metric_families(export(folder, "prometheus"))
    samples = [sample for family in families for sample in family.samples]
    assert len({(sample.name, *sorted(sample.labels.items())) for sample in samples}) == len(samples)
    return samples


def test_junit_fails_only_what_fails_the_gate(out):
    changes = [
        change("slow", "worse"),
        change("broke", "new", fault="order"),
        change("unsure", "inconclusive", gating=True),
        change("aside", "inconclusive"),
        change("old", "same", fault="wrap"),
        change("excused", "new", fault="hang", waiver="Reported"),
        change("cured", "better", fault="scale"),
    ]
    findings = [finding("old", fault="wrap"), finding("gap", verdict="not_measured"), finding("good")]
    assert junit_outcomes(judged(out, "fail", changes=changes, findings=findings)) == [
        ("result", "failure", "fail: So."),
        ("slow", "failure", "worse: So."),
        ("broke", "failure", "order: So."),
        ("unsure", "error", "inconclusive: So."),
        ("aside", "skipped", "inconclusive: So."),
        ("old", "skipped", "known wrap: So."),
        ("excused", "skipped", "waived hang: So. Waiver: Reported"),
        ("cured", "system-out", None),
        ("old", "skipped", "known wrap: So."),
        ("gap", "skipped", "not_measured: So."),
        ("good", "system-out", None),
    ]


@pytest.mark.parametrize("result, tag", [("pass", "system-out"), ("inconclusive", "error")])
def test_junit_is_green_only_for_a_pass(out, result, tag):
    assert junit_outcomes(judged(out, result, findings=[finding("good")]))[0][:2] == ("result", tag)


def test_a_drivers_text_stays_text(out):
    judged(out, "fail", title=AWKWARD, findings=[finding("a", fault="crash", summary=AWKWARD)])
    assert junit_outcomes(out)[1] == ("a", "failure", "crash: " + CLEANED)
    assert list(csv.DictReader(io.StringIO(export(out, "csv"))))[1]["summary"] == "'" + CLEANED
    assert {sample.labels["device"] for sample in prometheus_samples(out)} == {CLEANED}


def test_csv_keeps_signs_and_leaves_gaps_empty(out):
    findings = [finding("a", value=-2.5, interval=[-3, 0], summary="-2.5 ns"), finding("b")]
    judged(out, findings=findings, changes=[change("c", "same", ratio=1.01, interval=[0.9, None])])
    result, c, a, b = csv.DictReader(io.StringIO(export(out, "csv")))
    assert (result["kind"], result["status"]) == ("result", "passed")
    assert (a["value"], a["low"], a["high"], a["summary"]) == ("-2.5", "-3", "0", "'-2.5 ns")
    assert (b["value"], b["low"]) == ("", "")
    assert (c["old"], c["ratio"], c["ratio_low"], c["ratio_high"]) == ("", "1.01", "0.9", "")


def test_prometheus_has_base_units_and_no_gaps_or_repeats(out):
    units = [("ns", 2000), ("ns", 3000), ("GB/s", 2), ("%", 50), ("modes", 2), ("ns", None)]
    judged(out, "inconclusive", findings=[finding("a", unit=unit, value=value) for unit, value in units])
    samples = prometheus_samples(out)
    prefix = "tickproof_finding_"
    values = [(s.name.removeprefix(prefix), s.value) for s in samples if s.name.startswith(prefix)]
    assert [value for value in values if value[0] != "info"] == [
        ("bytes_per_second", 2e9),
        ("ratio", 0.5),
        ("seconds", 2e-6),
        ("seconds", 3e-6),
        ("value", 2),
    ]
    assert [s.labels["result"] for s in samples if s.name == "tickproof_result" and s.value] == [
        "inconclusive"
    ]


def test_compare_py_sees_a_longer_time_and_a_lower_rate_as_slower(tmp_path):
    for side, slowness in ("old", 1), ("new", 2):
        times = [slowness * (100 + process) for process in range(9)]
        series = [("time", "ns", times), ("rate", "GB/s", [1e4 / time for time in times])]
        series += [("count", "modes", times), ("gap", "ns", []), ("bias", "ns", [-1, 1])]
        metrics = [
            dict(id=name, label=name, gating=True, unit=unit, values=values, higher_is_better=name == "rate")
            for name, unit, values in series
        ]
        (tmp_path / f"{side}.json").write_text(
            export(judged(tmp_path / side, metrics=metrics), "google-benchmark")
        )
    arguments = ["--dump_to_json", "diff.json", "benchmarks", "old.json", "new.json"]
    subprocess.run([sys.executable, "-B", COMPARE_PY, *arguments], cwd=tmp_path, check=True)
    rows = {row["name"]: row for row in json.loads((tmp_path / "diff.json").read_text())}
    assert set(rows) - {"OVERALL_GEOMEAN"} == {"time", "rate"}
    for name in "time", "rate":
        assert [pair["time"] for pair in rows[name]["measurements"]] == pytest.approx([1] * 9)
        assert rows[name]["utest"]["time_pvalue"] < 0.001


def test_a_run_is_judged_again_and_left_as_it_was(out, tmp_path):
    shutil.copytree(RECORDED, out)
    (out / "findings.json").write_text("stale")
    before = contents(out)
    target = tmp_path / "run.prom"
    target.write_text("earlier")
    assert tickproof("export", out, "--format", "prometheus", "--out", target).stdout == ""
    assert target.read_text() == export(out, "prometheus")
    started = json.loads((out / "manifest.json").read_text())["started"]
    (stamp,) = [s.value for s in prometheus_samples(out) if s.name == "tickproof_run_timestamp_seconds"]
    assert stamp == datetime.fromisoformat(started).timestamp()

    for place, cause in (out / "trials.jsonl", "own files"), (out, "plain file"), (out / "a/b", "no folder"):
        process = tickproof("export", out, "--format", "csv", "--out", place)
        assert process.returncode == WRONG_CALL and cause in process.stderr
    assert contents(out) == before


def test_stat_exports_one_repetition_for_each_run(out):
    tickproof("stat", "-r", "5", "--out", out, "--no-report", "--", "true")
    rows = json.loads(export(out, "google-benchmark"))["benchmarks"]
    assert [row["repetition_index"] for row in rows if row["name"] == rows[0]["name"]] == list(range(5))


@pytest.mark.parametrize("form, cause", [("google-benchmark", "no time or rate"), ("xml", "junit")])
def test_what_cannot_be_written_is_a_wrong_call(out, form, cause):
    process = tickproof("export", judged(out), "--format", form)
    assert (process.returncode, process.stdout) == (WRONG_CALL, "") and cause in process.stderr

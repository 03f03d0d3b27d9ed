"""`compare` on real runs: what it accepts, what it refuses, and the evidence that it leaves."""

import csv
import json
import shutil

import pytest
from support.program import (
    FAIL,
    INCONCLUSIVE,
    WRONG_CALL,
    Run,
    contents,
    run,
    run_as_printed,
    tickproof,
    tiny_workload,
)


def compare(out, baseline, candidate, *options):
    sides = ["--baseline", *baseline, "--candidate", *candidate]
    return Run(out, tickproof("compare", *sides, "--out", out, "--no-report", *options))


@pytest.fixture(scope="module")
def shelf(tmp_path_factory):
    return tmp_path_factory.mktemp("it's a $shelf")


@pytest.fixture(scope="module")
def clean(shelf):
    return run(shelf / "clean", "variance", "--workload", tiny_workload(shelf)).folder


@pytest.fixture(scope="module")
def broken(shelf):
    """Its workload file is named by a relative path."""
    arguments = ["--workload", tiny_workload(shelf).name, "--seed", "7", "-e", "page-faults"]
    return run(shelf / "broken", "variance", *arguments, fault="order", cwd=shelf).folder


@pytest.fixture(scope="module")
def failed(shelf, clean, broken):
    return compare(shelf / "failed", [clean], [broken])


def test_a_new_fault_is_reproduced_by_its_command(failed, tmp_path):
    assert failed.process.returncode == FAIL
    again = run_as_printed(failed.changes["user/stamps/order"]["reproduce"], tmp_path / "elsewhere")
    again.expect(FAIL, {"order"})
    plan = again.manifest["plan"]
    assert (plan["suites"], plan["seed"], plan["events"]) == (["user"], 7, ["page-faults"])


def test_the_readings_hold_one_suite_and_open_again(failed, broken, out):
    readings = failed.folder / failed.changes["variance/stamps/order"]["readings"]
    assert Run(readings / "candidate" / "1", None).manifest["plan"]["suites"] == ["variance"]
    again = compare(out, [readings], [readings])
    assert again.process.returncode == FAIL
    assert again.changes["variance/stamps/order"]["outcome"] == "new"

    with open(readings / "values.csv", newline="") as file:
        rows = list(csv.DictReader(file))
    assert {row["side"] for row in rows} == {"baseline", "candidate"}
    metrics = [
        metric for metric in Run(broken, None).document["metrics"] if metric["id"].startswith("variance/")
    ]
    declared = [row for row in rows if row["side"] == "candidate" and "/cases/" not in row["id"]]
    assert [float(row["value"]) for row in declared] == pytest.approx(
        [value for metric in metrics for value in metric["values"]]
    )


def test_a_slowdown_is_reproduced_by_its_command(shelf, clean, out, tmp_path):
    slow = run(shelf / "slow", "variance", fault="work:factor=40").folder
    slower = compare(out, [clean], [slow], "--tolerance", "12.5")
    worse = [change for change in slower.changes.values() if change["outcome"] == "worse"]
    assert slower.process.returncode == FAIL and worse
    assert "--tolerance 12.5" in worse[0]["reproduce"] and worse[0]["ratio"] > 3
    again = run_as_printed(worse[0]["reproduce"], tmp_path / "elsewhere")
    assert again.changes[worse[0]["id"]]["ratio"] > 3
    assert again.process.returncode == FAIL


def test_a_run_compared_with_itself_is_no_pass_and_leaves_no_evidence(broken, out):
    before = contents(broken)
    same = compare(out, [broken / "findings.json"], [broken / "manifest.json"], "--json")
    assert same.process.returncode == INCONCLUSIVE
    assert "same readings" in json.loads(same.process.stdout)["headline"]
    assert not (out / "evidence").exists() and contents(broken) == before


def test_a_folder_of_runs_counts_each_once_and_cannot_hide_the_candidates_fault(
    failed, clean, broken, out, tmp_path
):
    folder = tmp_path / "runs"
    for name, source in dict(a=clean, b=clean, c=broken, d=failed.folder).items():
        shutil.copytree(source, folder / name)
    mixed = compare(out, [folder], [broken])
    assert mixed.process.returncode == FAIL
    notices = " ".join(mixed.document["notices"])
    assert (
        f"{folder}/b repeats" in notices and f"{folder}/c is on both sides" in notices and ": d." in notices
    )
    assert [path.name for path in (out / "evidence/variance/baseline").iterdir()] == ["1"]


def assert_refused(result, *words):
    assert result.process.returncode == WRONG_CALL
    assert all(str(word) in result.process.stderr for word in words), result.process.stderr
    assert not result.folder.exists()


@pytest.mark.parametrize(
    "name, old, new, cause",
    [
        ("manifest.json", '"format": 1', '"format": 99', "newer"),
        ("manifest.json", '"tickproof"', '"other"', "not a tickproof manifest"),
        ("manifest.json", '"variance"', '"unheard-of"', "unheard-of"),
        ("trials.jsonl", '"job"', "job", "line 1"),
    ],
)
def test_a_bad_run_among_good_ones_is_named(clean, out, tmp_path, name, old, new, cause):
    shutil.copytree(clean, tmp_path / "runs" / "good")
    bad = shutil.copytree(clean, tmp_path / "runs" / "spoilt")
    (bad / name).write_text((bad / name).read_text().replace(old, new))
    assert_refused(compare(out, [clean], [tmp_path / "runs"]), bad, cause)


def test_what_is_no_run_is_refused(clean, failed, out, tmp_path):
    assert_refused(compare(out, [clean], [tmp_path]), tmp_path, "no run")
    assert_refused(compare(out, [tmp_path / "absent"], [clean]), "absent", "No such")
    assert_refused(compare(out, [clean], [__file__]), __file__, "neither")
    assert_refused(compare(out, [failed.folder], [clean]), failed.folder, "a comparison")
    assert_refused(compare(out, [clean], [clean], "--policy", "absent.toml"), "absent.toml")
    tickproof("stat", "-r", "3", "--no-report", "--out", tmp_path / "stat", "--", "true")
    assert_refused(compare(out, [clean], [tmp_path / "stat"]), tmp_path / "stat", "--versus")

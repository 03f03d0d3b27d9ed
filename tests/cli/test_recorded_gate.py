"""From the raw readings of real H100 runs to the exit code. tests/gate edits them in many more ways."""

import json
import shutil
from xml.etree import ElementTree

import pytest
from support.build import BUILD
from support.program import FAIL, INCONCLUSIVE, PASS, WRONG_CALL, Run, offered_waivers, simulate, tickproof

BEFORE, AFTER = BUILD / "recorded-h100/opencl/1", BUILD / "recorded-h100/opencl/2"
MAD_SAT = "correctness/integers/mad_sat"


def compare(out, candidate, *options):
    sides = ["--baseline", BEFORE, "--candidate", candidate]
    return Run(out, tickproof("compare", *sides, "--out", out, "--no-report", *options))


def report(out, *options):
    return Run(out, tickproof("report", AFTER, "--out", out, "--no-report", *options))


@pytest.fixture(scope="module")
def slow_builds(tmp_path_factory):
    run = Run(shutil.copytree(AFTER, tmp_path_factory.mktemp("slow") / "run"), None)
    jobs, trials = run.manifest["jobs"], run.trials
    for trial in (trial for trial in trials if jobs[trial["job"]]["name"].startswith("build/cold")):
        for name in (name for name in trial["series"] if name.endswith("_ns")):
            trial["series"][name] = [3 * time for time in trial["series"][name]]
    (run.folder / "trials.jsonl").write_text("".join(json.dumps(trial) + "\n" for trial in trials))
    return run.folder


def test_a_pass_states_its_tolerances_and_the_known_fault(out):
    same = compare(out, AFTER)
    assert same.process.returncode == PASS
    assert "rules out a regression of over 3% to 50% in" in same.document["headline"]
    assert same.changes[MAD_SAT]["outcome"] == "same"


def test_an_upgrade_that_left_the_old_driver_is_no_pass(out):
    same = compare(out, AFTER, "--upgrade")
    assert (same.process.returncode, "did not change" in same.document["headline"]) == (INCONCLUSIVE, True)


def test_slow_builds_fail_unless_their_suite_is_left_out_on_purpose(tmp_path, slow_builds):
    assert compare(tmp_path / "all", slow_builds).process.returncode == FAIL
    narrow = compare(tmp_path / "narrow", slow_builds, "--suite", "peaks,variance")
    assert narrow.process.returncode == PASS
    assert "peaks, variance, which is all that was compared" in narrow.document["headline"]
    assert compare(tmp_path / "typo", slow_builds, "--suite", "peak").process.returncode == WRONG_CALL


def test_runs_of_a_few_suites_do_not_pass_as_whole_ones(tmp_path):
    old, new = (simulate(tmp_path / name, "variance").folder for name in ("old", "new"))
    process = tickproof("compare", "--baseline", old, "--candidate", new, "--out", tmp_path / "out", "-q")
    assert "in variance, which is all that was compared" in process.stdout


def test_the_waiver_that_a_fault_prints_accepts_it_in_report_and_export(tmp_path):
    red = report(tmp_path / "red")
    red.expect(FAIL, {"wrong_answer"})
    assert f'id = "{MAD_SAT}"' in red.process.stdout
    policy = tmp_path / "policy.toml"
    policy.write_text(offered_waivers(red.document))

    waived = report(tmp_path / "waived", "--policy", policy)
    waived.expect(PASS, {"wrong_answer"})
    assert "Why this is acceptable" in waived.findings[MAD_SAT]["waiver"]

    def failures(*options):
        junit = tickproof("export", AFTER, "--format", "junit", *options).stdout
        return list(ElementTree.fromstring(junit).iter("failure"))

    assert failures() and not failures("--policy", policy)

"""`nightly` on PoCL: a machine's first nights, a fault, a lost driver, a stop, and the configuration."""

import json
import os
import re
import shlex
import shutil
import signal
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
from support.build import environment
from support.program import (
    FAIL,
    INCONCLUSIVE,
    PASS,
    PATIENCE_S,
    PROGRAM,
    WRONG_CALL,
    finished_trials,
    offered_waivers,
    tickproof,
    wait_until,
)

EXAMPLE = Path(__file__).parents[2] / "examples" / "tickproof.toml"
# A device is locked by its host's name, and other tests measure the same CPU.
HOST = {"SLURMD_NODENAME": f"nightly{os.getpid()}"}
CONFIG = """
store = "store"
device = "cpu"
profile = "quick"
suites = ["variance"]
rerun_time = 0
junit = "tonight.xml"
prometheus = "tonight.prom"
"""


def nightly(lab, *options, **settings):
    done = tickproof("nightly", "--config", lab / "lab.toml", "--json", *options, **HOST, **settings)
    assert done.stdout, done.stderr
    return done.returncode, json.loads(done.stdout)


def junit_failures(lab):
    return [failure.get("message") for failure in ElementTree.parse(lab / "tonight.xml").iter("failure")]


def fleet_result(lab):
    return json.loads((lab / "store" / "findings.json").read_text())["result"]


def begin(lab, config):
    """A first night, and the command that it printed."""
    (lab / "lab.toml").write_text(config)
    code, first = nightly(lab, "--no-report")
    assert (code, "no baseline yet" in first["headline"]) == (INCONCLUSIVE, True)
    remedy = next(finding["remedy"] for finding in first["findings"] if finding["id"] == "nightly/baseline")
    # Forced, since other tests may be keeping the machine busy.
    approval = tickproof(*shlex.split(remedy.partition(": tickproof ")[2]), "--force", **HOST)
    assert approval.returncode == PASS, approval.stderr
    return lab


@pytest.fixture(scope="module")
def approved(tmp_path_factory):
    return begin(tmp_path_factory.mktemp("it's a $lab"), CONFIG)


@pytest.fixture
def lab(approved, tmp_path):
    return shutil.copytree(approved, tmp_path / "lab")


def test_a_second_night_is_compared_and_stored_though_nothing_can_be_drawn(tmp_path):
    """It checks answers and times nothing, so the machine's load cannot matter."""
    lab = begin(tmp_path, CONFIG.replace("variance", "correctness"))
    code, second = nightly(lab, TICKPROOF_PYTHON="false")
    assert (code, "does not vouch for speed" in second["headline"]) == (PASS, True)
    assert len(list(lab.glob("store/**/trials.jsonl"))) == 2
    assert not junit_failures(lab)
    assert HOST["SLURMD_NODENAME"] in (lab / "tonight.prom").read_text()


def test_a_first_night_honours_the_policy(tmp_path):
    (tmp_path / "lab.toml").write_text(CONFIG)
    code, red = nightly(tmp_path, "--no-report", fault="order")
    assert code == FAIL
    (tmp_path / "policy.toml").write_text(offered_waivers(red))
    code, waived = nightly(tmp_path, "--no-report", "--policy", tmp_path / "policy.toml", fault="order")
    assert (code, "no baseline yet" in waived["headline"]) == (INCONCLUSIVE, True)


def test_a_new_fault_fails_with_evidence_and_pages(lab):
    approvals = list(lab.glob("store/**/approvals/*"))
    code, verdict = nightly(lab, "--out", lab / "copy", fault="order")
    assert (code, fleet_result(lab)) == (FAIL, "fail")
    change = verdict["changes"][0]
    assert (change["fault"], change["outcome"]) == ("order", "new")
    assert (lab / "copy" / change["readings"] / "candidate" / "1" / "trials.jsonl").exists()
    assert json.loads((lab / "copy" / "findings.json").read_text()) == verdict
    assert junit_failures(lab)
    assert len(approvals) == 1 and list(lab.glob("store/**/approvals/*")) == approvals
    (page,) = lab.glob("store/**/verdict/report.html")
    assert f"on {HOST['SLURMD_NODENAME']}, night " in page.read_text()
    links = re.findall(r'href="(\./[^"]*report\.html)"', page.read_text())
    assert len(links) == 2 and all((page.parent / link).exists() for link in links)
    assert (lab / "store" / "index.html").exists()


def test_a_device_whose_driver_is_gone_fails(lab):
    (lab / "vendors").mkdir()
    code, verdict = nightly(lab, "--no-report", OCL_ICD_VENDORS=lab / "vendors")
    assert (code, fleet_result(lab)) == (FAIL, "fail")
    assert "absent" in verdict["headline"] and "absent" in junit_failures(lab)[0]


def test_a_second_night_at_once_is_refused_and_sigterm_is_no_pass(lab):
    arguments = ["nightly", "--config", lab / "lab.toml", "--no-report", "--json", "--profile", "soak"]
    with subprocess.Popen([PROGRAM, *arguments], env=environment(**HOST), stdout=subprocess.PIPE) as night:
        try:
            wait_until(lambda: sum(bool(finished_trials(run)) for run in lab.glob("store/**/run")) == 2)
            second = tickproof(*arguments, **HOST)
        finally:
            night.send_signal(signal.SIGTERM)
        verdict = json.loads(night.communicate(timeout=PATIENCE_S)[0])
    assert second.returncode == WRONG_CALL
    assert (night.returncode, verdict["complete"], fleet_result(lab)) == (INCONCLUSIVE, False, "inconclusive")


@pytest.mark.parametrize(
    "options, cause",
    [([], "--store"), (["--store", "s", "--suite", "timer"], "timers"), (["--config", "no.toml"], "no.toml")],
)
def test_a_wrong_call_makes_no_store(tmp_path, options, cause):
    done = tickproof("nightly", *options, cwd=tmp_path)
    assert (done.returncode, cause in done.stderr, list(tmp_path.iterdir())) == (WRONG_CALL, True, [])


@pytest.mark.parametrize("option", ["--policy", "--store"])
def test_a_night_that_cannot_begin_replaces_the_last_exports(tmp_path, option):
    (tmp_path / "lab.toml").write_text(CONFIG)
    (tmp_path / "wrong").write_text("neither a policy nor a store")
    for name in ("tonight.xml", "tonight.prom"):
        (tmp_path / name).write_text("yesterday's pass")
    done = tickproof("nightly", "--config", tmp_path / "lab.toml", option, tmp_path / "wrong")
    assert done.returncode == WRONG_CALL
    assert "wrong" in next(ElementTree.parse(tmp_path / "tonight.xml").iter("error")).get("message")
    assert 'result="inconclusive"} 1' in (tmp_path / "tonight.prom").read_text()


def test_every_key_of_the_example_is_read_and_flags_outrank_them(tmp_path):
    example = re.sub(r"^#(?=\w)", "", EXAMPLE.read_text(), flags=re.MULTILINE)
    (tmp_path / "all.toml").write_text(example.replace('"/', '"'))  # so that nothing is written elsewhere
    done = tickproof("nightly", "--config", tmp_path / "all.toml", "--policy", "flagged.toml")
    assert (done.returncode, "flagged.toml" in done.stderr) == (WRONG_CALL, True)

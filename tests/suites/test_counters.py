"""The counters suite on this machine's own kernel."""

import subprocess
import sys

import pytest
from support.machine import require_counts
from support.program import PASS, run

PERF_NAMES = {
    "context-switches": "context-switches:k",
    "tsc": "msr/tsc/",
    "scope/page-faults": "page-faults:k",
}


@pytest.fixture(scope="module")
def beside_a_hog(tmp_path_factory):
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as hog:
        try:
            return run(tmp_path_factory.mktemp("counters") / "run", "counters")
        finally:
            hog.kill()


def measured(finished, name):
    require_counts(PERF_NAMES.get(name, name))
    finding = finished.findings[f"counters/{name}"]
    assert finding["verdict"] != "not_measured", finding["summary"]
    return finding


def test_load_causes_no_fault(beside_a_hog):
    measured(beside_a_hog, "page-faults")
    beside_a_hog.expect(PASS)


def test_every_touched_page_is_one_fault(beside_a_hog):
    finding = measured(beside_a_hog, "page-faults")
    assert finding["value"] == pytest.approx(1, abs=0.01)
    assert finding["read_cost_ns"] > 0


@pytest.mark.parametrize("name", ["context-switches", "task-clock", "tsc"])
def test_the_kernels_counters_are_graded(beside_a_hog, name):
    finding = measured(beside_a_hog, name)
    assert finding["grade"] in ("exact", "biased", "noisy")
    assert finding["windows"] >= 36


def test_user_and_kernel_faults_make_the_total(beside_a_hog):
    assert measured(beside_a_hog, "scope/page-faults")["value"] == pytest.approx(1, abs=0.01)


def test_what_is_not_measured_has_an_obstacle_and_no_value(beside_a_hog):
    for finding in beside_a_hog.findings.values():
        if finding.get("grade") == "not_measured" and "event" in finding:
            assert finding["value"] is None
            assert finding["obstacle"] in ("hardware", "permission", "library")

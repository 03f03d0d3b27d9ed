"""--skip-suite saves time, and never buys a pass."""

import json
import os

import pytest
from support.program import INCONCLUSIVE, PASS, WRONG_CALL, Run, simulate, simulated, tiny_workload

pytestmark = pytest.mark.fast

HOST = {"SLURMD_NODENAME": f"skip{os.getpid()}"}


@pytest.fixture(scope="module")
def suites():
    listed = json.loads(simulated("list", "--json").stdout)["suites"]
    return [suite["name"] for suite in listed if not suite["needs_workload"]]


def all_but(suites, *kept):
    return ["--skip-suite", ",".join(suite for suite in suites if suite not in kept)]


def test_the_other_suites_run_and_the_verdict_says_what_was_skipped(suites, out):
    run = Run(out, simulated("run", *all_but(suites, "variance"), "--out", out, "--no-report"))
    run.expect(PASS)
    assert run.manifest["plan"]["suites"] == ["variance"]
    assert any("skipped" in notice and "peaks" in notice for notice in run.document["notices"])


def test_skipping_everything_is_refused(suites, out):
    done = simulated("run", *all_but(suites), "--out", out)
    assert (done.returncode, "every suite" in done.stderr, out.exists()) == (WRONG_CALL, True, False)


def test_it_cannot_pass_against_a_baseline_that_has_the_suite(tmp_path, out):
    before = simulate(tmp_path / "before", "variance,clocks")
    options = ["--baseline", before.folder, "--skip-suite", "clocks", "--out", out, "--no-report"]
    after = Run(out, simulated("run", *options))
    after.expect(INCONCLUSIVE)
    assert "did not run clocks" in after.document["headline"]
    assert {job["suite"] for job in Run(out / "candidate", None).manifest["jobs"]} == {"variance"}


def test_skipping_the_suite_of_your_own_kernels_leaves_their_files_out(tmp_path, out):
    run = simulate(out, "variance", "--workload", tiny_workload(tmp_path), "--skip-suite", "user")
    run.expect(PASS)
    assert {job["suite"] for job in run.manifest["jobs"]} == {"variance"}


def test_a_night_that_skips_passes_only_once_that_is_approved(tmp_path):
    config = tmp_path / "lab.toml"
    config.write_text('store = "store"\nprofile = "quick"\nsuites = ["variance", "clocks"]\n')

    def call(command, *options):
        return simulated(command, "--config", config, "--no-report", *options, **HOST).returncode

    assert (call("nightly"), call("approve", "--latest")) == (INCONCLUSIVE, PASS)
    config.write_text(config.read_text() + 'skip_suites = "clocks"\n')
    assert call("nightly", "--suite", "variance,clocks") == PASS
    assert call("nightly") == INCONCLUSIVE
    assert (call("approve", "--latest"), call("approve", "--latest", "--force")) == (WRONG_CALL, PASS)
    assert call("nightly") == PASS


def test_a_night_does_not_drop_an_api_because_its_suites_are_skipped(suites, tmp_path):
    done = simulated("nightly", "--store", tmp_path, *all_but(suites, "workloads"), **HOST)
    assert (done.returncode, "--api opencl" in done.stderr) == (WRONG_CALL, True)

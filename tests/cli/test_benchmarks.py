"""The benchmarks' own machinery. None of their figures is asserted."""

import json
import subprocess
from pathlib import Path

import pytest

import enlarge
from support.build import BUILD

REPOSITORY = Path(__file__).parents[2]
RECORDED_RUN = REPOSITORY / "tests/recorded/format-1"


def benchmark(*arguments):
    return subprocess.run([REPOSITORY / "scripts/benchmark", *arguments], capture_output=True, text=True)


@pytest.mark.parametrize("status, code, word", [(0, 0, "met"), (1, 1, "missed"), (99, 2, "failed")])
def test_a_benchmarks_outcome_is_the_commands(tmp_path, status, code, word):
    (tmp_path / "bare_loop").write_text(f"#!/bin/sh\nexit {status}\n")
    (tmp_path / "bare_loop").chmod(0o755)
    done = benchmark("--prebuilt", tmp_path, "bare_loop")
    assert (done.returncode, done.stdout.split()[-2:]) == (code, ["bare_loop", word])


def test_one_that_cannot_run_says_why_and_does_not_pass(tmp_path):
    done = benchmark("--prebuilt", tmp_path, "group_read", "judge_scale")
    assert done.returncode == 3
    assert "there is no" in done.stdout and "--nightly" in done.stdout
    assert done.stdout.count("not run") == 2


def samples_in(run):
    return sum(len(trial.get("samples", {}).get("arm", [])) for trial in enlarge.trials_of(run))


@pytest.mark.parametrize("grow", [enlarge.with_more_processes, enlarge.with_more_samples])
def test_an_enlarged_run_is_larger_and_as_healthy(tmp_path, grow):
    run = tmp_path / "run"
    grow(RECORDED_RUN, run, 3)
    assert samples_in(run) > 2 * samples_in(RECORDED_RUN)
    done = subprocess.run([BUILD / "tickproof", "report", run, "--no-report", "--json"], capture_output=True)
    assert json.loads(done.stdout)["result"] == "pass"

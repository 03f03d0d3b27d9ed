"""With an empty build cache, several workers compile the slowest kernels before a run begins."""

import os
import subprocess

import pytest
from support.build import BUILD, environment
from support.program import FAIL, PATIENCE_S, finished_trials, run, simulate

pytestmark = pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="one CPU builds nothing ahead")


@pytest.fixture
def cache(tmp_path):
    (tmp_path / "cache").mkdir()
    return {"SIMULATED_CACHE": "1", "CUDA_CACHE_PATH": tmp_path / "cache"}


def first_process(measured):
    """Workers that built ahead come before it."""
    return min(trial["process"] for trial in measured.trials)


def statuses(measured):
    return sorted(trial["status"] for trial in measured.trials)


@pytest.mark.fast
def test_only_an_empty_cache_is_filled_ahead_and_no_timing_is_kept(tmp_path, cache):
    empty = simulate(tmp_path / "empty", "peaks", **cache)
    full = simulate(tmp_path / "full", "peaks", **cache)
    assert (first_process(empty), first_process(full)) == (2, 0)
    assert statuses(empty) == statuses(full)


@pytest.mark.fast
def test_a_cold_start_gets_an_empty_cache_of_its_own(tmp_path, cache):
    found = simulate(tmp_path / "run", "warmup", **cache).findings
    assert found["warmup/build_cold"]["value"] >= 70e6 > 1e6 > found["warmup/build_cached"]["value"]


@pytest.mark.fast
def test_a_suite_without_slow_builds_gets_no_more_workers(tmp_path, cache):
    assert first_process(simulate(tmp_path / "run", "variance", **cache)) == 0


@pytest.mark.fast
@pytest.mark.parametrize("fault", ["wrong_answer", "crash"])
def test_a_fault_of_only_the_fresh_build_is_reported(tmp_path, cache, fault):
    measured = simulate(tmp_path / "run", "peaks", **cache, SIMULATED_FRESH_PEAKS=fault)
    measured.expect(FAIL, [fault])
    (faulty,) = [trial for trial in measured.trials if trial["status"] == fault]
    assert faulty["process"] < 2


@pytest.mark.fast
def test_a_call_that_fails_only_beside_other_workers_counts_for_nothing(tmp_path, cache):
    refused = simulate(tmp_path / "refused", "peaks", **cache, SIMULATED_FRESH_PEAKS="error")
    assert statuses(refused) == statuses(simulate(tmp_path / "full", "peaks", **cache))


def test_the_answers_of_kernels_built_ahead_are_their_first_trials(tmp_path):
    usual = run(tmp_path / "usual", "correctness").trials
    (tmp_path / "ahead").mkdir()
    command = [BUILD / "empty_cache_run", tmp_path / "ahead", "correctness"]
    subprocess.run(command, env=environment(), check=True, capture_output=True, timeout=PATIENCE_S)
    ahead = finished_trials(tmp_path / "ahead")

    def answers(trials):
        return [(trial["job"], trial["series"]) for trial in sorted(trials, key=lambda trial: trial["job"])]

    assert answers(ahead) == answers(usual)
    assert sorted(trial["job"] for trial in ahead if not trial.get("load")) == [0, 1, 2, 3]

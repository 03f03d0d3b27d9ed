"""With an empty build cache, several workers compile the slowest kernels before a run begins."""

import os

import pytest
from support.program import simulate

pytestmark = [
    pytest.mark.fast,
    pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="one CPU builds nothing ahead"),
]
EMPTY_CACHE = "build:factor=1000"


def run_with_builds(folder, suite, **settings):
    """The run, and the file of every kernel that any of its workers asked for."""
    log = folder.with_suffix(".log")
    return simulate(folder, suite, SIMULATED_BUILD_LOG=log, **settings), log.read_text().split()


def test_a_slow_job_runs_once_more_and_leaves_no_trial(tmp_path):
    full, usual_builds = run_with_builds(tmp_path / "full", "correctness")
    empty, builds = run_with_builds(tmp_path / "empty", "correctness", fault=EMPTY_CACHE)
    assert builds.count("cooperation") == usual_builds.count("cooperation") + 1
    assert len(empty.trials) == len(full.trials)
    assert empty.document["headline"] == full.document["headline"]


def test_a_suite_without_slow_builds_gets_none(tmp_path):
    _, usual_builds = run_with_builds(tmp_path / "full", "queueing")
    _, builds = run_with_builds(tmp_path / "empty", "queueing", fault=EMPTY_CACHE)
    assert sorted(builds) == sorted(usual_builds)

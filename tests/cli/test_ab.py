"""`ab` on the CPU's two drivers: PoCL, and rusticl, whose event timer is really broken."""

import hashlib
import itertools
import os
import signal
import subprocess
from pathlib import Path

import pytest
from support.build import POCL_ICD, environment
from support.program import (
    FAIL,
    INCONCLUSIVE,
    PATIENCE_S,
    PROGRAM,
    WRONG_CALL,
    Run,
    finished_trials,
    run_as_printed,
    tickproof,
    tiny_workload,
    wait_until,
)

RUSTICL_ICD = POCL_ICD.with_name("rusticl.icd")


def ab_arguments(out, candidate, plan=("--suite", "variance")):
    drivers = ["--baseline-icd", POCL_ICD, "--candidate-icd", candidate]
    return ["ab", *drivers, *plan, "--out", out, "--no-report"]


def sides_of(out):
    return [Run(out / side, None) for side in ("baseline", "candidate")]


@pytest.fixture(scope="module")
def switch(tmp_path_factory):
    out = tmp_path_factory.mktemp("ab") / "out"
    return Run(
        out,
        tickproof(
            *ab_arguments(out, RUSTICL_ICD, ["--workload", tiny_workload(out.parent)]),
            RUSTICL_ENABLE="llvmpipe",
        ),
    )


def test_a_broken_timer_fails_and_its_command_shows_it_again(switch, tmp_path):
    assert switch.process.returncode == FAIL
    change = switch.changes["user/stamps/missing"]
    assert change["outcome"] == "new" and " ab " in change["reproduce"]
    again = run_as_printed(change["reproduce"], tmp_path / "elsewhere")
    assert again.process.returncode == FAIL and again.changes[change["id"]]["outcome"] == "new"


def test_the_sides_do_the_same_work_in_pairs_and_never_at_once(switch):
    baseline, candidate = sides = sides_of(switch.folder)
    assert baseline.manifest["jobs"] == candidate.manifest["jobs"]
    assert baseline.manifest["plan"] == candidate.manifest["plan"]
    trials = sorted(
        (trial["begin_ns"], trial["end_ns"], (trial["process"], number))
        for number, side in enumerate(sides)
        for trial in side.trials
    )
    assert all(earlier[1] <= later[0] for earlier, later in itertools.pairwise(trials))
    workers = [worker for worker, _ in itertools.groupby(trial[2] for trial in trials)]
    assert len(workers) > 4 and [process for process, _ in workers] == [n // 2 for n in range(len(workers))]


def test_each_side_hashes_its_own_driver_alone(switch):
    manifests = [side.manifest for side in sides_of(switch.folder)]
    for own, other in (manifests, reversed(manifests)):
        hashes = {library["path"]: library["sha256"] for library in own["libraries"]}
        driver = own["device"]["library"]
        assert hashes[driver] == hashlib.sha256(Path(driver).read_bytes()).hexdigest()
        assert other["device"]["library"] not in hashes


def test_compare_judges_the_stored_pair_alike(switch, out):
    sides = ["--baseline", switch.folder, "--candidate", switch.folder]
    assert Run(out, tickproof("compare", *sides, "--out", out, "--no-report")).changes == switch.changes


def test_a_candidate_without_the_device_is_refused_before_anything_is_written(out):
    refused = tickproof(*ab_arguments(out, RUSTICL_ICD), RUSTICL_ENABLE="")
    assert refused.returncode == WRONG_CALL and "serves no device" in refused.stderr
    assert not out.exists()


def test_ctrl_c_reports_on_what_is_finished(out):
    # Calibration has fewer launches than this and the main round more, so the run cannot finish first.
    process = subprocess.Popen(
        [PROGRAM, *ab_arguments(out, POCL_ICD), "--deadline", "1000"],
        env=environment("hang:command=kernel,after=40"),
        start_new_session=True,
    )
    try:
        wait_until(lambda: finished_trials(out / "baseline") and finished_trials(out / "candidate"))
        os.killpg(process.pid, signal.SIGINT)
        assert process.wait(PATIENCE_S) == INCONCLUSIVE
    finally:
        process.kill()
    assert Run(out, None).document["result"] == "inconclusive"
    assert all(side.trials and not side.document["complete"] for side in sides_of(out))

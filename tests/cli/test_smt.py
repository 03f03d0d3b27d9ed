import os
import subprocess

import pytest

from support.build import environment
from support.program import PASS, PROGRAM, Run, run, run_arguments


def test_a_neighbour_on_the_same_cpu_is_seen_by_the_scheduler(tmp_path):
    result = run(tmp_path / "run", "smt")
    result.expect(PASS)
    assert result.findings["smt/same_cpu_compute/host"]["interval"]
    # The case runs again when noise raised a suspicion of a shared core that did not hold.
    jobs = {job["name"]: index for index, job in enumerate(result.manifest["jobs"])}
    beside = [trial for trial in result.trials if trial["job"] == jobs["neighbours/same_cpu_compute"]]
    assert [trial["status"] for trial in beside] == ["ok"] * 6
    assert sum(trial["load"]["involuntary_switches"] for trial in beside) > 0
    for trial in beside:
        assert {c["raw"] for c in trial["counts"] if c["event"] == "cpu-migrations"} <= {0, None}


def test_one_cpu_says_what_it_cannot_offer(tmp_path):
    cpu = max(os.sched_getaffinity(0))
    command = ["taskset", "-c", str(cpu), PROGRAM, *run_arguments(tmp_path / "run", "smt")]
    process = subprocess.run(command, env=environment(), capture_output=True, text=True, timeout=90)
    result = Run(tmp_path / "run", process)
    result.expect(PASS)
    assert [entry["id"] for entry in result.manifest["topology"]["cpus"]] == [cpu]
    assert result.findings["smt/shared_cores"]["verdict"] == "not_measured"
    assert "one CPU" in result.findings["smt/unpinned/host"]["summary"]


@pytest.fixture
def hogs():
    processes = [subprocess.Popen(["sh", "-c", "while :; do :; done"]) for _ in os.sched_getaffinity(0)]
    yield
    for process in processes:
        process.kill()
        process.wait()


def test_a_busy_machine_is_called_busy_and_does_not_fail(tmp_path, hogs):
    result = run(tmp_path / "run", "variance")
    result.expect(PASS)
    assert result.findings["load/busy"]["value"] == 1
    assert "busy" in result.document["headline"]

"""A run that is stopped leaves no worker, and keeps what it had measured."""

import json
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest
from support.build import environment
from support.program import (
    INCONCLUSIVE,
    PATIENCE_S,
    PROGRAM,
    finished_trials,
    run_arguments,
    tickproof,
    wait_until,
)


def children(process):
    return Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()


def state(pid):
    """One letter; an orphan that nobody reaps stays a zombie, which counts as gone."""
    try:
        letter = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]
    except (FileNotFoundError, ProcessLookupError):
        return None
    return None if letter == "Z" else letter


def hung_workers(process):
    """Those that have slept through a fifth of a second without once being woken."""

    def switches(pid):
        try:
            return Path(f"/proc/{pid}/status").read_text().partition("voluntary_ctxt_switches")[2]
        except (FileNotFoundError, ProcessLookupError):
            return None

    before = {pid: switches(pid) for pid in children(process)}
    time.sleep(0.2)
    return [pid for pid in before if state(pid) == "S" and switches(pid) == before[pid]]


@pytest.mark.parametrize("stop, code", [(signal.SIGINT, INCONCLUSIVE), (signal.SIGKILL, -signal.SIGKILL)])
def test_a_stopped_run_leaves_no_worker_and_reports_as_incomplete(out, stop, code):
    # The worker hangs at its first map, so that it cannot end by itself and the run cannot finish first.
    process = subprocess.Popen(
        [PROGRAM, *run_arguments(out, "timers"), "--deadline", "1000"],
        env=environment("hang:command=map"),
        start_new_session=True,
    )
    try:
        wait_until(lambda: finished_trials(out))
        workers = wait_until(lambda: hung_workers(process))
        # A terminal sends Ctrl-C to the whole group; `kill -9` reaches the parent alone.
        (os.killpg if stop == signal.SIGINT else os.kill)(process.pid, stop)
        assert process.wait(PATIENCE_S) == code
    finally:
        process.kill()
    wait_until(lambda: not any(state(worker) for worker in workers))

    report = tickproof("report", out, "--no-report", "--json")
    document = json.loads(report.stdout)
    assert report.returncode == INCONCLUSIVE and document["result"] == "inconclusive"
    assert "incomplete" in document["headline"]
    assert f"its {len(finished_trials(out))} finished trial" in " ".join(document["notices"])

"""However the reporter is stopped while it draws, it ends, leaves no worker, and spares the earlier page."""

import contextlib
import json
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

from reports import samples

PATIENCE_S = 30

STOPS = {
    "ctrl-c": (lambda parent, worker: os.killpg(parent, signal.SIGINT), 130),
    "parent killed": (lambda parent, worker: os.kill(parent, signal.SIGKILL), -signal.SIGKILL),
    "worker killed": (lambda parent, worker: os.kill(worker, signal.SIGKILL), 2),
}


def drawing_worker(parent):
    """Waits for a forked worker that is ready, which shows in its second thread."""
    deadline = time.monotonic() + PATIENCE_S
    while time.monotonic() < deadline:
        children = Path(f"/proc/{parent}/task/{parent}/children").read_text().split()
        with contextlib.suppress(FileNotFoundError):
            if len(children) > 1 and all(len(os.listdir(f"/proc/{pid}/task")) > 1 for pid in children):
                return int(children[0])
        time.sleep(0.05)
    pytest.fail("no worker started")


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="one CPU draws without workers")
@pytest.mark.parametrize("stop, status", STOPS.values(), ids=STOPS)
def test_stopping(tmp_path, stop, status):
    figures = [samples.trust_map()] * 20 * len(os.sched_getaffinity(0))
    findings = tmp_path / "findings.json"
    findings.write_text(json.dumps(samples.document([samples.finding("a/b", figures=figures)])))
    (tmp_path / "report.html").write_text("earlier")
    reporter = subprocess.Popen(
        [*samples.REPORTER, findings],
        env=samples.ENVIRONMENT,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        # A shell's background job inherits an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    try:
        stop(reporter.pid, drawing_worker(reporter.pid))
        # The workers hold the pipe too, so it ends only when they all have.
        _, errors = reporter.communicate(timeout=PATIENCE_S)
    except BaseException:
        os.killpg(reporter.pid, signal.SIGKILL)
        raise
    assert reporter.returncode == status
    assert "Traceback" not in errors
    assert (tmp_path / "report.html").read_text() == "earlier"

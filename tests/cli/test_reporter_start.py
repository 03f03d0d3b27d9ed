"""The Python that draws a run's report loads while the run gets ready."""

import pytest
from support.program import PASS, finished_trials, simulated

pytestmark = pytest.mark.fast


def run_with_python(out, tmp_path, before_loading):
    python = tmp_path / "python"
    python.write_text(f'#!/bin/sh\nif [ "$1" = -m ]; then {before_loading}; fi\nexec /usr/bin/python3 "$@"\n')
    python.chmod(0o755)
    return simulated("run", "--suite", "variance", "--out", out, TICKPROOF_PYTHON=python)


def test_nothing_is_timed_until_it_has_loaded(out, tmp_path):
    seen = tmp_path / "trials_seen"
    done = run_with_python(out, tmp_path, f"sleep 2; cat '{out}/trials.jsonl' > '{seen}'")
    assert done.returncode == PASS and (out / "report.html").exists()
    assert finished_trials(out) and seen.read_text() == ""


def test_one_that_cannot_load_costs_only_the_report(out, tmp_path):
    done = run_with_python(out, tmp_path, "echo no such module; exit 1")
    assert done.returncode == PASS and "no such module" in done.stderr
    assert (out / "findings.json").exists() and not (out / "report.html").exists()

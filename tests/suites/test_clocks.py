"""The clocks suite on this machine's own clocks."""

import json
import os
import subprocess

import pytest
from support.build import BUILD, environment


def measure(out, cpus):
    finished = subprocess.run(
        [BUILD / "tickproof", "run", "--suite", "clocks", "--no-report", "--json", "--out", out],
        env=environment(),
        preexec_fn=lambda: os.sched_setaffinity(0, cpus),
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert finished.returncode == 0, finished.stdout + finished.stderr
    return {finding["id"]: finding for finding in json.loads(finished.stdout)["findings"]}


def test_every_clock_is_measured_and_one_is_advised(tmp_path):
    cpus = sorted(os.sched_getaffinity(0))[:2]
    if len(cpus) < 2:
        pytest.skip("needs two CPUs")
    found = measure(tmp_path / "run", cpus)
    for clock in ("raw", "monotonic", "realtime", "cpu_time"):
        assert found[f"clocks/{clock}/cost"]["value"] > 0
        assert found[f"clocks/{clock}/order"]["value"] is not None
    assert found["clocks/raw/tick"]["value"] >= found["clocks/raw/tick"]["claimed_ns"]
    assert "2 of 2 CPUs" in found["clocks/raw/cross_cpu"]["summary"]
    assert found["clocks/choice"]["clock"] in ("raw", "monotonic", "tsc")


def test_one_cpu_says_nothing_about_order_between_cpus(tmp_path):
    found = measure(tmp_path / "run", [min(os.sched_getaffinity(0))])
    assert found["clocks/raw/cross_cpu"]["verdict"] == "not_measured"
    assert "one CPU" in found["clocks/raw/cross_cpu"]["summary"]
    assert found["clocks/raw/order"]["verdict"] == "trusted"

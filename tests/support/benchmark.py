"""Runs a Google Benchmark program."""

import json
import subprocess

from support.build import environment
from support.program import PATIENCE_S


def benchmark_rows(program, pattern, *arguments, fault=None, **variables):
    """The rows of the benchmarks that match, by name."""
    done = subprocess.run(
        [program, f"--benchmark_filter={pattern}", "--benchmark_format=json", *arguments],
        env=environment(fault, **variables),
        capture_output=True,
        text=True,
        timeout=PATIENCE_S,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return {row["name"].partition("/iterations")[0]: row for row in json.loads(done.stdout)["benchmarks"]}

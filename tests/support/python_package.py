"""Runs Python on the package in a process of its own, since a driver cannot be unloaded."""

import subprocess
import sys
from pathlib import Path

from support.build import BUILD, environment, loading_layers
from support.program import PATIENCE_S

CASES = Path(__file__).parents[1] / "python"


def python(*arguments, package=BUILD / "python", cwd=None, **variables):
    done = subprocess.run(
        loading_layers(sys.executable, *arguments),
        env=environment(PYTHONPATH=f"{package}", PYTHONDONTWRITEBYTECODE=1, **variables),
        cwd=cwd,
        capture_output=True,
        text=True,
        timeout=3 * PATIENCE_S,
    )
    return done.returncode, done.stdout + done.stderr


def assert_cases_pass(path, *arguments, **settings):
    """Without this project's own settings for pytest, which would put the source on the path."""
    options = ["-q", "--tb=short", "-c", "/dev/null", "-p", "no:cacheprovider", "--noconftest"]
    status, output = python("-m", "pytest", *options, path, *arguments, **settings)
    assert status == 0, output

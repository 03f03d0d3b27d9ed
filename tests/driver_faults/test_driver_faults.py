"""The stand-alone programs stay quiet on a healthy driver, and speak on one that has the fault."""

import subprocess
from pathlib import Path

import pytest

from support.build import BUILD, RUSTICL, environment, not_sanitized
from support.program import PATIENCE_S

FAULTS = sorted(source.stem for source in Path(__file__).parent.glob("*.cpp"))


def exit_code(fault_program, *arguments, **settings):
    command = [BUILD / f"fault_{fault_program}", *arguments]
    return subprocess.run(command, env=environment(**settings), timeout=PATIENCE_S).returncode


@pytest.mark.parametrize("name", FAULTS)
def test_a_healthy_driver_does_not_have_the_fault(name):
    assert exit_code(name) == 0


@not_sanitized("whatever rusticl leaks would be reported")
@pytest.mark.parametrize("name", ["constant_stamps", "deep_branches", "long_loop", "mad_sat_long"])
def test_rusticl_has_the_fault(name):
    assert exit_code(name, **RUSTICL) == 1


def test_a_marker_without_stamps_is_shown():
    assert exit_code("marker_stamps", fault="missing:command=marker") == 1


def test_an_absent_device_is_no_verdict():
    assert exit_code("long_loop", "no such device") == 2

"""Whole runs on the simulated device, whose truth is in tests/support/simulated_backend.cpp."""

import pytest
from support.program import FAIL, PASS, Run, simulate, simulated

pytestmark = pytest.mark.fast


def test_the_timers_tick_and_bias_are_found(out):
    timers = simulate(out, "timers")
    timers.expect(PASS)
    assert timers.findings["timers/event/tick"]["value"] == 32
    assert timers.findings["timers/event/bias"]["value"] == pytest.approx(4000, rel=0.02)


@pytest.mark.parametrize("injected, period", [(None, None), ("stall:every=64", 64)])
def test_a_stalls_period_is_found_and_none_is_invented(out, injected, period):
    stalls = simulate(out, "stalls", fault=injected)
    assert stalls.findings["stalls/period"]["value"] == period
    assert stalls.findings["stalls/period"]["verdict"] == ("limited" if period else "trusted")


@pytest.mark.parametrize("injected, shape", [(None, "flat"), ("warmup", "warmup"), ("slowdown", "slowdown")])
def test_a_series_gets_its_class(out, injected, shape):
    assert simulate(out, "warmup", fault=injected).findings["warmup/class"]["class"] == shape


def test_an_api_without_stamps_has_its_durations_judged_and_no_stamp_forged(out):
    bare = simulate(out, "variance", SIMULATED_DURATIONS=1)
    bare.expect(PASS)
    assert bare.manifest["device"]["capabilities"]["stamps"] is False
    columns = {column for trial in bare.trials for column in trial["samples"]}
    assert "duration_ns" in columns and not columns & {"queued", "submit", "start", "end"}
    assert bare.findings["variance/stamps"]["value"] > 1000


def test_what_needs_opencl_is_not_offered_under_another_api(out):
    overheads = simulate(out, "overheads")
    overheads.expect(PASS)
    assert "OpenCL's own calls" in overheads.findings["overheads/context/create"]["summary"]
    assert overheads.findings["overheads/launch"]["value"] == pytest.approx(13_200, rel=0.05)


@pytest.fixture(scope="module")
def baseline(tmp_path_factory):
    return simulate(tmp_path_factory.mktemp("baseline") / "run", "variance").folder


@pytest.mark.parametrize(
    "injected, code", [(None, PASS), ("work:factor=1.01", PASS), ("work:factor=1.05", FAIL)]
)
def test_a_run_is_held_to_three_percent_of_its_baseline(baseline, out, injected, code):
    again = Run(out, simulated("run", "--baseline", baseline, "--out", out, "--no-report", fault=injected))
    again.expect(code)
    assert (out / "reruns").exists() == (code == FAIL)
    assert ("A rerun showed it again" in again.changes["variance/fixed/event"]["summary"]) == (code == FAIL)

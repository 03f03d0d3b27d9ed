"""Each injected timer fault is caught under its own name and no other, and sound timers are left alone.

They are injected at the seam, over the simulated device. test_selftest.py does the like under PoCL.
"""

import pytest
from support.build import POCL_ICD
from support.program import FAIL, PASS, run, simulate

CHEAPEST = "variance"


@pytest.mark.fast
@pytest.mark.parametrize(
    "injected, name, suite",
    [
        ("order:every=500", "order", CHEAPEST),
        ("order:command=copy,every=7", "order", "timers"),
        ("reversed", "order", "timers"),
        ("missing:every=500", "missing", CHEAPEST),
        ("missing:how=unwritten,every=50", "missing", CHEAPEST),
        ("missing:how=refused", "missing", CHEAPEST),
        ("scale:factor=1.02", "scale", CHEAPEST),
        ("scale:factor=0.98", "scale", CHEAPEST),
        ("scale:factor=41.7", "scale", CHEAPEST),
        ("scale:factor=1.02,how=duration", "scale", "timers"),
        ("timebase", "timebase", CHEAPEST),
        ("jump", "timebase", CHEAPEST),
        ("wrap", "wrap", CHEAPEST),
        ("impossible:every=50", "impossible", CHEAPEST),
    ],
)
def test_an_injected_fault_is_named(out, injected, name, suite):
    simulate(out, suite, fault=injected).expect(FAIL, {name})


@pytest.mark.fast
def test_constant_stamps_also_disagree_with_a_device_timer(out):
    simulate(out, CHEAPEST, fault="constant").expect(FAIL, {"missing", "timebase"})


@pytest.mark.fast
def test_time_credited_to_a_neighbour_is_named(out):
    broken = simulate(out, "queueing", fault="neighbour")
    broken.expect(FAIL, {"impossible"})
    assert broken.findings["queueing/neighbour"]["verdict"] == "untrusted"


@pytest.mark.fast
@pytest.mark.parametrize(
    "injected",
    ["", "timebase:by=0", "coarse:tick=1000000,how=queued", "coarse:tick=10000,age=200000000"],
)
def test_a_limit_is_no_fault(out, injected):
    simulate(out, CHEAPEST, fault=injected).expect(PASS)


@pytest.mark.fast
def test_a_coarse_tick_is_measured(out):
    coarse = simulate(out, "timers", fault="coarse:tick=10000")
    coarse.expect(PASS)
    assert coarse.findings["timers/event/tick"]["value"] == 10000


@pytest.mark.parametrize("injected, faults", [("", set()), ("stale:every=500", {"impossible"})])
def test_the_seam_injects_over_opencl_too(out, injected, faults):
    run(out, CHEAPEST, TICKPROOF_INJECT=injected).expect(FAIL if faults else PASS, faults)


def test_rusticl_is_untrusted_but_still_timed_by_the_host(out):
    broken = run(
        out, "timers", "--device", "rusticl", OCL_ICD_VENDORS=POCL_ICD.parent, RUSTICL_ENABLE="llvmpipe"
    )
    # llvmpipe ends every loop after 65,535 turns, so its answer to the longest chain can be truly wrong.
    jobs = broken.manifest["jobs"]
    wrong = {jobs[trial["job"]]["name"] for trial in broken.trials if trial["status"] == "wrong_answer"}
    assert wrong <= {"kernel/long"}
    broken.expect(FAIL, {"missing", "wrong_answer"} if wrong else {"missing"})
    assert "event timer is untrusted" in " ".join(broken.process.stdout.split())
    assert broken.findings["timers/event/floor"]["verdict"] in ("untrusted", "not_measured")
    assert broken.findings["timers/host/bias"]["value"] > 0

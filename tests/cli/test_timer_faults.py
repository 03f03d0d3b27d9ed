"""Each planted timer fault is caught under its own name and no other, and sound timers are left alone."""

import pytest
from support.build import POCL_ICD
from support.program import FAIL, PASS, run

CHEAPEST = "variance"


@pytest.mark.parametrize(
    "planted, name, suite",
    [
        ("order:every=500", "order", CHEAPEST),
        ("order:command=copy,every=7", "order", "timers"),
        ("reversed", "order", "timers"),
        ("missing:every=500", "missing", CHEAPEST),
        ("missing:how=unwritten,every=50", "missing", CHEAPEST),
        ("missing:how=refused", "missing", CHEAPEST),
        ("constant", "missing", CHEAPEST),
        ("scale:factor=1.02", "scale", CHEAPEST),
        ("scale:factor=0.98", "scale", CHEAPEST),
        ("scale:factor=41.7", "scale", CHEAPEST),
        ("scale:factor=1.02,how=duration", "scale", "timers"),
        ("timebase", "timebase", CHEAPEST),
        ("jump", "timebase", CHEAPEST),
        ("wrap", "wrap", CHEAPEST),
        ("impossible:every=50", "impossible", CHEAPEST),
        ("stale:every=500", "impossible", CHEAPEST),
    ],
)
def test_a_planted_fault_is_named(out, planted, name, suite):
    run(out, suite, fault=planted).expect(FAIL, {name})


def test_time_credited_to_a_neighbour_is_named(out):
    broken = run(out, "queueing", fault="neighbour")
    broken.expect(FAIL, {"impossible"})
    assert broken.findings["queueing/neighbour"]["verdict"] == "untrusted"


@pytest.mark.parametrize(
    "planted",
    ["", "timebase:by=0", "coarse:tick=1000000,how=queued", "coarse:tick=10000,age=200000000"],
)
def test_a_limit_is_no_fault(out, planted):
    run(out, CHEAPEST, fault=planted).expect(PASS)


def test_a_coarse_tick_is_measured(out):
    coarse = run(out, "timers", fault="coarse:tick=10000")
    coarse.expect(PASS)
    assert coarse.findings["timers/event/tick"]["value"] == 10000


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

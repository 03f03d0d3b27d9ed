"""The cases of the long profiles, measured for seconds where a soak takes an hour."""

import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.build import BUILD, environment
from support.program import FAIL, PATIENCE_S, Run, tickproof

LENGTH_MS = 2400
LENGTH_NS = LENGTH_MS * 1_000_000
COARSE_TICK_NS = 20_000
# The suite, the fault and the deadline. The clean queue outlasts its deadline.
CASES = {
    "clean": ("timers", "", 60),
    "wrap": ("timers", "wrap:bits=30", 60),
    "jump": ("timers", "jump:after=900,every=200", 60),
    "coarse": ("timers", f"coarse:tick={COARSE_TICK_NS},age={LENGTH_NS * 2 // 3}", 60),
    "queue": ("queueing", "", 1),
    "queue_hang": ("queueing", "stall:every=1,by=600000000000", 0.1, 100),
}


def short_soak(folder, suite, fault, deadline_s, length_ms=LENGTH_MS):
    folder.mkdir()
    arguments = [BUILD / "short_soak", folder, suite, str(length_ms), str(deadline_s)]
    subprocess.run(arguments, env=environment(fault), check=True, timeout=PATIENCE_S)
    return Run(folder, tickproof("report", folder, "--no-report"))


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    root = tmp_path_factory.mktemp("soak")
    with ThreadPoolExecutor(len(CASES)) as pool:
        return dict(zip(CASES, pool.map(lambda name: short_soak(root / name, *CASES[name]), CASES)))


def faults(run):
    return {finding["fault"] for finding in run.findings.values()} - {None}


def test_one_worker_follows_a_sound_clock_for_the_whole_length(runs):
    run = runs["clean"]
    assert not faults(run)
    assert len(run.trials) > 10 and len({trial["process"] for trial in run.trials}) == 1
    ageing = run.findings["timers/event/ageing"]
    assert ageing["verdict"] == "trusted" and ageing["value"] > 0.98 * LENGTH_NS
    assert ageing["rate_low"] < 1.001 and ageing["rate_high"] > 0.999
    assert run.findings["timers/event/tick_aged"]["verdict"] == "trusted"


@pytest.mark.parametrize("name, fault", [("wrap", "wrap"), ("jump", "timebase")])
def test_a_clock_that_breaks_in_an_old_context_is_a_fault(runs, name, fault):
    runs[name].expect(FAIL, [fault])
    assert runs[name].findings["timers/event/ageing"]["verdict"] == "untrusted"


def test_a_tick_that_grows_with_age_is_a_limit(runs):
    aged = runs["coarse"].findings["timers/event/tick_aged"]
    assert not faults(runs["coarse"])
    assert (aged["verdict"], aged["value"]) == ("limited", pytest.approx(COARSE_TICK_NS))


def test_a_context_that_was_cut_short_is_not_trusted(runs):
    folder = runs["clean"].folder.with_name("cut")
    folder.mkdir()
    (folder / "manifest.json").write_bytes((runs["clean"].folder / "manifest.json").read_bytes())
    (folder / "trials.jsonl").write_text((runs["clean"].folder / "trials.jsonl").open().readline())
    run = Run(folder, tickproof("report", folder, "--no-report"))
    assert run.findings["timers/event/ageing"]["verdict"] == "limited"


def test_a_queue_longer_than_the_deadline_is_no_hang(runs):
    run = runs["queue"]
    assert [trial["status"] for trial in run.trials] == ["ok", "ok"]
    assert not faults(run)
    assert run.findings["queueing/long"]["value"] > 0


def test_a_queue_that_never_drains_is_a_hang(runs):
    runs["queue_hang"].expect(FAIL, ["hang"])
    assert runs["queue_hang"].findings["queueing/long"]["verdict"] == "not_measured"

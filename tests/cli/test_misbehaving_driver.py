"""A driver that crashes, hangs, prints or computes wrongly becomes a finding, and the run goes on."""

import json
import subprocess

import pytest
from support.build import environment, not_sanitized
from support.program import (
    FAIL,
    INCONCLUSIVE,
    PASS,
    PATIENCE_S,
    PROGRAM,
    Run,
    run_arguments,
    simulate,
    tiny_workload,
)
from support.worker import job, work


def assert_went_on_after(broken, status):
    statuses = [trial["status"] for trial in broken.trials]
    assert "ok" in statuses[statuses.index(status) :]
    assert broken.document["complete"]


def test_a_crash_and_a_hang_cost_only_their_cases(out):
    broken = simulate(out, "timers", "--deadline", "1", fault="crash:command=copy;hang:command=map")
    broken.expect(FAIL, {"crash", "hang"})
    assert "copy" in broken.findings["timers/trials/crash"]["summary"]
    assert "map" in broken.findings["timers/trials/hang"]["summary"]
    assert_went_on_after(broken, "crash")
    assert_went_on_after(broken, "hang")
    assert broken.findings["timers/event/bias"]["value"] is not None


def test_a_deadlock_in_every_old_worker_is_a_hang(out):
    # More launches than any one trial makes, so every retry succeeds.
    broken = simulate(out, "queueing", "--deadline", "5", fault="hang:after=1500")
    broken.expect(FAIL, {"hang"})
    assert {report["scope"]["site"] for report in broken.findings["queueing/trials/hang"]["reports"]} == {
        "worker"
    }


def crash_under(limit, out, tmp_path):
    line = ["prlimit", limit, PROGRAM, *run_arguments(out, "user"), "--workload", tiny_workload(tmp_path)]
    variables = environment("crash:after=20")
    return Run(out, subprocess.run(line, env=variables, capture_output=True, text=True, timeout=PATIENCE_S))


def test_a_crash_under_a_tight_limit_names_the_limit_and_blames_no_driver(out, tmp_path):
    limited = crash_under(f"--fsize={64 << 20}", out, tmp_path)
    limited.expect(INCONCLUSIVE)
    assert "ulimit -f 65536" in limited.document["headline"]
    assert "Raise or lift" in limited.findings["user/trials/error"]["remedy"]


@not_sanitized("the address space is many terabytes")
def test_a_crash_under_a_generous_limit_is_a_fault(out, tmp_path):
    crash_under(f"--as={8 << 40}", out, tmp_path).expect(FAIL, {"crash"})


@pytest.mark.fast
def test_reads_that_report_no_time_are_impossible(out):
    simulate(out, "timers", fault="impossible:command=read,by=128").expect(FAIL, {"impossible"})


@pytest.mark.fast
def test_a_failed_call_leaves_no_verdict(out):
    broken = simulate(out, "timers", fault="error:command=copy")
    broken.expect(INCONCLUSIVE)
    assert "injected fault" in broken.findings["timers/trials/error"]["summary"]
    assert_went_on_after(broken, "error")


def test_a_failed_call_behind_running_transfers_is_no_crash(tmp_path):
    order = job("transfer", 64 << 20, texts={"command": "read"})
    order["timing"] |= {"mode": "batched", "depth": 8, "blocks": 8}
    _, trial, _ = work(order, tmp_path, fault="error:command=read,after=7")
    assert trial["status"] == "error" and "CL_OUT_OF_RESOURCES" in trial["message"]


@pytest.mark.fast
def test_one_wrong_byte_voids_the_timings(out):
    broken = simulate(out, "variance", fault="wrong_answer:how=byte")
    broken.expect(FAIL, {"wrong_answer"})
    assert broken.document["complete"]


@pytest.mark.fast
def test_a_skipped_kernel_is_a_wrong_answer(out):
    simulate(out, "variance", fault="wrong_answer:how=skip").expect(FAIL, {"wrong_answer"})


@pytest.mark.fast
def test_what_a_driver_prints_is_kept_out_of_the_json(out):
    noisy = simulate(out, "variance", "--json", fault="print")
    noisy.expect(PASS)
    assert json.loads(noisy.process.stdout) == noisy.document
    assert "talkative" not in noisy.process.stderr
    assert "talkative" in noisy.findings["variance/trials/output"]["summary"]

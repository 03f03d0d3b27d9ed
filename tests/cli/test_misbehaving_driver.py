"""A driver that crashes, hangs, prints or computes wrongly becomes a finding, and the run goes on."""

import json

from support.program import FAIL, INCONCLUSIVE, PASS, run
from support.worker import job, work


def assert_went_on_after(broken, status):
    statuses = [trial["status"] for trial in broken.trials]
    assert "ok" in statuses[statuses.index(status) :]
    assert broken.document["complete"]


def test_a_crash_and_a_hang_cost_only_their_cases(out):
    broken = run(out, "timers", "--deadline", "2", fault="crash:command=copy;hang:command=map")
    broken.expect(FAIL, {"crash", "hang"})
    assert "copy" in broken.findings["timers/trials/crash"]["summary"]
    assert "map" in broken.findings["timers/trials/hang"]["summary"]
    assert_went_on_after(broken, "crash")
    assert_went_on_after(broken, "hang")
    assert broken.findings["timers/event/bias"]["value"] is not None


def test_a_failed_call_leaves_no_verdict(out):
    broken = run(out, "timers", fault="error:command=copy")
    broken.expect(INCONCLUSIVE)
    assert "CL_OUT_OF_RESOURCES" in broken.findings["timers/trials/error"]["summary"]
    assert_went_on_after(broken, "error")


def test_a_failed_call_behind_running_transfers_is_no_crash(tmp_path):
    order = job("transfer", 64 << 20, texts={"command": "read"})
    order["timing"] |= {"mode": "batched", "depth": 8, "blocks": 8}
    _, trial, _ = work(order, tmp_path, fault="error:command=read,after=7")
    assert trial["status"] == "error" and "CL_OUT_OF_RESOURCES" in trial["message"]


def test_one_wrong_byte_voids_the_timings(out):
    broken = run(out, "variance", fault="wrong_answer:how=byte")
    broken.expect(FAIL, {"wrong_answer"})
    assert broken.document["complete"]


def test_a_skipped_kernel_is_a_wrong_answer(out):
    run(out, "variance", fault="wrong_answer:how=skip").expect(FAIL, {"wrong_answer"})


def test_what_a_driver_prints_is_kept_out_of_the_json(out):
    noisy = run(out, "variance", "--json", fault="print")
    noisy.expect(PASS)
    assert json.loads(noisy.process.stdout) == noisy.document
    assert "talkative" not in noisy.process.stderr
    assert "talkative" in noisy.findings["variance/trials/output"]["summary"]

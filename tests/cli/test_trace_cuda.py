"""`trace` on the stand-ins for CUDA's driver and CUPTI."""

import json
import shutil
import sys
from pathlib import Path

import pytest
from support.build import STAND_INS, loading_layers
from support.program import FAIL, INCONCLUSIVE, PASS, WRONG_CALL, Run, simulated, tickproof

pytestmark = pytest.mark.fast

SCRIPT = loading_layers(sys.executable, Path(__file__).with_name("traced_cuda_program.py"))
TEMPLATE = "trace/kernel/void drain<float>(float*)"


def trace(folder, *steps, driver=STAND_INS, options=(), **variables):
    """Only the program sees the driver, which saves the calibration."""
    command = ["env", f"LD_LIBRARY_PATH={driver}", *SCRIPT, *steps]
    return Run(
        folder, tickproof("trace", "--no-report", "--out", folder, *options, "--", *command, **variables)
    )


def counts(run, prefix):
    found = (finding for finding in run.document["findings"] if finding["id"].startswith(prefix))
    return sorted((finding["id"], finding.get("count", finding["value"])) for finding in found)


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    folder = tmp_path_factory.mktemp("whole") / "trace"
    command = [*SCRIPT, "work", "graph", "child", "fork"]
    return Run(
        folder, simulated("trace", "--no-report", "--out", folder, "--", *command, LD_LIBRARY_PATH=STAND_INS)
    )


def test_streams_graphs_and_children_are_all_seen_and_the_output_is_kept(whole):
    whole.expect(PASS)
    assert whole.process.stdout.count(f"left {65536 - 4 * 64}\n") == 2
    assert counts(whole, "trace/kernel/") == [("trace/kernel/drain_in_graph", 12), (TEMPLATE, 12)]
    assert [whole.findings[f"trace/{kind}"]["count"] for kind in ("write", "read", "fill")] == [2, 2, 2]
    assert whole.findings["trace/calls"]["failed"] == 0
    events = json.loads((whole.folder / "timeline.json").read_text())["traceEvents"]
    tracks = {event["tid"]: event["args"]["name"] for event in events if event["name"] == "thread_name"}
    assert (
        len({(event["pid"], tracks[event["tid"]]) for event in events if event.get("cat") == "kernel"}) == 4
    )
    assert sum(event["name"] == "enqueue graph" for event in events) == 4


def test_cuptis_bias_and_cost_are_measured(whole):
    assert whole.findings["timers/cupti/bias"]["value"] == pytest.approx(900, rel=0.05)
    assert whole.findings["timers/cupti/cost"]["value"] == pytest.approx(700, rel=0.05)
    assert whole.findings["trace/kernel/drain_in_graph"]["too_short"]
    assert "CUPTI's records add" in whole.process.stdout


def test_habits_that_cuda_cannot_show_are_not_measured(whole):
    verdicts = {id: found["verdict"] for id, found in whole.findings.items() if id.startswith("habits/")}
    assert verdicts.pop("habits/wait_each_launch") == "trusted"
    assert set(verdicts.values()) == {"not_measured"}


def test_probes_pass_and_modules_are_kept_apart(out):
    run = trace(out, "tune", "second_module", "impatient")
    run.expect(PASS)
    assert counts(run, "trace/probes/") == [("trace/probes/launch/drain_tuned", 1)]
    builds = counts(run, "trace/kernel/drain_tuned/")
    assert len({id for id, _ in builds}) == 2 and sum(count for _, count in builds) == 63
    assert run.findings["habits/wait_each_launch"]["verdict"] == "limited"


def test_a_refused_launch_fails_once_although_the_runtime_calls_the_driver(out):
    run = trace(out, "work", "refused")
    run.expect(FAIL, faults=["failed_call"])
    assert counts(run, "trace/failed/") == [("trace/failed/launch/drain_tuned", 30)]
    assert "cudaErrorInvalidConfiguration (9)" in run.document["headline"]


def test_a_failure_on_the_card_names_the_last_kernel(out):
    run = trace(out, "work", "crash_the_card", STAND_IN_STICKY=700)
    run.expect(FAIL, faults=["failed_call"])
    assert (
        "CUDA_ERROR_ILLEGAL_ADDRESS (700), at or before the launch of void drain<" in run.document["headline"]
    )
    assert len(counts(run, "trace/failed/")) == 1


def test_wrong_times_are_a_fault(out):
    trace(out, "work", STAND_IN_CUPTI="backwards").expect(FAIL, faults=["order"])


@pytest.mark.parametrize(
    "steps, mode, words",
    [
        (["work"], "drop", "CUPTI dropped"),
        (["work"], "zero", "no kernel or transfer was seen to complete"),
        (["work", "own_profiler", "impatient"], "", "reported nothing for 60 calls"),
        (["work", "vanish"], "", "ends abruptly"),
    ],
)
def test_lost_records_are_no_pass(out, steps, mode, words):
    run = trace(out, *steps, STAND_IN_CUPTI=mode)
    run.expect(INCONCLUSIVE)
    assert words in run.document["headline"]


@pytest.mark.parametrize("variables", [{"STAND_IN_CUPTI": "held"}, {"CUDA_INJECTION64_PATH": "/no/other.so"}])
def test_another_profiler_is_named_and_the_program_still_runs(out, variables):
    run = trace(out, "work", **variables)
    run.expect(WRONG_CALL)
    assert "another profiler holds CUPTI" in run.process.stderr and "left" in run.process.stdout


def test_without_a_cupti_for_the_driver_it_says_so(out, tmp_path):
    driver = shutil.copytree(STAND_INS, tmp_path / "driver", ignore=shutil.ignore_patterns("libcupti*"))
    run = trace(out, "work", driver=driver, STAND_IN_VERSION=11080)
    run.expect(WRONG_CALL)
    assert "no libcupti for this driver" in run.process.stderr


def test_naming_opencl_leaves_cuda_alone(out):
    run = trace(out, "work", options=["--api", "opencl"])
    assert run.process.returncode == WRONG_CALL and not any((out / "records").iterdir())

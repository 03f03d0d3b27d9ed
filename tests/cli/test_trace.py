import itertools
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support.build import POCL_ICD, environment, loading_layers
from support.program import FAIL, PASS, PATIENCE_S, PROGRAM, WRONG_CALL, Run, tickproof

SCRIPT = loading_layers(sys.executable, "-u", Path(__file__).with_name("traced_program.py"))
RECORDED = Path(__file__).parents[1] / "recorded/trace-1"
RUSTICL = {"OCL_ICD_VENDORS": "/etc/OpenCL/vendors/rusticl.icd", "RUSTICL_ENABLE": "llvmpipe"}
NAIVE_OUTPUT = f"{4096 * 4095}\n" * 5


def trace(folder, *command, calibrated=False, fault=None, driver=None, options=()):
    """Calibration takes seconds, so most cases show the driver to the program alone."""
    driver = driver or {"OCL_ICD_VENDORS": POCL_ICD}
    if not calibrated:
        command = ("env", *(f"{name}={value}" for name, value in driver.items()), *command)
        driver = {"OCL_ICD_VENDORS": folder.parent}
    arguments = [PROGRAM, "trace", "--json", "--no-report", "--out", folder, *options, "--", *command]
    settings = dict(input="typed", capture_output=True, text=True, timeout=PATIENCE_S)
    return Run(folder, subprocess.run(arguments, env=environment(fault, **driver), **settings))


def habits(run):
    return {id for id, finding in run.findings.items() if id.startswith("habits/") and finding["remedy"]}


def launches(run):
    found = (finding for finding in run.document["findings"] if finding["id"] == "trace/kernel/twice")
    return {finding["work_items"]: finding["count"] for finding in found}


def spans(run, category):
    events = json.loads((run.folder / "timeline.json").read_text())["traceEvents"]
    return [event for event in events if event.get("cat") == category]


def assert_no_overlaps(run):
    """Perfetto needs times from zero up, and no span that begins inside another on its track."""
    events = json.loads((run.folder / "timeline.json").read_text())["traceEvents"]
    placed = sorted((e["pid"], e["tid"], e["ts"], e["dur"]) for e in events if e["ph"] == "X")
    for (*track, start_us, length_us), (*next_track, next_us, _) in itertools.pairwise(placed):
        assert start_us >= 0 and (track != next_track or round(start_us + length_us, 3) <= next_us)


def test_a_naive_program_keeps_its_results_and_gets_every_diagnosis(out):
    run = trace(out, *SCRIPT, "naive", "impatient", calibrated=True)
    run.expect(PASS)
    assert json.loads(run.process.stdout) == run.document
    assert NAIVE_OUTPUT in run.process.stderr
    assert habits(run) == {
        f"habits/{name}" for name in ("rebuild", "recreate_kernel", "resend", "wait_each_launch")
    }
    assert run.findings["habits/resend"]["count"] == 4
    assert all(run.findings[f"timers/{id}"]["value"] is not None for id in ("profiling_cost", "event/bias"))
    assert any(
        finding.get("too_short") and finding.get("work_items") == 1 for finding in run.document["findings"]
    )
    assert run.findings["trace/write"]["host_ns"] > 0
    assert len(spans(run, "kernel")) == 305
    costs = [finding["value"] for id, finding in run.findings.items() if id.startswith("habits/")]
    assert costs == sorted(costs, reverse=True)
    assert run.findings["trace/calls"]["failed"] == 0


def test_writes_that_do_not_block_are_compared_and_have_a_host_time(out):
    run = trace(out, *SCRIPT, "send_and_wait")
    assert run.findings["habits/resend"]["count"] == 4
    assert run.findings["trace/write"]["host_ns"] > 0


def test_data_that_an_unrecorded_command_produces_is_not_resent(out):
    run = trace(out, *SCRIPT, "send_what_is_still_being_made")
    run.expect(PASS)
    assert not habits(run)


def test_inputs_made_again_on_each_of_three_passes_are_resent(out):
    run = trace(out, *SCRIPT, "remake")
    assert habits(run) == {"habits/resend"}
    assert run.findings["habits/resend"]["count"] == 2


def test_threads_and_children_are_all_seen_and_a_sound_program_has_no_habit(out):
    run = trace(out, *SCRIPT, "child", "sound", "remake_soundly", "threads", fault="")
    run.expect(PASS)
    assert launches(run) == {4096: 300, 2: 4500}
    assert len({span["pid"] for span in spans(run, "kernel")}) == 2
    assert_no_overlaps(run)
    assert habits(run) == set()
    assert run.findings["timers/profiling_cost"]["verdict"] == "not_measured"


def test_the_program_sees_no_difference_and_a_kill_loses_nothing(out):
    settings = dict(input="typed", capture_output=True, text=True, env=environment())
    alone = subprocess.run([*SCRIPT, "introspect"], **settings).stdout
    assert alone == "properties 0\nerror -7\nerror -52\ninput typed\n"
    run = trace(out, *SCRIPT, "introspect", "wait_indirectly", "die")
    run.expect(WRONG_CALL, faults=["failed_call"])
    assert alone in run.process.stderr
    assert run.findings["trace/exit"]["signal"] == 9
    assert len(spans(run, "kernel")) == 3
    assert any(finding.get("first_run") and finding["count"] == 1 for finding in run.document["findings"])


def test_rusticl_computes_rightly_and_its_event_timings_are_untrusted(out):
    run = trace(out, *SCRIPT, "naive", driver=RUSTICL)
    assert run.process.returncode == FAIL
    assert NAIVE_OUTPUT in run.process.stderr
    assert run.findings["trace/stamps/missing"]["fault"] == "missing"
    assert run.findings["trace/kernel/twice"]["verdict"] == "untrusted"
    assert run.findings["trace/read"]["verdict"] == "untrusted"
    assert spans(run, "host") and not spans(run, "kernel")
    assert run.findings["time/kernels"]["value"] is None and run.findings["time/device"]["value"] > 0


def test_one_forged_event_among_many_is_a_fault(out):
    run = trace(out, *SCRIPT, "impatient", fault="order:every=200")
    run.expect(FAIL, faults=["order"])
    assert run.findings["trace/stamps/order"]["value"] == 1


def test_a_stall_is_a_limit(out):
    run = trace(out, *SCRIPT, "impatient", fault="stall:every=100,by=30000000")
    run.expect(PASS)
    assert run.findings["trace/kernel/twice"]["stalls"] >= 3


def counts_under(run, prefix):
    return {
        id.removeprefix(prefix): found["value"] for id, found in run.findings.items() if id.startswith(prefix)
    }


def test_failed_launches_builds_and_transfers_fail_the_trace_by_name(out):
    run = trace(out, *SCRIPT, "ignore_failures")
    run.expect(FAIL, faults=["failed_call"])
    assert counts_under(run, "trace/failed/") == {
        "launch/never": 30,
        "launch/twice": 30,
        "build/broken": 1,
        "write": 1,
    }
    assert "30 launches of never failed with CL_INVALID_WORK_GROUP_SIZE" in run.document["headline"]
    assert run.findings["trace/failed/build/broken"]["error"].startswith("CL_BUILD_PROGRAM_FAILURE")
    assert not counts_under(run, "trace/probes/")
    policy = out / "policy.toml"
    waiver = ['id = "trace/*"', 'fault = "failed_call"', 'reason = "Meant"', "expires = 2999-01-01"]
    policy.write_text("\n".join(["[[waiver]]", *waiver]))
    assert tickproof("report", out, "--policy", policy, "--no-report").returncode == PASS


def test_an_opencl_program_is_judged_where_cuda_cannot_be_traced(out, monkeypatch):
    monkeypatch.setenv("CUDA_INJECTION64_PATH", "/no/other.so")
    run = trace(out, *SCRIPT, "send_and_wait")
    run.expect(PASS)
    assert any("another profiler holds CUPTI" in notice for notice in run.document["notices"])


def test_a_launch_that_fails_now_and_then_is_no_probe(out):
    run = trace(out, *SCRIPT, "persist", fault="error:every=4,command=kernel")
    run.expect(FAIL, faults=["failed_call"])
    assert counts_under(run, "trace/failed/") == {"launch/twice": 2}


@pytest.fixture(scope="module")
def tuned(tmp_path_factory):
    steps = ("tune", "variants", "ask_wrongly", "sleep")
    return trace(tmp_path_factory.mktemp("tuned") / "trace", *SCRIPT, *steps, options=["-r", "2"])


def test_a_tuners_probes_are_listed_and_pass(tuned):
    tuned.expect(PASS)
    assert counts_under(tuned, "trace/probes/") == {"launch/twice": 48, "build/twice": 2}


def test_failed_profiling_queries_have_their_causes(tuned):
    failed = [found for found in tuned.document["findings"] if found["id"].startswith("trace/failed/")]
    assert {found["cause"]: found["value"] for found in failed} == {"no_profiling": 2, "incomplete": 4}
    assert "profiling queries failed" in tuned.document["headline"]


def test_builds_of_one_name_are_kept_apart_and_are_the_same_in_each_process(tuned):
    builds = [found for id, found in tuned.findings.items() if id.startswith("trace/kernel/varied")]
    assert {found["options"].split()[0]: found["count"] for found in builds} == {"-DN=1": 8, "-DN=3": 4}
    assert all(found["id"] == f"trace/kernel/varied/{found['build']}" for found in builds)
    assert launches(tuned) == {64: 24}


def test_the_parts_add_up_and_repeats_make_no_habit(tuned):
    parts = counts_under(tuned, "time/")
    assert parts.pop("wall") == pytest.approx(sum(parts.values()))
    assert list(parts) == ["start_up", "builds", "allocation", "transfers", "kernels", "device_idle", "host"]
    assert parts["host"] >= 0.099e9 and parts["builds"] > 0 and parts["start_up"] > 0
    assert tuned.findings["time/wall"]["repeats"] == 2
    assert tuned.findings["habits/rebuild"]["count"] == 1 and not habits(tuned)


def test_repeats_stop_at_the_first_failure(out):
    run = trace(out, "sh", "-c", "echo ran; exit 3", options=["-r", "5"])
    assert run.process.returncode == WRONG_CALL and run.process.stderr.count("ran\n") == 1


def test_a_layer_that_never_loaded_is_no_pass(out):
    run = trace(out, "true")
    run.expect(WRONG_CALL)
    assert run.document["result"] == "inconclusive"
    assert "never loaded" in run.process.stderr


@pytest.mark.parametrize("words", [[], ["--", "no-such-program"], ["true"], ["-r", "0", "--", "true"]])
def test_a_wrong_call_writes_nothing(out, words):
    assert tickproof("trace", "--out", out, *words).returncode == WRONG_CALL
    assert not out.exists()


def test_a_trace_of_the_first_format_is_judged_again(out):
    run = Run(out, tickproof("report", RECORDED, "--out", out, "--no-report"))
    run.expect(PASS)
    assert habits(run) == {"habits/rebuild", "habits/recreate_kernel", "habits/resend"}
    assert launches(run) == {4096: 5}
    assert run.findings["time/wall"]["value"] == pytest.approx(662_853_910)
    assert {run.findings[id]["verdict"] for id in ("time/builds", "trace/calls")} == {"not_measured"}


def test_a_trace_of_the_second_format_is_judged_again(out):
    run = Run(out, tickproof("report", RECORDED.with_name("trace-2"), "--out", out, "--no-report"))
    run.expect(PASS)
    assert run.findings["time/kernels"]["count"] == 8
    assert counts_under(run, "trace/probes/") == {"launch/drain_tuned": 2}
    assert "Device idle" in run.process.stdout


def test_a_trace_of_a_newer_format_is_refused(out):
    manifest = shutil.copytree(RECORDED, out) / "trace.json"
    manifest.write_text(manifest.read_text().replace('"format": 1', '"format": 99'))
    done = tickproof("report", out)
    assert done.returncode == WRONG_CALL and "format 99, from a newer tickproof" in done.stderr


@pytest.mark.parametrize(
    "damage, cause",
    [
        (lambda data: data[:-128], "bytes of the"),
        (lambda data: data[:256] + b"\xff" + data[257:], "record 3"),
    ],
)
def test_a_damaged_trace_is_refused(out, damage, cause):
    shutil.copytree(RECORDED, out)
    (records,) = (out / "records").iterdir()
    records.write_bytes(damage(records.read_bytes()))
    done = tickproof("report", out)
    assert done.returncode == WRONG_CALL and cause in done.stderr

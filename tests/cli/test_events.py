"""`run -e`, on whatever counters this machine has."""

import pytest
from support.build import BUILD
from support.machine import require_kernel_counts
from support.program import INCONCLUSIVE, PASS, WRONG_CALL, run

# libpfm4 and PAPI take the machine for a Cascade Lake, whose hardware events all count page faults.
BORROWED_PMU = {"LIBPFM_FORCE_PMU": "clx", "LD_PRELOAD": BUILD / "libborrowed_pmu.so"}


@pytest.fixture
def countable():
    require_kernel_counts()


def totals(result, event):
    return [count["raw"] for trial in result.trials for count in trial["counts"] if count["event"] == event]


def test_a_named_event_gets_a_finding_and_the_defaults_share_one(out, countable):
    result = run(out, "variance", "-e", "Task-Clock,page-faults", "-e", "page-faults")
    result.expect(PASS)
    assert [name for name in result.findings if "counts/" in name] == [
        "variance/counts/Task-Clock",
        "variance/counts/page-faults",
        "counts/defaults",
    ]
    clock = result.findings["variance/counts/Task-Clock"]
    assert (clock["verdict"], clock["unit"], clock["per"]) == ("limited", "ns", "launch")
    assert clock["value"] > 0
    assert len(totals(result, "page-faults")) == len(result.trials)


def test_a_gpu_event_on_a_cpu_is_inconclusive_and_keeps_to_its_own_workers(out):
    result = run(out, "variance", "-e", "gpu-cycles")
    result.expect(INCONCLUSIVE)
    finding = result.findings["variance/counts/gpu-cycles"]
    assert (finding["value"], finding["obstacle"]) == (None, "hardware")
    workers = {True: set(), False: set()}
    jobs = result.manifest["jobs"]
    for trial in result.trials:
        workers[jobs[trial["job"]].get("counting_pass", False)].add(trial["process"])
    assert workers[True] and workers[False] and not workers[True] & workers[False]


def test_a_misspelt_event_stops_before_anything_is_written(out):
    process = run(out, "variance", "-e", "page-fautls").process
    assert process.returncode == WRONG_CALL
    assert "nearest names are page-faults" in process.stderr
    assert not out.exists()


def test_papi_and_libpfm4_names_read_the_same_work_as_perf(out, countable):
    events = ["papi_tot_ins", "papi:BR_INST_RETIRED:ALL_BRANCHES", "inst_retired.any_p:u"]
    result = run(out, "warmup", "-e", ",".join(["page-faults:u", *events]), **BORROWED_PMU)
    result.expect(PASS)
    faults = sum(totals(result, "page-faults:u"))
    assert faults > 1000
    for event in events:
        assert sum(totals(result, event)) == pytest.approx(faults, rel=0.02), event


def test_papi_without_a_cpu_that_it_knows_blames_the_library(out, countable):
    result = run(out, "variance", "-e", "PAPI_TOT_INS", LIBPFM_FORCE_PMU="no-such-cpu")
    result.expect(INCONCLUSIVE)
    finding = result.findings["variance/counts/PAPI_TOT_INS"]
    assert (finding["value"], finding["obstacle"]) == (None, "library")


def test_a_suite_that_counts_for_itself_gets_no_passes(out, countable):
    result = run(out, "counters", "-e", "minor-faults")
    result.expect(PASS)
    assert not any(job.get("counting_pass") for job in result.manifest["jobs"])
    assert result.findings["counters/variation/minor-faults"]["verdict"] != "not_measured"

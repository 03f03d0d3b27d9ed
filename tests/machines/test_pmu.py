"""Counters under a real kernel's PMU driver: on emulated arm64, and on this machine if it has a PMU."""

import pytest
from machines.guest import ON_THE_STAND_IN
from support.program import INCONCLUSIVE, PASS

LOOP = "sh -c 'i=0; while [ $i -lt 5000 ]; do i=$((i+1)); done'"
UNPRIVILEGED = "setpriv --reuid=65534 --regid=65534 --clear-groups"
# As many as the emulated PMU has counters for, in the same processes as tickproof's.
BESIDE_A_PROFILER = "perf stat -o /dev/null -e r08,r08,r08,r08,r08,r08 --"


def stat(machine, events, before=""):
    run = machine.tickproof("stat", f"-r 3 -e {','.join(events)} -- {LOOP}", before)
    return run, [run.findings[f"stat/{event}"] for event in events]


def set_paranoid(guest, level):
    guest.output(f"echo {level} >/proc/sys/kernel/perf_event_paranoid")


@pytest.fixture(scope="module")
def graded(with_pmu):
    return with_pmu.tickproof("run", f"{ON_THE_STAND_IN} --suite counters")


def test_the_known_loops_instructions_are_counted_within_a_percent(graded):
    graded.expect(PASS)
    finding = graded.findings["counters/instructions"]
    assert finding["value"] == pytest.approx(1, abs=0.01) and finding["grade"] != "wrong"


def test_user_and_kernel_instructions_make_the_total(graded):
    assert graded.findings["counters/scope/instructions"]["value"] == pytest.approx(1, abs=0.02)


def test_stat_agrees_with_perf(with_pmu):
    _, (ours,) = stat(with_pmu, ["instructions:u"])
    assert ours["value"] == pytest.approx(with_pmu.perf_count("instructions:u", LOOP), rel=0.01)


def test_stat_agrees_with_perf_on_the_kernels_share_too(arm64):
    _, (total, user, kernel) = stat(arm64, ["instructions", "instructions:u", "instructions:k"])
    assert total["value"] == pytest.approx(arm64.perf_count("instructions", LOOP), rel=0.01)
    assert 0 < kernel["value"] < user["value"] == pytest.approx(total["value"] - kernel["value"], rel=0.01)


def test_ten_events_are_counted_in_groups_and_passes_without_scaling(arm64):
    names = ["instructions", "cycles", "r08", "r11", "INST_RETIRED"]
    run, findings = stat(arm64, [*names, *(f"{name}:u" for name in names)])
    run.expect(PASS)
    # The emulated core takes a cycle for each instruction.
    for alike in (findings[:5], findings[5:]):
        assert [finding["value"] for finding in alike] == pytest.approx([alike[0]["value"]] * 5, rel=0.01)
    assert len({trial["job"] for trial in run.trials}) == 2
    for trial in run.trials:
        counts = [count for count in trial["counts"] if count["event"].removesuffix(":u") in names]
        assert len({count[time] for count in counts for time in ("enabled_ns", "running_ns")}) == 1


def test_a_suite_counts_ten_events_in_passes_too(arm64):
    events = [
        name + scope for name in ("instructions", "cycles", "r08", "r11", "r0008") for scope in (":u", ":k")
    ]
    run = arm64.tickproof("run", f"{ON_THE_STAND_IN} --suite stalls -e {','.join(events)}")
    assert any(job.get("counting_pass") for job in run.manifest["jobs"])
    counts = [count for trial in run.trials for count in trial.get("counts", []) if count["event"] in events]
    assert {count["event"] for count in counts if count["raw"] > 0} == set(events)
    assert all(count["running_ns"] == count["enabled_ns"] for count in counts)


def test_real_multiplexing_is_seen_and_scaled(arm64):
    _, (whole,) = stat(arm64, ["instructions:u"])
    _, (shared,) = stat(arm64, ["instructions:u"], BESIDE_A_PROFILER)
    assert shared["verdict"] == "limited" and 0 < shared["running_share"] < 0.99
    assert shared["value"] == pytest.approx(whole["value"], rel=0.2)


def test_multiplexing_is_a_grade_and_no_fault(arm64):
    run = arm64.tickproof("run", f"{ON_THE_STAND_IN} --suite counters", BESIDE_A_PROFILER)
    run.expect(PASS)
    assert run.findings["counters/instructions"]["grade"] == "multiplexed"


def test_a_counter_that_never_gets_a_place_is_no_zero(arm64):
    pinned = "perf stat --all-cpus -o /dev/null -e " + ",".join(["r08:D"] * 6) + " --"
    _, (finding,) = stat(arm64, ["instructions"], pinned)
    assert finding["value"] is None and "never given a place" in finding["summary"]


def test_an_event_that_the_pmu_lacks_is_not_measured_under_any_name(arm64):
    """The kernel refuses only the generic names. For the others it counts zero."""
    lacking = ["branch-misses", "cache-misses", "L1D_CACHE_REFILL", "r03", "armv8_pmuv3/event=0x3/"]
    run, findings = stat(arm64, [*lacking, "stall_backend"])
    run.expect(INCONCLUSIVE)
    for finding in findings[:-1]:
        assert (finding["value"], finding.get("obstacle")) == (None, "hardware"), finding
        assert "has no such event" in finding["summary"]
    assert findings[-1]["value"] == 0


@pytest.mark.parametrize(
    "paranoid, scope, obstacles",
    [
        (-1, None, [None, None]),
        (0, None, [None, None]),
        (1, None, [None, None]),
        (2, "user", [None, "permission"]),
        (3, None, ["permission", "permission"]),
    ],
)
def test_an_unprivileged_user_gets_what_the_kernel_allows(arm64, paranoid, scope, obstacles):
    set_paranoid(arm64, paranoid)
    _, findings = stat(arm64, ["instructions", "instructions:k"], UNPRIVILEGED)
    assert [finding.get("obstacle") for finding in findings] == obstacles and findings[0].get(
        "scope"
    ) == scope
    for finding in findings:
        assert f"is {paranoid}" in finding["summary"] if "obstacle" in finding else finding["value"] > 0


def test_papi_and_libpfm4_count_what_they_know_of_the_cpu(arm64):
    set_paranoid(arm64, 2)
    _, (ours, *theirs, preset) = stat(
        arm64, ["instructions:u", "INST_RETIRED:u", "papi:INST_RETIRED", "PAPI_BR_MSP"]
    )
    assert [finding["value"] for finding in theirs] == pytest.approx([ours["value"]] * 2, rel=0.01)
    assert preset["value"] is None
    set_paranoid(arm64, 3)
    assert stat(arm64, ["papi:INST_RETIRED"])[1][0]["obstacle"] == "permission"

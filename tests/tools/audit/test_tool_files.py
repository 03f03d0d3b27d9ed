"""`audit` and `compare` on the files of profilers and benchmark tools, from the fuzzer's seeds."""

import csv
import gzip
import io
import json
import re
from pathlib import Path

import pytest
from support.program import FAIL, INCONCLUSIVE, PASS, WRONG_CALL, Run, tickproof

pytestmark = pytest.mark.fast

SEEDS = Path(__file__).parents[2] / "fuzz" / "seeds"
SCALE = "scale(float*, int)"
TIMES_NS = {
    "nsys-trace.csv": {"scale(float *, int)": 20096, "[CUDA memset]": 800},
    "nsys-summary.csv": {"scale(float *, int)": 20096, "sum": 100500},
    "nvprof-trace.csv": {SCALE: 20096, "[CUDA memset]": 1568},
    "nvprof-summary.csv": {SCALE: 20100, "cudaLaunchKernel": 7500},
    "rocprof-v1.csv": {SCALE + " [clone .kd]": 20096},
    "rocprof-v3.csv": {SCALE: 20096},
    "rocprof-stats.csv": {SCALE: 20100, "fill": 5920},
    "pytorch-trace.json": {SCALE: 20096},
    "google-benchmark.csv": {"copy/64": 20096},
    "nvbench.csv": {"copy/Device=0 Elements=2^16": 20096, "fill/Device=0 T=F32": 710000},
    "criterion-raw.csv": {"vec/scale/64": 20096},
    "hyperfine.json": {"./scale": 20096},
    "pytest-benchmark.json": {"test_a.py::test_scale": 20096, "test_saved": 1000},
}


def seed(name):
    return (SEEDS / name).read_text()


@pytest.fixture
def call(tmp_path_factory):
    def run(*arguments, files):
        folder = tmp_path_factory.mktemp("files")
        for name, content in files.items():
            (folder / name).parent.mkdir(exist_ok=True)
            content = json.dumps(content) if isinstance(content, dict) else content
            (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return Run(folder / "out", tickproof(*arguments, "--out", "out", "--no-report", cwd=folder))

    return run


@pytest.fixture
def audit(call):
    return lambda content, *options: call("audit", *options, "file", files={"file": content})


@pytest.fixture
def compare(call):
    def run(old, new, suffix="json"):
        sides = {"old": old, "new": new}
        files = {f"{side}/{n}.{suffix}": one for side in sides for n, one in enumerate(sides[side])}
        return call("compare", "--baseline", "old", "--candidate", "new", files=files)

    return run


def by_subject(run, *ids):
    return {one.get("subject"): one["value"] for one in run.document["findings"] if one["id"] in ids}


def times(run):
    return by_subject(run, "series/median", "benchmarks/mean")


def counts(run):
    prefix = "counters/event/"
    return {name[len(prefix) :]: one for name, one in run.findings.items() if name.startswith(prefix)}


def refused(run, *words):
    assert run.process.returncode == WRONG_CALL, run.process.stdout
    assert all(word in run.process.stderr for word in words), run.process.stderr


@pytest.mark.parametrize("name", TIMES_NS)
def test_each_kernel_or_benchmark_has_its_own_time(audit, name):
    run = audit(seed(name))
    run.expect(PASS)
    assert times(run) == pytest.approx(TIMES_NS[name])


@pytest.mark.parametrize(
    "name", ["nvprof-trace.csv", "google-benchmark.csv", "nvbench.csv", "rocprof-v3.csv"]
)
def test_a_table_saved_by_a_german_spreadsheet(audit, name):
    saved = io.StringIO()
    for row in csv.reader(seed(name).splitlines()):
        cells = [cell.replace(".", ",") if re.fullmatch(r"[-\d.e]+", cell) else cell for cell in row]
        csv.writer(saved, delimiter=";").writerow(cells)
    assert times(audit("\ufeff" + saved.getvalue())) == pytest.approx(TIMES_NS[name])


def test_old_criterion_is_flat_although_its_samples_grow(audit):
    rows = "".join(f"demo,add,,{n * (4990 + n % 3)},{1000 * n}\n" for n in range(1, 31))
    run = audit("group,function,value,sample_time_nanos,iteration_count\n" + rows)
    assert times(run) == pytest.approx({"demo/add": 4.991})
    assert run.findings["warmup/class"]["class"] == "flat"


def test_several_reports_of_nsys_in_one_file(audit):
    sizes = "Total (MB),Count,Avg (MB),Operation\n0.004,1,0.004,[CUDA memset]\n"
    run = audit(seed("nsys-trace.csv") + "\nProcessing [a] with [b]...\n" + sizes + seed("nsys-summary.csv"))
    assert times(run) == {**TIMES_NS["nsys-trace.csv"], "sum": 100500}
    assert "line 19" in run.findings["benchmarks/context/other-tables"]["summary"]


def test_equal_short_launches_are_no_fault_and_devices_stay_apart(audit):
    rows = "".join(f"{n}000,{1184 * (1 + n % 2)},{n},A2 ({n % 2}),k\n" for n in range(40))
    run = audit("Start (ns),Duration (ns),CorrId,Device,Name\n" + rows)
    run.expect(PASS)
    assert times(run) == {"k on device A2 (0)": 1184, "k on device A2 (1)": 2368}


def test_rocprof_repeats_a_launch_for_each_counter(audit):
    rows = [f"{n},k,{name},{9000 + 500 * n},{9100 + 501 * n}\n" for n in range(3) for name in "AB"]
    run = audit("Dispatch_Id,Kernel_Name,Counter_Name,Start_Timestamp,End_Timestamp\n" + "".join(rows))
    assert "3 events" in run.findings["stamps/order"]["summary"]


def test_faulty_stamps_give_no_times(audit, compare):
    text = seed("rocprof-v3.csv") + f'K,"Agent 2",1,"{SCALE}",14,4484384345000900,4484384345000100,1\n'
    run = audit(text)
    run.expect(FAIL, ["order"])
    assert times(run) == {}
    refused(compare([seed("rocprof-v3.csv")], [text], "csv"), "stamps have a fault")


def test_a_trace_may_be_gzipped_and_larger_than_one_part(audit):
    text = seed("pytorch-trace.json").replace("[\n", '[{"name": "' + "x" * (1 << 20) + '"},', 1)
    assert times(audit(gzip.compress(text.encode()))) == pytest.approx({SCALE: 20096})


def test_a_trace_of_the_cpu_alone_says_so(audit):
    run = audit(seed("pytorch-trace.json").replace('"kernel"', '"python_function"'))
    assert times(run) == {"aten::mul": 70250} and "benchmarks/context/no-gpu" in run.findings


def test_runs_that_failed_under_hyperfine_are_no_samples(audit):
    run = audit({"results": [{"command": "a", "times": [1, 0.001, 1, 0.002], "exit_codes": [0, 1, 0, None]}]})
    run.expect(INCONCLUSIVE)
    assert times(run) == {"a": 1e9}


@pytest.mark.parametrize(
    "content, words",
    [
        (seed("pytorch-trace.json")[:900], ["file:8", "cut short"]),
        (gzip.compress(seed("pytorch-trace.json").encode())[:-20], ["gzip", "cut short"]),
        (gzip.compress(b"1\n" * (1 << 20)) * 129, ["unpacked", "256 MiB"]),
        (seed("nvprof-trace.csv").replace("ms,us,,KB,GB/s,,,\n", ""), ["file:3", "no unit"]),
        (seed("rocprof-v3.csv").replace("4484384343000003", "4.48438E+15"), ["file:2", "lost digits"]),
        (seed("criterion-raw.csv").replace(",ns,", ",cycles,"), ["file:2", "cycles"]),
        (seed("nvbench.csv").replace("F32", "pair<int, int>"), ["file:4", "16 cells"]),
        (seed("nsys-trace.csv").replace("20160", "oops"), ["file:6", "oops"]),
        (seed("perf-cgroups.txt").replace("Performance", "", 1), ["file:7", "no heading"]),
        (seed("nvbench.csv").replace(" (sec)", " in seconds"), ["as nvbench writes them"]),
        ("\n".join(",".join(row.split(",")[::-1]) for row in seed("nvbench.csv").splitlines()), ["ordered"]),
    ],
    ids=range(11),
)
def test_a_broken_file_gets_its_cause(audit, content, words):
    refused(audit(content), *words)


@pytest.mark.parametrize(
    "content",
    [
        {"benchmarks": [{"name": "a", "score": 5}]},
        {"results": [{"command": "a", "ok": True}]},
        {"meta": 1},
        {"traceEvents": [{"ph": "X", "cat": "v8", "name": "a", "ts": 1, "dur": 2}]},
        '[{"benchmark": "a", "primaryMetric": {"score": 1}}]',
        "<Catch2><mean value='5'/></Catch2>",
        b"SQLite format 3\0",
    ],
    ids=range(7),
)
def test_an_unknown_format_is_named_as_unknown(audit, content):
    run = audit(content)
    refused(run, "format is unknown")
    assert "--" not in run.process.stderr and "UTF-8" not in run.process.stderr


@pytest.mark.parametrize(
    "head, row, candidate",
    [
        (
            "id,kernel,DispatchNs,Start_Timestamp",
            lambda n: f"{n},k,{9000 + 70 * n},{9900 + 71 * n}",
            "DispatchNs",
        ),
        ("time_s,watts", lambda n: f"{n / 2},{200 + n % 3}", "watts"),
        ("total_ns,iterations", lambda n: f"{500 * (1 + n % 3)},{100 * (1 + n % 3)}", "iterations"),
        ("timeout_ms,time", lambda n: f"500,{20 + n % 3}", "time"),
        ("timeout_ms,score", lambda n: f"500,{20 + n % 3}", "score"),
        ("name,bytes", lambda n: f"copy,{20 + n % 3}", "bytes"),
    ],
)
def test_a_time_that_is_not_certain_is_not_guessed(audit, head, row, candidate):
    text = "\n".join([head, *map(row, range(20))])
    refused(audit(text), "--column time=", f'"{candidate}"')
    assert audit(text, "--column", f"time={candidate}").process.returncode != WRONG_CALL


def google(time, host="one", name="copy", repetitions=1, **context):
    rows = [
        {"name": name, "real_time": time * (1 + n % 3 / 500), "time_unit": "ns"} for n in range(repetitions)
    ]
    return {"context": {"host_name": host, "num_cpus": 4, "mhz_per_cpu": 3000, **context}, "benchmarks": rows}


@pytest.mark.parametrize(
    "content, trusted",
    [
        (google(7e-7, repetitions=12), False),
        (google(7e-7), False),
        (google(0.2), True),
        (google(0.004, name="copy/threads:64"), True),
        ("time_ns\n" + "0.00071\n0.00072\n0.00069\n" * 5, False),
    ],
    ids=range(5),
)
def test_a_time_far_below_one_cycle_is_untrusted(audit, content, trusted):
    run = audit(content)
    run.expect(PASS if trusted else INCONCLUSIVE)
    assert (run.findings["series/median"]["verdict"] != "untrusted") == trusted


def five(time, host=lambda n: "one", **more):
    return [google(time * (1 + n / 1000), host(n), **more) for n in range(5)]


def test_work_that_was_optimised_away_is_no_improvement(compare):
    run = compare(five(1000), five(7e-7))
    run.expect(INCONCLUSIVE)
    assert "optimised away" in run.changes["copy"]["summary"]


def test_a_warning_that_only_the_baseline_has_is_no_loss(compare):
    compare(five(1000, load_avg=[3.7]), five(1000.5)).expect(PASS)


def caches(size):
    return [{"type": "Unified", "level": 3, "size": size << 20}]


@pytest.mark.parametrize(
    "time, hardware, result",
    [
        (1000.5, {}, PASS),
        (10000, {}, FAIL),
        (10000, {"num_cpus": 8}, INCONCLUSIVE),
        (10000, {"mhz_per_cpu": 2000}, INCONCLUSIVE),
        (10000, {"caches": caches(64)}, INCONCLUSIVE),
    ],
)
def test_containers_are_told_apart_by_their_hardware(compare, time, hardware, result):
    run = compare(five(1000, "old{}".format, caches=caches(32)), five(time, "new{}".format, **hardware))
    run.expect(result)
    assert any("pool" in notice for notice in run.document["notices"]) == (not hardware)


def test_one_machine_a_side_may_differ_by_more_than_its_files(compare):
    compare(five(1000), five(1080)).expect(FAIL)
    compare(five(1000), five(1080, lambda n: "other")).expect(INCONCLUSIVE)


def test_other_hosts_without_recorded_hardware_get_no_verdict(compare):
    compare(five(1000, num_cpus=None), five(9000, "new{}".format, num_cpus=None)).expect(INCONCLUSIVE)


@pytest.mark.parametrize("slowdown, result", [(1, PASS), (1.2, FAIL)])
def test_profiles_are_compared_kernel_by_kernel(compare, slowdown, result):
    def profiles(time):
        head = "Start (ns),Duration (ns),CorrId,Name\n"
        return [f"{head}0,{round(time) + 7 * n},1,scale\n99000,{50000 + n},2,sum\n" for n in range(5)]

    run = compare(profiles(40000), profiles(40001 * slowdown), "csv")
    run.expect(result)
    assert run.changes["sum"]["outcome"] == "same"


def test_hybrid_shares_that_add_up_are_not_multiplexing(audit):
    run = audit(seed("perf-hybrid.txt"))
    found = counts(run)
    assert {event: one["value"] for event, one in found.items()} == {
        "task-clock": 500,
        "cpu_atom/cycles/": 0.25e9,
        "cpu_core/cycles/": 1.5e9,
        "cpu_atom/instructions/": 0.2e9,
        "cpu_core/instructions/": 3e9,
        "page-faults": 68,
    }
    assert run.findings["counters/multiplexed"]["value"] == 0
    assert (found["cpu_atom/instructions/"]["error_share"], found["page-faults"]["error_share"]) == (0.007, 0)


@pytest.mark.parametrize("old, new", [("(75.00%)", "(40.00%)"), ("./app", "system wide")])
def test_other_hybrid_shares_are(audit, old, new):
    run = audit(seed("perf-hybrid.txt").replace(old, new))
    assert run.findings["counters/multiplexed"]["value"] == 4
    assert counts(run)["cpu_atom/instructions/"]["running_share"] == 0.25


@pytest.mark.parametrize(
    "text",
    [
        '{"counter-value" : "<not counted>", "event" : "cpu_atom/cycles/", "pcnt-running" : 0.00}\n'
        '{"counter-value" : "9.000000", "event" : "cpu_core/cycles/", "pcnt-running" : 100.00}\n'
        '{"event-runtime" : 5, "pcnt-running" : 100.00, "metricgroup" : "TopdownL1 (cpu_core)"}\n'
        '{"metric-value" : "nan", "metric-unit" : "%  tma_retiring"}\n',
        "<not counted>,,cpu_atom/cycles/,0,0.00,,\n9,,cpu_core/cycles/,5,100.00,,\n"
        ",5,100.00,,,,TopdownL1 (cpu_core)\n,,,,,13.8,%  tma_retiring\n",
    ],
    ids=["json", "separated"],
)
def test_a_kind_of_core_that_was_never_used_counted_nothing(audit, text):
    run = audit(text)
    assert [one["value"] for one in counts(run).values()] == [0, 9]
    assert run.findings["counters/missing"]["value"] == 0


def test_commands_and_cgroups_are_subjects(audit):
    run = audit(seed("perf-cgroups.txt"))
    assert by_subject(run, "counters/event/page-faults") == {
        "./app slow: web": 9000,
        "./app slow: db": 7000,
        "./app fast: web": 1000,
        "./app fast: db": 7000,
    }
    assert by_subject(run, "counters/event/task-clock") == {"./app slow: web": 900, "./app fast: web": 100}


@pytest.mark.parametrize(
    "row",
    [
        "{0},,a/b=1,c=2/,{1},5,100.00,,\n",
        '{{"counter-value" : "{0}", "event" : "a/b=1,c=2/", "cgroup" : "{1}", "pcnt-running" : 100.00}}\n',
    ],
)
def test_cgroups_in_the_other_styles(audit, row):
    run = audit(row.format(1, "web") + row.format(3, "db"))
    assert by_subject(run, "counters/event/a/b=1,c=2/") == {"web": 1, "db": 3}

"""`audit` and `compare` on the files of Google Benchmark, nvbench and perf stat."""

import json
import os
import random
import re
import subprocess
from pathlib import Path

import pytest
from support.build import BUILD
from support.machine import require_counts
from support.program import FAIL, INCONCLUSIVE, PASS, WRONG_CALL, Run, tickproof

CASES = Path(os.environ.get("TICKPROOF_CASES", Path(__file__).parents[3] / "shared" / "cases"))
needs_cases = pytest.mark.skipif(not CASES.is_dir(), reason="TICKPROOF_CASES names no folder")


@pytest.fixture
def judge(tmp_path_factory):
    def call(*arguments):
        folder = tmp_path_factory.mktemp("out")
        return Run(folder, tickproof(*arguments, "--out", folder, "--no-report"))

    return call


@pytest.fixture
def compare(judge):
    return lambda old, new, *more: judge("compare", "--baseline", *old, "--candidate", *new, *more)


@pytest.fixture
def write(tmp_path):
    def call(content, name=None):
        path = tmp_path / (name or f"{len(list(tmp_path.iterdir()))}.json")
        path.parent.mkdir(exist_ok=True)
        path.write_bytes((content if isinstance(content, str) else json.dumps(content, indent=1)).encode())
        return path

    return call


@pytest.fixture(scope="session")
def locales(tmp_path_factory):
    folder = tmp_path_factory.mktemp("locales")
    subprocess.run(["localedef", "-i", "de_DE", "-f", "ISO-8859-1", folder / "de_DE"], check=True)
    return folder


def row(name, time, unit="ns", **more):
    return {"name": name, "real_time": time, "cpu_time": time, "time_unit": unit, **more}


def google(*rows, **context):
    return {"context": {"host_name": "one", "num_cpus": 4, **context}, "benchmarks": rows}


def nvbench(gpu_s, host_s=1.0, device="A"):
    times = {"nv/cold/time/gpu/mean": gpu_s, "nv/cold/time/cpu/mean": host_s}
    summaries = [{"tag": tag, "data": [{"name": "value", "value": str(times[tag])}]} for tag in times]
    states = [{"name": "Device=0", "summaries": summaries}, {"name": "Device=0 T=I8", "is_skipped": True}]
    return {"devices": [{"id": 0, "name": device}], "benchmarks": [{"name": "copy", "states": states}]}


def medians(run):
    return {one["subject"]: one["value"] for one in run.document["findings"] if one["id"] == "series/median"}


def refused(run, *words):
    assert run.process.returncode == WRONG_CALL, run.process.stdout
    assert all(word in run.process.stderr for word in words), run.process.stderr


def test_only_repetitions_are_samples(judge, write):
    rows = [row("a", 1, "us"), row("a", 2000), row("a", 0.003, "ms"), row("a_mean", 9), row("a_stddev", 9)]
    rows += [
        row("rolling_mean", 7, zeros=float("nan")),
        {"name": "a_BigO", "big_o": "N"},
        row("twice", 5, x=99),
    ]
    rows += [row("off", 0, skipped=True), row("brief_mean", 4), row("brief_stddev", 1)]
    text = json.dumps(google(*rows), indent=1).replace('"x"', '"real_time"').replace("\n", "\r\n")
    run = judge("audit", write("\ufeffloading {3} files\r\n" + text))
    run.expect(PASS)
    assert medians(run) == pytest.approx({"a": 2000, "rolling_mean": 7, "twice": 5})
    contents = run.findings["benchmarks/contents"]
    assert (contents["benchmarks"], contents["measured"], contents["skipped"]) == (5, 4, 1)
    assert not [name for name in run.findings if "/context/" in name]


@pytest.mark.parametrize(
    "time, iterations", [("1,5305000000000000e+04", "429.794.478"), ("1.5305e+04", "429,794,478")]
)
def test_google_benchmark_under_a_global_locale(judge, write, time, iterations):
    text = (
        '{"context": {"load_avg": [0,09961,1,0625,0]}, "benchmarks": [{\n"name": "nan\\": 1,5",\n'
        f'"iterations": {iterations},\n"real_time": {time},\n"time_unit": "ns",\n'
        '"a": nan,\n"b": -nan,\n"c": inf,\n"d": -inf\n}]}'
    )
    assert medians(judge("audit", write(text))) == {'nan": 1,5': 15305}


def test_an_array_may_spell_nan_as_c_does(judge, write):
    lower, upper = (judge("audit", write(f"[1,2,{word},3]")) for word in ("-nan", "NaN"))
    assert lower.process.returncode == upper.process.returncode
    assert lower.findings["series/median"]["value"] == 2


def test_an_array_may_spell_numbers_loosely(judge, write):
    assert judge("audit", write("[1., +2, 03,]")).findings["series/median"]["value"] == 2


def test_google_benchmark_may_leave_control_characters_bare(judge, write):
    failed = row("b", 0, error_occurred=True, error_message="no~device")
    text = json.dumps(google(row("a", 5), failed)).replace("~", "\n")
    assert "no device" in judge("audit", write(text)).findings["benchmarks/failed"]["summary"]


def test_one_repetition_of_no_number_leaves_a_benchmark_compared(compare, write):
    old = write(google(*[row("a", 100)] * 10))
    new = write(google(*[row("a", 500)] * 9, row("a", float("nan"))))
    assert compare([old], [new]).changes["a"]["outcome"] == "worse"


def test_failures_and_the_tools_warnings_are_reported(judge, write):
    rows = [row("a", 5), row("b", 0, error_occurred=True, error_message="no device")]
    context = dict(cpu_scaling_enabled=True, library_build_type="debug", load_avg=[9, 9, 9])
    run = judge("audit", write(google(*rows, **context)))
    run.expect(INCONCLUSIVE)
    assert "no device" in run.findings["benchmarks/failed"]["summary"]
    assert list(medians(run)) == ["a"]
    for name in ("context/cpu-scaling", "context/debug-build", "context/load", "samples", "replication"):
        assert run.findings[f"benchmarks/{name}"]["verdict"] == "limited"


def test_a_gpu_time_beyond_the_hosts_is_a_fault(judge, write):
    judge("audit", write(nvbench(1e-3, host_s=1.01e-3))).expect(PASS)
    judge("audit", write(nvbench(2e-3, host_s=1.01e-3))).expect(FAIL, ["impossible"])


@pytest.mark.parametrize(
    "text, words",
    [
        ('hello\n{"context": {},\n"benchmarks": [{"name": ', [":3", "cut short"]),
        ('{"benchmarks": [\n{"name": "a", "real_time": 1, "time_unit": "days"}]}', [":2", "time_unit"]),
        ('{"benchmarks": ' + "[" * 100, ["64 deep"]),
        (json.dumps(google(row("a", 1))) * 2, ["second document"]),
        ("# started on Monday\n\n1,,cs,5,x,,\n2,,faults,5,100.00,,\n", [":3", "not a whole count"]),
        ("1,,cs,n/a,100.00,,\n2,,faults,5,100.00,,\n", [":1", "not a whole count"]),
        ("1,,cs,5,#DIV/0!,,\n2,,faults,5,100.00,,\n", [":1", "not a whole count"]),
        ("1,,cs,5,100.00,,\n2,,faults,5\n", [":2", "not a whole count"]),
        ("Performance counter stats for 'a':\n\n  12x4 cycles      # 1 GHz\n", [":3", "not a whole count"]),
    ],
)
def test_a_broken_file_gets_its_line_and_cause(judge, write, text, words):
    refused(judge("audit", write(text)), *words)


@pytest.mark.parametrize(
    "text",
    [
        " Performance counter stats for 'a':\n\n"
        " 1,234 cpu/event=1,umask=2/ # 1.000 M/sec ( +- 2.50% ) (50.00%)\n"
        "     # 0.50 stalled cycles per insn\n <not counted> cycles (0.00%)\n\n 1.5 seconds time elapsed\n",
        " Performance counter stats for 'a':\r\n 1.234 cpu/event=1,umask=2/ ( +- 2,50% ) (50,00%)\r\n"
        " <not counted> cycles\r\n 1,5 seconds time elapsed\r\n",
        "\ufeff1234,,cpu/event=1,umask=2/,2,50%,77,50,00,1,M/sec\n<not counted>,,cycles,0,00%,0,100,00,,\n",
        '"1234";"";"cpu/event=1,umask=2/";"2,50%";77;"50,00";;\r"<not counted>";;"cycles";0;"100,00";;\r',
        "7 results\n1234||cpu/event=1,umask=2/|2.50%|77|50.00||\n||||0.5|more\n"
        "<not counted>||cycles|0|100.00||\n",
        '{"counter-value" : "1234,000000", "event" : "cpu/event=1,umask=2/", "variance" : 2,50, '
        '"pcnt-running" : 50,00}\n'
        '{"counter-value" : "<not counted>", "event" : "cycles", "pcnt-running" : 100,00}\n',
    ],
)
def test_every_style_of_perf_reads_the_same(judge, write, text):
    found = judge("audit", write(text)).findings
    shared, missing = found["counters/event/cpu/event=1,umask=2/"], found["counters/event/cycles"]
    assert (shared["value"], shared["running_share"], shared["error_share"]) == (1234, 0.5, 0.025)
    assert (shared["verdict"], missing["verdict"], missing["value"]) == ("limited", "not_measured", None)
    assert "running_share" not in missing
    assert found["counters/multiplexed"]["value"] == found["counters/missing"]["value"] == 1


@pytest.mark.parametrize("growth, verdict", [(0, "trusted"), (500, "limited")])
def test_spread_over_intervals_and_cpus(judge, write, growth, verdict):
    parts = [(end, cpu) for end in (1, 2, 3) for cpu in (0, 1)]
    lines = [f"{end}.000000000;CPU{cpu};{100 + growth * end * cpu};;cs;9;100.00;;\n" for end, cpu in parts]
    found = judge("audit", write("".join(lines))).findings
    assert found["counters/intervals"]["verdict"] == found["counters/places"]["verdict"] == verdict
    assert found["counters/multiplexed"]["verdict"] == "trusted"


def test_the_summary_of_intervals_is_not_counted_again(judge, write):
    intervals = "#  time  counts unit events\n 1.000000000  3  cs\n 2.000000000  4  cs\n"
    summary = " Performance counter stats for 'a':\n 7  cs\n 2.000000000 seconds time elapsed\n"
    run = judge("audit", write(intervals + summary + " 0.000000000 seconds user\n"))
    assert run.findings["counters/event/cs"]["value"] == 7


@pytest.mark.parametrize(
    "start, events, names",
    [
        ("", "ababab", {"a", "b"}),
        ("", "abaaba", {"a", "b", "a (2)"}),
        ("# started on Monday\n", "abab", {"a", "b", "a (2)", "b (2)"}),
    ],
)
def test_a_repeated_list_of_events_is_another_run(judge, write, start, events, names):
    found = judge("audit", write(start + "".join(f"5,,{event},9,100.00,,\n" for event in events))).findings
    totals = {id.split("/")[2]: one["value"] for id, one in found.items() if id.startswith("counters/event/")}
    assert totals == dict.fromkeys(names, 5)


def test_a_table_under_its_own_header_is_not_perfs(judge, write):
    rows = "".join(f"1024,B,copy,{10000 + index % 7},100.00\n" for index in range(41))
    run = judge("audit", write("size,suffix,name,time_ns,pct\n" + rows))
    assert "counters/contents" not in run.findings and run.findings["series/median"]["value"] == 10003


def test_perf_that_counted_nothing_cannot_pass(judge, write):
    judge("audit", write("<not supported>,,cycles,0,100.00,,\n")).expect(INCONCLUSIVE)


@pytest.mark.parametrize("locale", ["C", "de_DE"])
@pytest.mark.parametrize("style", ["--big-num", "-x,", "-x;", "-j"])
def test_the_real_perf(judge, write, locales, locale, style):
    event = "software/config=2,period=1000/u"
    work = ["dd", "if=/dev/zero", "of=/dev/null", "bs=1M", "count=1"]
    command = ["perf", "stat", style, "-r2", "-e", f"task-clock:u,{event}", "--", *work]
    done = subprocess.run(
        command, env={**os.environ, "LOCPATH": str(locales), "LC_ALL": locale}, capture_output=True
    )
    if done.returncode != 0:
        pytest.skip(f"perf cannot count here: {done.stderr}")
    run = judge("audit", write(done.stderr.decode("latin-1")))
    run.expect(PASS)
    clock, faults = run.findings["counters/event/task-clock:u"], run.findings[f"counters/event/{event}"]
    written = re.search(r"(\d+)[.,](\d+)[^\d\n]*msec", done.stderr.decode("latin-1"))
    assert (clock["value"], clock["unit"]) == (pytest.approx(float(".".join(written.groups()))), "msec")
    assert faults["value"] > 10 and faults["running_share"] == 1 and "error_share" in faults


@pytest.mark.parametrize("locale", ["C", "de_DE"])
def test_the_real_google_benchmark(judge, write, locales, locale):
    require_counts("page-faults")
    flags = ["--benchmark_format=json", "--benchmark_repetitions=3", "--benchmark_min_time=0.001"]
    variables = {**os.environ, "LOCPATH": str(locales), "LC_ALL": locale}
    done = subprocess.run(
        [BUILD / "group_read_benchmark", *flags], env=variables, capture_output=True, text=True
    )
    rows = [one for one in json.loads(done.stdout)["benchmarks"] if one.get("aggregate_name") == "median"]
    assert rows
    run = judge("audit", write(done.stderr + done.stdout))
    assert medians(run) == pytest.approx({one["run_name"]: one["real_time"] for one in rows})
    assert run.findings["benchmarks/contents"]["repetitions"] == 3


def hundred(write, files, slowdown=1.0, noise=0.0, seed=0):
    draw = random.Random(seed)
    times = [[(10 + index) * draw.lognormvariate(0, noise) for index in range(100)] for _ in range(files)]
    rows = [
        [row(f"b{index}", time * (1 if index else slowdown)) for index, time in enumerate(file)]
        for file in times
    ]
    return [write(google(*file, date=f"{seed} {number}")) for number, file in enumerate(rows)]


def test_one_file_a_side_never_passes_and_says_what_is_needed(compare, write):
    run = compare(hundred(write, 1), hundred(write, 1, seed=1))
    run.expect(INCONCLUSIVE)
    assert "4 more baseline files and 4 more candidate files" in run.document["headline"]
    assert run.findings["comparison/noise"]["more_candidate_files"] == 4
    assert {change["outcome"] for change in run.changes.values()} == {"inconclusive"}


def test_a_tripling_fails_from_one_file_and_each_further_file_shows_more(compare, write):
    smallest = []
    for files in (1, 2, 3, 4, 5):
        run = compare(hundred(write, files, noise=0.01), hundred(write, files, 3, noise=0.01, seed=1))
        run.expect(FAIL)
        assert [name for name, change in run.changes.items() if change["outcome"] == "worse"] == ["b0"]
        assert not run.changes["b0"].get("reproduce") and not (run.folder / "evidence").exists()
        smallest.append(run.changes["b0"]["smallest_change"])
    assert smallest == sorted(smallest, reverse=True)


@pytest.mark.parametrize("files", [1, 2, 3, 6])
def test_noisy_processes_raise_no_alarm(compare, write, files):
    compare(hundred(write, files, noise=0.16), hundred(write, files, noise=0.16, seed=1)).expect(INCONCLUSIVE)


@pytest.mark.parametrize(
    "rows, host, result",
    [
        ([row("b", 50)], "one", PASS),
        ([row("b", 50), row("c", 0, skipped=True)], "one", PASS),
        ([], "one", INCONCLUSIVE),
        ([row("b", 0, error_occurred=True)], "one", INCONCLUSIVE),
        ([row("b", 0, skipped=True)], "one", INCONCLUSIVE),
        ([row("b", float("nan"))], "one", INCONCLUSIVE),
        ([row("b", 50), row("c", 0, error_occurred=True)], "one", INCONCLUSIVE),
        ([row("b", 500)], "one", FAIL),
        ([row("b", 500)], "other", FAIL),
    ],
)
def test_folders_of_five_files(compare, write, tmp_path, rows, host, result):
    for number in range(5):
        write(google(row("a", 1000 + number), row("b", 50)), f"old/{number}.json")
        write(google(row("a", 1.0005 + number / 1000, "us"), *rows, host_name=host), f"new/{number}.json")
    run = compare([tmp_path / "old"], [tmp_path / "new"])
    run.expect(result)
    assert run.findings["sides/machine"]["same_machine"] == (host == "one")


def test_unchanged_files_of_one_iteration_row_pass(compare, write):
    old, new = (
        [write(google(row("copy", 1000 + n % 3 + (8 * side + n) / 100, n=side))) for n in range(8)]
        for side in (0, 1)
    )
    compare(old, new).expect(PASS)


@pytest.mark.parametrize("slow_in_ten, result", [(0, PASS), (3, FAIL)])
def test_slow_repetitions_count_though_the_median_stays(compare, write, slow_in_ten, result):
    def files(slow):
        return [
            write(google(*(row("a", (1000 + file + n) * (3 if n < slow else 1)) for n in range(10)), n=slow))
            for file in range(1, 6)
        ]

    old = [write(google(*(row("a", 1000.5 + file + n) for n in range(10)))) for file in range(5)]
    run = compare(old, files(slow_in_ten))
    run.expect(result)
    assert run.changes["a"]["outcome"] == "same"
    assert run.changes["a/mean"]["outcome"] == ("worse" if slow_in_ten else "same")


def test_other_devices_are_marked_and_other_tools_refused(compare, write):
    old = [write(nvbench(1e-3))]
    compare(old, [write(nvbench(2e-3))]).expect(FAIL)
    elsewhere = compare(old, [write(nvbench(2e-3, device="B"))])
    elsewhere.expect(INCONCLUSIVE)
    assert not elsewhere.findings["sides/machine"]["same_device"]
    refused(compare(old, [write(google(row("a", 1)))]), "nvbench", "Google Benchmark")


def test_a_run_is_not_compared_with_a_file(judge, compare, write):
    own = judge("run", "--suite", "clocks")
    refused(compare([own.folder], [write(google(row("a", 1)))]), "a run of tickproof", "Google Benchmark")


@needs_cases
@pytest.mark.parametrize(
    "name, finding, counts",
    [
        ("nvbench-ref.json", "benchmarks/contents", {"states": 126, "skipped": 38}),
        ("google-benchmark-2018.json", "benchmarks/contents", {"benchmarks": 26, "repetitions": 5}),
        ("perf-intervals.tsv", "counters/contents", {"intervals": 10, "cpus": 64, "events": 21}),
    ],
)
def test_published_files(judge, name, finding, counts):
    run = judge("audit", CASES / name)
    run.expect(PASS)
    assert {field: run.findings[finding][field] for field in counts} == counts


@needs_cases
def test_one_nvbench_revision_twice_is_no_regression(compare):
    run = compare([CASES / "nvbench-ref.json"], [CASES / "nvbench-cmp.json"])
    run.expect(INCONCLUSIVE)
    contents = run.findings["comparison/contents"]
    assert (contents["states"], contents["skipped"], len(run.changes)) == (126, 38, 88)


@needs_cases
@pytest.mark.parametrize("seed", range(4))
def test_unchanged_h100_runs_fail_only_when_slowed_by_a_tenth(compare, write, seed):
    files = random.Random(seed).sample(sorted((CASES / "google-benchmark-h100-unchanged").iterdir()), 12)
    compare(files[:6], files[6:]).expect(PASS)
    compare(files[:1], files[1:2]).expect(INCONCLUSIVE)
    slowed = [json.loads(path.read_text()) for path in files[6:]]
    for one in (one for document in slowed for one in document["benchmarks"]):
        one["real_time"] *= 1.1
    compare(files[:6], [write(document) for document in slowed]).expect(FAIL)

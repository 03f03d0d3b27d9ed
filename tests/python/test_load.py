"""`tickproof.load`, on recorded, simulated and damaged folders."""

import json
import os
import shutil
import statistics
import struct
import subprocess
import sys
from pathlib import Path

import pandas
import pytest
from support.build import BUILD, STAND_INS
from support.program import PASS, Run, contents, run, simulate, simulated, tickproof, tiny_workload
from tickproof.errors import Error
from tickproof.tables import load

fast = pytest.mark.fast

ROOT = Path(__file__).parents[2]
RECORDED = ROOT / "tests" / "recorded"
TABLES = ("findings", "samples", "metrics", "history", "changes", "counts")
NIGHTS = ["20200101T020000Z", "20200102T020000Z", "20200102T021500Z"]


@pytest.fixture(autouse=True)
def no_program(monkeypatch):
    """As where only the wheel is installed."""
    folders = os.environ["PATH"].split(os.pathsep)
    monkeypatch.setenv("PATH", os.pathsep.join(f for f in folders if not Path(f, "tickproof").exists()))


@pytest.fixture
def program(no_program, monkeypatch):
    monkeypatch.setenv("PATH", str(BUILD), prepend=os.pathsep)


@pytest.fixture
def old_run(tmp_path):
    return shutil.copytree(RECORDED / "format-1", tmp_path / "old")


@pytest.fixture
def trace(tmp_path):
    return shutil.copytree(RECORDED / "trace-1", tmp_path / "trace")


@pytest.fixture
def store(tmp_path):
    return shutil.copytree(RECORDED / "store-1", tmp_path / "store")


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    return simulate(folder / "9", "variance"), simulate(folder / "10", "variance", fault="order:every=50")


def night_of(store, index):
    return store / "hosts/node1/cpu/nights" / NIGHTS[index]


def edit(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def edit_first_trial(folder, change):
    path = folder / "trials.jsonl"
    first, rest = path.read_text().split("\n", 1)
    trial = json.loads(first)
    change(trial)
    path.write_text(json.dumps(trial) + "\n" + rest)


def cells(column):
    return [None if pandas.isna(value) else value for value in column.tolist()]


def distinct(table, *names):
    return list(dict.fromkeys(zip(*(cells(table[name]) for name in names))))


def sample_count(folder):
    return sum(len(trial["samples"]["arm"]) for trial in Run(folder, None).trials if "samples" in trial)


@fast
def test_findings_and_metrics_are_those_of_the_document(runs):
    faulty = runs[1]
    tables, stored = load(faulty.folder), faulty.document["findings"]
    findings = tables.findings
    for name in ("id", "verdict", "value", "fault", "share"):
        assert cells(findings[name]) == [finding.get(name) for finding in stored]
    assert cells(findings.high) == [(finding["interval"] or [None, None])[1] for finding in stored]
    assert "order" in cells(findings.fault)
    assert distinct(findings, "date", "device", "api", "driver") == [
        (
            pandas.Timestamp(faulty.manifest["started"]),
            "Simulated GPU",
            faulty.manifest["device"].get("api", "opencl"),
            faulty.manifest["device"]["driver_version"],
        )
    ]
    metrics = {name: cells(rows.value) for name, rows in tables.metrics.groupby("id")}
    assert metrics == {metric["id"]: metric["values"] or [None] for metric in faulty.document["metrics"]}


@fast
def test_a_run_of_format_1_gives_every_sample_and_count():
    tables = load(RECORDED / "format-1")
    samples = tables.samples
    assert len(samples) == sample_count(RECORDED / "format-1") == 963
    second = samples[samples.trial == 1]
    assert distinct(second, "suite", "case", "queue_mode") == [
        ("queueing", "mix/serial/ordered/1.2", "serial")
    ]
    assert cells(second["size"])[:9] == [1048576] * 4 + [16384] * 4 + [1048576]
    assert cells(second.complete)[:2] == [3386288317626, 3386288317626 + 1086157]
    assert cells(second.warmup) == [True] * 8 + [False] * 40
    assert samples.own_begin.isna().all() and samples.host.isna().all()
    counts = tables.counts[tables.counts.trial == 0].set_index("event")
    assert cells(counts.raw[["task-clock", "page-faults", "cycles"]]) == [2446410, 0, None]
    assert counts.obstacle["cycles"] == "hardware"


@fast
def test_stamps_stay_exact_and_missing_ones_stay_missing(old_run):
    def plant(trial):
        trial["samples"] = {name: column[:4] for name, column in trial["samples"].items()}
        trial["samples"] |= {"start": [-3, None, 2**62 + 4, 0], "end": [2, 1, 2**62 - 9, None]}

    edit_first_trial(old_run, plant)
    first = load(old_run).samples.head(4)
    assert cells(first.start) == [2**64 - 3, None, 2**62 + 1, 2**62 + 1]
    assert cells(first.end) == [2, 3, 2**62 - 6, None]
    assert cells(first.event_ns) == [5, None, -7, None]


@fast
def test_the_program_judges_what_has_no_findings_and_nothing_is_written(old_run, program):
    before = contents(old_run)
    tables = load(old_run)
    stamps = tables.findings.set_index("id").loc["queueing/stamps"]
    assert (stamps.verdict, stamps.value) == ("trusted", 963)
    assert tables.metrics.value.notna().any()
    assert contents(old_run) == before


@fast
@pytest.mark.parametrize("name", ["format-1", "trace-1", "trace-2"])
def test_without_the_program_only_the_findings_are_refused(name):
    tables = load(RECORDED / name)
    assert len(tables.samples) > 0
    with pytest.raises(Error, match="no current findings.json.*not on PATH.*tickproof report"):
        tables.findings


@fast
def test_the_programs_own_error_is_passed_on(old_run, program):
    edit_first_trial(old_run, lambda trial: trial.update(job=99))
    with pytest.raises(Error, match="report` failed.*line 1.*no job 99"):
        load(old_run).findings


@fast
def test_a_trace_gives_the_commands_that_the_program_judges(program):
    tables = load(RECORDED / "trace-1")
    samples = tables.samples
    assert list(zip(samples.kind, samples.case, samples["size"])) == 5 * [
        ("write", "write", 16384),
        ("kernel", "twice", 4096),
        ("read", "read", 16384),
    ]
    assert distinct(samples, "process", "host", "device", "api", "driver") == [
        (27549, "node1", "pthread-haswell-AMD EPYC", "opencl", None)
    ]
    later = cells(samples.event_ns[samples.case == "twice"])[1:]
    assert statistics.median(later) == tables.findings.set_index("id").value["trace/kernel/twice"] == 7148.5


@fast
def test_a_repeated_cuda_trace_gives_its_commands_and_no_other_call():
    samples = load(RECORDED / "trace-2").samples
    assert distinct(samples, "api", "device", "trial") == [
        ("cuda", "Stand-in GPU", trial) for trial in (0, 1)
    ]
    assert samples.kind.value_counts().to_dict() == {"kernel": 16, "write": 2, "read": 2, "fill": 2}
    assert samples.event_ns.notna().all() and samples.queued.isna().all()


@fast
def test_what_a_trace_did_not_read_is_missing_and_its_calibration_names_the_driver(trace):
    (path,) = (trace / "records").iterdir()
    data = bytearray(path.read_bytes())
    kernels = [at for at in range(0, len(data), 128) if data[at] == 3]
    for at, flags, refused in zip(kernels, (0, 1, 3), (0, 0, 0b1000)):
        struct.pack_into("<BH", data, at + 1, flags, refused)
    path.write_bytes(data + bytes(300))
    shutil.copytree(RECORDED / "format-1", trace / "calibration" / "0")
    samples = load(trace).samples
    launches = samples[samples.kind == "kernel"].head(3)
    assert launches[["queued", "start", "end", "event_ns"]].notna().values.tolist() == [
        [False, False, False, False],
        [False, True, True, True],
        [True, True, False, False],
    ]
    assert distinct(samples, "driver") == [("3.1+debian",)]


@fast
def test_a_traced_process_without_commands_adds_no_row(trace):
    (path,) = (trace / "records").iterdir()
    path.with_name("1-1.records").write_bytes(path.read_bytes()[:128])
    path.with_name("2-2.records").touch()
    assert cells(load(trace).samples.event_ns) == cells(load(RECORDED / "trace-1").samples.event_ns)


@fast
def test_each_point_of_a_sweep_gives_its_axes_to_its_own_findings(old_run):
    jobs = Run(old_run, None).manifest["jobs"]
    for job, tile in zip(jobs, ("1", "16")):
        texts = {"label": "blur", "point": f"tile={tile}", "axes.0": "tile", "values.0": tile}
        job.update(suite="user", workload="user", texts=texts)
    edit(old_run / "manifest.json", jobs=jobs)
    ids = ["user/blur/tile=16/warm/flops", "user/blur/tile=1/refused", "user/bias", "user/blur/winner"]
    findings = [{"id": name, "verdict": "trusted"} for name in ids]
    findings[-1]["point"] = "blur/tile=16"
    (old_run / "findings.json").write_text(json.dumps({"format": 1, "findings": findings}))
    assert distinct(load(old_run).findings, "tile", "quantity") == [
        (16, "warm/flops"),
        (1, "refused"),
        (None, None),
        (16, "winner"),
    ]


@fast
def test_a_store_of_format_1_gives_every_night():
    tables = load(RECORDED / "store-1")
    assert distinct(tables.history, "night", "date", "result", "confirms", "approved") == [
        (NIGHTS[0], pandas.Timestamp("2020-01-01T02:00Z"), "inconclusive", None, True),
        (NIGHTS[1], pandas.Timestamp("2020-01-02T02:00Z"), "fail", None, False),
        (NIGHTS[2], pandas.Timestamp("2020-01-02T02:15Z"), "fail", NIGHTS[1], False),
    ]
    assert distinct(tables.history, "host", "device_key", "driver") == [("node1", "cpu", "3.1+debian")]
    assert cells(tables.history.value[tables.history.id == "queueing/stamps"]) == [32, 32, 32]
    assert (len(tables.history), len(tables.findings), len(tables.samples)) == (44, 44, 96)
    assert distinct(tables.changes, "id", "outcome", "fails") == [("queueing/stamps/order", "new", True)]


@fast
def test_pruning_takes_a_nights_samples_and_leaves_its_history(store):
    before = load(store).history
    assert tickproof("prune", "--store", store, "--no-report", "--older-than", "1").returncode == PASS
    tables = load(store)
    pandas.testing.assert_frame_equal(tables.history.drop(columns="pruned"), before.drop(columns="pruned"))
    assert distinct(tables.history, "night", "pruned") == list(zip(NIGHTS, [False, True, True]))
    assert len(tables.samples) == 32


@fast
def test_todays_night_has_its_whole_findings_under_the_stores_name_of_the_host(tmp_path):
    host = f"rack 1+{os.getpid()}"
    plan = ["--store", tmp_path, "--profile", "quick", "--suite", "variance", "--no-report"]
    simulated("nightly", *plan, SLURMD_NODENAME=host)
    (folder,) = tmp_path.glob("hosts/*/*/nights/*/run")
    tables, stored = load(tmp_path), Run(folder, None).findings
    assert cells(tables.findings.summary) == [finding["summary"] for finding in stored.values()]
    row = tables.history.set_index("id").loc["variance/fixed/event"]
    assert (row.host, row.unit, row.gating) == (host, "ns", True)
    assert row.value == pytest.approx(stored["variance/fixed/event"]["value"])


@fast
@pytest.mark.parametrize(
    "part, nights",
    [
        ("tickproof-store.json", NIGHTS),
        ("hosts/node1", NIGHTS),
        ("hosts/node1/cpu/approvals", NIGHTS),
        (f"hosts/node1/cpu/nights/{NIGHTS[1]}", NIGHTS[1:2]),
        (f"hosts/node1/cpu/nights/{NIGHTS[2]}/run/trials.jsonl", NIGHTS[2:]),
    ],
)
def test_a_part_of_a_store_gives_its_own_nights(store, part, nights):
    if "hosts" in part:
        shutil.copytree(store / "hosts/node1", store / "hosts/node10")
    assert distinct(load(store / part).history, "host", "night") == [("node1", night) for night in nights]


@fast
def test_a_damaged_night_or_approval_is_named_and_an_unfinished_night_is_not(store):
    (night_of(store, 1) / "run/trials.jsonl").write_text("")
    (night_of(store, 2) / "night.json").unlink()
    (store / "hosts/node1/cpu/unfinished").mkdir()
    (store / "hosts/node1/cpu/unfinished" / NIGHTS[2]).touch()
    (store / "hosts/node1/cpu/approvals/000002-later.json").write_text("{")
    with pytest.warns(UserWarning) as warned:
        assert distinct(load(store).history, "night", "approved") == [(NIGHTS[0], None)]
    approval, night = (str(warning.message) for warning in warned if warning.category is UserWarning)
    assert "000002-later.json" in approval and NIGHTS[1] in night
    with pytest.raises(Error, match="half copied"):
        load(night_of(store, 1))


@fast
def test_a_night_without_its_device_has_one_row(store):
    night = night_of(store, 2)
    shutil.rmtree(night / "run")
    edit(night / "night.json", kind="absent", raw_bytes={}, brief_findings=[])
    edit(night / "night.json", run={"findings": [], "complete": False})
    tables = load(night)
    assert distinct(tables.history, "kind", "result", "id", "value") == [("absent", "fail", None, None)]
    assert tables.samples.empty


@fast
def test_lone_records_of_format_1_load(tmp_path):
    assert len(load(RECORDED / "records-1/night.json").history) == 17
    change = load(shutil.copy(RECORDED / "records-1/findings.json", tmp_path / "printed.json")).changes.iloc[
        0
    ]
    assert (change.id, change.ratio, change.low) == ("variance/fixed/host", 33.9708450381, 20.5544281966)


@fast
def test_a_folder_of_runs_and_traces_keeps_them_apart(runs, old_run, trace):
    assert distinct(load(runs[0].folder.parent).findings, "run") == [("9",), ("10",)]
    samples = load(old_run.parent).samples
    assert samples.groupby("run", observed=True).size().to_dict() == {"old": 963, "trace": 15}
    assert samples["size"].notna().all()


@fast
@pytest.mark.parametrize("name", ["manifest.json", "trials.jsonl", "report.html", "figures/a.png"])
def test_a_file_stands_for_its_run(old_run, name):
    (old_run / "figures").mkdir()
    (old_run / name).touch()
    assert load(str(old_run / name)).path == old_run


@fast
def test_a_comparison_gives_its_changes_and_the_readings_of_its_evidence(runs, tmp_path):
    sides = ["--baseline", runs[0].folder, "--candidate", runs[1].folder]
    compared = Run(tmp_path, simulated("compare", *sides, "--out", tmp_path, "--no-report"))
    tables = load(tmp_path)
    assert cells(tables.changes.id) == list(compared.changes)
    assert cells(tables.changes.id[tables.changes.fails]) == ["variance/stamps/order"]
    assert cells(tables.findings.id) == [finding["id"] for finding in compared.document["findings"]]
    assert tables.samples.groupby("side", observed=True).size().to_dict() == {
        "baseline": sample_count(runs[0].folder),
        "candidate": sample_count(runs[1].folder),
    }


@fast
def test_a_run_against_a_baseline_has_no_reading_twice(runs, tmp_path):
    plan = ["--baseline", runs[0].folder, "--rerun-time", "0", "--out", tmp_path, "--no-report"]
    simulated("run", *plan, fault="order:every=50")
    assert distinct(load(tmp_path).samples, "side", "run") == [
        ("baseline", "evidence/variance/baseline/1"),
        ("candidate", "candidate"),
    ]


@fast
def test_both_sides_of_ab_load_with_cudas_durations(tmp_path):
    driver = STAND_INS / "libcuda.so.1"
    plan = ["--baseline-driver", driver, "--candidate-driver", driver, "--suite", "variance"]
    simulated("ab", *plan, "--out", tmp_path, "--no-report", LD_LIBRARY_PATH=STAND_INS)
    tables = load(tmp_path)
    assert distinct(tables.metrics, "side", "api") == [("baseline", "cuda"), ("candidate", "cuda")]
    number, trial = next(t for t in enumerate(Run(tmp_path / "baseline", None).trials) if "samples" in t[1])
    first = tables.samples.iloc[0]
    assert (first.trial, first.event_ns) == (number, trial["samples"]["duration_ns"][0])
    assert tables.samples.start.isna().all()


@fast
def test_stat_has_a_sample_for_each_run_of_the_command(tmp_path):
    tickproof("stat", "-r", "3", "--out", tmp_path, "--no-report", "--", "true")
    tables = load(tmp_path)
    timed = tables.samples[tables.samples.case == "command/pass-1"]
    values = tables.findings.set_index("id").value
    assert (len(timed), timed.host_ns.median()) == (3, values["stat/time/wall"])
    assert timed.user_ns.median() == values["stat/time/user"]
    assert timed.device.isna().all() and timed.api.isna().all()


def test_axes_are_typed_columns_of_every_table_even_for_a_pruned_night(tmp_path):
    workload = tiny_workload(tmp_path)
    options = 'options = "-DT={tile} -DL={layout} -DB={batch}"\n'
    axes = '[axes]\ntile = [16]\nlayout = ["rows"]\nbatch = [4]\n'
    workload.write_text(options + workload.read_text() + axes)
    measured = run(tmp_path / "run", "user", "--workload", workload)
    names, points = ("size", "tile", "layout", "axis/batch"), {(8, 16, "rows", 4)}
    tables = load(measured.folder)
    for table in (tables.findings, tables.metrics, tables.samples, tables.counts):
        assert set(distinct(table[table.point.notna()], *names)) == points
        assert table.tile.dtype == "Int64"
    cold = tables.findings[tables.findings.quantity == "cold/raw"].set_index("tile")
    assert cold.value[16] == measured.findings["user/8/tile=16/layout=rows/batch=4/cold/raw"]["value"]

    tickproof("approve", "--store", tmp_path / "store", "--no-report", "--force", measured.folder)
    (night,) = tmp_path.glob("store/hosts/*/*/nights/*")
    pruned = shutil.copytree(night, night.with_name(NIGHTS[0]), ignore=shutil.ignore_patterns("run"))
    (pruned / "pruned").touch()
    history = load(tmp_path / "store").history
    assert set(distinct(history[history.pruned & history.point.notna()], *names)) == points


@fast
@pytest.mark.parametrize(
    "texts, dtype, values",
    [
        (["-1", "9007199254740993"], "Int64", [-1, 2**53 + 1]),
        (["0.5", "2"], "Float64", [0.5, 2]),
        (["1.1", "1.10"], "string", ["1.1", "1.10"]),
        (["4", "nan"], "string", ["4", "nan"]),
    ],
)
def test_an_axis_is_numeric_only_where_that_loses_nothing(tmp_path, texts, dtype, values):
    findings = [{"id": "a", "verdict": "trusted", "axis/x": text} for text in texts]
    findings.append({"id": "b", "verdict": "trusted"})
    (tmp_path / "findings.json").write_text(json.dumps({"format": 1, "findings": findings}))
    column = load(tmp_path).findings.x
    assert (column.dtype, cells(column)) == (dtype, [*values, None])


@fast
@pytest.mark.parametrize("name", TABLES)
def test_an_empty_table_has_the_columns_of_a_full_one(tmp_path, name):
    shutil.copy(RECORDED / "store-1/tickproof-store.json", tmp_path)
    empty, full = getattr(load(tmp_path), name), getattr(load(RECORDED / "store-1"), name)
    assert (len(empty), len(full) > 0) == (0, True)
    assert empty.dtypes.map(str).to_dict() == full[empty.columns].dtypes.map(str).to_dict()
    assert str(empty.date.dtype) == "datetime64[ns, UTC]"
    page = (ROOT / "docs/reference/python-tables.md").read_text()
    assert [column for column in empty if f"`{column}`" not in page] == []


@fast
def test_printing_is_brief_and_reads_no_table(old_run):
    (old_run / "trials.jsonl").unlink()
    assert repr(load(old_run)).splitlines() == [
        f"Tables of {old_run}: 1 run",
        "  pthread-haswell-AMD EPYC, opencl, driver 3.1+debian, 2026-12-25 12:16 UTC",
        "  .findings .samples .metrics .history .changes .counts",
    ]


@fast
def test_a_last_line_cut_short_leaves_an_incomplete_run(old_run):
    path = old_run / "trials.jsonl"
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.warns(UserWarning, match="incomplete.* 17 finished trials"):
        assert load(old_run).samples.trial.max() == 16


@fast
@pytest.mark.parametrize(
    "damage, words",
    [
        (lambda trial: trial.update(job=-1), "the manifest has no job -1"),
        (lambda trial: trial.pop("status"), "it lacks the field 'status'"),
        (lambda trial: trial["samples"]["end"].pop(), "columns differ in length"),
        (lambda trial: trial["samples"]["arm"].__setitem__(0, 1), "do not fit job 4"),
        (lambda trial: trial["samples"]["batch"].__setitem__(0, None), "holds null"),
        (lambda trial: trial["samples"]["end"].__setitem__(0, 1.5), "damaged"),
        (lambda trial: trial["samples"]["end"].__setitem__(0, 2**64), "damaged"),
    ],
)
def test_a_damaged_trial_is_named_by_its_line(old_run, damage, words):
    edit_first_trial(old_run, damage)
    with pytest.raises(Error, match=f"trials.jsonl, line 1: .*{words}.*Copy it again"):
        load(old_run).samples


@fast
@pytest.mark.parametrize(
    "damage, words",
    [
        (lambda data: data[:-128], "holds 4224 bytes of the 4352"),
        (lambda data: data + b"\3", "record 35: it is cut short"),
        (lambda data: data + b"\x7f" * 128, "record 35: its kind is unknown"),
        (lambda data: b"\3" + data[1:], "not what the tracing layer writes"),
        (lambda data: data[:4] + b"\3" + data[5:], "format 3, from a newer tickproof"),
    ],
)
def test_damaged_records_are_refused(trace, damage, words):
    (path,) = (trace / "records").iterdir()
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(Error, match=words):
        load(path).samples


@fast
@pytest.mark.parametrize(
    "text", ["", "[]", "[" * 100_000, '{"format": 1}', '{"format": 1, "jobs": []}'], ids=len
)
def test_a_damaged_manifest_is_refused_at_once(old_run, text):
    (old_run / "manifest.json").write_text(text)
    with pytest.raises(Error, match="Cannot read .*manifest.json"):
        load(old_run)


@fast
def test_a_newer_format_is_refused_with_both_numbers(old_run, trace, store):
    for file, folder in (
        (old_run / "manifest.json", old_run),
        (trace / "trace.json", trace),
        (night_of(store, 2) / "night.json", store),
        (store / "tickproof-store.json", store),
    ):
        newest = 2 if folder == trace else 1
        edit(file, format=newest + 1)
        words = f"{file.name}: it has format {newest + 1}.*up to format {newest}. Upgrade"
        with pytest.raises(Error, match=words):
            load(folder).history


@fast
def test_a_wrong_path_says_what_to_name(old_run, tmp_path):
    (tmp_path / "empty").mkdir()
    (tmp_path / "notes.txt").touch()
    (tmp_path / "other.json").write_text("{}")
    for name, words in (
        ("absent", "no such file or folder"),
        ("empty", "holds no results"),
        ("notes.txt", "holds no results"),
        ("other.json", "not what tickproof writes"),
    ):
        with pytest.raises(Error, match=f"{name}: .*{words}.*Name a run"):
            load(tmp_path / name)


@fast
def test_pandas_is_imported_only_by_load_and_is_named_when_missing():
    script = (
        "import sys; from tickproof.tables import load; assert not {'pandas', 'numpy'} & set(sys.modules);"
        "sys.modules['pandas'] = None; load('.')"
    )
    done = subprocess.run([sys.executable, "-c", script], cwd=ROOT / "python", capture_output=True, text=True)
    assert "Error: tickproof.load needs pandas" in done.stderr.splitlines()[-1]

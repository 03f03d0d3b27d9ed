"""Sweeps, --versus, --precision and many files, on the CUDA stand-in, where `drain` takes a known time."""

import csv
import json
import os
import shutil
from pathlib import Path

import pytest
from support.build import STAND_INS
from support.program import FAIL, INCONCLUSIVE, PASS, WRONG_CALL, Run, simulated

pytestmark = pytest.mark.fast

PTX = ".version 6.0\n.visible .entry drain(.param .u64 pending, .param .u32 time_ns) {}\n"
WORKLOAD = """source = "k.ptx"
kernel = "drain"
global = 4
{more}
[[argument]]
type = "uint"
length = 4
init = 1
expect = 0
[[argument]]
type = "uint"
value = "{time}"
"""
NVRTC = list(Path("/usr/local/cuda/lib64").glob("libnvrtc.so.1[23]"))


@pytest.fixture
def workload(tmp_path):
    def write(name="k", time="size", more="sizes = [100000]", edit=("", "")):
        (tmp_path / "files").mkdir(exist_ok=True)
        (tmp_path / "files/k.ptx").write_text(PTX)
        path = tmp_path / "files" / f"{name}.toml"
        path.write_text(WORKLOAD.format(time=time, more=more).replace(*edit))
        return path

    return write


def call(command, out, *arguments, **settings):
    return Run(
        out,
        simulated(
            command, *arguments, "--out", out, "--no-report", **{"LD_LIBRARY_PATH": STAND_INS, **settings}
        ),
    )


def measure(out, path, *arguments, **settings):
    return call("run", out, "--workload", path, *arguments, **settings)


def rows_of(run):
    with open(run.folder / "kernels.csv", newline="") as file:
        return list(csv.DictReader(file))


def test_a_kernel_that_consumes_its_input_is_timed_on_fresh_input(workload, out, tmp_path):
    run = measure(out, workload(more="sizes = [10000, 100000]"))
    run.expect(PASS)
    assert run.manifest["device"]["api"] == "cuda"
    for size in (10000, 100000):
        for cache in ("warm", "cold"):
            finding = run.findings[f"user/{size}/{cache}/corrected"]
            assert finding["value"] == pytest.approx(size, abs=60) and finding["restored"]
            assert "write_back" not in finding

    kept = measure(tmp_path / "kept", workload(edit=("init = 1", "init = 1\nrestore = false")))
    finding = kept.findings["user/100000/warm/corrected"]
    assert finding["value"] < 60 and finding["in_place"] and finding["too_short"]
    assert "-" not in kept.document["headline"]


def test_a_kernel_that_skips_what_its_output_holds_is_timed_on_fresh_output(workload, out):
    run = measure(out, workload(edit=("init = 1\nexpect = 0", "")))
    for cache in ("warm", "cold"):
        assert run.findings[f"user/100000/{cache}/corrected"]["value"] == pytest.approx(100000, abs=60)


@pytest.mark.parametrize("time, different", [("size * 101 / 100", True), ("size", False)])
def test_versus_gives_the_ratio(workload, out, time, different):
    run = measure(out, workload("a"), "--versus", workload("b", time))
    run.expect(PASS)
    ratio = run.findings["user/100000/warm/ratio"]
    assert (
        ratio["value"] == pytest.approx(1.01 if different else 1, abs=0.001)
        and ratio["different"] == different
    )
    assert ("no difference is shown" in run.document["headline"]) != different
    assert [(row["workload"], bool(row["ratio"])) for row in rows_of(run)] == [
        ("a.toml", False),
        ("b.toml", True),
    ]
    names = [run.manifest["jobs"][trial["job"]]["name"] for trial in run.trials]
    sides = [name.startswith("versus") for name in names if "/warm" in name]
    assert sum(one != other for one, other in zip(sides, sides[1:])) > 10


def test_a_sweep_against_one_kernel_is_headed_by_its_winner(workload, out):
    sweep = workload("b", "size * x / 2", "sizes = [100000]\n[axes]\nx = [1, 2, 3]")
    run = measure(out, workload("a"), "--versus", sweep)
    assert "x 1 takes 0.50" in run.document["headline"]
    assert [round(float(row["ratio"]), 2) for row in rows_of(run)[1:]] == [0.5, 1, 1.5]


def test_versus_needs_a_point_in_common_and_one_file_a_side(workload, out):
    process = measure(out, workload("a"), "--versus", workload("b", more="sizes = [5]")).process
    assert process.returncode == WRONG_CALL and "no point in common" in process.stderr
    process = measure(out, workload("a").parent, "--versus", workload("b")).process
    assert process.returncode == WRONG_CALL and "one other" in process.stderr


def test_a_tie_among_several_kernels_is_not_put_down_to_one(workload, out):
    file = workload(
        more='sizes = [100000]\n[axes]\nname = ["drain", "drain_too"]', edit=('"drain"\n', '"{name}"\n')
    )
    file.with_name("k.ptx").write_text(PTX + PTX.splitlines()[1].replace("drain", "drain_too"))
    assert "2 of 2 points tie for fastest" in measure(out, file).document["headline"]


def test_a_sweep_is_one_table_with_the_winners_marked(workload, out):
    axes = 'sizes = [20000, 40000]\nlocal = "group"\n[axes]\nextra = [900, 0, -500]\ngroup = [2, 3, 4]'
    run = measure(out, workload(time="size + extra + (size - 20000) * (group - 2) / 100", more=axes))
    run.expect(PASS)
    rows = rows_of(run)
    assert list(rows[0])[:4] == ["size", "extra", "group", "warm_ns"] and len(rows) == 18
    results = {
        (row["size"], row["extra"], row["group"]): row["result"] for row in rows if row["group"] != "3"
    }
    assert {point: result for point, result in results.items() if result} == {
        ("20000", "-500", "2"): "tied",
        ("20000", "-500", "4"): "tied",
        ("40000", "-500", "2"): "fastest",
    }
    assert all(
        row["result"] == "cannot run" and "does not divide" in row["notes"]
        for row in rows
        if row["group"] == "3"
    )
    assert run.findings["user/40000/winner"]["point"] == "40000/extra=-500/group=2"
    assert run.findings["user/40000/extra=-500/group=2/warm/corrected"]["axis/extra"] == "-500"
    assert run.process.stdout.count("cannot run") == 6
    assert json.loads(simulated("report", out, "--no-report", "--json").stdout) == run.document


def test_a_point_that_the_card_refuses_costs_only_itself(workload, out):
    path = workload(
        time="1000",
        more="[axes]\nrows = [1, 70000]\nshared = [100000, 300000]",
        edit=("global = 4", 'grid = [1, "rows"]\nblock = 4'),
    )
    path.write_text(path.read_text() + '[[argument]]\ntype = "char"\nlocal_length = "shared"\n')
    run = measure(out, path)
    run.expect(PASS)
    assert run.findings["user/rows=1/shared=100000/warm/corrected"]["value"] == pytest.approx(1000, abs=60)
    assert "shared memory" in run.findings["user/rows=1/shared=300000/refused"]["summary"]
    assert "cuLaunchKernel" in run.findings["user/rows=70000/shared=100000/refused"]["summary"]
    assert call("run", out.with_name("again"), "--baseline", out).process.returncode == PASS


def test_an_axis_that_changes_the_work_is_no_contest(workload, out):
    run = measure(out, workload(time="n", more='flops = "n"\n[axes]\nn = [10000, 20000]'))
    assert [name for name in run.findings if name.endswith("winner")] == []
    assert run.findings["user/n=20000/warm/flops"]["value"] == pytest.approx(1, rel=0.01)


def test_one_broken_file_costs_only_itself_and_the_pass(workload, out):
    folder = workload("sound").parent
    workload("typed wrongly", edit=("global", "globl"))
    workload("for_opencl", edit=("k.ptx", "k.cl"))
    run = measure(out, folder, "--api", "cuda")
    run.expect(INCONCLUSIVE)
    assert "typed wrongly.toml could not be measured" in run.document["headline"]
    assert "globl" in run.findings["user/typed_wrongly/time"]["summary"]
    assert run.findings["user/sound/100000/warm/corrected"]["value"] == pytest.approx(100000, abs=60)
    assert any("for_opencl.toml" in notice for notice in run.document["notices"])


def test_a_night_tracks_each_file_and_names_an_edit(workload, tmp_path):
    folder = workload("steady").parent
    workload("edited")
    store = tmp_path / "store"
    # A night locks its host's card against the tests that run beside this one.
    host = {"SLURMD_NODENAME": f"files{os.getpid()}"}

    def night(name):
        options = ["--store", store, "--workload", folder, "--profile", "quick"]
        return call("nightly", tmp_path / name, *options, **host)

    assert night("first").process.returncode == INCONCLUSIVE
    assert simulated("approve", "--store", store, "--latest", "--no-report", **host).returncode == PASS
    (folder / "k.ptx").write_text(PTX + "// a comment\n")
    assert night("comment").process.returncode == PASS

    workload("edited", "2 * size")
    slower = night("slower")
    assert slower.process.returncode == FAIL
    assert "The edit of edited's arguments" in slower.document["headline"]
    assert slower.changes["user/steady/100000/warm/corrected"]["outcome"] == "same"

    workload("edited", edit=("global", "globl"))
    assert night("broken").process.returncode == INCONCLUSIVE


def test_an_edit_cannot_vouch_for_a_new_driver(workload, tmp_path):
    newer = Path(shutil.copytree(STAND_INS, tmp_path / "newer", symlinks=True))
    with open(newer / "libcuda.so.580.0", "ab") as library:
        library.write(b"patched")
    before = measure(tmp_path / "before", workload())
    for name, time, code in (("same", "size", PASS), ("edited", "size / 2", INCONCLUSIVE)):
        workload(time=time)
        verdict = call("run", tmp_path / name, "--baseline", before.folder, LD_LIBRARY_PATH=newer)
        assert verdict.process.returncode == code
    assert "could hide a slower driver" in verdict.document["headline"]


@pytest.mark.parametrize("options, reached", [(["1.5"], True), (["0.2", "--precision-time", "1"], False)])
def test_precision_adds_processes_until_it_is_reached_or_time_ends(workload, out, options, reached):
    run = measure(out, workload(), "--precision", *options, STAND_IN_SPREAD=5)
    finding = run.findings["user/100000/warm/corrected"]
    low, high = finding["interval"]
    assert ((high - low) / 2 <= float(options[0]) / 100 * finding["value"]) == reached
    assert ("imprecise" in finding) != reached
    assert reached or len(run.document["metrics"][0]["values"]) > 5


def test_a_source_for_the_other_api_is_refused(workload, out):
    process = measure(out, workload(edit=("k.ptx", "k.cl")), "--api", "cuda").process
    assert process.returncode == WRONG_CALL
    process = measure(out, workload(), "--api", "opencl").process
    assert process.returncode == WRONG_CALL and "--api cuda" in process.stderr


@pytest.mark.skipif(not NVRTC, reason="there is no CUDA toolkit")
def test_nvrtc_compiles_templates_with_the_toolkits_headers(workload, out):
    path = workload(time="20000", more="[axes]\nn = [1, 2]", edit=('"drain"', '"lab::drain<{n}>"'))
    path.write_text(path.read_text().replace('"k.ptx"', '"k.cu"\noptions = "-D LIMIT=2"'))
    (path.parent / "k.cu").write_text(
        "#include <cuda_fp16.h>\n"
        "namespace lab { template <int n> __global__ void drain(half* pending, unsigned time) {\n"
        'static_assert(n < LIMIT, "too many"); } }'
    )
    run = measure(out, path)
    run.expect(PASS)
    assert run.findings["user/n=1/warm/corrected"]["value"] == pytest.approx(20000, abs=60)
    assert "k.cu(3)" in run.findings["user/n=2/refused"]["summary"]
    assert run.manifest["machine"]["compiler"].startswith("NVRTC 1")


@pytest.mark.skipif(bool(NVRTC), reason="the CUDA toolkit is installed")
def test_without_nvrtc_the_remedy_is_given(workload, out):
    path = workload(edit=("k.ptx", "k.cu"))
    (path.parent / "k.cu").write_text("")
    process = measure(out, path).process
    assert process.returncode == WRONG_CALL and "libnvrtc" in process.stderr and ".ptx" in process.stderr

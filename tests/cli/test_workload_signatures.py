"""Real kernels on PoCL: every kind of argument, data files, headers, sequences and rates."""

import shutil
from pathlib import Path

import numpy
import pytest
from support.program import FAIL, PASS, WRONG_CALL, Run, tickproof

EXAMPLES = Path(__file__).parents[2] / "examples"


def measure(folder, source, workload, name="run"):
    (folder / "k.cl").write_text(source)
    (folder / "k.toml").write_text(f'source = "k.cl"\nkernel = "k"\n{workload}')
    out = folder / name
    return Run(out, tickproof("run", "--workload", folder / "k.toml", "--out", out, "--no-report", cwd="/"))


def expect_verified(run, point="default"):
    run.expect(PASS)
    assert "unverified" not in run.findings[f"user/{point}/warm/corrected"]


def test_vectors_structs_halves_and_real_formulas_arrive_as_written(tmp_path):
    source = """
    typedef struct { char flag; float4 scale; short pair[2]; struct { double inner; } nested; } Settings;
    kernel void k(global float* out, global const half* halves, float3 v, int2 both, Settings s,
                  float step, float down) {
        const float all[] = {v.z, both.x + both.y, s.flag, s.scale.w, s.pair[1], s.nested.inner, step, down,
                             vload_half(3, halves)};
        out[get_global_id(0)] = all[get_global_id(0)];
    }"""
    numpy.save(tmp_path / "out.npy", numpy.float32([-1.5, 14, 1, 4, -6, 0.25, 1 / 8, 2, numpy.float16(0.1)]))
    workload = """sizes = [8]
    global = 9
    argument = [
        { type = "float", expect = { file = "out.npy" } },
        { type = "half", length = 4, init = 0.1 },
        { type = "float3", value = [0, 0, "-3 / 2"] },
        { type = "int2", value = "size - 1" },
        { fields = [{ type = "char", value = 1 }, { type = "float4", value = [1, 2, 3, 4] },
                    { type = "short", value = [5, -6] }, { fields = [{ type = "double", value = 0.25 }] }] },
        { type = "float", value = "1 / size" },
        { type = "float", value = "size // 3" },
    ]"""
    expect_verified(measure(tmp_path, source, workload), "8")


def test_every_finite_half_is_read_as_numpy_reads_it(tmp_path):
    halves = numpy.arange(1 << 16, dtype=numpy.uint16).view(numpy.float16)
    halves = halves[numpy.isfinite(halves)]
    numpy.save(tmp_path / "in.npy", halves)
    # One step further from zero, which is within a thousandth but for the smallest.
    numpy.save(
        tmp_path / "next.npy",
        numpy.where(abs(halves) < 65504, (halves.view(numpy.uint16) + 1).view(numpy.float16), halves),
    )
    source = """kernel void k(global const half* in, global half* out) {
        ((global short*)out)[get_global_id(0)] = ((global const short*)in)[get_global_id(0)];
    }"""
    workload = f"""global = {len(halves)}
    argument = [{{ type = "half", init = {{ file = "in.npy" }} }},
{{ type = "half", expect = {{ file = "next.npy" }}, absolute_tolerance = 6e-8, tolerance = TOLERANCE }}]"""
    expect_verified(measure(tmp_path, source, workload.replace("TOLERANCE", "1e-3")))
    measure(tmp_path, source, workload.replace("TOLERANCE", "9e-4"), "tight").expect(FAIL, ["wrong_answer"])


def test_an_image_is_sampled_as_its_sampler_says(tmp_path):
    source = """kernel void k(read_only image2d_t in, sampler_t sampler, write_only image2d_t out) {
        const int2 at = (int2)(get_global_id(0), get_global_id(1));
        write_imagef(out, at, read_imagef(in, sampler, (float2)(at.x + 1.0f, at.y + 0.5f)));
    }"""
    pixels = numpy.arange(2 * 4 * 4, dtype=numpy.uint8).reshape(2, 4, 4) * 8
    numpy.save(tmp_path / "in.npy", pixels)
    numpy.save(tmp_path / "out.npy", numpy.float32((pixels / 255 + pixels[:, [1, 2, 3, 3]] / 255) / 2))
    workload = """global = [4, 2]
    argument = [
        { type = "uchar4", image = [4, 2], normalized = true, init = { file = "in.npy" } },
        { sampler = { filter = "linear", address = "clamp_to_edge" } },
        { type = "float4", image = [4, 2], expect = { file = "out.npy" }, absolute_tolerance = 0.002 },
    ]"""
    expect_verified(measure(tmp_path, source, workload))
    nearest = measure(tmp_path, source, workload.replace("linear", "nearest"), "nearest")
    nearest.expect(FAIL, ["wrong_answer"])


@pytest.mark.parametrize(
    "array, cut, words",
    [
        (numpy.ones(4), 0, "astype('<f4')"),
        (numpy.ones(4, ">f4"), 0, "dtype >f4"),
        (numpy.ones((2, 2), "f4", order="F"), 0, "Fortran"),
        (numpy.ones(5, "f4"), 0, "holds 20 bytes"),
        (numpy.ones(4, "f4"), 4, "as long as its header"),
        (numpy.ones(4, "f4"), 100, "header is damaged"),
        (numpy.ones(4, "f4"), 140, "no .npy file"),
    ],
)
def test_an_array_that_does_not_fit_is_refused(tmp_path, array, cut, words):
    numpy.save(tmp_path / "in.npy", array)
    saved = (tmp_path / "in.npy").read_bytes()
    (tmp_path / "in.npy").write_bytes(saved[: len(saved) - cut])
    workload = 'global = 1\nargument = [{ type = "float", length = 4, init = { file = "in.npy" } }]'
    process = measure(tmp_path, "", workload).process
    assert process.returncode == WRONG_CALL and words in process.stderr


def test_headers_are_found_recorded_and_blamed(tmp_path):
    folder = tmp_path / "my kernels"
    (folder / "inner").mkdir(parents=True)
    (tmp_path / "library").mkdir()
    (folder / "k.h").write_text('#pragma once\n#include "inner/steps.h" // steps\nint three() { return 3; }')
    (folder / "inner/steps.h").write_text('\ufeff#include "../k.h"\r\n#define STEPS 20000\r\n')
    (tmp_path / "library/far.h").write_text("#define FAR 1\n")
    source = """#include "k.h"
    #  include "k.h"
    /*
    #include "inner/steps.h"
    */
    #include <far.h>
    kernel void k(global volatile int* out) {
        for (int step = 0; step < STEPS; ++step) { *out += step; }
        *out = three() * FAR + __LINE__;
    }"""
    workload = f"""options = "-I {tmp_path}/library"
    global = 1
    argument = [{{ type = "int", length = 1, expect = 12 }}]"""
    before = measure(folder, source, workload, "before")
    expect_verified(before)
    assert (
        sum("STEPS 20000" in job.get("texts", {}).get("source", "") for job in before.manifest["jobs"]) == 1
    )

    (folder / "inner/steps.h").write_text("#define STEPS 2000000\n")
    after = measure(folder, source, workload, "after")
    out = tmp_path / "verdict"
    verdict = Run(
        out,
        tickproof(
            "compare", "--baseline", before.folder, "--candidate", after.folder, "--out", out, "--no-report"
        ),
    )
    assert "the edit of your kernel's header inner/steps.h" in verdict.findings["sides/blame"]["causes"]
    name = "user/default/warm/corrected"
    change = verdict.changes[name]
    assert [change["old"], change["new"]] == pytest.approx(
        [run.findings[name]["value"] for run in (before, after)]
    )

    (tmp_path / "library/far.h").write_text("#define FAR 2\n")
    measure(folder, source, workload, "stale").expect(FAIL, ["wrong_answer"])


def test_a_build_error_names_the_header_and_its_line(tmp_path):
    (tmp_path / "k.h").write_text("\n\nunheard_of x;\n")
    process = measure(tmp_path, '\n#include "k.h"\nnor_this y;', "global = 1").process
    assert process.returncode == WRONG_CALL and "k.h:3:" in process.stderr and "k.cl:3:" in process.stderr


def test_headers_that_multiply_are_refused(tmp_path):
    for level in range(40):
        (tmp_path / f"{level}.h").write_text(f'#include "{level + 1}.h"\n' * 2)
    process = measure(tmp_path, '#include "0.h"', "global = 1").process
    assert process.returncode == WRONG_CALL and "over 4096 includes" in process.stderr


def test_the_reduction_gives_each_kernel_the_total_and_a_rate(tmp_path, out):
    shutil.copy(EXAMPLES / "reduction.cl", tmp_path)
    text = (EXAMPLES / "reduction.toml").read_text().replace("262144, 4194304", "262144")
    (tmp_path / "sum.toml").write_text(text.replace('bytes = "4 * size"', 'bytes = "4 * size"\nflops = 1e15'))
    run = Run(out, tickproof("run", "--workload", tmp_path / "sum.toml", "--out", out))
    expect_verified(run, "262144")
    found = {name.removeprefix("user/262144/warm/"): finding for name, finding in run.findings.items()}
    parts = {metric["id"]: metric["values"] for metric in run.document["metrics"]}
    sums = numpy.add(*(parts[f"user/262144/warm/launch/{name}"] for name in ("partial", "total")))
    assert parts["user/262144/warm/corrected"] == pytest.approx(sums, rel=0.01)

    assert found["bandwidth"]["value"] == pytest.approx(4 * 262144 / found["corrected"]["value"])
    assert found["bandwidth"]["share_of_peak"] == pytest.approx(
        found["bandwidth"]["value"] / found["user/peak/bandwidth"]["value"]
    )
    assert found["floor"]["value"] == pytest.approx(1e15 / found["user/peak/fp32"]["value"])
    assert found["floor"]["under_floor"] and found["floor"]["bound"] == "arithmetic"
    assert (out / "figures" / "user-roofline.png").exists()


def test_a_sweep_lists_what_cannot_build_and_voids_a_wrong_answer(tmp_path):
    source = """kernel void k(global int* out) {
    #if WAY == 2
    #error a secret of the lab
    #endif
        *out = WAY == 3 ? 0 : 1;
    }"""
    workload = """options = "-DWAY={way}"
    global = 1
    axes = { way = [1, 2, 3] }
    argument = [{ type = "int", length = 1, expect = 1 }]"""
    run = measure(tmp_path, source, workload)
    run.expect(FAIL, ["wrong_answer"])
    sound, wrong = (run.findings[f"user/way={way}/warm/corrected"] for way in (1, 3))
    unbuilt = run.findings["user/way=2/refused"]
    assert sound["value"] is not None and wrong["value"] is None
    assert "a secret of the lab" in unbuilt["summary"] and "a secret of the lab" in run.process.stdout
    assert "wrong answer" in (run.folder / "kernels.csv").read_text() and "user/winner" not in run.findings

    out = tmp_path / "for_the_vendor"
    tickproof("run", "--baseline", run.folder, "--rerun-time", "0", "--out", out, "--no-report")
    files = [path for path in out.rglob("*") if path.is_file()]
    assert out / "candidate/kernels.csv" in files
    assert [path for path in files if b"secret" in path.read_bytes()] == []


CHECKED = """
kernel void k(global float* x) { *x = MADE; }
kernel void reference(global float* x) { *x = WANTED; }
kernel void consume(global float* x, global float* y) { *y = *x; }
"""


@pytest.mark.parametrize("made, wanted", [("1", "1.0001f"), ("NAN", "NAN")])
def test_a_check_that_cannot_fail_verifies_nothing(tmp_path, made, wanted):
    workload = f"""options = "-DMADE={made} -DWANTED={wanted}"
    global = 1
    argument = [
        {{ type = "float", length = 1, init = 1, expect = {{ kernel = "reference" }}, tolerance = 1e-3 }}]"""
    assert measure(tmp_path, CHECKED, workload).findings["user/default/warm/corrected"]["unverified"]


def test_a_sequence_cannot_live_on_what_its_last_pass_left(tmp_path, out):
    (tmp_path / "k.cl").write_text(CHECKED)
    (tmp_path / "k.toml").write_text(
        """source = "k.cl"
        options = "-DMADE=1 -DWANTED=1"
        launch = [{ kernel = "consume", global = 1 }, { kernel = "k", global = 1, arguments = ["x"] }]
        argument = [{ name = "x", type = "float", length = 1 }, { type = "float", length = 1, expect = 1 }]"""
    )
    Run(out, tickproof("run", "--workload", tmp_path / "k.toml", "--out", out, "--no-report")).expect(
        FAIL, ["wrong_answer"]
    )

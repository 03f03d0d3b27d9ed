"""`run --workload` on PoCL: the shipped example, wrong kernels and wrong files."""

import itertools
import json
import statistics
import struct
from pathlib import Path

import pytest
from support.build import PLANTED_BAD_ACCESS
from support.program import FAIL, PASS, WRONG_CALL, Run, tickproof

EXAMPLE = Path(__file__).parents[2] / "examples" / "smooth.toml"
SOURCE = """
kernel void scale(global const int* in, global int* out, int by) {
    out[get_global_id(0)] = in[get_global_id(0)] * by;
}
kernel void add(global const int* in, global int* out, int by) { out[get_global_id(0)] += by; }
kernel void stray(global const int* in, global int* out, int by) { *(volatile global int*)(ulong)by = 1; }
"""
WORKLOAD = """source = "k.cl"
kernel = "scale"
sizes = [8]
global = "size"
[[argument]]
type = "int"
length = "size"
init = "ramp"
[[argument]]
type = "int"
length = "size"
expect = { file = "out{size}.bin" }
[[argument]]
type = "int"
value = "(size + 4) / 2 - 1 * 3"
"""
EXPECT = 'expect = { file = "out{size}.bin" }'


def run_file(path, out, *arguments, **settings):
    return Run(out, tickproof("run", "--workload", path, "--out", out, "--no-report", *arguments, **settings))


@pytest.fixture
def run_edited(tmp_path, out):
    def run(edits, source=SOURCE, encoding="utf-8", **settings):
        text = WORKLOAD
        for old, new in edits.items():
            assert old in text
            text = text.replace(old, new, 1)
        (tmp_path / "k.toml").write_text(text)
        (tmp_path / "k.cl").write_bytes(source.encode(encoding))
        (tmp_path / "out8.bin").write_bytes(struct.pack("8i", *range(0, 24, 3)))
        return run_file(tmp_path / "k.toml", out, **settings)

    return run


def own_clocks(run, job):
    """How long each chain of the job lasted, in the ticks of the device's clock."""
    index = [each["name"] for each in run.manifest["jobs"]].index(job)
    for samples in (trial["samples"] for trial in run.trials if trial["job"] == index):
        begins, ends = (
            itertools.accumulate(step for step in samples[column] if step is not None)
            for column in ("own_begin", "own_end")
        )
        yield from (end - begin for begin, end in zip(begins, ends))


def test_the_example_is_timed_verified_and_judged_again_alike(out):
    run = run_file(EXAMPLE, out, "-e", "page-faults")
    run.expect(PASS)
    found = run.findings
    assert run.manifest["plan"]["suites"] == ["user"]
    for size in (16384, 65536, 262144, 1048576):
        assert found[f"user/{size}/warm/warmup"]["class"]
        assert "per_launch/page-faults" in found[f"user/{size}/warm/counters"]
        for cache in ("warm", "cold"):
            raw, corrected = (found[f"user/{size}/{cache}/{kind}"] for kind in ("raw", "corrected"))
            assert corrected["value"] < raw["value"] and (cache == "warm" or not corrected["paired"])
            assert corrected["interval"][0] <= corrected["value"] < corrected["interval"][1]
            assert not {"unverified", "in_place", "host_time", "incomplete"} & set(corrected)
    # The reference starts as the shortest chain, and grows to the length of the kernel.
    assert statistics.median(own_clocks(run, "1048576/warm")) > 20 * min(own_clocks(run, "bias"))
    assert found["user/16384/cold/corrected"]["flush_bytes"] >= 64 << 20
    before = run.document
    assert json.loads(tickproof("report", out, "--no-report", "--json").stdout) == before


def test_a_tiny_kernel_matches_its_file_and_is_limited(run_edited):
    run = run_edited({}, source="// café" + SOURCE)
    run.expect(PASS)
    finding = run.findings["user/8/warm/corrected"]
    assert finding["verdict"] == "limited" and "unverified" not in finding


@pytest.mark.parametrize("key, field", [("", "restored"), ("restore = false", "in_place")])
def test_an_in_place_kernel_is_checked_after_one_launch(run_edited, key, field):
    run = run_edited({'"scale"': '"add"', EXPECT: f"init = 2\nexpect = 5\n{key}"})
    run.expect(PASS)
    assert {"restored", "in_place", "unverified"} & set(run.findings["user/8/warm/corrected"]) == {field}


def test_broken_events_give_host_time_and_no_expectation_is_said(run_edited):
    run = run_edited({EXPECT: ""}, fault="constant")
    finding = run.findings["user/8/warm/corrected"]
    assert run.process.returncode == FAIL
    assert finding["timer"] == "host" and finding["host_time"] and finding["unverified"]


def test_a_wrong_output_is_a_fault_and_has_no_time(run_edited):
    run = run_edited({EXPECT: "expect = 0"})
    run.expect(FAIL, ["wrong_answer"])
    summary = run.findings["user/trials/wrong_answer"]["summary"]
    assert "trials of scale at 8 gave a wrong answer: element 1 of argument 2" in summary
    assert "(your kernel)" in run.document["headline"]
    assert run.findings["user/8/warm/corrected"]["value"] is None


def test_a_crash_is_not_laid_on_the_driver(run_edited):
    run = run_edited({'"scale"': '"stray"'}, **PLANTED_BAD_ACCESS)
    run.expect(FAIL, ["crash"])
    assert "Your kernel" in run.findings["user/trials/crash"]["remedy"]


@pytest.mark.parametrize(
    "old, new, line, words",
    [
        ("global", "globl", 4, "nearest names are: global"),
        ("init", "inti", 8, "nearest names are: init"),
        ("[8]", "[8", 4, "TOML"),
        ("[8]", "[0]", 3, "`sizes` is 0"),
        ("[8]", "[8, 8]", 3, "twice"),
        ("[8]", "[8, 16]", 12, "out16.bin"),
        ("[8]", "[" * 300 + "]" * 300, 3, "nested"),
        ('global = "size"', 'global = "size / (size - 8)"', 4, "divides by zero"),
        ('global = "size"', 'global = "size size"', 4, "makes no sense"),
        ('global = "size"', 'global = "size"\nlocal = 3', 5, "does not divide"),
        ('global = "size"', "global = 1048576\nlocal = 1048576", 5, "too large"),
        ('length = "size"', 'length = "size * 1000000000"', 7, "at size 8"),
        ('"(size + 4) / 2 - 1 * 3"', "1.5", 15, "no int holds"),
        ('"(size + 4) / 2 - 1 * 3"', '"tile"', 15, "`tile`, which is no axis"),
        ('"(size + 4) / 2 - 1 * 3"', "[1, 2]", 15, "has 2 items"),
        ('"ramp"', '"rmap"', 8, '"random", "ramp"'),
        ('global = "size"', 'grid = "size"', 4, "`block` is missing"),
        ('global = "size"', 'global = "size"\ngrid = 1', 5, "say the same"),
        ('global = "size"', 'global = "size"\nbytes = "size - 8"', 5, "`bytes` is 0"),
        ('global = "size"', 'global = "size"\narguments = ["in"]', 5, "no [[argument]] is named"),
        ('global = "size"', 'global = "size"\n[axes]\nmode = ["a b"]', 6, "neither a number nor a word"),
        (
            'global = "size"',
            f'global = "size"\n[axes]\na = {[*range(17)]}\nb = {[*range(17)]}',
            7,
            "256 points",
        ),
        (
            'global = "size"',
            'global = "size"\noptions = "-DT={tlie}"\naxes = { tile = [1] }',
            5,
            "no axis `tlie`",
        ),
        (EXPECT, 'expect = { kernel = "scale" }', 12, "its own reference"),
        ('"k.cl"', '["k.cl", "l.cl"]', 1, "one API"),
        ('"k.cl"', '"none.cl"', 1, "none.cl"),
        ('"scale"', '"scael"', 2, "scale"),
        ('type = "int"', 'type = "float"', 5, "`int* in`"),
        ('value = "', 'length = "', 13, "`value`"),
        ("[[argument]]", '[[argument]]\ntype = "int"\nvalue = 1\n[[argument]]', 2, "takes 3 arguments"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_mistake_names_its_line(run_edited, out, old, new, line, words):
    process = run_edited({old: new}).process
    assert process.returncode == WRONG_CALL
    assert f"k.toml:{line}:" in process.stderr and words in process.stderr
    assert not out.exists()


def test_a_build_error_shows_the_log(run_edited):
    process = run_edited({}, source=SOURCE.replace("* by", "* unheard_of")).process
    assert process.returncode == WRONG_CALL
    assert "unheard_of" in process.stderr


@pytest.mark.parametrize("encoding", ["utf-16", "latin-1"])
def test_a_source_in_another_encoding_is_refused(run_edited, encoding):
    process = run_edited({}, source="// café" + SOURCE, encoding=encoding).process
    assert process.returncode == WRONG_CALL and "UTF-8" in process.stderr


def test_the_suite_needs_a_file(out):
    process = tickproof("run", "--suite", "user", "--out", out)
    assert process.returncode == WRONG_CALL and "--workload" in process.stderr

"""The programs that come with wrong answers, built and run as their head comments say."""

import json
import os
import re
import subprocess
import tarfile
from pathlib import Path

import pytest
from support.build import RUSTICL, SANITIZER_RUNTIME, STAND_INS, environment, not_sanitized
from support.program import (
    FAIL,
    PATIENCE_S,
    Run,
    contents,
    run,
    simulate,
    simulated,
    tickproof,
    tiny_workload,
)

MAD_SAT = "correctness/integers/mad_sat"
RIGHT, WRONG, CANNOT_TELL = range(3)
loads_our_libraries = not_sanitized("a plain C program cannot load the layer or the stand-in")


def source_of(result, finding):
    return result.folder / result.findings[finding]["reproducer"]


def build(result, finding, *more_sources):
    source = source_of(result, finding)
    command = re.search(r"^// Build: (.*)", source.read_text(), re.MULTILINE)[1].split()
    subprocess.run(
        [*command, *more_sources, "-Wall", "-Wextra", "-Werror", "-trigraphs"], cwd=source.parent, check=True
    )
    return source.with_suffix("")


def answer(program, *arguments, **settings):
    return subprocess.run(
        [program, *arguments], env=environment(**settings), capture_output=True, text=True, timeout=PATIENCE_S
    )


def judged(folder, manifest, trials, old="", new=""):
    """A stored run of just these trials, with other text in its raw files."""
    lines = "".join(json.dumps(trial) + "\n" for trial in trials)
    (folder / "manifest.json").write_text(json.dumps(manifest | {"trials": len(trials)}).replace(old, new))
    (folder / "trials.jsonl").write_text(lines.replace(old, new))
    return Run(folder, tickproof("report", folder, "--no-report"))


def first_recorded_run(folder, api):
    with tarfile.open(Path(__file__).parents[1] / f"gate/recorded/h100-{api}.tar.xz") as archive:
        archive.extractall(folder)
    return Run(folder / "1", None)


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    return first_recorded_run(tmp_path_factory.mktemp("recorded"), "opencl")


@pytest.fixture(scope="module")
def recorded_cuda(tmp_path_factory):
    return first_recorded_run(tmp_path_factory.mktemp("recorded"), "cuda")


@pytest.fixture(scope="module")
def h100(recorded, tmp_path_factory):
    trials = [trial for trial in recorded.trials if "example/mad_sat" in trial.get("labels", {})]
    return judged(tmp_path_factory.mktemp("h100"), recorded.manifest, trials)


@pytest.fixture(scope="module")
def all_wrong(tmp_path_factory):
    return run(tmp_path_factory.mktemp("wrong") / "run", "correctness", fault="wrong_answer:how=corrupt")


def test_a_stored_run_gets_a_short_program_with_its_failing_inputs(h100):
    finding = h100.findings[MAD_SAT]
    assert finding["reproducer"] == "reproducers/correctness-integers-mad_sat.c"
    assert finding["reproducer"] in finding["remedy"]
    source = source_of(h100, MAD_SAT).read_text()
    assert "gave 9223372036854775807 instead of -9223372036854775808" in source
    assert "{{-2, 1, -9223372036854775807}, INT64_MIN}" in source
    assert source.count("\n") < 200 and h100.manifest["machine"]["hostname"] not in source

    program = build(h100, MAD_SAT)
    on_pocl = answer(program)
    assert on_pocl.returncode == RIGHT
    assert "expected -9223372036854775808, seen -9223372036854775808: right" in on_pocl.stdout
    assert answer(program, "no such device").returncode == CANNOT_TELL


@not_sanitized("whatever rusticl leaks would be reported")
def test_it_fires_on_a_driver_that_is_really_wrong_and_on_no_other(tmp_path):
    program = build(run(tmp_path / "run", "correctness", **RUSTICL), MAD_SAT)
    on_rusticl = answer(program, **RUSTICL)
    assert on_rusticl.returncode == WRONG
    assert "x = -1, y = 0, z = -2, expected -2, seen -9223372036854775808: WRONG" in on_rusticl.stdout
    assert answer(program).returncode == RIGHT


def test_every_failed_check_has_a_program_that_compiles(all_wrong):
    sources = [source_of(all_wrong, id) for id, finding in all_wrong.findings.items() if finding["fault"]]
    assert len(sources) == 127
    # The pieces that differ, without the driver's calls, whose header is slow to read.
    checks = all_wrong.folder / "checks"
    checks.mkdir()
    for source in sources:
        (checks / source.name).write_text(source.read_text().split("#define CL_TARGET_OPENCL_VERSION")[0])
    subprocess.run(["cc", "-fsyntax-only", "-Werror", *checks.iterdir()], check=True)


@pytest.mark.parametrize(
    "check", ["integers/upsample", "float/sin", "double/fma", "cooperation/local_atomic_cmpxchg"]
)
def test_each_kind_of_check_tells_right_from_wrong(all_wrong, check):
    program = build(all_wrong, f"correctness/{check}")
    assert answer(program).returncode == RIGHT
    if not SANITIZER_RUNTIME:
        assert answer(program, fault="wrong_answer:how=corrupt").returncode == WRONG


@loads_our_libraries
@pytest.mark.fast
@pytest.mark.parametrize("wrong, check", [("mul.hi.s64", "integers/mul_hi"), ("div.rn.f32", "float/divide")])
def test_under_cuda_it_needs_only_the_driver(tmp_path, wrong, check):
    driver = {"LD_LIBRARY_PATH": STAND_INS}
    result = simulate(tmp_path, "correctness", "--api", "cuda", STAND_IN_WRONG=wrong, **driver)
    program = build(result, f"correctness/{check}")
    assert answer(program, STAND_IN_WRONG=wrong, **driver).returncode == WRONG
    assert answer(program, **driver).returncode == RIGHT
    assert answer(program, STAND_IN_INIT=100, **driver).returncode == CANNOT_TELL


def failed_workload(recorded, folder, workload, **parameters):
    """The program for the smallest recorded trial of a workload, had it failed with these parameters."""
    manifest = recorded.manifest

    def largest_size(trial):
        return max(variant["size"] for variant in manifest["jobs"][trial["job"]]["timing"]["arms"])

    trials = [trial for trial in recorded.trials if manifest["jobs"][trial["job"]]["workload"] == workload]
    trial = min(trials, key=largest_size) | {"status": "wrong_answer", "message": "byte 0 holds 1, not 2"}
    jobs = list(manifest["jobs"])
    jobs[trial["job"]] = job = jobs[trial["job"]] | parameters
    return judged(folder, manifest | {"jobs": jobs}, [trial]), f"{job['suite']}/trials/wrong_answer"


def skipping(call, folder):
    """The source of a driver's call that does nothing, and says that it worked."""
    source = folder / "skipped.c"
    source.write_text(f"int {call}(void) {{ return 0; }}")
    return source


def transfer(command, memory="pageable", blocking=0):
    return {"texts": {"command": command, "memory": memory}, "numbers": {"blocking": blocking}}


def arithmetic(kind):
    lists = {"width": [1, 4], "group": [64, 128], "items": [256, 128]}
    return {"texts": {"type": kind}, "numbers": {"multiply_adds": 1024}, "lists": lists}


READS = {"width": [1, 4], "group": [64, 32], "contiguous": [0, 1], "total": [18, 18], "footprint": [18, 16]}


@pytest.mark.parametrize(
    "workload, parameters, call",
    [
        ("chain", {}, "clEnqueueNDRangeKernel"),
        ("gain", {}, "clEnqueueNDRangeKernel"),
        ("arithmetic_rate", arithmetic("float"), "clEnqueueNDRangeKernel"),
        ("arithmetic_rate", arithmetic("uint"), "clEnqueueNDRangeKernel"),
        ("read_rate", {"lists": READS}, "clEnqueueNDRangeKernel"),
        ("transfer", transfer("read"), "clEnqueueReadBuffer"),
        ("transfer", transfer("duplex", "pinned"), "clEnqueueWriteBuffer"),
        ("transfer", transfer("write", "mapped"), "clEnqueueReadBuffer"),
        ("transfer", transfer("copy"), "clEnqueueCopyBuffer"),
        ("transfer", transfer("fill"), "clEnqueueFillBuffer"),
        ("transfer", transfer("map"), "clEnqueueWriteBuffer"),
    ],
)
def test_a_timed_workload_has_one_too(recorded, tmp_path, workload, parameters, call):
    failed = failed_workload(recorded, tmp_path, workload, **parameters)
    assert answer(build(*failed)).returncode == RIGHT
    assert answer(build(*failed, skipping(call, tmp_path))).returncode == WRONG


@loads_our_libraries
@pytest.mark.parametrize("blocking, verdict", [(0, RIGHT), (1, WRONG)])
def test_a_transfer_blocks_only_if_the_failed_one_did(recorded, tmp_path, blocking, verdict):
    program = build(*failed_workload(recorded, tmp_path, "transfer", **transfer("read", blocking=blocking)))
    assert answer(program, fault="wrong_answer:how=corrupt").returncode == verdict


@loads_our_libraries
@pytest.mark.parametrize(
    "parameters",
    [transfer("duplex", "pinned"), transfer("duplex", blocking=1), transfer("copy"), transfer("fill")],
)
def test_under_cuda_a_transfer_has_one(recorded_cuda, tmp_path, parameters):
    program = build(*failed_workload(recorded_cuda, tmp_path, "transfer", **parameters))
    assert answer(program, LD_LIBRARY_PATH=STAND_INS).returncode == RIGHT


def test_under_cuda_it_holds_only_the_kernels_that_ran(recorded_cuda, tmp_path):
    program = build(*failed_workload(recorded_cuda, tmp_path, "arithmetic_rate", **arithmetic("double")))
    source = program.with_suffix(".c").read_text()
    assert re.findall(r"\.entry (\w+)", source) == ["rate_double_1", "rate_double_4"]


@pytest.mark.parametrize("damage", [arithmetic("int; #error"), {"lists": {"width": [1, 2], "group": [64]}}])
def test_damaged_parameters_give_no_program(recorded, tmp_path, damage):
    result, finding = failed_workload(recorded, tmp_path, "arithmetic_rate", **damage)
    assert "reproducer" not in result.findings[finding]


def test_a_drivers_text_stays_text(h100, tmp_path):
    name = 'Odd "GPU" */ \\\n#error µ %s ??/'
    odd = judged(tmp_path, h100.manifest, h100.trials, "NVIDIA H100 80GB HBM3", json.dumps(name)[1:-1])
    assert odd.manifest["device"]["name"] == name
    assert answer(build(odd, MAD_SAT)).returncode == RIGHT


def test_an_example_that_no_seed_gives_has_no_program(h100, tmp_path):
    other = judged(tmp_path, h100.manifest, h100.trials, "with x = ", "with x = 7")
    other.expect(FAIL, ["wrong_answer"])
    assert "reproducer" not in other.findings[MAD_SAT] and not (other.folder / "reproducers").exists()


def test_a_users_kernel_gets_none(tmp_path):
    workload = tiny_workload(tmp_path)
    workload.write_text(workload.read_text() + "expect = 2\n")
    result = run(tmp_path / "run", "user", "--workload", workload)
    result.expect(FAIL, ["wrong_answer"])
    assert not (result.folder / "reproducers").exists()


@pytest.mark.fast
def test_it_goes_into_the_folder_for_the_vendor_and_into_a_store(tmp_path):
    settings = {"LD_LIBRARY_PATH": STAND_INS}
    sound = simulate(tmp_path / "old", "correctness", "--api", "cuda", **settings)
    wrong = simulate(
        tmp_path / "new", "correctness", "--api", "cuda", STAND_IN_WRONG="mul.hi.s64", **settings
    )
    out, mul_hi = tmp_path / "out", "correctness/integers/mul_hi"
    sides = ["--baseline", sound.folder, "--candidate", wrong.folder]
    compared = Run(out, simulated("compare", *sides, "--no-report", "--out", out))
    assert source_of(compared, mul_hi).read_text() == source_of(wrong, mul_hi).read_text()
    assert compared.findings[mul_hi]["reproducer"] in compared.changes[mul_hi]["remedy"]
    assert "Stand-alone programs" in str(compared.findings["evidence/contents"]["figures"])

    store = tmp_path / "store"
    options = ["--store", store, "--api", "cuda", "--suite", "correctness", "--no-report"]
    simulated(
        "nightly", *options, STAND_IN_WRONG="mul.hi.s64", SLURMD_NODENAME=f"wrong{os.getpid()}", **settings
    )
    assert {path.parts[-3] for path in contents(store) if path.suffix == ".c"} == {"run", "verdict"}

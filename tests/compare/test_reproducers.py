"""The programs that come with wrong answers, built and run as their head comments say."""

import json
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


def build(result, finding):
    source = source_of(result, finding)
    command = re.search(r"^// Build: (.*)", source.read_text(), re.MULTILINE)[1].split()
    subprocess.run([*command, "-Wall", "-Wextra", "-Werror", "-trigraphs"], cwd=source.parent, check=True)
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


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recorded")
    with tarfile.open(Path(__file__).parents[1] / "gate/recorded/h100-opencl.tar.xz") as archive:
        archive.extractall(folder)
    return Run(folder / "1", None)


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


@loads_our_libraries
@pytest.mark.parametrize("workload", ["chain", "gain", "transfer"])
def test_a_timed_workload_has_one_too(recorded, tmp_path, workload):
    manifest, trials = recorded.manifest, recorded.trials

    def suits(job):
        plain = job.get("texts", {}).get("memory", "pageable") == "pageable"
        return job["workload"] == workload and plain and job.get("texts", {}).get("command", "read") == "read"

    def largest_size(trial):
        return max(variant["size"] for variant in manifest["jobs"][trial["job"]]["timing"]["arms"])

    trial = min((trial for trial in trials if suits(manifest["jobs"][trial["job"]])), key=largest_size)
    trial.update(status="wrong_answer", message="byte 0 holds 1, not 2")
    suite = manifest["jobs"][trial["job"]]["suite"]
    program = build(judged(tmp_path, manifest, [trial]), f"{suite}/trials/wrong_answer")
    assert answer(program).returncode == RIGHT
    assert answer(program, fault="wrong_answer:how=corrupt").returncode == WRONG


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
    simulated("nightly", *options, STAND_IN_WRONG="mul.hi.s64", **settings)
    assert {path.parts[-3] for path in contents(store) if path.suffix == ".c"} == {"run", "verdict"}

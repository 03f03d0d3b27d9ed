"""CUDA on the stand-in driver, whose truth is in tests/support/stand_in/libcuda.cpp."""

import hashlib
import json
import os
import shutil
import subprocess

import pytest
from support.build import BUILD, STAND_INS, has_cuda_driver
from support.program import (
    FAIL,
    INCONCLUSIVE,
    PASS,
    WRONG_CALL,
    Run,
    run,
    simulate,
    simulated,
    tickproof,
    tiny_workload,
)

pytestmark = pytest.mark.fast

DRIVER = {"LD_LIBRARY_PATH": STAND_INS}


def under_cuda(out, suite, *arguments, **settings):
    return simulate(out, suite, "--api", "cuda", *arguments, **DRIVER, **settings)


def values_of(run):
    return {name: finding["value"] for name, finding in run.findings.items()}


@pytest.fixture(scope="module")
def timers(tmp_path_factory):
    return under_cuda(tmp_path_factory.mktemp("timers") / "run", "timers")


@pytest.fixture(scope="module")
def variance(tmp_path_factory):
    return under_cuda(tmp_path_factory.mktemp("variance") / "run", "variance")


@pytest.mark.parametrize(
    "timer, bias_ns", [("event", 5400), ("gated", 3000), ("graph", 920), ("cupti", 900), ("host", 8400)]
)
def test_each_timers_bias_is_found(timers, timer, bias_ns):
    timers.expect(PASS)
    assert values_of(timers)[f"timers/{timer}/bias"] == pytest.approx(bias_ns, rel=0.03)
    assert values_of(timers)[f"timers/{timer}/floor"] == pytest.approx(100 * bias_ns, rel=0.3)


def test_the_trust_map_has_a_row_for_each_timer_and_says_which_to_use(timers):
    figures = [figure for finding in timers.findings.values() for figure in finding.get("figures", [])]
    lanes = next(figure for figure in figures if figure["name"] == "trust-map")["lanes"]
    assert len({lane["group"] for lane in lanes}) == 5
    assert "host time from 8" in timers.findings["timers/choice"]["summary"]
    assert "gated time from " in timers.findings["timers/choice"]["summary"]
    assert values_of(timers)["timers/event/tick"] == 32
    assert values_of(timers)["timers/gated/floor_corrected"] < 5000


def test_what_does_not_apply_is_listed_and_is_no_gap(timers):
    facts = {table["title"]: dict(table["rows"]) for table in timers.document["facts"]}
    assert "no stamp" in facts["What does not apply under CUDA"]["timers"]
    gaps = [name for name, finding in timers.findings.items() if finding["verdict"] == "not_measured"]
    assert [name for name in gaps if name.startswith("timers/")] == []


def test_the_driver_and_its_compiler_are_hashed(timers):
    hashes = {library["path"]: library["sha256"] for library in timers.manifest["libraries"]}
    for library in (STAND_INS / "libcuda.so.580.0", STAND_INS / "libnvidia-ptxjitcompiler.so.580.0"):
        assert hashes[str(library)] == hashlib.sha256(library.read_bytes()).hexdigest()
    assert timers.manifest["device"]["driver_version"] == "580.0"


def test_no_gate_deadlocks_and_no_queue_needs_stamps(out):
    queued = under_cuda(out, "queueing,stalls,warmup")
    queued.expect(PASS)
    assert queued.findings["queueing/gated/single"]["verdict"] == "trusted"
    assert values_of(queued)["warmup/build_cached"] == pytest.approx(100_000, rel=0.03)


def test_negative_times_from_the_driver_are_a_fault(out):
    broken = under_cuda(out, "variance", STAND_IN_NEGATIVE=50)
    broken.expect(FAIL, ["order"])
    assert "minus" in broken.findings["variance/stamps/order"]["summary"]


def test_a_fault_of_cupti_leaves_the_events_trusted_and_its_absence_is_no_fault(tmp_path):
    broken = under_cuda(tmp_path / "zero", "timers", STAND_IN_CUPTI="zero")
    broken.expect(FAIL, ["missing"])
    assert broken.findings["timers/cupti/bias"]["verdict"] == "untrusted"
    assert broken.findings["timers/stamps"]["verdict"] == "trusted"

    held = under_cuda(tmp_path / "held", "timers", STAND_IN_CUPTI="held")
    held.expect(PASS)
    assert "another profiler" in held.findings["timers/cupti/bias"]["summary"]


def test_a_sticky_error_is_a_crash_and_the_run_goes_on_in_a_new_worker(out):
    lost = under_cuda(out, "timers", STAND_IN_STICKY=700)
    lost.expect(FAIL, ["crash"])
    assert "CUDA_ERROR_ILLEGAL_ADDRESS" in lost.findings["timers/trials/crash"]["summary"]
    assert lost.findings["timers/trials/crash"]["cases"] == "copy/large, copy/small"
    assert values_of(lost)["timers/gated/bias"] == pytest.approx(3000, rel=0.03)


@pytest.mark.parametrize(
    "wrong, named", [("", None), ("mul.hi.s64", "integers/mul_hi"), ("div.rn.f32", "float/divide")]
)
def test_a_miscompiled_instruction_is_named(out, wrong, named):
    checked = under_cuda(out, "correctness", STAND_IN_WRONG=wrong)
    checked.expect(FAIL if named else PASS, ["wrong_answer"] if named else [])
    assert [name for name, finding in checked.findings.items() if finding["fault"]] == (
        [f"correctness/{named}"] if named else []
    )
    assert checked.findings["correctness/integers"]["cases"] > 30_000


@pytest.mark.skipif(shutil.which("ptxas") is None, reason="there is no CUDA toolkit")
def test_nvidias_assembler_accepts_all_the_ptx(out, tmp_path):
    (saved := tmp_path / "saved").mkdir()
    under_cuda(out, "correctness", STAND_IN_SAVE=saved)
    files = [*saved.iterdir(), *(BUILD / "generated").glob("*.ptx")]
    assert sum(".entry evaluate" in path.read_text() for path in files) == 3
    for path in files:
        subprocess.run(["ptxas", "-O0", "-arch=sm_90", path, "-o", tmp_path / "cubin"], check=True)


def test_cuda_is_chosen_before_a_cpu_but_not_before_what_is_asked_for(tmp_path):
    def summary(*options):
        return json.loads(tickproof("doctor", "--json", *options, **DRIVER).stdout)["summary"]

    assert "Stand-in GPU under CUDA" in summary()
    assert "is a CPU" in summary("--device", "cpu") and "is a CPU" in summary("--api", "OpenCL")
    assert "Simulated GPU" in json.loads(simulated("doctor", "--json", **DRIVER).stdout)["summary"]
    assert (
        run(tmp_path / "own", "user", "--workload", tiny_workload(tmp_path), **DRIVER).manifest["device"][
            "kind"
        ]
        == "cpu"
    )


@pytest.mark.skipif(has_cuda_driver(), reason="this machine has the driver")
def test_without_the_driver_the_library_is_named(out):
    refused = run(out, "timers", "--api", "cuda").process
    assert (refused.returncode, "libcuda.so.1" in refused.stderr, out.exists()) == (WRONG_CALL, True, False)


def test_a_suite_that_does_not_apply_is_refused(out):
    refused = under_cuda(out, "workloads").process
    assert (refused.returncode, "--api opencl" in refused.stderr) == (WRONG_CALL, True)


@pytest.mark.parametrize(
    "setting, value, words",
    [
        ("INIT", 34, "`stubs` folder"),
        ("INIT", 100, "CUDA_VISIBLE_DEVICES"),
        ("INIT", 802, "confidential computing"),
        ("INIT", 803, "Reboot"),
        ("INIT", 804, "data-centre"),
        ("JIT", 221, "libnvidia-ptxjitcompiler"),
        ("JIT", 223, "CUDA_DISABLE_PTX_JIT"),
        ("MIG", 1, "MIG slice"),
        ("CONFIDENTIAL", 1, "Confidential computing is on"),
        ("CARDS", 2, "cuda:1 Stand-in GPU (at 0000:3c:00.0)"),
    ],
)
def test_the_doctor_explains(setting, value, words):
    done = tickproof("doctor", "--api", "cuda", **DRIVER, **{f"STAND_IN_{setting}": value})
    assert words in done.stdout
    assert done.returncode == (WRONG_CALL if setting == "INIT" else PASS)
    assert words not in tickproof("doctor", "--api", "cuda", **DRIVER).stdout


@pytest.mark.parametrize(
    "counts, code, verdicts",
    [
        ("5 1\n5 1\n", PASS, ["trusted", "trusted"]),
        ("5 1\n9 1\n", PASS, ["limited", "trusted"]),
        ("5 1\n5 2\n", FAIL, ["trusted", "untrusted"]),
        ("5 1\n", INCONCLUSIVE, [None, "not_measured"]),
    ],
)
def test_only_new_uncorrected_errors_fail_a_run(out, tmp_path, counts, code, verdicts):
    (tmp_path / "ecc").write_text(counts)
    ran = under_cuda(out, "variance", STAND_IN_ECC=tmp_path / "ecc")
    ran.expect(code, ["memory"] if code == FAIL else [])
    assert [
        ran.findings.get(f"memory/{name}", {}).get("verdict") for name in ("corrected", "uncorrected")
    ] == verdicts
    assert ran.findings["memory/remapped_rows"]["lifetime"] == 3


def test_no_baseline_excuses_new_memory_errors(variance, tmp_path):
    (tmp_path / "ecc").write_text("0 0\n0 1\n0 1\n0 2\n")
    sick = [under_cuda(tmp_path / name, "variance", STAND_IN_ECC=tmp_path / "ecc").folder for name in "ab"]
    for number, baseline in enumerate([variance.folder, sick[0]]):
        out = tmp_path / str(number)
        done = simulated(
            "compare", "--baseline", baseline, "--candidate", sick[1], "--out", out, "--no-report"
        )
        assert (done.returncode, Run(out, done).changes["memory/uncorrected"]["outcome"]) == (FAIL, "new")


def test_two_apis_are_never_compared(variance, out, tmp_path):
    other = simulate(tmp_path / "other", "variance").folder
    done = simulated("compare", "--baseline", other, "--candidate", variance.folder, "--out", out)
    assert (done.returncode, "not two versions of a driver" in done.stderr) == (WRONG_CALL, True)
    again = simulated(
        "run", "--baseline", variance.folder, "--api", "opencl", "--out", tmp_path / "again", **DRIVER
    )
    assert (again.returncode, "not two versions of a driver" in again.stderr) == (WRONG_CALL, True)


def test_a_run_takes_its_baselines_api(variance, out):
    again = Run(out, simulated("run", "--baseline", variance.folder, "--out", out, "--no-report", **DRIVER))
    again.expect(PASS)
    assert Run(out / "candidate", None).manifest["device"]["api"] == "cuda"


@pytest.fixture(scope="module")
def release_595(tmp_path_factory):
    """As a vendor's archive unpacks: no links, and beside other things."""
    folder = tmp_path_factory.mktemp("595")
    for stem in ("libcuda", "libnvidia-ptxjitcompiler"):
        (folder / f"{stem}.so.595.0").write_bytes((STAND_INS / f"{stem}.so.580.0").read_bytes() + b"595")
    (folder / "libfmt.so.9").write_text("It must not shadow the system's.")
    return folder


def alternate(out, baseline, candidate, suites):
    drivers = ["--baseline-driver", baseline, "--candidate-driver", candidate]
    return Run(out, simulated("ab", *drivers, "--suite", suites, "--out", out, "--no-report", **DRIVER))


def test_a_slower_release_fails_and_is_placed(release_595, out):
    downgrade = alternate(out, release_595, STAND_INS / "libcuda.so.1", "overheads,timers,variance")
    downgrade.expect(FAIL)
    outcomes = {name: (change["outcome"], change.get("place")) for name, change in downgrade.changes.items()}
    assert outcomes["overheads/batched_launch"] == ("worse", "enqueue")
    assert outcomes["timers/event/bias"] == ("worse", "timer")
    assert [outcomes[name][0] for name in ("timers/gated/bias", "variance/fixed/event")] == ["same", "same"]
    assert any("kernel module" in notice for notice in downgrade.document["notices"])
    for side, release in (("baseline", "595.0"), ("candidate", "580.0")):
        mapped = [library["path"] for library in Run(out / side, None).manifest["libraries"]]
        assert sum(path.endswith(f".so.{release}") for path in mapped) == 2

    processes = {
        metric["id"]: len(metric["values"]) for metric in Run(out / "candidate", None).document["metrics"]
    }
    assert [
        processes[name] for name in ("overheads/batched_launch", "timers/event/bias", "timers/gated/bias")
    ] == [36, 36, 6]

    costs = values_of(Run(out / "candidate", None))
    assert costs["overheads/batched_launch"] == pytest.approx(2600, rel=0.03)
    assert costs["overheads/graph/instantiate/100"] == pytest.approx(300_000, rel=0.03)
    assert costs["overheads/buffer/create"] == pytest.approx(90_000, rel=0.03)
    assert costs["overheads/pooled_buffer/create"] < 1000


@pytest.mark.parametrize("options, words", [([], "holds no"), (["--api", "cuda"], "holds no libcuda.so")])
def test_a_folder_without_a_driver_is_refused(tmp_path, options, words):
    done = simulated("ab", "--baseline-driver", tmp_path, "--candidate-driver", STAND_INS, *options)
    assert (done.returncode, words in done.stderr) == (WRONG_CALL, True)


def test_a_driver_that_is_not_the_one_mapped_is_refused(release_595, out):
    done = simulate(
        out,
        "variance",
        "--driver",
        release_595,
        LD_PRELOAD=f"{os.environ.get('TICKPROOF_SANITIZER_RUNTIME', '')} {STAND_INS}/libcuda.so.1",
    ).process
    assert (done.returncode, str(release_595) in done.stderr) == (WRONG_CALL, True)


def test_a_card_has_a_history_under_each_api(tmp_path):
    host = {"SLURMD_NODENAME": f"cuda{os.getpid()}", **DRIVER}
    config = tmp_path / "lab.toml"

    def night(extra="", **variables):
        config.write_text(f'store = "store"\nprofile = "quick"\nsuites = ["variance"]\n{extra}')
        done = simulated("nightly", "--config", config, "--no-report", "--json", **host, **variables)
        return done.returncode, json.loads(done.stdout)["headline"]

    def nights():
        return {
            device.name.split("-")[0]: len(list((device / "nights").iterdir()))
            for device in tmp_path.glob("store/hosts/*/*/")
        }

    assert night()[0] == INCONCLUSIVE
    assert simulated("approve", "--config", config, "--latest", "--no-report", **host).returncode == PASS
    assert (night()[0], nights()) == (PASS, {"uuid": 2, "cuda": 2})
    assert (night('api = "cuda"')[0], nights()) == (PASS, {"uuid": 2, "cuda": 3})
    code, headline = night(STAND_IN_INIT=803)
    assert (code, "under CUDA has a baseline, but is absent" in headline, "803" in headline) == (
        FAIL,
        True,
        True,
    )


def test_the_self_test_catches_all_that_it_injects(out):
    kinds = "order,missing,scale,wrap,coarse,impossible,wrong_answer,crash,empty,observer_cost"
    done = simulated("selftest", "--api", "cuda", "--only", kinds, "--out", out, "--no-report", **DRIVER)
    assert (done.returncode, "Caught 21 of 21" in done.stdout) == (PASS, True), done.stdout

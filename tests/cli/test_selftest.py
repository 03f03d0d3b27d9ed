"""The self-test passes only when the layer was there, the plants were caught and the device is sound."""

import json
import shutil
import signal
import subprocess

import pytest
from support.build import FAULT_LAYER, POCL_ICD, environment
from support.program import FAIL, INCONCLUSIVE, PASS, PATIENCE_S, PROGRAM, WRONG_CALL, Run, wait_until


def arguments(out, only, *more, program=PROGRAM):
    return [program, "selftest", "--out", out, "--only", only, *more]


def selftest(out, only, *more, program=PROGRAM, **variables):
    command = arguments(out, only, *more, program=program)
    process = subprocess.run(
        command, env=environment(**variables), capture_output=True, text=True, timeout=PATIENCE_S
    )
    return Run(out, process)


def outcomes(run):
    return {name: found["outcome"] for name, found in run.findings.items() if "outcome" in found}


@pytest.fixture
def lone_program(tmp_path):
    """A copy of the program with no layer beside it."""
    return shutil.copy(PROGRAM, tmp_path)


def write_idle_layer(path):
    """A copy of the layer that reads another variable, and so plants nothing."""
    path.write_bytes(FAULT_LAYER.read_bytes().replace(b"TICKPROOF_FAULT", b"TICKPROOF_OTHER"))
    return path


def test_faults_and_limits_are_caught_and_kept(out):
    done = selftest(out, "crash,empty,order/copies")
    done.expect(PASS)
    assert list(outcomes(done).values()) == ["caught"] * 3
    assert done.findings["selftest/control"]["verdict"] == "trusted"
    assert "timers/trials/crash" in done.process.stdout
    assert "a crash in a copy" in (out / "report.html").read_text()
    planted = Run(out / done.findings["selftest/crash"]["run"], None)
    assert planted.findings["timers/trials/crash"]["fault"] == "crash"
    assert "crash:command=copy" in " ".join(planted.document["notices"])


def test_a_miss_fails(out, tmp_path, lone_program):
    write_idle_layer(tmp_path / FAULT_LAYER.name)
    done = selftest(out, "crash", "--no-report", "--json", program=lone_program)
    done.expect(FAIL)
    assert outcomes(done) == {"selftest/crash": "missed"}
    assert json.loads(done.process.stdout) == done.document


def test_a_really_broken_timer_is_no_catch(out):
    rusticl = {"OCL_ICD_VENDORS": POCL_ICD.parent, "RUSTICL_ENABLE": "llvmpipe"}
    done = selftest(out, "missing/zero,crash", "--no-report", "--device", "rusticl", **rusticl)
    assert done.process.returncode == FAIL
    assert outcomes(done) == {"selftest/missing/zero": "masked", "selftest/crash": "caught"}
    assert done.findings["selftest/control/missing"]["fault"] == "missing"


def test_the_users_layers_stay_and_their_fault_does_not(out, tmp_path):
    layers = f"{write_idle_layer(tmp_path / 'own.so')}:{FAULT_LAYER}"
    own = {"OPENCL_LAYERS": layers, "TICKPROOF_OTHER": "print", "TICKPROOF_FAULT": "constant"}
    selftest(out, "crash", "--no-report", **own).expect(PASS)
    assert "talkative" in Run(out / "control-transfers", None).findings["timers/trials/output"]["summary"]


def assert_refused(done, cause):
    assert done.process.returncode == WRONG_CALL and cause in done.process.stderr
    assert not done.folder.exists()


def test_an_absent_layer_is_refused(out, lone_program):
    assert_refused(selftest(out, "crash", program=lone_program), f"{FAULT_LAYER.name} does not exist")


def test_a_loader_that_ignores_layers_is_refused(out):
    # Oclgrind takes the loader's place, and knows nothing of layers.
    command = ["oclgrind", *arguments(out, "crash")]
    process = subprocess.run(command, env=environment(), capture_output=True, text=True, timeout=PATIENCE_S)
    assert_refused(Run(out, process), "ignored it")


def test_an_unknown_kind_is_refused(out):
    assert_refused(selftest(out, "odrer"), "Choose from coarse, crash,")


def test_an_interrupt_keeps_what_was_caught(out):
    command = arguments(out, "order/copies,hang,crash", "--no-report")
    with subprocess.Popen(command, env=environment(), stdout=subprocess.DEVNULL) as process:
        wait_until((out / "hang" / "manifest.json").exists)
        process.send_signal(signal.SIGINT)
        assert process.wait(PATIENCE_S) == INCONCLUSIVE
    done = Run(out, process)
    assert list(outcomes(done).values()) == ["caught", "undecided", "undecided"]
    assert not done.document["complete"]

"""A wrong call exits 2, names its cause and leaves nothing behind."""

import pytest
from support.build import FAULT_LAYER
from support.program import WRONG_CALL, contents, tickproof


def assert_refused(process, *causes):
    assert process.returncode == WRONG_CALL, process.stdout + process.stderr
    assert process.stdout == ""
    for cause in causes:
        assert str(cause) in process.stderr


@pytest.mark.parametrize(
    "arguments, causes",
    [
        ([], ["Usage"]),
        (["rnu"], ["rnu", "no such command", "names are: run"]),
        (["run", "--fast"], ["--fast"]),
        (["rnu", "--help"], ["no such command"]),
        (["fleet"], ["Usage: tickproof fleet"]),
        (["fleet", "reprot"], ["reprot", "names are: report"]),
        (["--verison"], ["names are: --version"]),
        (["-q", "run"], ["after the name of the command"]),
        (["run", "--porfile=soak"], ["--porfile", "names are: --profile", "tickproof run --help"]),
        (["run", "--skip", "smt"], ["names are: --skip-suite."]),
        (["run", "--store", "lab"], ["These commands have it: nightly"]),
        (["compare", "--basline", "a"], ["names are: --baseline"]),
        (["fleet", "run", "--node", "a"], ["names are: --nodes", "tickproof fleet run --help"]),
        (["stat", "--repaet", "3", "--", "true"], ["names are: --repeat"]),
        (["completion", "fish"], ["fish", "zsh"]),
        (["status"], ["--store"]),
        (["status", "--store", "absent"], ["absent"]),
        (["run", "--suite", "timres"], ["timres", "names are: timers"]),
        (["run", "--skip-suite", "peeks"], ["peeks", "names are: peaks"]),
        (["run", "--suite", "smt", "--skip-suite", "smt"], ["every suite"]),
        (["run", "--profile", "slow"], ["slow", "quick"]),
        (["run", "--device", "Voodoo"], ["Voodoo", "Portable Computing Language"]),
        (["run", "--json", "--device", "gpu"], ["gpu", "no device matches"]),
        (["run", "--deadline", "0"], ["--deadline"]),
        (["run", "--deadline", "nan"], ["--deadline"]),
        (["run", "--seed", "one"], ["--seed"]),
        (["run", "--icd", "absent.icd"], ["absent.icd", "No such file"]),
        (["run", "--icd", "libabsent.so"], ["libabsent.so", "No such file"]),
        (["run", "--icd", FAULT_LAYER], [FAULT_LAYER, "driver"]),
        (["report"], ["RUN"]),
        (["report", "absent"], ["absent", "no such folder"]),
        (["report", "."], ["manifest.json"]),
    ],
    ids=lambda words: " ".join(getattr(word, "name", word) for word in words),
)
def test_wrong_arguments(tmp_path, arguments, causes):
    assert_refused(tickproof(*arguments, cwd=tmp_path), *causes)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("text, cause", [("", "names no library"), ("libabsent.so\n", "libabsent.so")])
def test_an_icd_file_that_does_not_load(tmp_path, out, text, cause):
    icd = tmp_path / "driver.icd"
    icd.write_text(text)
    assert_refused(tickproof("run", "--icd", icd, "--out", out), cause)
    assert not out.exists()


def test_no_platform(tmp_path, out):
    assert_refused(tickproof("run", "--out", out, OCL_ICD_VENDORS=tmp_path), "no OpenCL platform")
    assert not out.exists()


def test_a_layer_that_the_loader_ignores(tmp_path, out):
    layer = tmp_path / "libabsent_layer.so"
    assert_refused(tickproof("run", "--out", out, OPENCL_LAYERS=layer), layer, "ignored")
    assert not out.exists()


def test_a_layer_that_refuses_to_load_is_heard(out):
    assert_refused(tickproof("run", "--out", out, fault="odrer"), FAULT_LAYER, "unknown fault 'odrer'")
    assert not out.exists()


# A file in the way stops root too, which permissions would not.
@pytest.mark.parametrize(
    "target, cause",
    [(".", "not empty"), ("notes.txt", "Not a directory"), ("notes.txt/run", "Not a directory")],
)
def test_an_occupied_or_unwritable_folder(tmp_path, target, cause):
    (tmp_path / "notes.txt").write_text("keep me")
    before = contents(tmp_path)
    assert_refused(tickproof("run", "--out", tmp_path / target), tmp_path / target, cause)
    assert contents(tmp_path) == before

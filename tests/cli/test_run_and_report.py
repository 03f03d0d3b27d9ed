"""A healthy run: what it prints, what it stores, and judging it again."""

import hashlib
import json
import re
import shutil
from pathlib import Path

import pytest
from support.build import POCL_ICD, environment
from support.program import (
    INCONCLUSIVE,
    PASS,
    PROGRAM,
    WRONG_CALL,
    Run,
    contents,
    run,
    run_arguments,
    tickproof,
)
from support.terminal import on_a_terminal


@pytest.fixture(scope="module")
def healthy(tmp_path_factory):
    """The loader's own list is empty, so only --icd can have supplied the driver."""
    folder = tmp_path_factory.mktemp("healthy")
    return run(folder / "run", "timers", "--icd", POCL_ICD, "--seed", "7", OCL_ICD_VENDORS=folder)


@pytest.fixture
def stored(healthy, out):
    """A copy of the raw files, free to be changed."""
    return shutil.copytree(healthy.folder, out, ignore=shutil.ignore_patterns("findings.json"))


def test_a_healthy_driver_passes_on_one_screen(healthy):
    healthy.expect(PASS)
    lines = healthy.process.stdout.splitlines()
    assert len(lines) <= 24
    assert "CPU device" in " ".join(lines[:3])
    assert any("Typical error at" in line and "20 µs" in line for line in lines)
    assert str(healthy.folder / "findings.json") in lines[-1]


def test_the_fixed_findings_are_there(healthy):
    for timer in ("event", "host"):
        for figure in ("bias", "floor"):
            assert healthy.findings[f"timers/{timer}/{figure}"]["unit"] == "ns"
    assert healthy.findings["timers/event/tick"]["unit"] == "ns"


def test_a_log_gets_plain_lines(healthy):
    log = healthy.process.stderr
    assert re.search(r"^measuring: .*% .*\(trial \d+ of \d+\)$", log, re.MULTILINE)
    assert "\033" not in log + healthy.process.stdout


def test_a_terminal_gets_a_bar_with_the_time_left(out):
    code, shown = on_a_terminal([PROGRAM, *run_arguments(out, "clocks")], environment(TERM="xterm"))
    assert code == PASS
    assert re.search(rb"\r\w+ \[#+-*\] +\d+% +\d+:\d\d left", shown)


def driver_library(manifest):
    return Path(manifest["device"]["library"])


def test_the_manifest_identifies_the_driver(healthy):
    library = driver_library(healthy.manifest)
    assert "pocl" in library.name
    entry = {"path": str(library), "sha256": hashlib.sha256(library.read_bytes()).hexdigest()}
    assert entry in healthy.manifest["libraries"]
    assert healthy.manifest["plan"]["seed"] == 7


def test_icd_takes_a_library_and_out_has_a_default(healthy, tmp_path):
    library = driver_library(healthy.manifest)
    arguments = ["run", "--suite", "clocks", "--no-report", "--icd", library]
    process = tickproof(*arguments, cwd=tmp_path, OCL_ICD_VENDORS=tmp_path)
    (folder,) = (tmp_path / "runs").iterdir()
    Run(folder, process).expect(PASS)
    assert driver_library(Run(folder, process).manifest) == library


def test_an_earlier_run_is_never_overwritten(healthy, stored):
    before = contents(stored)
    for arguments in (["run"], ["report", healthy.folder]):
        assert tickproof(*arguments, "--out", stored).returncode == WRONG_CALL
    assert contents(stored) == before


def test_report_reproduces_the_findings_without_a_driver(healthy, stored, tmp_path):
    before = contents(stored)
    again = tmp_path / "again"
    process = tickproof("report", stored, "--out", again, "--json", "--no-report", OCL_ICD_VENDORS=tmp_path)
    assert process.returncode == PASS
    assert json.loads(process.stdout) == Run(again, process).document == healthy.document
    assert contents(stored) == before


def test_report_draws_in_place_and_keeps_the_readings(stored):
    before = contents(stored)
    process = tickproof("report", stored)
    assert process.returncode == PASS and str(stored / "report.html") in process.stdout, process.stderr
    after = contents(stored)
    assert {name: after[name] for name in before} == before
    assert any(data.startswith(b"\x89PNG") for data in after.values())


def test_a_write_cut_short_leaves_an_incomplete_run(stored):
    trials = stored / "trials.jsonl"
    trials.write_bytes(trials.read_bytes()[:-100])
    process = tickproof("report", stored, "--no-report")
    assert process.returncode == INCONCLUSIVE and "incomplete" in process.stdout


@pytest.mark.parametrize("name", ["manifest.json", "trials.jsonl"])
def test_a_damaged_file_is_named(stored, name):
    path = stored / name
    path.write_bytes(path.read_bytes()[20:])
    process = tickproof("report", stored, "--no-report")
    assert process.returncode == WRONG_CALL and str(path) in process.stderr

"""The guides' own commands and Python examples, run in order in an empty folder.

A block whose first line is a comment that names a file is saved as that file. To be quick, a whole run
becomes one suite on the simulated device, a kernel's sizes shrink, and nothing is drawn.
"""

import functools
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support.build import BUILD, STAND_INS, environment, loading_layers
from support.program import FAIL, INCONCLUSIVE, PASS, PATIENCE_S, PROGRAM, simulate, tickproof
from support.python_package import python

ROOT = Path(__file__).resolve().parents[1]
GUIDES = sorted((ROOT / "docs/guides").glob("*.md"))
SIMULATED = BUILD / "simulated_tickproof"
CALL = r"(?<!-u )tickproof (fleet \w+|\w+)"  # after `sudo -u`, it is the user's name

# Of these commands, only the options are checked. They need a card, hardware counters, root or a cluster.
CANNOT_RUN = r"^sudo |^scripts/|--config lab\.toml|train\.py|product\.toml|-e (gpu-|cycles)"
NEEDS_A_CARD = r"\b(torch|triton)\b"
# The options that narrow a command. The first pattern that matches it counts.
NARROWED = {
    r"tickproof run .*--baseline ": "--rerun-time 0",
    r"--workload|--suite": "",
    r"tickproof (run|ab)\b": "--suite variance",
    r"tickproof nightly": "--suite variance --profile quick",
    r"tickproof selftest": "--api cuda --only order/negative",
}
ON_POCL = r"--workload|tickproof stat\b"
ON_STAND_INS = r"--api cuda|tickproof (selftest|trace)"
# Every other command must pass.
OTHER_RESULTS = {
    r"--upgrade": {INCONCLUSIVE},  # the driver is still the same
    r"tickproof nightly": {PASS, INCONCLUSIVE},  # the first has no baseline
    r"-e page-faults|--suite counters": {PASS, INCONCLUSIVE},  # the kernel may forbid counting
    r"--nodes": {INCONCLUSIVE},  # they are silent
    r"--workload.*--baseline|--baseline old-trace": {PASS, FAIL, INCONCLUSIVE},  # real speed decides
}


def blocks_of(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def file_named_in(text):
    named = re.match(r"(?:#|//) (\w+\.\w+)\n", text)
    return named and named[1]


def commands_in(language, text):
    lines = text.replace("\\\n", " ").splitlines()
    if language == "console":
        return [line[2:] for line in lines if line.startswith("$ ")]
    return [re.sub(r" +# .*", "", line) for line in lines] if language == "sh" else []


def python_in(text):
    prompted = re.findall(r"^(?:>>>|\.\.\.) (.*)", text, re.MULTILINE)
    return "\n".join(prompted) + "\n" if prompted else text


def smaller(file):
    """A workload's `bytes` would have the device's peaks measured too."""
    return re.sub(r"(?m)^sizes = .*", "sizes = [1024]", re.sub(r"(?m)^bytes = .*", "", file))


def first_match(table, command, default):
    return next((value for pattern, value in table.items() if re.search(pattern, command)), default)


@functools.cache
def help_of(subcommand):
    done = tickproof(*subcommand.split(), "--help")
    assert done.returncode == PASS, done.stderr
    return done.stdout


def unknown_options(command):
    call = re.search(rf"{CALL}(.*?)(?: -- |$)", command)
    options = re.findall(r" (--?[a-z][a-z-]*)", re.sub(r"'.*?'", "", call[2])) if call else []
    return [option for option in options if not re.search(rf"[ ,]{option}(?![\w-])", help_of(call[1]))]


def quick_form(command):
    def narrowed(call):
        program = PROGRAM if re.search(ON_POCL, command) else SIMULATED
        undrawn = "--no-report" if "--no-report" in help_of(call[1]) else ""
        return f"{program} {call[1]} {first_match(NARROWED, command, '')} {undrawn}"

    shorter = re.sub(r" -r \d+", " -r 3", command).replace("--profile nightly", "--profile quick")
    return re.sub(CALL, narrowed, shorter.replace("python3", sys.executable))


def run_command(command, folder):
    # A loop's status is that of its last pass, unless an earlier one stops it.
    done = subprocess.run(
        ["bash", "-e", "-c", quick_form(command)],
        cwd=folder,
        env=environment(LD_LIBRARY_PATH=STAND_INS) if re.search(ON_STAND_INS, command) else environment(),
        capture_output=True,
        text=True,
        timeout=PATIENCE_S,
    )
    said = f"{command}\n{done.stdout[-2000:]}{done.stderr[-1000:]}"
    assert done.returncode in first_match(OTHER_RESULTS, command, {PASS}), said


def give_two_drivers(folder):
    for release in ("580", "595"):
        (folder / release).mkdir()
        for stem in ("libcuda", "libnvidia-ptxjitcompiler"):
            library = (STAND_INS / f"{stem}.so.580.0").read_bytes() + release.encode()
            (folder / release / f"{stem}.so.{release}.0").write_bytes(library)


def give_a_program_and_results(folder):
    command = loading_layers(sys.executable, str(ROOT / "tests/cli/traced_cuda_program.py"), "work")
    (folder / "program").write_text(f"#!/bin/sh\nexec {' '.join(command)}\n")
    (folder / "program").chmod(0o755)
    for offset, side in enumerate(("old", "new")):
        (folder / side).mkdir()
        for run in range(5):
            times = (1e5 + 7 * run + 3 * offset + 11 * (repetition % 5) for repetition in range(12))
            rows = [{"name": "work", "iterations": 9, "real_time": ns, "time_unit": "ns"} for ns in times]
            results = {"context": {"num_cpus": 2}, "benchmarks": rows}
            (folder / side / f"{run + 1}.json").write_text(json.dumps(results))


# What a guide takes its reader to have already.
GIVEN = {
    "python": lambda folder: simulate(folder / "first", "variance"),
    "upgrade": give_two_drivers,
    "your-programs": give_a_program_and_results,
}


@pytest.mark.parametrize("guide", GUIDES, ids=lambda guide: guide.stem)
def test_a_guide_can_be_followed(guide, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    GIVEN.get(guide.stem, lambda folder: None)(tmp_path)
    script, ran = "", 0
    for language, text in blocks_of(guide):
        if name := file_named_in(text):
            (tmp_path / name).write_text(smaller(text))
        elif language == "python" and not re.search(NEEDS_A_CARD, text):
            script += python_in(text)
        for command in commands_in(language, text):
            if not re.search(CANNOT_RUN, command):
                run_command(command, tmp_path)
                ran += 1
    if script:
        status, output = python("-c", script, cwd=tmp_path, MPLBACKEND="agg")
        assert status == 0, output
    assert ran or script


@pytest.mark.fast
@pytest.mark.parametrize("page", [ROOT / "README.md", *GUIDES], ids=lambda page: page.stem)
def test_every_option_that_is_shown_exists(page):
    commands = [command for block in blocks_of(page) for command in commands_in(*block)]
    assert {command: found for command in commands if (found := unknown_options(command))} == {}


@pytest.mark.fast
def test_an_option_that_is_gone_is_found():
    assert unknown_options("sudo tickproof stat -r 3 --rep 3 --versus 'ls -l' -- ls -a") == ["--rep"]

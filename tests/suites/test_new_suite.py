"""The tutorial of docs/new-suite.md: the program, linked with one more file."""

import re
import subprocess
from pathlib import Path

from support.build import BUILD, environment
from support.program import PASS, PATIENCE_S, Run, tickproof

ROOT = Path(__file__).parents[2]


def with_the_example(*arguments, fault=None):
    settings = dict(env=environment(fault), capture_output=True, text=True, timeout=PATIENCE_S)
    return subprocess.run([BUILD / "with_example_suite", *arguments], **settings)


def run_example(folder, *arguments, fault=None):
    run = Run(
        folder, with_the_example("run", "--suite", "linearity", "--out", folder, *arguments, fault=fault)
    )
    run.expect(PASS)
    return run


def test_the_tutorial_shows_the_whole_file():
    (shown,) = re.findall(r"```cpp\n(.*?)```", (ROOT / "docs/new-suite.md").read_text(), re.DOTALL)
    assert shown == (ROOT / "examples/suite/linearity.cpp").read_text()
    assert len(shown.splitlines()) < 50


def test_the_one_file_adds_the_suite():
    assert re.search(r"linearity +Does twice the work", with_the_example("list").stdout)
    assert "linearity" not in tickproof("list").stdout


def test_a_sound_timer_is_not_accused_and_the_page_shows_the_evidence(tmp_path):
    run = run_example(tmp_path / "run")
    ratio = run.findings["linearity/ratio"]
    assert ratio["value"] > 1.5 and not ratio.get("decided"), "noise may leave it open, but no more"
    assert run.findings["linearity/stamps"]["value"] > 0, "the harness checks every event itself"
    page = (run.folder / "report.html").read_text()
    assert ratio["summary"] in page and "Doubling the work adds" in page
    assert (run.folder / "figures/linearity-doubling.png").stat().st_size > 0


def test_a_cost_added_to_every_kernel_is_seen(tmp_path):
    run = run_example(tmp_path / "run", "--no-report", fault="stall:every=1,by=3000000")
    ratio = run.findings["linearity/ratio"]
    assert ratio["verdict"] == "limited" and ratio["decided"] and ratio["value"] < 1.5
    assert ratio["remedy"] == "Time longer kernels."

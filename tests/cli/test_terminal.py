"""Colour, and -q."""

import json
import re
import shutil
from pathlib import Path

import pytest
from support.build import BUILD, environment
from support.program import FAIL, PASS, WRONG_CALL, run_arguments, simulate, simulated
from support.terminal import on_a_terminal

pytestmark = pytest.mark.fast

RECORDED = Path(__file__).parents[1] / "recorded"
RED, GREEN, PLAIN = "\033[31m", "\033[32m", "\033[0m"
OUR_COLOURS = re.compile(r"\033\[(0|1|31|32|33)m")


def shown(*arguments, **variables):
    settings = environment(**({"TERM": "xterm", "NO_COLOR": ""} | variables))
    code, text = on_a_terminal([BUILD / "simulated_tickproof", *arguments], settings)
    return code, text.decode()


@pytest.fixture(scope="module")
def faulty(tmp_path_factory):
    return simulate(tmp_path_factory.mktemp("faulty") / "run", "variance", fault="order").folder


def test_colour_adds_to_the_words_and_changes_none(faulty):
    code, text = shown("report", faulty, "--no-report")
    assert code == FAIL and f"{RED}FAIL{PLAIN}" in text and f"{RED}fault{PLAIN}" in text
    assert OUR_COLOURS.sub("", text) == shown("report", faulty, "--no-report", NO_COLOR="1")[1]


def test_the_closing_counts_hold_every_finding_once(tmp_path):
    run = shutil.copytree(BUILD / "recorded-h100/opencl/1", tmp_path / "run")
    closing = shown("report", run, "--no-report", NO_COLOR="1")[1].splitlines()[-2]
    total, *counts = re.findall(r"(\d+) ([a-z ]+)", closing)
    counts = {grade: int(count) for count, grade in counts}
    findings = json.loads((run / "findings.json").read_text())["findings"]
    assert sum(counts.values()) == int(total[0]) == len(findings)
    assert counts["fault"] == 1
    assert counts["undecided"] == sum(one.get("decided") is False for one in findings) > 0


@pytest.mark.parametrize("variables", [{"NO_COLOR": "0"}, {"TERM": "dumb"}], ids=str)
def test_colour_can_be_refused(faulty, variables):
    for arguments in (["report", faulty, "--no-report"], ["rnu"], ["list"]):
        assert "\033" not in shown(*arguments, **variables)[1]


def test_json_has_no_colour(faulty):
    assert json.loads(shown("report", faulty, "--no-report", "--json")[1])["result"] == "fail"


def test_neither_a_stored_name_nor_a_typed_word_can_steer_the_terminal(faulty, tmp_path):
    steering = "odd\033[35m\033]0;title\a\u009b2J"
    run = shutil.copytree(faulty, tmp_path / steering)
    manifest = json.loads((run / "manifest.json").read_text())
    manifest["device"]["name"] = steering
    (run / "manifest.json").write_text(json.dumps(manifest))
    store = shutil.copytree(RECORDED / "store-1", tmp_path / "store")
    for record in store.glob("hosts/*/*/nights/*/night.json"):
        record.write_text(record.read_text().replace("pthread", json.dumps(steering)[1:-1]))
    for arguments in (
        ["report", run, "--no-report"],
        ["status", "--store", store],
        ["run", f"--{steering}"],
        ["run", "--api", steering],
    ):
        text = OUR_COLOURS.sub("", shown(*arguments)[1])
        assert "odd" in text and not set(text) & set("\033\a\u009b"), text


def test_quiet_prints_the_verdict_alone_even_on_a_terminal(out):
    assert shown(*run_arguments(out, "variance"), "-q") == (PASS, f"{GREEN}PASS{PLAIN}  No fault found.\r\n")
    assert (out / "findings.json").exists()


def test_quiet_keeps_the_exit_code_the_json_and_errors(faulty, out):
    failed = simulated("report", faulty, "--no-report", "--quiet")
    assert (failed.returncode, failed.stdout.count("\n"), failed.stdout[:4]) == (FAIL, 1, "FAIL")
    document = simulate(out, "variance", "-q", "--json").process
    assert (json.loads(document.stdout)["result"], document.stderr) == ("pass", "")
    refused = simulate(out, "variance", "-q").process
    assert (refused.returncode, "not empty" in refused.stderr) == (WRONG_CALL, True)

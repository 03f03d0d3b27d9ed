"""`status` shows each machine's last night."""

import json
import re
import shutil
from pathlib import Path

import pytest
from support.lab import HOSTS, Lab
from support.program import FAIL, INCONCLUSIVE, PASS, contents, tickproof

pytestmark = pytest.mark.fast

SOUND, FAULTY = HOSTS


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    lab = Lab(tmp_path_factory.mktemp("lab")).configure().with_baselines(HOSTS)
    assert lab.night(host=SOUND).returncode == PASS
    assert lab.night(host=FAULTY, fault="order").returncode == FAIL
    return lab


def test_the_worst_comes_first_with_its_cause_and_nothing_is_written(lab):
    before = contents(lab.folder)
    done = lab.call("status", "--nodes", "absent1")
    assert done.returncode == FAIL
    rows = re.findall(r"^  (fail|silent|pass) +(\S+) .*(?:now|ago|never)$", done.stdout, re.MULTILINE)
    assert rows == [("fail", FAULTY), ("silent", "absent1"), ("pass", SOUND)]
    assert (
        "new fault (order)" in done.stdout and Path(re.search(r"/.*findings.json", done.stdout)[0]).exists()
    )
    assert contents(lab.folder) == before


def test_it_agrees_with_the_fleet_page(lab, out):
    status = json.loads(lab.call("status", "--json").stdout)
    page = json.loads(lab.call("fleet", "report", "--json", "--no-report", "--out", out).stdout)
    assert (status["result"], status["headline"]) == (page["result"], page["headline"])
    assert lab.call("status", "-q").stdout == f"FAIL  {page['headline']}\n"
    faulty, sound = status["devices"]
    assert [failure["id"] for failure in faulty["failures"]] == ["variance/stamps/order"]
    assert (sound["host"], sound["result"], sound["failures"]) == (SOUND, "pass", [])


def test_an_old_pass_is_silence_and_an_old_failure_stands(lab, tmp_path):
    store = shutil.copytree(lab.folder / "store", tmp_path / "store")
    for record in store.glob("hosts/*/*/nights/*/night.json"):
        record.write_text(json.dumps(json.loads(record.read_text()) | {"when": "2020-01-01T02:00:00Z"}))
    devices = json.loads(tickproof("status", "--store", store, "--json").stdout)["devices"]
    assert [(device["result"], device["overdue"]) for device in devices] == [("fail", True), ("silent", True)]
    shutil.rmtree(store / "hosts" / FAULTY)
    done = tickproof("status", "--store", store)
    assert (done.returncode, "days ago" in done.stdout) == (INCONCLUSIVE, True)

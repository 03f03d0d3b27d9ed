"""`fleet run` on a real Slurm, and `fleet report` without one."""

import json
import signal
import subprocess
import tempfile
from pathlib import Path
from urllib.parse import unquote, urlparse
from xml.etree import ElementTree

import pytest
from prometheus_client.parser import text_string_to_metric_families
from selenium.webdriver.common.by import By

from support.build import FAULT_LAYER, environment
from support.program import (
    FAIL,
    INCONCLUSIVE,
    PATIENCE_S,
    PROGRAM,
    WRONG_CALL,
    tickproof,
    tiny_workload,
    wait_until,
)
from support.slurm import Cluster


@pytest.fixture
def cluster():
    # Not under tmp_path, which is too long for the names of Slurm's sockets.
    with tempfile.TemporaryDirectory() as folder, Cluster(Path(folder)) as slurm:
        slurm.start(["node1", "node2", "node3"])
        yield slurm


def devices(document):
    return {finding["host"]: finding for finding in document["findings"] if finding["id"] == "fleet/device"}


def nights(store):
    return len(list(store.glob("hosts/*/*/nights/*/night.json")))


def test_a_faulty_node_and_a_node_that_is_down(cluster, tmp_path, browser):
    store = tmp_path / "it's a $store %j"
    run = [
        "fleet",
        "run",
        "--store",
        store,
        "--workload",
        tiny_workload(tmp_path),
        "--profile",
        "quick",
        "--json",
    ]

    first = tickproof(*run, "--no-report", **cluster.variables)
    assert first.returncode == INCONCLUSIVE, first.stderr
    assert [device["status"] for device in devices(json.loads(first.stdout)).values()] == ["inconclusive"] * 3
    # The nodes share one machine, and make each other busy.
    approval = tickproof(
        "approve", "--store", store, "--latest", "--force", "--no-report", SLURMD_NODENAME="node2"
    )
    assert approval.returncode == 0, approval.stderr

    # The round is ended by hand once the two live nodes are done, however long a busy machine takes.
    cluster.set_variables("node2", {"OPENCL_LAYERS": FAULT_LAYER, "TICKPROOF_FAULT": "order"})
    cluster.take_down("node3", "power supply")
    variables = environment(**cluster.variables)
    with subprocess.Popen([PROGRAM, *run, "--no-report"], env=variables, stdout=subprocess.PIPE) as second:
        try:
            wait_until(lambda: nights(store) >= 5 and cluster.jobs() == ["node3"])
        finally:
            second.send_signal(signal.SIGINT)
        found = devices(json.loads(second.communicate(timeout=PATIENCE_S)[0]))
    assert second.returncode == FAIL
    assert (found["node2"]["status"], found["node2"]["fault"]) == ("fail", "order")
    assert found["node1"]["fault"] is None and found["node1"]["status"] != "silent"
    assert found["node3"]["status"] == "silent" and "interrupted" in found["node3"]["summary"]
    assert cluster.jobs() == []

    # Though node3's first night is only seconds old, it does not answer for a later round.
    (tmp_path / "lab.toml").write_text('on_failure = "cat >> alert.json"')
    options = ["--nodes", "node[3-4]", "--time-limit", "1", "--config", tmp_path / "lab.toml"]
    third = tickproof(*run, *options, **cluster.variables)
    assert third.returncode == FAIL, third.stderr
    alert = json.loads((tmp_path / "alert.json").read_text())
    assert (alert["reason"], alert["result"]) == ("silent", "inconclusive")
    assert [device["host"] for device in alert["devices"]] == ["node3", "node4"]
    assert cluster.jobs() == []

    browser.get((store / "index.html").as_uri())
    assert "FAIL" in browser.find_element(By.ID, "result").text
    assert "node2 failed; node3 and node4 did not report" in browser.find_element(By.ID, "headline").text
    faulty, down, unknown = [row.text for row in browser.find_elements(By.CSS_SELECTOR, "#trouble tbody tr")][
        :3
    ]
    assert "node2" in faulty and "new fault (order)" in faulty
    assert "node3" in down and "at the time limit" in down and "power supply" in down
    assert "node4" in unknown and "no such node" in unknown
    assert any("FAIL" in output.read_text() for output in store.glob("fleet/*/node2.txt"))


def test_a_report_of_what_timers_stored(tmp_path, browser):
    store, out, host = tmp_path / "store", tmp_path / "else" / "where", "<b>#1"
    night = ["nightly", "--store", store, "--workload", tiny_workload(tmp_path), "--profile", "quick"]
    assert tickproof(*night, SLURMD_NODENAME=host).returncode == INCONCLUSIVE

    report = tickproof(
        "fleet", "report", "--store", store, "--nodes", "gpu[09-10]", "--out", out, PATH=tmp_path
    )
    assert report.returncode == INCONCLUSIVE, report.stderr
    assert "gpu09 and gpu10 did not report" in report.stdout
    for folder in (store, out):
        browser.get((folder / "report.html").as_uri())
        assert host in browser.find_element(By.ID, "models").text
        links = browser.find_elements(By.CSS_SELECTOR, "#models a")
        assert [link.text for link in links] == ["verdict", "report", "history"]
        assert all(Path(unquote(urlparse(link.get_attribute("href")).path)).is_file() for link in links)
    assert len(ElementTree.parse(out / "junit.xml").findall(".//testcase[@name='result']/error")) == 4
    families = text_string_to_metric_families((out / "tickproof.prom").read_text())
    results = next(family for family in families if family.name == "tickproof_result")
    assert {sample.labels["result"] for sample in results.samples if sample.value} == {"inconclusive"}


@pytest.mark.parametrize(
    "arguments, cause",
    [
        (["run"], "Slurm's sinfo is not on PATH"),
        (["run", "--time-limit", "0"], "time limit"),
        (["run", "--nodes", "node[2-1]"], "backwards"),
        (["run", "--suite", "nonsense"], "nonsense"),
        (["run", "--skip-suite", "nonsense"], "nonsense"),
        (["report"], "no such folder"),
    ],
)
def test_a_wrong_call_leaves_no_store(tmp_path, arguments, cause):
    done = tickproof("fleet", *arguments, "--store", tmp_path / "store", PATH=tmp_path)
    assert done.returncode == WRONG_CALL and cause in done.stderr
    assert not (tmp_path / "store").exists()

"""A driver's names stay text in every output. tests/reports follows them on into pages and plots."""

import csv
import io
import json
import os
import unicodedata
from xml.etree import ElementTree

import pytest
from prometheus_client.parser import text_string_to_metric_families

from support.build import BUILD, FAULT_LAYER
from support.program import FAIL, INCONCLUSIVE, PASS, Run, run_as_printed, tickproof, tiny_workload

RAW = "=1+1 <b>&\"'$(touch x)` $x^$ \\_/../\n\x1b[2J\x9b".encode() + b"\xff\xe9 \xc2\xb5"
NAME = RAW.decode(errors="replace")
IN_EXPORTS = f"{NAME} (Portable Computing Language)".replace("\x1b", "\ufffd")
LAYER = BUILD / "libodd_names.so"
ODD = {"ODD_NAME": os.fsdecode(RAW), "OPENCL_LAYERS": LAYER}


def shown(*arguments, code=PASS, **variables):
    """Output that is not UTF-8 fails as it is decoded."""
    done = tickproof(*arguments, **(ODD | variables))
    assert done.returncode == code, done.stdout + done.stderr
    assert {letter for letter in done.stdout + done.stderr if unicodedata.category(letter) == "Cc"} == {"\n"}
    assert "$(touch x)" in done.stdout + done.stderr
    return done


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """A first night, and a later run with a fault."""
    lab = tmp_path_factory.mktemp("odd")
    plan = ["--workload", tiny_workload(lab), "--profile", "quick", "--no-report"]
    shown("nightly", "--store", lab / "store", *plan, code=INCONCLUSIVE, SLURMD_NODENAME=f"../{os.getpid()}")
    broken = {"OPENCL_LAYERS": f"{LAYER}:{FAULT_LAYER}", "TICKPROOF_FAULT": "order"}
    shown("run", *plan, "--out", lab / "broken", code=FAIL, **broken)
    return lab


def test_the_store_and_the_exports(lab):
    (manifest,) = lab.glob("store/hosts/*/cpu/nights/*/run/manifest.json")
    assert json.loads(manifest.read_text())["device"]["name"] == NAME

    def export(form):
        return tickproof("export", manifest.parent, "--format", form).stdout

    assert {row["device"] for row in csv.DictReader(io.StringIO(export("csv")))} == {"'" + IN_EXPORTS}
    assert ElementTree.fromstring(export("junit")).find(".//*[@name='device']").get("value") == IN_EXPORTS
    families = text_string_to_metric_families(export("prometheus"))
    assert {sample.labels["device"] for family in families for sample in family.samples} == {IN_EXPORTS}


def test_the_command_that_reproduces_a_fault(lab, out, tmp_path, monkeypatch):
    (night,) = lab.glob("store/**/run")
    sides = ["--baseline", night, "--candidate", lab / "broken"]
    comparison = Run(out, shown("compare", *sides, "--out", out, "--no-report", code=FAIL))
    monkeypatch.setenv("ODD_NAME", ODD["ODD_NAME"])
    again = run_as_printed(comparison.changes["user/stamps/order"]["reproduce"], tmp_path / "elsewhere")
    again.expect(FAIL, faults=["order"])
    assert not list(tmp_path.rglob("x"))


def test_a_trace_is_calibrated_and_has_its_timeline(out):
    run = Run(out, shown("trace", "--out", out, "--no-report", "--", BUILD / "layer_probe", "kk"))
    assert f"trace/kernel/{NAME}" in run.findings
    assert run.findings["timers/event/bias"]["value"] is not None
    events = json.loads((out / "timeline.json").read_text())["traceEvents"]
    assert {event["name"] for event in events if event.get("cat") == "kernel"} == {NAME}

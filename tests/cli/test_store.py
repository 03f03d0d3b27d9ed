"""approve, prune and compare, on a recorded store and a recorded run."""

import json
import shutil
from pathlib import Path

import pytest

from support.program import PASS, WRONG_CALL, contents, tickproof

pytestmark = pytest.mark.fast

RECORDED = Path(__file__).parent.parent / "recorded"


@pytest.fixture
def store(tmp_path):
    return shutil.copytree(RECORDED / "store-1", tmp_path / "store")


def outside_run(folder, **changes):
    shutil.copytree(RECORDED / "format-1", folder)
    manifest = json.loads((folder / "manifest.json").read_text())
    manifest["machine"]["hostname"] = "../far"
    (folder / "manifest.json").write_text(json.dumps(manifest | changes))
    return folder


def call(command, store, *arguments, code=PASS):
    done = tickproof(command, "--store", store, "--no-report", *arguments)
    assert done.returncode == code, done.stdout + done.stderr
    return done.stdout + done.stderr


def approvals(store, host):
    return [json.loads(path.read_text()) for path in sorted(store.glob(f"hosts/{host}/*/approvals/*"))]


def nights(store, host):
    return sorted(store.glob(f"hosts/{host}/*/nights/*"))


def test_a_store_of_format_1_opens_in_every_later_release(store):
    call("prune", store, "--older-than", "1e9")
    page = (store / "findings.json").read_text()
    assert "node1" in page and "left out" not in page
    for night in nights(store, "node1"):
        assert tickproof("export", night / "run", "--format", "csv").returncode == PASS


def test_compare_reads_the_history_of_a_baseline_in_a_store(store, tmp_path):
    first, second, _ = nights(store, "node1")
    (second / "night.json").write_text("{")
    sides = ["--baseline", first / "run", "--candidate", RECORDED / "format-1"]
    done = tickproof("compare", *sides, "--json", "--no-report", "--out", tmp_path / "out")
    assert any(second.name in notice for notice in json.loads(done.stdout)["notices"])


def test_latest_lists_the_faults_that_it_accepts_and_keeps_earlier_approvals(store):
    before = approvals(store, "node1")
    assert "--latest node1" in call("approve", store, "--latest", code=WRONG_CALL)
    assert approvals(store, "node1") == before
    said = call("approve", store, "--latest", "node1")
    *earlier, newest = approvals(store, "node1")
    assert earlier == before and newest["nights"] == [nights(store, "node1")[-2].name], "not the rerun"
    assert newest["accepted_faults"] and all(fault["id"] in said for fault in newest["accepted_faults"])
    assert "already" in call("approve", store, "--latest")
    assert approvals(store, "node1")[-1] == newest
    assert (store / "findings.json").exists()


def test_approving_rewrites_the_history(store):
    call("approve", store, "--latest", "node1")
    history = json.loads((store / "hosts/node1/cpu/history/findings.json").read_text())
    assert history["title"].endswith(" on node1")


def test_outside_runs_are_imported_once_and_together_make_a_baseline(tmp_path):
    store = tmp_path / "store"
    runs = [outside_run(tmp_path / "a"), outside_run(tmp_path / "b", started="2026-12-26T00:00:00Z")]
    call("approve", store, *runs, outside_run(tmp_path / "c", complete=False), code=WRONG_CALL)
    assert not store.exists()
    assert "Started a store" in call("approve", store, *runs)
    assert len(approvals(store, "*far")[0]["nights"]) == 2
    call("approve", store, runs[0])
    first, _ = nights(store, "*far")
    assert approvals(store, "*far")[1]["nights"] == [first.name]
    assert tickproof("report", first / "run", "--no-report").returncode == PASS


@pytest.mark.parametrize(
    "changes, cause",
    [({"complete": False}, "incomplete"), ({"started": "../x"}, "not a time"), ({"machine": {}}, "machine")],
)
def test_one_bad_run_stops_every_approval(store, tmp_path, changes, cause):
    before = contents(store)
    runs = [nights(store, "node1")[0], outside_run(tmp_path / "a"), outside_run(tmp_path / "b", **changes)]
    assert cause in call("approve", store, *runs, code=WRONG_CALL)
    assert contents(store) == before


def test_a_lone_rerun_is_approved_only_by_force_also_into_another_store(store, tmp_path):
    rerun = nights(store, "node1")[-1]
    for target in (store, tmp_path / "new"):
        before = contents(tmp_path)
        assert "only a confirming rerun" in call("approve", target, rerun, code=WRONG_CALL)
        assert contents(tmp_path) == before
        assert "with --force" in call("approve", target, rerun, "--force")
    assert "rerun" in approvals(store, "node1")[-1]["forced"][0]


def test_a_retired_machine_is_not_approved_again(store):
    call("approve", store, "--retire", "node1", "--retire", "nobody", code=WRONG_CALL)
    assert "Retired node1/cpu" in call("approve", store, "--retire", "node1")
    assert "no device" in call("approve", store, "--latest", code=WRONG_CALL)


def test_prune_keeps_summaries_and_baselines(store):
    baseline, *others = nights(store, "node1")
    kept, summaries = contents(baseline), [(night / "night.json").read_bytes() for night in others]
    call("prune", store, "--older-than", "-1", code=WRONG_CALL)
    assert "from 0 nights" in call("prune", store, "--older-than", "1e9")
    assert "from 2 nights" in call("prune", store, "--older-than", "0")
    assert list(store.rglob("trials.jsonl")) == [baseline / "run/trials.jsonl"]
    assert contents(baseline) == kept
    assert [(night / "night.json").read_bytes() for night in others] == summaries
    assert "pruned" in call("approve", store, others[0] / "run", code=WRONG_CALL)


def test_a_folder_that_is_no_store_is_left_alone(tmp_path):
    run = outside_run(tmp_path / "run")
    before = contents(tmp_path)
    assert "not a store" in call("prune", tmp_path, "--older-than", "0", code=WRONG_CALL)
    assert "not a store" in call("approve", tmp_path, run, code=WRONG_CALL)
    assert contents(tmp_path) == before

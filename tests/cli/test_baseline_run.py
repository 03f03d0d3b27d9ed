"""`run --baseline` and `run --policy` on PoCL."""

import json

import pytest
from support.program import FAIL, PASS, WRONG_CALL, Run, offered_waivers, run, simulate, simulated, tickproof


def run_against(baseline, out, *options, **settings):
    return Run(
        out, tickproof("run", "--baseline", baseline, "--out", out, "--no-report", *options, **settings)
    )


@pytest.fixture(scope="module")
def baseline(tmp_path_factory):
    return run(tmp_path_factory.mktemp("baseline") / "run", "variance")


def test_it_takes_the_baselines_suites_and_passes_what_is_unchanged(tmp_path, out):
    before = run(tmp_path / "before", "correctness")
    again = run_against(before.folder, out)
    again.expect(PASS)
    assert Run(out / "candidate", None).manifest["jobs"] == before.manifest["jobs"]
    assert not (out / "reruns").exists()


def test_a_new_fault_fails_until_its_printed_waiver_is_pasted(baseline, tmp_path):
    broken = run_against(baseline.folder, tmp_path / "compared", "--rerun-time", "0", fault="order")
    assert (broken.process.returncode, broken.changes["variance/stamps/order"]["outcome"]) == (FAIL, "new")
    assert Run(broken.folder / "candidate", None).manifest["jobs"] == baseline.manifest["jobs"]
    (tmp_path / "policy.toml").write_text(offered_waivers(broken.document))
    alone = run(tmp_path / "alone", "variance", "--policy", tmp_path / "policy.toml", fault="order")
    alone.expect(PASS, {"order"})


@pytest.mark.parametrize("idle_ns, warned", [(0, True), (4 * 10**9, False)])
def test_it_warns_at_once_of_a_busy_baseline(tmp_path, out, idle_ns, warned):
    before = simulate(tmp_path / "before", "warmup")
    load = {"cpus": 4, "wall_ns": 10**9, "idle_ns": idle_ns}
    lines = [json.dumps(trial | {"load": trial["load"] | load}) + "\n" for trial in before.trials]
    (before.folder / "trials.jsonl").write_text("".join(lines))
    done = simulated("run", "--baseline", before.folder, "--out", out, "--no-report", "--rerun-time", "0")
    assert ("record a new baseline" in done.stderr) == warned


@pytest.mark.parametrize(
    "options, cause",
    [
        (["--baseline", "absent"], "absent"),
        (["--upgrade"], "--baseline"),
        (["--policy", "no.toml"], "no.toml"),
    ],
)
def test_a_wrong_call_measures_nothing(out, options, cause):
    done = tickproof("run", *options, "--out", out)
    assert (done.returncode, cause in done.stderr, out.exists()) == (WRONG_CALL, True, False)

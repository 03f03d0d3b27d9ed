"""The time and memory of judging and drawing a run on two cores, and their growth with the run's size."""

import argparse
import json
import os
import shutil
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from common import JUDGED, CannotRun, Failed, Finished, at_most, exit_with, program, run
from enlarge import with_more_processes, with_more_samples

CORES = 2
NIGHTLY_LIMITS_S = {"judging": 5, "drawing": 20}
FACTOR = 10
MOST_GROWTH = 12
ENLARGEMENTS = {"processes": with_more_processes, "samples": with_more_samples}


@dataclass(frozen=True)
class Costs:
    steps: dict[str, Finished]
    faults: set[str]


def judge_and_draw(label: str, folder: Path, repeats: int) -> Costs:
    """Takes the judging whose time is the median."""
    with tempfile.TemporaryDirectory() as scratch:
        judgings = [
            run([program(), "report", folder, "--no-report", "--out", Path(scratch, str(index))], JUDGED)
            for index in range(repeats)
        ]
        findings = Path(scratch, "0", "findings.json")
        python = os.environ.get("TICKPROOF_PYTHON", sys.executable)
        steps = {
            "judging": sorted(judgings, key=lambda judging: judging.seconds)[repeats // 2],
            "drawing": run(
                ["env", f"PYTHONPATH={program('reports')}", python, "-m", "tickproof_report", findings]
            ),
        }
        # Dropping the figures keeps this process small: its peak memory counts in its children's.
        document = json.loads(findings.read_text(), object_hook=lambda one: one | {"figures": None})
    costs = "; ".join(f"{name} {step.seconds:.2f} s, {step.peak_mib:.0f} MiB" for name, step in steps.items())
    print(f"{label}, {(folder / 'trials.jsonl').stat().st_size / 1e6:.0f} MB: {costs}", flush=True)
    return Costs(steps, {finding["id"] for finding in document["findings"] if finding["fault"]})


def check_growth(label: str, small: Costs, large: Costs) -> list[bool]:
    if invented := large.faults - small.faults:
        raise Failed(f"The larger run has faults that the real one lacks: {', '.join(sorted(invented))}.")
    results = []
    for name, before in small.steps.items():
        after = large.steps[name]
        results += [
            at_most(f"{label}, time of {name}", after.seconds / before.seconds, MOST_GROWTH, " times"),
            at_most(f"{label}, memory of {name}", after.peak_mib / before.peak_mib, MOST_GROWTH, " times"),
        ]
    return results


def main() -> list[bool]:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "run", type=Path, help="a run folder; the limits in seconds are for the nightly profile"
    )
    folder = parser.parse_args().run
    cpus = sorted(os.sched_getaffinity(0))
    if len(cpus) < CORES:
        raise CannotRun(f"it needs {CORES} CPUs")
    os.sched_setaffinity(0, cpus[:CORES])

    profile = json.loads((folder / "manifest.json").read_text())["plan"]["profile"]
    real = judge_and_draw(f"The {profile} run", folder, repeats=3)
    results = []
    if profile == "nightly":
        results = [
            at_most(name, real.steps[name].seconds, limit, " s") for name, limit in NIGHTLY_LIMITS_S.items()
        ]
    else:
        print("The limits in seconds are not checked, because this is no nightly run.")
    with tempfile.TemporaryDirectory() as scratch:
        for what, enlarge in ENLARGEMENTS.items():
            label = f"{FACTOR} times the {what}"
            larger = Path(scratch, what)
            enlarge(folder, larger, FACTOR)
            results += check_growth(label, real, judge_and_draw(label, larger, repeats=1))
            shutil.rmtree(larger)
    return results


if __name__ == "__main__":
    exit_with(main)

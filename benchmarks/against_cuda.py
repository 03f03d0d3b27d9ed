"""tickproof under CUDA, in turns with a small independent CUDA program and with itself under OpenCL."""

import argparse
import json
import tempfile
from pathlib import Path
from statistics import median

from common import JUDGED, CannotRun, at_least, at_most, exit_with, program, run

MOST_BIAS_GAP_NS = 300
LEAST_RATE_RATIO = 0.99
REFERENCE_RUNS = 3  # in each round: tickproof's figures rest on several processes too

Values = dict[str, float]


def measure(folder: Path, api: str, suites: str) -> Values:
    options = ["--api", api, "--device", "gpu", "--suite", suites, "--no-report", "--json"]
    findings = json.loads(run([program(), "run", *options, "--out", folder], JUDGED).output)["findings"]
    return {finding["id"]: finding["value"] for finding in findings}


def reference() -> Values:
    output = run([program("cuda_reference")], (0, 3)).output
    if not output:
        raise CannotRun("there is no libcuda.so.1")
    return {name: float(value) for name, value in json.loads(output).items()}


def main() -> list[bool]:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    bare: list[Values] = []
    cuda: list[Values] = []
    opencl: list[Values] = []
    with tempfile.TemporaryDirectory() as scratch:
        for number in range(parser.parse_args().rounds):
            bare += [reference() for _ in range(REFERENCE_RUNS)]
            cuda.append(measure(Path(scratch, f"cuda{number}"), "cuda", "timers,peaks"))
            opencl.append(measure(Path(scratch, f"opencl{number}"), "opencl", "peaks"))

    def medians(name: str, others: list[Values]) -> tuple[float, float, str]:
        ours, theirs = (median(values[name] for values in side) for side in (cuda, others))
        return ours, theirs, f"{name}, {ours:.5g} against {theirs:.5g}"

    results = []
    for name in ("timers/event/bias", "timers/gated/bias"):
        ours, theirs, label = medians(name, bare)
        results.append(at_most(label, abs(ours - theirs), MOST_BIAS_GAP_NS, " ns"))
    rates = {
        "peaks/pinned_write": bare,
        "peaks/pinned_read": bare,
        "peaks/bandwidth": opencl,
        "peaks/fp32": opencl,
    }
    for name, others in rates.items():
        ours, theirs, label = medians(name, others)
        results.append(at_least(label, ours / theirs, LEAST_RATE_RATIO))
    return results


if __name__ == "__main__":
    exit_with(main)

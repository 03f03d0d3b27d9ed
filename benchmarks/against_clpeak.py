"""Alternates the peaks suite with clpeak on one device, and prints the medians side by side."""

import argparse
import json
import re
import shutil
import statistics
import tempfile
from pathlib import Path
from typing import Any

from common import JUDGED, CannotRun, at_least, at_most, exit_with, program, run

Figures = dict[str, float]

LEAST_SHARE_ON_GPU = 0.99
LEAST_SHARE_ON_CPU = 0.95
MOST_TIME_SHARE_ON_GPU = 1 / 3


def run_tickproof() -> tuple[Figures, dict[str, Any]]:
    with tempfile.TemporaryDirectory() as folder:
        done = run([program(), "run", "--suite", "peaks", "--no-report", "--json", "--out", folder], JUDGED)
        device = json.loads(Path(folder, "manifest.json").read_text())["device"]
    values = {finding["id"]: finding["value"] for finding in json.loads(done.output)["findings"]}
    figures = {"bandwidth": values["peaks/bandwidth"], "fp32": values["peaks/fp32"], "seconds": done.seconds}
    if device["kind"] == "gpu":
        figures |= {"pinned read": values["peaks/pinned_read"], "pinned write": values["peaks/pinned_write"]}
    return figures, device


def run_clpeak(clpeak: str, device: dict[str, Any]) -> Figures:
    gpu = device["kind"] == "gpu"
    chosen = ["-p", str(device["platform_index"]), "-d", str(device["device_index"])]
    tests = ["--global-bandwidth", "--compute-sp", *["--transfer-bandwidth"] * gpu]
    done = run([clpeak, *chosen, "--use-event-timer", *tests])
    rates = [float(rate) for rate in re.findall(r"float\d* +: ([\d.]+)", done.output)]
    figures = {"bandwidth": max(rates[:5]), "fp32": max(rates[5:]), "seconds": done.seconds}
    if gpu:
        # Mapping is where clpeak's transfers reach pinned memory.
        read, write = re.findall(r"enqueue(?:MapBuffer|Unmap)\(.*: ([\d.]+)", done.output)
        figures |= {"pinned read": float(read), "pinned write": float(write)}
    return figures


def main() -> list[bool]:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--clpeak", default="clpeak")
    options = parser.parse_args()
    if not shutil.which(options.clpeak):
        raise CannotRun("clpeak is not installed")
    pairs = []
    for _ in range(options.runs):
        figures, device = run_tickproof()
        pairs.append((figures, run_clpeak(options.clpeak, device)))
    print(f"{device['name']}: tickproof over clpeak")
    gpu = device["kind"] == "gpu"
    results = []
    for name in figures:
        ours, theirs = (statistics.median(pair[side][name] for pair in pairs) for side in (0, 1))
        label = f"{name}, {ours:.2f} over {theirs:.2f}"
        if name != "seconds":
            results.append(at_least(label, ours / theirs, LEAST_SHARE_ON_GPU if gpu else LEAST_SHARE_ON_CPU))
        elif gpu:
            results.append(at_most(label, ours / theirs, MOST_TIME_SHARE_ON_GPU))
    return results


if __name__ == "__main__":
    exit_with(main)

#!/usr/bin/env python3
"""Alternates the peaks suite with clpeak on one device, and prints the medians side by side."""

import argparse
import json
import re
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

Figures = dict[str, float]


def timed_output(command: list[str]) -> tuple[str, float]:
    begin = time.monotonic()
    output = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    return output, time.monotonic() - begin


def run_tickproof(program: str) -> tuple[Figures, dict[str, Any]]:
    with tempfile.TemporaryDirectory() as folder:
        output, seconds = timed_output(
            [program, "run", "--suite", "peaks", "--no-report", "--json", "--out", folder]
        )
        device = json.loads(Path(folder, "manifest.json").read_text())["device"]
    values = {finding["id"]: finding["value"] for finding in json.loads(output)["findings"]}
    figures = {"bandwidth": values["peaks/bandwidth"], "fp32": values["peaks/fp32"], "seconds": seconds}
    if device["kind"] == "gpu":
        figures |= {"pinned read": values["peaks/pinned_read"], "pinned write": values["peaks/pinned_write"]}
    return figures, device


def run_clpeak(program: str, device: dict[str, Any]) -> Figures:
    gpu = device["kind"] == "gpu"
    command = [
        program,
        "-p",
        str(device["platform_index"]),
        "-d",
        str(device["device_index"]),
        "--use-event-timer",
    ]
    output, seconds = timed_output(
        [*command, "--global-bandwidth", "--compute-sp", *["--transfer-bandwidth"] * gpu]
    )
    rates = [float(rate) for rate in re.findall(r"float\d* +: ([\d.]+)", output)]
    figures = {"bandwidth": max(rates[:5]), "fp32": max(rates[5:]), "seconds": seconds}
    if gpu:
        # Mapping is where clpeak's transfers reach pinned memory.
        read, write = re.findall(r"enqueue(?:MapBuffer|Unmap)\(.*: ([\d.]+)", output)
        figures |= {"pinned read": float(read), "pinned write": float(write)}
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--tickproof", default="build/tickproof")
    parser.add_argument("--clpeak", default="clpeak")
    options = parser.parse_args()
    pairs = []
    for _ in range(options.runs):
        figures, device = run_tickproof(options.tickproof)
        pairs.append((figures, run_clpeak(options.clpeak, device)))
    print(f"{device['name']}\n{'':14}{'tickproof':>12}{'clpeak':>12}{'ratio':>8}")
    for name in figures:
        ours, theirs = (statistics.median(pair[side][name] for pair in pairs) for side in (0, 1))
        print(f"{name:14}{ours:12.2f}{theirs:12.2f}{ours / theirs:8.3f}")


if __name__ == "__main__":
    main()

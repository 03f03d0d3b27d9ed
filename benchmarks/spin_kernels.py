"""Accuracy and time to an answer for kernels that spin on an NVIDIA GPU's clock, beside Google Benchmark."""

import argparse
import json
import tempfile
from pathlib import Path

from common import JUDGED, CannotRun, Failed, at_least, exit_with, program, run

SPIN = Path(__file__).resolve().parent / "spin"
# By the length in ns: the largest error, and the widest 95% interval.
LIMITS = {10_000: (0.02, 0.02), 100_000: (0.003, 0.005), 1_000_000: (0.001, 0.005)}
LENGTHS_NS = (1_000, *LIMITS)
MOST_SECONDS = 4
FEWEST_PROCESSES = 5
LEAST_SHARE_OF_RUNS = 0.8


def run_google_benchmark() -> dict[int, float]:
    """Prints its errors with default settings, and returns each kernel's time on its own clock."""
    own_ns: dict[int, float] = {}
    for timer in ("host", "event", "package"):
        options = ["--benchmark_format=json", f"--benchmark_filter={timer}"]
        try:
            finished = run([program("spin_google"), SPIN / "spin.cl", *options])
        except Failed as failure:
            raise CannotRun(str(failure).strip()) from failure
        rows = dict(zip(LENGTHS_NS, json.loads(finished.output)["benchmarks"], strict=True))
        own_ns = {length: row["own_ns"] for length, row in rows.items()}
        errors = [row.get("corrected_ns", row["real_time"]) / row["own_ns"] - 1 for row in rows.values()]
        cells = "".join(f"{error:>+19.3%}" for error in errors)
        print(f"{'GB ' + timer:<11}{cells}{finished.seconds:7.2f} s")
    return own_ns


def run_tickproof(folder: Path, own_ns: dict[int, float]) -> bool:
    command = [program(), "run", "--workload", SPIN / "spin.toml", "--no-report", "--json", "--out", folder]
    finished = run([str(word) for word in command], JUDGED)
    findings = {finding["id"]: finding for finding in json.loads(finished.output)["findings"]}
    jobs = json.loads((folder / "manifest.json").read_text())["jobs"]
    met = finished.seconds <= MOST_SECONDS and all(job["processes"] >= FEWEST_PROCESSES for job in jobs)
    cells = ""
    for length, truth in own_ns.items():
        time = findings[f"user/{length}/warm/corrected"]
        if time["interval"] is None:
            raise Failed(time["summary"])
        error, margin = time["value"] / truth - 1, (time["interval"][1] - time["value"]) / truth
        cells += f"{f'{error:+.3%} ±{margin:.3%}':>19}"
        if length in LIMITS:
            met &= abs(error) <= LIMITS[length][0] and margin <= LIMITS[length][1]
        met &= "incomplete" not in time
    print(f"{folder.name:<11}{cells}{finished.seconds:7.2f} s  {'met' if met else 'missed'}", flush=True)
    return met


def main() -> list[bool]:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=10)
    parser.add_argument("--keep", type=Path, help="a folder for the runs")
    options = parser.parse_args()
    print(f"{'Error at':<11}" + "".join(f"{length / 1000:>16g} µs" for length in LENGTHS_NS))
    own_ns = run_google_benchmark()
    with tempfile.TemporaryDirectory() as scratch:
        folders = [(options.keep or Path(scratch)) / f"run{n + 1}" for n in range(options.runs)]
        met = [run_tickproof(folder, own_ns) for folder in folders]
        drawing = run([program(), "report", folders[-1]], JUDGED)
    print(f"Drawing the report takes a further {drawing.seconds:.2f} s.")
    return [at_least("Share of runs within every limit", sum(met) / len(met), LEAST_SHARE_OF_RUNS)]


if __name__ == "__main__":
    exit_with(main)

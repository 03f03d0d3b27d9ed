"""`run --workload` on an NVIDIA GPU: accuracy, speed, what --versus can show, and a sweep's winner."""

import argparse
import json
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, median
from typing import Any

from common import JUDGED, REPOSITORY, CannotRun, at_least, at_most, exit_with, program, run

SPANS = Path(__file__).resolve().parent / "spans"
MOST_OF_RUNS = 0.9
TRUTH_PROCESSES = 4
PARTS = ("accuracy", "speed", "versus", "tuning")

Findings = dict[str, Any]


@dataclass
class Bench:
    api: str
    runs: int
    folder: Path

    def measure(self, name: str, *options: str | Path) -> tuple[Findings, float]:
        out = self.folder / f"{self.api}-{name}"
        finished = run(
            [program(), "run", "--api", self.api, "--no-report", "--json", "--out", out, *options], JUDGED
        )
        return {
            finding["id"]: finding for finding in json.loads(finished.output)["findings"]
        }, finished.seconds

    def spans_ns(self, workload: Path) -> dict[str, float]:
        """Means over processes, since each places its buffers anew."""
        outputs = [
            run([program("kernel_span"), self.api, workload], (0, 3)).output for _ in range(TRUTH_PROCESSES)
        ]
        if not all(outputs):
            raise CannotRun(f"no NVIDIA GPU runs {workload.name} under {self.api}")
        spans = [json.loads(output) for output in outputs]
        return {point: fmean(one[point] for one in spans) for point in spans[0]}

    def accuracy(self) -> list[bool]:
        truths = {
            f"user/{workload.stem}/{point}/warm/corrected": span
            for workload in sorted(SPANS.glob("*.toml"))
            for point, span in self.spans_ns(workload).items()
        }
        runs = [self.measure(f"spans{number}", "--workload", SPANS)[0] for number in range(self.runs)]
        results, held = [], []
        for name, truth in truths.items():
            errors = [findings[name]["value"] / truth - 1 for findings in runs]
            held += [
                findings[name]["interval"][0] <= truth <= findings[name]["interval"][1] for findings in runs
            ]
            limit = 0.002 if truth >= 100_000 else 0.01
            off_by = f"{min(errors):+.2%} to {max(errors):+.2%}"
            label = f"{name}, {truth:.0f} ns, off by {off_by}; share within {limit:.1%}"
            results.append(
                at_least(label, sum(abs(error) <= limit for error in errors) / self.runs, MOST_OF_RUNS)
            )
        return [*results, at_least("Share of intervals that hold the truth", sum(held) / len(held), 0.9)]

    def speed(self) -> list[bool]:
        spin = SPANS.parent / "spin" / "spin.toml"
        seconds = [
            self.measure(f"spin{number}", "--workload", spin)[1] for number in range(min(self.runs, 5))
        ]
        return [at_most("Four durations from five processes", median(seconds), 3, " s")]

    def versus(self) -> list[bool]:
        files = Path(shutil.copytree(SPANS, self.folder / f"{self.api}-files"))
        text = (SPANS / "converge.toml").read_text().replace("[400, 3500]", "[3200]")
        (files / "a.toml").write_text(text)
        (files / "b.toml").write_text(text.replace('value = "size"', 'value = "size + 32"'))
        truth = self.spans_ns(files / "b.toml")["3200"] / self.spans_ns(files / "a.toml")["3200"]
        shares, seconds = {}, []
        for other in "ab":
            options: list[str | Path] = ["--workload", files / "a.toml", "--versus", files / f"{other}.toml"]
            tries = [self.measure(f"versus-{other}{number}", *options) for number in range(self.runs)]
            shares[other] = sum(found["user/3200/warm/ratio"]["different"] for found, _ in tries) / self.runs
            seconds += [time for _, time in tries]
        return [
            at_least(f"Share of tries that show a ratio of {truth:.4f}", shares["b"], MOST_OF_RUNS),
            at_most("Share that call a kernel different from itself", shares["a"], 1 - MOST_OF_RUNS + 1e-9),
            at_most("The longest try", max(seconds), 5, " s"),
        ]

    def tuning(self) -> list[bool]:
        example = REPOSITORY / "examples" / "product.toml"
        sweeps = [
            self.measure(f"product{number}", "--workload", example) for number in range((self.runs + 1) // 2)
        ]
        winners = {f"user/{found['user/768/winner']['point']}/warm/corrected" for found, _ in sweeps}
        agreed = [all("rank" in found[winner] for winner in winners) for found, _ in sweeps]
        return [
            at_least(
                f"Share of sweeps with {' and '.join(sorted(winners))} first or tied",
                sum(agreed) / len(agreed),
                1,
            ),
            at_most("The longest sweep", max(seconds for _, seconds in sweeps), 30, " s"),
        ]


def main() -> list[bool]:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=10)
    parser.add_argument("--api", choices=["opencl", "cuda"], action="append")
    parser.add_argument("--part", choices=PARTS, action="append")
    parser.add_argument("--keep", type=Path, help="a folder for the runs")
    options = parser.parse_args()
    results = []
    with tempfile.TemporaryDirectory() as scratch:
        for api in options.api or ["opencl", "cuda"]:
            print(f"Under {api}:")
            bench = Bench(api, options.runs, options.keep or Path(scratch))
            for part in options.part or PARTS:
                results += getattr(bench, part)()
    return results


if __name__ == "__main__":
    exit_with(main)

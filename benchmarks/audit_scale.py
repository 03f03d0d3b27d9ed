"""Times `tickproof audit` on 100,000 and on a million samples."""

import json
import random
import tempfile
from pathlib import Path

from common import at_most, exit_with, program, run

SIZES = (100_000, 1_000_000)
LONGEST_S = 5.0
STEEPEST_GROWTH = 15.0
MODES: dict[str, list[str]] = {"verdict": ["--no-report"], "with report": []}


def timings_us(count: int) -> list[float]:
    """Skewed noise with a warm-up, a recurring stall and a change of level, so that every judge has work."""
    source = random.Random(count)
    values = [100 * source.lognormvariate(0, 0.02) for _ in range(count)]
    for index in range(count):
        values[index] *= (2 if index < 50 else 1) * (3 if index % 64 == 63 else 1)
        values[index] *= 1.2 if index > 0.6 * count else 1
    return [round(value, 3) for value in values]


def seconds_to_audit(file: Path, options: list[str]) -> float:
    with tempfile.TemporaryDirectory() as out:
        return run([program(), "audit", file, "--out", out, *options]).seconds


def main() -> list[bool]:
    results = []
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for size in SIZES:
            values = timings_us(size)
            rows = "".join(f"{index},{value}\n" for index, value in enumerate(values))
            (folder / f"{size}.csv").write_text("run,time_us\n" + rows)
            (folder / f"{size}.json").write_text(json.dumps(values))
        for kind in ("csv", "json"):
            for label, options in MODES.items():
                small, large = (seconds_to_audit(folder / f"{size}.{kind}", options) for size in SIZES)
                results += [
                    at_most(f"{kind}, {label}, a million samples", large, LONGEST_S, " s"),
                    at_most(f"  over the {small:.2f} s of a tenth", large / small, STEEPEST_GROWTH, " times"),
                ]
    return results


if __name__ == "__main__":
    exit_with(main)

"""Times `tickproof audit` on 100,000 and on a million samples. Exits with 1 when it misses a target."""

import argparse
import json
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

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


def seconds_to_audit(program: Path, file: Path, options: list[str]) -> float:
    with tempfile.TemporaryDirectory() as out:
        start = time.perf_counter()
        subprocess.run([program, "audit", file, "--out", out, *options], check=True, capture_output=True)
        return time.perf_counter() - start


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="the tickproof program")
    program = parser.parse_args().program
    met = True
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for size in SIZES:
            values = timings_us(size)
            rows = "".join(f"{index},{value}\n" for index, value in enumerate(values))
            (folder / f"{size}.csv").write_text("run,time_us\n" + rows)
            (folder / f"{size}.json").write_text(json.dumps(values))
        for kind in ("csv", "json"):
            for label, options in MODES.items():
                small, large = (
                    seconds_to_audit(program, folder / f"{size}.{kind}", options) for size in SIZES
                )
                print(f"{kind:5}{label:12}{small:6.2f} s {large:6.2f} s {large / small:5.1f} times")
                met = met and large < LONGEST_S and large / small <= STEEPEST_GROWTH
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())

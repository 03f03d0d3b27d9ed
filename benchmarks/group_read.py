"""What a read of a counter group costs, against a bare read(), from the Google Benchmark program."""

import json

from common import CannotRun, at_most, exit_with, program, run

MOST_RATIO = 1.1
FLAGS = ["--benchmark_format=json", "--benchmark_repetitions=10", "--benchmark_min_time=0.3"]


def main() -> list[bool]:
    rows = json.loads(run([program("group_read_benchmark"), *FLAGS]).output)["benchmarks"]
    for name, reason in {
        row["run_name"]: row["error_message"] for row in rows if "error_message" in row
    }.items():
        print(f"{name}: not run, because {reason}")
    medians = [row for row in rows if row.get("aggregate_name") == "median"]
    if not medians:
        raise CannotRun("no event can be counted")
    return [
        at_most(
            f"{row['run_name']}, {row['tickproof_ns']:.0f} ns over a bare {row['bare_ns']:.0f} ns",
            row["ratio"],
            MOST_RATIO,
        )
        for row in medians
    ]


if __name__ == "__main__":
    exit_with(main)

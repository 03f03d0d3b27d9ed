"""Builds and runs the benchmarks. Each prints its figures beside their targets."""

import argparse
import os
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from common import BUILD_VARIABLE, REPOSITORY, CannotRun, Command, Outcome, build_folder, program


@dataclass(frozen=True)
class Benchmark:
    """benchmarks/NAME.py where there is one, and otherwise the built program NAME."""

    name: str
    builds: Sequence[str] = ("tickproof",)
    reads: str = ""  # the option that names the stored runs which it takes as arguments
    least_runs: int = 1
    most_runs: int | None = 1
    takes_a_night: bool = False  # beside those, where one is named


BENCHMARKS = [
    Benchmark("spin_kernels", builds=["tickproof", "spin_google"]),
    Benchmark("own_kernels", builds=["tickproof", "kernel_span"]),
    Benchmark("python_timers", builds=["tickproof_python"]),
    Benchmark("bare_loop", builds=["bare_loop"]),
    Benchmark("quick_time"),
    Benchmark("chance_costs", builds=["chance_costs"]),
    Benchmark("group_read", builds=["group_read_benchmark"]),
    Benchmark("trace_overhead", builds=["trace_overhead"]),
    Benchmark("trace_cuda", builds=["tickproof", "cuda_reference"]),
    Benchmark("against_clpeak"),
    Benchmark("against_cuda", builds=["tickproof", "cuda_reference"]),
    Benchmark("alone_against_alone", builds=["alone_against_alone"]),
    Benchmark("audit_scale"),
    Benchmark("judge_scale", reads="nightly"),
    Benchmark("fleet_scale", builds=["fleet_scale"], reads="quick"),
    Benchmark(
        "comparison_rates",
        builds=["comparison_rates"],
        reads="quick",
        least_runs=3,
        most_runs=None,
        takes_a_night=True,
    ),
]
WORST_FIRST = (Outcome.FAILED, Outcome.MISSED, Outcome.NOT_RUN, Outcome.MET)


def build(targets: set[str]) -> bool:
    folder = build_folder()
    steps: list[Command] = [
        [REPOSITORY / "scripts/setup", "test"],
        ["cmake", "-S", REPOSITORY, "-B", folder, "-DTICKPROOF_TESTS=ON", "--log-level=WARNING"],
        [
            "cmake",
            "--build",
            folder,
            "--parallel",
            str(len(os.sched_getaffinity(0))),
            "--target",
            *sorted(targets),
        ],
    ]
    return all(subprocess.run(step, stdout=sys.stderr).returncode == 0 for step in steps)


def command_of(benchmark: Benchmark, options: argparse.Namespace) -> Command:
    runs = getattr(options, benchmark.reads, [])
    if benchmark.reads and len(runs) < benchmark.least_runs:
        raise CannotRun(f"it needs stored runs; name {benchmark.least_runs} with --{benchmark.reads}")
    script = Path(__file__).with_name(f"{benchmark.name}.py")
    start: Command = [sys.executable, script] if script.exists() else [program(benchmark.name)]
    night = ["--nightly", *options.nightly] if benchmark.takes_a_night and options.nightly else []
    return [*start, *runs[: benchmark.most_runs], *night]


def outcome_of(benchmark: Benchmark, options: argparse.Namespace) -> Outcome:
    print(f"\n== {benchmark.name}", flush=True)
    try:
        code = subprocess.run(command_of(benchmark, options)).returncode
    except CannotRun as reason:
        print(f"Not run: {reason}.")
        return Outcome.NOT_RUN
    return Outcome(code) if code in WORST_FIRST else Outcome.FAILED


def main() -> Outcome:
    known = {benchmark.name: benchmark for benchmark in BENCHMARKS}
    parser = argparse.ArgumentParser(
        prog="scripts/benchmark",
        description=__doc__,
        epilog="Exits with 2 if one failed, else 1 if a target was missed, else 3 if one could not run here.",
    )
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"only these, of: {', '.join(known)}")
    parser.add_argument(
        "--prebuilt", metavar="DIR", help="build nothing, and take the programs from this folder"
    )
    parser.add_argument("--nightly", nargs=1, default=[], metavar="RUN", help="a run of the nightly profile")
    parser.add_argument(
        "--quick", nargs="+", default=[], metavar="RUN", help="quick runs of one unchanged machine"
    )
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in known]:
        parser.error(f"there is no benchmark {unknown[0]}; choose from {', '.join(known)}")
    chosen = [known[name] for name in options.names or known]

    if options.prebuilt:
        os.environ[BUILD_VARIABLE] = options.prebuilt
    elif not build({target for benchmark in chosen for target in benchmark.builds}):
        return Outcome.FAILED
    outcomes = {benchmark.name: outcome_of(benchmark, options) for benchmark in chosen}
    print()
    for name, outcome in outcomes.items():
        print(f"{name:24}{outcome.name.lower().replace('_', ' ')}")
    return min(outcomes.values(), key=WORST_FIRST.index)


if __name__ == "__main__":
    sys.exit(main())

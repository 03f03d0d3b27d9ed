"""What the benchmarks share: where the programs are, what a command costs, and whether a target is met."""

import enum
import os
import subprocess
import sys
import tempfile
import time
import traceback
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

REPOSITORY = Path(__file__).resolve().parent.parent
BUILD_VARIABLE = "TICKPROOF_BUILD"
# tickproof's exit codes for pass, fail and inconclusive. A device's fault does not void a benchmark.
JUDGED = (0, 1, 3)

Command = Sequence[str | Path]


class Outcome(enum.IntEnum):
    """Every benchmark's exit code."""

    MET = 0
    MISSED = 1
    FAILED = 2
    NOT_RUN = 3


class CannotRun(Exception):
    """This machine lacks something that the benchmark needs."""


class Failed(Exception):
    """A command that the benchmark runs went wrong."""


def build_folder() -> Path:
    return Path(os.environ.get(BUILD_VARIABLE, REPOSITORY / "build")).resolve()


def program(name: str = "tickproof") -> Path:
    path = build_folder() / name
    if not path.exists():
        raise CannotRun(f"there is no {path}; build it, or set {BUILD_VARIABLE} to a folder that has it")
    return path


@dataclass(frozen=True)
class Finished:
    output: str
    seconds: float
    peak_mib: float  # of the largest process, the caller at the start included


def run(command: Command, accepted: Container[int] = (0,)) -> Finished:
    """Runs the command to its end. Raises Failed unless its exit code is an accepted one."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        begin = time.perf_counter()
        child = subprocess.Popen(command, stdout=output, stderr=errors)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - begin
        child.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if child.returncode not in accepted:
            raise Failed(f"{command[0]} ended with {child.returncode}:\n{errors.read()}")
        return Finished(output.read(), seconds, usage.ru_maxrss / 1024)


def at_most(label: str, value: float, limit: float, unit: str = "") -> bool:
    return report(f"{label}: {value:.4g}{unit}", f"at most {limit:g}{unit}", value <= limit)


def at_least(label: str, value: float, limit: float, unit: str = "") -> bool:
    return report(f"{label}: {value:.4g}{unit}", f"at least {limit:g}{unit}", value >= limit)


def report(figure: str, target: str, met: bool) -> bool:
    print(f"{figure}; target {target}: {'met' if met else 'missed'}", flush=True)
    return met


def exit_with(benchmark: Callable[[], Sequence[bool]]) -> NoReturn:
    """Runs a benchmark, which returns whether it met each of its targets."""
    try:
        results = benchmark()
        sys.exit(Outcome.MET if results and all(results) else Outcome.MISSED)
    except CannotRun as reason:
        print(f"Not run: {reason}.")
        sys.exit(Outcome.NOT_RUN)
    except (Failed, OSError) as failure:
        print(failure, file=sys.stderr)
    except Exception:
        traceback.print_exc()  # Python's own exit code would read as a missed target
    sys.exit(Outcome.FAILED)

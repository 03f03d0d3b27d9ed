"""`tickproof.bench` beside the timers that Python programs use, against kernels' own spans."""

import argparse
import importlib
import importlib.util
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

from common import CannotRun, at_least, at_most, exit_with, program, report

FRAMEWORKS = ("torch", "triton", "cupy")
LONG_S = 90e-6  # from here on a kernel counts as one of 100 µs
MOST_SHORT_ERROR_PERCENT = 2
MOST_LONG_ERROR_PERCENT = 0.3
MOST_SECONDS = 0.1
RIVALS = ("triton do_bench", "triton do_bench_cudagraph", "torch.profiler")

Timer = Callable[[Callable[[], Any]], float]


def popular_timers() -> dict[str, Timer]:
    """Each gives seconds."""
    import torch
    import torch.utils.benchmark
    import triton.testing
    from cupyx.profiler import benchmark

    def profiled(function: Callable[[], Any], calls: int = 50) -> float:
        with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
            for _ in range(calls):
                function()
            torch.cuda.synchronize()
        kernels = [event for event in profile.events() if event.device_type == torch.autograd.DeviceType.CUDA]
        return 1e-6 * float(statistics.median(event.device_time for event in kernels))

    def torch_timer(function: Callable[[], Any]) -> float:
        return float(torch.utils.benchmark.Timer("f()", globals={"f": function}).blocked_autorange().median)

    return {
        "cupyx.profiler.benchmark": lambda f: float(
            statistics.median(benchmark(f, n_repeat=200).gpu_times[0])
        ),
        "torch.utils.benchmark": torch_timer,
        "triton do_bench": lambda f: 1e-3 * float(triton.testing.do_bench(f, return_mode="median")),
        "triton do_bench_cudagraph": lambda f: 1e-3 * float(triton.testing.do_bench_cudagraph(f)),
        "torch.profiler": profiled,
    }


def against_spans(tickproof: Any, name: str, kernel: Any, timers: dict[str, Timer], tries: int) -> list[bool]:
    """`setup` leaves out the calls in a row, so that the truth is of the calls that were timed."""
    kernel()
    errors, seconds, held = [], [], []
    for _ in range(tries):
        begin = time.perf_counter()
        timing = tickproof.bench(kernel, setup=lambda: None)
        seconds.append(time.perf_counter() - begin)
        truth = kernel.take_truth_s()
        errors.append(100 * (timing.time / truth - 1))
        held.append(timing.interval[0] <= truth <= timing.interval[1])
    theirs = {rival: 100 * (timers[rival](kernel) / kernel.take_truth_s() - 1) for rival in RIVALS}
    print(
        f"\n{name}, {1e6 * truth:.2f} µs: "
        + ", ".join(f"{rival} {error:+.2f}%" for rival, error in theirs.items())
    )
    limit = MOST_LONG_ERROR_PERCENT if truth > LONG_S else MOST_SHORT_ERROR_PERCENT
    sizes = [abs(error) for error in errors]
    ours = statistics.median(sizes)
    results = [
        at_most(
            f"  {tries} errors from {min(errors):+.3f}% to {max(errors):+.3f}%; the worst",
            max(sizes),
            limit,
            "%",
        ),
        report(
            f"  Median error: {ours:.3f}%", "the least", ours < min(abs(error) for error in theirs.values())
        ),
        at_least("  Intervals that hold the truth", 100 * statistics.fmean(held), 90, "%"),
    ]
    return results + (
        [at_most("  Time to answer", max(seconds), MOST_SECONDS, " s")] if truth < 110e-6 else []
    )


def main() -> list[bool]:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tries", type=int, default=20)
    tries = parser.parse_args().tries
    if missing := [name for name in FRAMEWORKS if importlib.util.find_spec(name) is None]:
        raise CannotRun(f"this Python lacks {', '.join(missing)}")
    sys.path.insert(0, str(program("python")))
    import python_kernels as kernels
    import tickproof

    print(", ".join(f"{name} {importlib.import_module(name).__version__}" for name in FRAMEWORKS))
    timers = popular_timers()
    print(tickproof.bench(kernels.spin(10e-6)))
    results = []
    for name, kernel in {
        "Spin": kernels.spin(10e-6),
        "Longer spin": kernels.spin(100e-6),
        "Longest spin": kernels.spin(1e-3),
        "Copy of 32 MiB": kernels.copy(32),
        "Copy of 256 MiB": kernels.copy(256),
        "Triton kernel": kernels.triton_iteration(150),
        "Longer Triton kernel": kernels.triton_iteration(2000),
    }.items():
        results += against_spans(tickproof, name, kernel, timers, tries)

    pair = {"shorter": kernels.spin(20e-6), "longer": kernels.spin(20.4e-6)}
    right = [tickproof.compare(pair).fastest == ("shorter",) for _ in range(tries)]
    results.append(
        at_least("\nKernels 2% apart at 20 µs, ordered rightly", 100 * statistics.fmean(right), 95, "%")
    )

    for name, timer in (timers | {"tickproof.bench": tickproof.bench}).items():
        print(f"\n{name}: {tickproof.grade(timer)}")
    return results


if __name__ == "__main__":
    exit_with(main)

"""Timing functions: `bench`, `compare` and `do_bench`."""

import math
import statistics
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from . import native
from .errors import UntrustedTime
from .native import NS
from .queues import Queue, choose_queue
from .results import Comparison, Ratio, Reason, Timing

Function = Callable[[], Any]

# For each function. With the checks, a kernel of up to 100 µs is then answered within 0.1 s.
WARMUP_S = 0.005
BUDGET_S = 0.05
TIME_LIMIT_S = 10.0


def _require_positive(**values: float | None) -> None:
    for name, value in values.items():
        if value is not None and not 0 < value < math.inf:
            raise ValueError(f"{name} must be a number above zero, not {value!r}")


def _seconds(ns: float | None) -> float:
    return math.nan if ns is None else ns * NS


def _timing(
    answer: dict[str, Any], number: int, cold: bool, size: float | None = None, flops: float | None = None
) -> Timing:
    found = answer["times"][number]
    time = _seconds(found["time_ns"])
    low, high = map(_seconds, found["interval_ns"] or (None, None))
    return Timing(
        time=time,
        interval=(low, high),
        raw=_seconds(found["raw_ns"]),
        bias=_seconds(found["bias_ns"]),
        samples=tuple(map(_seconds, found["samples_ns"])),
        discarded=found["discarded"],
        timer=found["timer"],
        verdict=found["grade"],
        reasons=tuple(Reason(reason["id"], reason["grade"], reason["text"]) for reason in found["reasons"]),
        unchecked=tuple(found["unchecked"]),
        host_time=_seconds(found["call_ns"]),
        stream_time=None if found["in_stream_ns"] is None else found["in_stream_ns"] * NS,
        bytes_per_second=size / time if size and low > 0 else None,
        flops_per_second=flops / time if flops and low > 0 else None,
        cold=cold,
        device=answer["device"],
        driver=answer["driver"],
    )


def _sample(
    functions: Sequence[Function],
    queue: Queue,
    setup: Function | None,
    cold: bool,
    precision: float | None = None,
    time_limit: float = TIME_LIMIT_S,
    warmup_s: float = WARMUP_S,
    budget_s: float = BUDGET_S,
) -> dict[str, Any]:
    for function in [*functions, setup or print]:
        if not callable(function):
            raise TypeError(
                f"a {type(function).__name__} cannot be called; give a function, as in lambda: f(x)"
            )
    _require_positive(precision=precision, time_limit=time_limit)

    def call(number: int) -> list[Any]:
        if number != native.SETUP:
            return queue.events_of(functions[number]())
        assert setup is not None
        setup()
        return []

    return native.run(
        "bench",
        queue,
        call,
        functions=len(functions),
        has_setup=setup is not None,
        cold=bool(cold),
        warmup_ns=warmup_s / NS,
        budget_ns=budget_s / NS,
        precision=float(precision or 0) / 100,
        time_limit_ns=time_limit / NS,
    )


def bench(
    fn: Function,
    *,
    queue: Any = None,
    stream: Any = None,
    cold: bool = False,
    setup: Function | None = None,
    precision: float | None = None,
    time_limit: float = TIME_LIMIT_S,
    bytes: float | None = None,
    flops: float | None = None,
) -> Timing:
    """Times the work that `fn()` puts on the current CUDA stream of PyTorch or CuPy.

    queue: a PyOpenCL queue to time on instead; `fn` then returns its event or events.
    stream: a CUDA stream other than the current one.
    cold: empty the device's caches before each call.
    setup: runs before each call, untimed.
    precision: sample until the interval is within this many percent either way, or `time_limit` seconds end.
    bytes, flops: the work of one call, for rates.
    """
    _require_positive(bytes=bytes, flops=flops)
    answer = _sample([fn], choose_queue(queue, stream), setup, cold, precision, time_limit)
    return _timing(answer, 0, cold, bytes, flops)


def _named(functions: Sequence[Function | Mapping[str, Function]]) -> Mapping[str, Any]:
    if len(functions) == 1 and isinstance(functions[0], Mapping):
        return {str(name): function for name, function in functions[0].items()}
    names = [getattr(function, "__name__", "") for function in functions]
    if len(set(names)) < len(names) or not all(name.isidentifier() for name in names):
        names = [f"#{number + 1}" for number in range(len(names))]
    return dict(zip(names, functions))


def compare(
    *functions: Function | Mapping[str, Function],
    queue: Any = None,
    stream: Any = None,
    cold: bool = False,
    setup: Function | None = None,
    precision: float | None = None,
    time_limit: float = TIME_LIMIT_S,
    bytes: float | None = None,
    flops: float | None = None,
) -> Comparison:
    """Times two or more functions, or a dict of them by name, in turns. The options are those of `bench`."""
    named = _named(functions)
    if len(named) < 2:
        raise TypeError("compare takes two or more functions, or a dict of them")
    _require_positive(bytes=bytes, flops=flops)
    answer = _sample(list(named.values()), choose_queue(queue, stream), setup, cold, precision, time_limit)
    names = list(named)
    timings = {name: _timing(answer, number, cold, bytes, flops) for number, name in enumerate(names)}

    def ratio(above: str, below: str) -> Ratio | None:
        found = answer["ratios"][names.index(above) * len(names) + names.index(below)]
        if found is None or math.isnan(timings[above].time + timings[below].time):
            return None
        low, high = found["interval"]
        return Ratio(found["value"], (low, high), found["different"])

    def is_slower(name: str, best: str) -> bool:
        if (found := ratio(name, best)) is None:
            return timings[name].interval[0] > timings[best].interval[1]
        return found.different and found.value > 1

    fastest = []
    if all(timing.verdict != "untrusted" for timing in timings.values()):
        fastest = [name for name in names if not any(is_slower(name, other) for other in names)]
    return Comparison(timings, {name: ratio(name, names[0]) for name in names}, tuple(fastest))


_SUMMARIES: dict[str, Callable[[list[float]], Any]] = {
    "min": min,
    "max": max,
    "mean": statistics.fmean,
    "median": statistics.median,
    "all": list,
}
# The other reasons are those of any short kernel, and would warn for most of an autotuner's settings.
_WARNED = ("ungated", "throttled")


def do_bench(
    fn: Function,
    warmup: float = 25,
    rep: float = 100,
    grad_to_none: Iterable[Any] | None = None,
    quantiles: Sequence[float] | None = None,
    return_mode: str = "mean",
) -> Any:
    """In place of `triton.testing.do_bench`: milliseconds, with cold caches, and without the timer's bias.

    A time that cannot be trusted comes with an `UntrustedTime` warning. One that is wrong, since it leaves
    work out, is infinite, so that no autotuner chooses it.
    """
    if return_mode not in _SUMMARIES:
        raise ValueError(f"return_mode must be one of {', '.join(_SUMMARIES)}, not {return_mode!r}")
    if quantiles is not None and not all(0 <= share <= 1 for share in quantiles):
        raise ValueError(f"quantiles must be from 0 to 1, not {quantiles!r}")
    tensors = list(grad_to_none if grad_to_none is not None else ())

    def drop_gradients() -> None:
        for tensor in tensors:
            tensor.grad = None

    answer = _sample(
        [fn], choose_queue(None, None), drop_gradients, cold=True, warmup_s=warmup / 1e3, budget_s=rep / 1e3
    )
    timing = _timing(answer, 0, cold=True)
    for reason in timing.reasons:
        if reason.verdict == "untrusted" or reason.id in _WARNED:
            warnings.warn(f"{reason.id}: {reason.text}", UntrustedTime, stacklevel=2)
    omits_work = any(reason.id in ("no_work", "other_stream") for reason in timing.reasons)
    times_ms = [math.inf] if omits_work else [1e3 * sample for sample in timing.samples]
    if quantiles is None:
        return _SUMMARIES[return_mode](times_ms)
    found = [math.inf if omits_work else native.quantile(times_ms, share) for share in quantiles]
    return found[0] if len(found) == 1 else found

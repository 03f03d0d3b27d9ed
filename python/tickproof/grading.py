"""Grades the user's own timer on kernels of known length."""

import math
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, SupportsFloat

from . import native
from .display import UNITS, Displayed, Layout, show_time
from .native import NS
from .queues import Queue, choose_queue, stream_follower

Timer = Callable[[Callable[[], Any]], SupportsFloat]

SECONDS_IN = dict(UNITS) | {"us": 1e-6}
REPEATS = 3
# Beyond this, a display's watchdog may end the kernel.
LONGEST_S = 1.0


@dataclass(frozen=True)
class TimerReading:
    """At one duration, in seconds. `error` is a share of the truth: 0.37 reads 37% too long."""

    truth: float
    reading: float
    error_range: tuple[float, float]  # the lowest and the highest error of the tries

    @property
    def error(self) -> float:
        return self.reading / self.truth - 1


@dataclass(frozen=True, repr=False)
class Grades(Displayed):
    errors: tuple[TimerReading, ...]
    device: str
    driver: str

    def _layout(self) -> Layout:
        rows = [("kernel", "the timer reads", "error", "in all tries")]
        for row in self.errors:
            extremes = " to ".join(f"{error:+.2%}" for error in row.error_range)
            rows.append((show_time(row.truth, 4), show_time(row.reading, 4), f"{row.error:+.2%}", extremes))
        note = f"Each row is the middle one of {REPEATS} tries. A kernel's length is by its own clock."
        return Layout(
            f"The timer's errors on {self.device}, driver {self.driver}", rows, [note], has_header=True
        )


def _kernel(queue: Queue, follows_current_stream: bool) -> Callable[[], Any]:
    # A timer that captures a graph switches to a stream of its own.
    handle = stream_follower() if follows_current_stream else lambda: queue.handle

    def launch() -> Any:
        event = native.launch(handle())
        return event and sys.modules["pyopencl"].Event.from_int_ptr(event, retain=True)

    return launch


def grade(
    timer: Timer,
    *,
    unit: str = "s",
    durations: Sequence[float] = (10e-6, 100e-6, 1e-3),
    queue: Any = None,
    stream: Any = None,
) -> Grades:
    """Calls `timer(fn)`, where `fn()` launches a kernel of about each duration, in seconds.

    unit: of what the timer returns: "s", "ms", "us" or "ns".
    queue, stream: as for `bench`. With a queue, `fn` returns its event.
    """
    if unit not in SECONDS_IN:
        raise ValueError(f"unit must be s, ms, us or ns, not {unit!r}")
    if len(durations) == 0 or not all(0 < duration <= LONGEST_S for duration in durations):
        raise ValueError(f"durations are in seconds, above 0 and up to {LONGEST_S:g}, not {durations!r}")
    chosen = choose_queue(queue, stream)
    kernel = _kernel(chosen, queue is None and stream is None)
    readings: list[float] = []

    def call(_: int) -> list[Any]:
        reading = timer(kernel)
        if not hasattr(reading, "__float__") or math.isnan(reading):
            raise TypeError(f"the timer must return one time, in {unit}, not {reading!r}")
        readings.append(float(reading) * SECONDS_IN[unit])
        return []

    errors = []
    for duration in durations:
        tries = []
        for _ in range(REPEATS):
            answer = native.run("grade", chosen, call, length_ns=duration / NS)
            truth, reading = answer["length_ns"] * NS, readings.pop()
            tries.append((reading / truth - 1, truth, reading))
        tries.sort()
        _, truth, reading = tries[REPEATS // 2]
        errors.append(TimerReading(truth, reading, (tries[0][0], tries[-1][0])))
    return Grades(tuple(errors), answer["device"], answer["driver"])

"""What `bench` and `compare` give. All times are in seconds."""

import math
from dataclasses import dataclass
from typing import Literal

from .display import Displayed, Layout, show_number, show_time

Verdict = Literal["trusted", "limited", "untrusted"]
WORST_FIRST: tuple[Verdict, ...] = ("untrusted", "limited", "trusted")
ONE_PROCESS = "Intervals are 95%, and of this one process at this moment: a repeat may differ by more."
TIMERS = {"gated": "events behind a gate", "events": "plain events"}


@dataclass(frozen=True)
class Reason:
    """Why a time is not trusted. `text` also says what to do."""

    id: str
    verdict: Verdict
    text: str


@dataclass(frozen=True, repr=False)
class Timing(Displayed):
    """The device's time for one call, from its first instruction to its last. NaN if it launches nothing."""

    time: float
    interval: tuple[float, float]
    raw: float
    bias: float
    samples: tuple[float, ...]
    discarded: int
    timer: Literal["gated", "events"]
    verdict: Verdict
    reasons: tuple[Reason, ...]
    unchecked: tuple[str, ...]
    host_time: float
    stream_time: float | None
    bytes_per_second: float | None
    flops_per_second: float | None
    cold: bool
    device: str
    driver: str

    def __float__(self) -> float:
        return self.time

    def _shown_time(self) -> str:
        low, high = self.interval
        if math.isnan(self.time):
            return "no time"
        return (
            f"{show_time(self.time, 4)} ± {show_time(high - self.time, 2)}"
            if low
            else f"under {show_time(high)}"
        )

    def _rates(self) -> list[str]:
        rates = ((self.bytes_per_second, "GB/s"), (self.flops_per_second, "GFLOP/s"))
        return [f"{show_number(rate / 1e9)} {unit}" for rate, unit in rates if rate is not None]

    def _layout(self) -> Layout:
        rows = [("rate", ", ".join(self._rates()))] if self._rates() else []
        if not math.isnan(self.time):
            more = f"; {self.discarded} more waited for the device" if self.discarded else ""
            read = f"{TIMERS[self.timer]} read {show_time(self.raw, 4)}"
            rows += [
                ("timer", f"{read}, with a bias of {show_time(self.bias)}"),
                (
                    "samples",
                    f"{len(self.samples):,} calls with {'cold' if self.cold else 'warm'} caches{more}",
                ),
            ]
        in_stream = (
            "" if self.stream_time is None else f"; {show_time(self.stream_time)} for each of many in a row"
        )
        rows += [("host", f"{show_time(self.host_time)} in the call{in_stream}")]
        rows += [("device", f"{self.device}, driver {self.driver}")]
        rows += (
            [("unchecked", "this driver cannot show " + " or ".join(self.unchecked))]
            if self.unchecked
            else []
        )
        notes = [f"{reason.id}: {reason.text}" for reason in self.reasons]
        return Layout(f"{self._shown_time()}, {self.verdict}", rows, [*notes, ONE_PROCESS])


@dataclass(frozen=True)
class Ratio:
    """One function's time over another's. `different` says that the two are told apart."""

    value: float
    interval: tuple[float, float]
    different: bool

    def __str__(self) -> str:
        return f"{self.value:.4f} [{self.interval[0]:.4f}, {self.interval[1]:.4f}]"


@dataclass(frozen=True, repr=False)
class Comparison(Displayed):
    """By name, in the order given. `ratios` are over the first function; None where one has no time."""

    timings: dict[str, Timing]
    ratios: dict[str, Ratio | None]
    fastest: tuple[str, ...]  # all that could be the fastest; none if any time is untrusted

    @property
    def verdict(self) -> Verdict:
        return min((timing.verdict for timing in self.timings.values()), key=WORST_FIRST.index)

    def _layout(self) -> Layout:
        first = next(iter(self.timings))
        rows = [("function", "time", f"ratio to {first}", "verdict", "")]
        notes = []
        for name, timing in self.timings.items():
            ratio = "" if name == first else str(self.ratios[name] or "none")
            rows.append((name, timing._shown_time(), ratio, timing.verdict, ", ".join(timing._rates())))
            notes += [f"{name}, {reason.id}: {reason.text}" for reason in timing.reasons]
        if len(self.fastest) == 1:
            headline = f"{self.fastest[0]} is the fastest"
        else:
            headline = (
                f"{' and '.join(self.fastest)} are tied" if self.fastest else "No winner: a time is untrusted"
            )
        return Layout(headline, rows, [*notes, ONE_PROCESS], has_header=True)

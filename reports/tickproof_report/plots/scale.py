"""An axis with its limits and ticks, settled before anything is drawn."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from ..figure import Axis
from ..units import DIGITS, MOST_DIGITS, PREFIXES, show

Values = NDArray[np.float64]

PADDING = 0.04  # of the range, so that a marker at either end stays whole
NARROWEST = 1e-9  # of the magnitude; a smaller range is drawn as a constant
EXTREME = 1e100  # no reading is near it, and the arithmetic of an axis overflows far beyond it
LABEL_ERROR = 0.01  # of the distance between ticks
SECONDS_A_DAY = 86_400
LAST_DAY = 100_000  # since 1970; a date axis that reaches further is drawn as numbers


class Scale:
    """Spans the given values. A log axis with no positive value becomes a linear one."""

    def __init__(self, axis: Axis, data: Iterable[Sequence[float]], padding: float = PADDING) -> None:
        self.axis = axis
        values = np.concatenate([np.empty(0), *(np.asarray(part, dtype=float) for part in data)])
        self.log = axis.log and bool(((values > 1 / EXTREME) & (values < EXTREME)).any())
        values = self.shown(values)
        values = values[~np.isnan(values)]
        self.empty = not values.size
        self._counts = not axis.unit and bool((values == values.round()).all())
        ends = (0.0, 1.0) if self.empty else (values.min(), values.max())
        low, high = (float(self._forward(end)) for end in ends)
        if high - low > max(NARROWEST * max(abs(low), abs(high), self.log), 1 / EXTREME):
            room = padding * (high - low)
        elif axis.unit == "date":
            room = 1.5
        else:
            room = 0.5 if self.log else abs(high) / 10 if abs(high) > 1 / EXTREME else 1.0
        self.low, self.high = (10**end if self.log else end for end in (low - room, high + room))

    def _forward(self, values: Any) -> Any:
        return np.log10(values) if self.log else values

    def shown(self, values: Sequence[float] | Values) -> Values:
        """The values, with NaN for those that have no place on this axis."""
        array = np.asarray(values, dtype=float)
        return np.where((array > (1 / EXTREME if self.log else -EXTREME)) & (array < EXTREME), array, np.nan)

    def count_hidden(self, values: Sequence[float]) -> int:
        return int(np.isnan(self.shown(values)).sum() - np.isnan(np.asarray(values, dtype=float)).sum())

    def clamped(self, values: Sequence[float] | Values) -> Values:
        return np.clip(np.asarray(values, dtype=float), self.low, self.high)

    def fractions(self, values: Sequence[float] | Values) -> Values:
        """0 at the low end and 1 at the high end."""
        low, high = self._forward(self.low), self._forward(self.high)
        return np.asarray((self._forward(self.clamped(values)) - low) / (high - low), dtype=float)

    @property
    def title(self) -> str:
        """The unit goes here unless every tick carries it."""
        unit = "" if self._tick_unit or self.axis.unit in (self.axis.label, "date") else self.axis.unit
        remarks = ", ".join(filter(None, [unit, "log scale" if self.log else ""]))
        return f"{self.axis.label} ({remarks})" if self.axis.label and remarks else self.axis.label or remarks

    @property
    def _tick_unit(self) -> str:
        return self.axis.unit if self.axis.unit in (*PREFIXES, "%", "×") else ""

    def ticks(self, most: int) -> list[tuple[float, str]]:
        if self.empty:
            return []
        if self.axis.unit == "date" and 0 <= self.low and self.high < LAST_DAY:
            return self._date_ticks(most)
        values = (self._log_ticks(most) if self.log else []) or self._linear_ticks(most)
        # Enough digits that each label is its tick's value, not only near it.
        step = min(np.diff(values), default=self.high - self.low)
        needed = max((math.log10(abs(v) / (step * LABEL_ERROR)) for v in values if v), default=0.0)
        digits = min(max(DIGITS, math.ceil(needed)), MOST_DIGITS)
        return [(value, show(value, self._tick_unit, digits) if value else "0") for value in values]

    def _within(self, values: Iterable[float]) -> list[float]:
        slack = NARROWEST * (self.low if self.log else self.high - self.low)
        return [float(value) for value in values if self.low - slack <= value <= self.high + slack]

    def _date_ticks(self, most: int) -> list[tuple[float, str]]:
        """Values are days since 1970. Ticks fall on months, or on days or minutes in a shorter range."""
        span = self.high - self.low
        if span < 2:
            unit, spelling = "m", "%Y-%m-%d %H:%M"
        else:
            unit, spelling = ("D", "%Y-%m-%d") if span < 90 else ("M", "%Y-%m")
        low, high = (np.datetime64(round(end * SECONDS_A_DAY), "s") for end in (self.low, self.high))
        step = np.timedelta64(1, unit)
        moments = np.arange(low.astype(f"M8[{unit}]") + step, high.astype(f"M8[{unit}]") + step, step)
        moments = moments[:: math.ceil(len(moments) / most) or 1].astype("M8[s]")
        return [
            (int(moment.astype(int)) / SECONDS_A_DAY, f"{moment.item():{spelling}}") for moment in moments
        ]

    def _log_ticks(self, most: int) -> list[float]:
        """Empty where the range is too narrow for them."""
        base = 2.0 if self.axis.unit == "B" else 10.0
        powers = range(math.floor(math.log(self.low, base)), math.ceil(math.log(self.high, base)) + 1)
        for multiples in ((1, 2, 5), (1, 3)) if base == 10 else ():
            values = self._within(multiple * base**power for power in powers for multiple in multiples)
            if len(values) <= most and len(powers) <= 5:
                return values if len(values) >= 3 else []
        stride = math.ceil(len(self._within(base**power for power in powers)) / most) or 1
        values = self._within(base**power for power in powers if power % stride == 0)
        return values if len(values) >= 2 else []

    def _linear_ticks(self, most: int) -> list[float]:
        unit = 1.0
        while self.axis.unit == "B" and self.high - self.low >= 2048 * unit:
            unit *= 1024
        locator = MaxNLocator(max(most - 1, 1), steps=[1, 2, 5, 10], integer=self._counts)
        return self._within(tick * unit for tick in locator.tick_values(self.low / unit, self.high / unit))

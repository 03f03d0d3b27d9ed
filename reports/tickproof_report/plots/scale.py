"""The limits, ticks and title of an axis. They are settled before it is drawn, as the margins need them."""

import math
from collections.abc import Iterable, Sequence

import numpy as np
from matplotlib.axis import XAxis, YAxis
from matplotlib.colors import LogNorm, Normalize
from matplotlib.dates import AutoDateFormatter, AutoDateLocator, num2date
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator
from numpy.typing import ArrayLike, NDArray

from ..figure import Axis
from ..units import DIGITS, MOST_DIGITS, PREFIXES, show

Values = NDArray[np.float64]

PADDING = 0.04  # of the range, so that a marker at either end stays whole
NARROWEST = 1e-9  # of the magnitude; a smaller range is drawn as a constant
EXTREME = 1e100  # no reading is near it, and the arithmetic of an axis overflows far beyond it
LABEL_ERROR = 0.01  # of the distance between ticks
HALF_A_SECOND = 0.5 / 86_400  # in days
SHORTEST_DATE_AXIS = 5 / (24 * 60)  # in days; it has room for ticks on whole minutes
LAST_DAY = 100_000  # since 1970; a date axis that reaches further is drawn as numbers


class Scale:
    """Spans the given values. A log axis with no positive value becomes a linear one."""

    def __init__(self, axis: Axis, data: Iterable[Sequence[float]], padding: float = PADDING) -> None:
        self.axis = axis
        self.tick_unit = axis.unit if axis.unit in (*PREFIXES, "%", "×") else ""
        values = np.concatenate([np.empty(0), *data])
        self.log = axis.log and bool(((values > 1 / EXTREME) & (values < EXTREME)).any())
        values = values[~np.isnan(self.shown(values))]
        self.empty = not values.size
        self._counts = not axis.unit and bool((values == values.round()).all())
        ends = (0.0, 1.0) if self.empty else (values.min(), values.max())
        low, high = (math.log10(end) if self.log else float(end) for end in ends)
        is_date = axis.unit == "date" and not self.log and 0 < low and high < LAST_DAY
        # Within a day the ticks give the time alone, and the title the date.
        self._only_day = f"{num2date(low):%Y-%m-%d}" if is_date and low < high < math.floor(low) + 1 else ""
        if is_date and 0 < high - low < SHORTEST_DATE_AXIS:
            room = (SHORTEST_DATE_AXIS - (high - low)) / 2
        elif high - low > max(NARROWEST * max(abs(low), abs(high), self.log), 1 / EXTREME):
            room = padding * (high - low)
        elif axis.unit == "date":
            room = 1.5
        else:
            room = 0.5 if self.log else abs(high) / 10 if abs(high) > 1 / EXTREME else 1.0
        self.low, self.high = (10**end if self.log else end for end in (low - room, high + room))
        self.norm = (LogNorm if self.log else Normalize)(self.low, self.high)

    def shown(self, values: ArrayLike) -> Values:
        """The values, with NaN for those that have no place on this axis."""
        array = np.asarray(values, dtype=float)
        return np.where((array > (1 / EXTREME if self.log else -EXTREME)) & (array < EXTREME), array, np.nan)

    def count_hidden(self, values: ArrayLike) -> int:
        return int(np.isnan(self.shown(values)).sum() - np.isnan(values).sum())

    def clamped(self, values: ArrayLike) -> Values:
        return np.asarray(np.clip(values, self.low, self.high))

    def fractions(self, values: ArrayLike) -> Values:
        """0 at the low end and 1 at the high end."""
        return np.asarray(self.norm(self.clamped(values)).filled(np.nan))

    @property
    def title(self) -> str:
        """The unit goes here unless every tick carries it."""
        unit = "" if self.tick_unit or self.axis.unit in (self.axis.label, "date") else self.axis.unit
        remarks = ", ".join(filter(None, [unit, "log scale" if self.log else ""]))
        if self._only_day:
            return f"time on {self._only_day} (UTC)"
        return f"{self.axis.label} ({remarks})" if self.axis.label and remarks else self.axis.label or remarks

    def apply(self, axis: XAxis | YAxis, ticks: dict[float, str]) -> None:
        name = axis.axis_name
        axis.axes.set(
            **{f"{name}scale": "log" if self.log else "linear", f"{name}lim": (self.low, self.high)}
        )
        axis.set_minor_locator(NullLocator())
        axis.set_ticks(list(ticks), ticks.values())

    def ticks(self, most: int) -> dict[float, str]:
        if self.empty:
            return {}
        if self.axis.unit == "date" and 0 <= self.low and self.high < LAST_DAY:
            return self._date_ticks(most)
        values = (self._log_ticks(most) if self.log else []) or self._linear_ticks(most)
        # Enough digits that each label is its tick's value, not only near it.
        step = min(np.diff(values), default=self.high - self.low)
        needed = max((math.log10(abs(v) / (step * LABEL_ERROR)) for v in values if v), default=0.0)
        digits = min(max(DIGITS, math.ceil(needed)), MOST_DIGITS)
        return {value: show(value, self.tick_unit, digits) if value else "0" for value in values}

    def _within(self, values: Iterable[float]) -> list[float]:
        slack = NARROWEST * (self.low if self.log else self.high - self.low)
        return [float(value) for value in values if self.low - slack <= value <= self.high + slack]

    def _date_ticks(self, most: int) -> dict[float, str]:
        """Values are days since 1970, as matplotlib's dates are."""
        locator = AutoDateLocator(minticks=3)
        days = self._within(locator.tick_values(*num2date([self.low, self.high])))
        stride = math.ceil(len(days) / most) or 1
        # Of few ticks, the first lies so near the edge that its label may not fit.
        days = days[(len(days) - 1) % stride // 2 :: stride]
        if not self._only_day:
            return {day: AutoDateFormatter(locator)(day) for day in days}
        return {day: f"{num2date(day + HALF_A_SECOND):%H:%M}" for day in days}

    def _log_ticks(self, most: int) -> list[float]:
        """Empty where the range is too narrow for them."""
        if self.high < 4 * self.low:
            return []
        base = 2 if self.axis.unit == "B" else 10
        for multiples in ((1, 2, 5), (1, 3)) if base == 10 and self.high < 1e4 * self.low else ():
            values = self._within(LogLocator(base, multiples, numticks=99).tick_values(self.low, self.high))
            if len(values) <= most:
                return values if len(values) >= 3 else []
        values = self._within(LogLocator(base, numticks=most + 1).tick_values(self.low, self.high))
        return values if len(values) >= 2 else []

    def _linear_ticks(self, most: int) -> list[float]:
        unit = 1.0
        while self.axis.unit == "B" and self.high - self.low >= 2048 * unit:
            unit *= 1024
        locator = MaxNLocator(max(most - 1, 1), steps=[1, 2, 5, 10], integer=self._counts)
        return self._within(unit * locator.tick_values(self.low / unit, self.high / unit))

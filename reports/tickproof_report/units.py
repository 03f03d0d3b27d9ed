"""Numbers as text, in the manner of harness/model/units.hpp."""

import math
import re

DIGITS = 3
MOST_DIGITS = 15
PREFIXES = {"ns": (1000, ("ns", "µs", "ms", "s")), "B": (1024, ("B", "KiB", "MiB", "GiB", "TiB"))}
POSITIONAL_RANGE = (1e-6, 1e15)  # outside it, the zeros are too many to count
COUNTED = re.compile(r"[A-Za-z-]{3,}s|size")  # a unit of whole things, mostly a plural noun
SPACE_BEFORE_UNIT = re.compile(r"(?<=\d) (?=([nµm]?s|[KMG]iB|GB/s|GFLOP/s)\b)")


def keep_units(text: str) -> str:
    """Lets no line break between a number and its unit."""
    return SPACE_BEFORE_UNIT.sub("\N{NO-BREAK SPACE}", text)


def show_number(value: float, digits: int = DIGITS) -> str:
    if value == 0:
        return "0"
    if not POSITIONAL_RANGE[0] <= abs(value) < POSITIONAL_RANGE[1]:
        return f"{value:.{digits}g}"
    decimals = digits - 1 - math.floor(math.log10(abs(value)))
    text = f"{round(value, decimals):,.{max(decimals, 0)}f}"
    return text.rstrip("0").rstrip(".") if decimals > 0 else text


def show(value: float, unit: str, digits: int = DIGITS) -> str:
    if math.isnan(value):
        return "not measured"
    if unit in PREFIXES:
        step, names = PREFIXES[unit]
        power = 0
        # Just under a step rounds up to it, and belongs to the next unit.
        while power + 1 < len(names) and abs(value) >= step - 0.5 * 10.0 ** (DIGITS - digits):
            value /= step
            power += 1
        unit = names[power]
    unit = "×" if unit == "ratio" else unit
    separator = "" if unit in ("", "%", "×") else " "
    return f"{show_number(value, digits)}{separator}{unit}"


def _digits_apart(interval: tuple[float, float], unit: str) -> int:
    """The digits that tell the two ends apart, within reason."""
    low, high = interval
    return next((d for d in range(DIGITS, 2 * DIGITS) if show(low, unit, d) != show(high, unit, d)), DIGITS)


def show_value(value: float, unit: str, interval: tuple[float, float] = (math.nan, math.nan)) -> str:
    """With its interval's digits. A count is exact, and one of a thing is singular."""
    if not (value.is_integer() and COUNTED.fullmatch(unit)):
        return show(value, unit, _digits_apart(interval, unit))
    return show(value, re.sub(r"((?<=ch)|(?<=ss))es$|s$", "", unit) if value == 1 else unit, MOST_DIGITS)


def show_interval(interval: tuple[float, float], unit: str) -> str:
    """Empty without an interval."""
    low, high = interval
    if math.isnan(low) or math.isnan(high):
        return ""
    digits = _digits_apart(interval, unit)
    return f"{show(low, unit, digits)} to {show(high, unit, digits)}"

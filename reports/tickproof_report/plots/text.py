"""Measures and wraps text without drawing it, which spares matplotlib's slow layout passes."""

from functools import cache

from matplotlib.font_manager import FontProperties
from matplotlib.textpath import TextToPath

from ..units import keep_units
from .style import LINE_SPACING

_RULER = TextToPath()


@cache
def font_of(size: float, bold: bool) -> FontProperties:
    return FontProperties(size=size, weight="bold" if bold else "normal")


@cache
def _advance(character: str, bold: bool) -> float:
    font = font_of(1, bold)
    # Between bars, a character's side bearings and a space's width count too.
    with_it, without = (
        _RULER.get_text_width_height_descent(text, font, False)[0] for text in (f"|{character}|", "||")
    )
    return float(with_it - without)


def width_of(text: str, size: float, bold: bool = False) -> float:
    return size * sum(_advance(character, bold) for character in text)


def widest(blocks: list[list[str]], size: float) -> float:
    return max((width_of(line, size) for lines in blocks for line in lines), default=0.0)


def height_of(lines: list[str], size: float) -> float:
    return len(lines) * size * LINE_SPACING


def wrap(text: str, width: float, size: float, most_lines: int = 6, bold: bool = False) -> list[str]:
    """Breaks at spaces, or inside a word that is too long. What exceeds `most_lines` becomes an ellipsis."""
    rest = "".join(c if c.isprintable() else "\ufffd" for c in " ".join(text.split()))
    lines: list[str] = []
    while rest and len(lines) < most_lines:
        fits, used = 1, width_of(rest[0], size, bold)
        while fits < len(rest) and (used := used + width_of(rest[fits], size, bold)) <= width:
            fits += 1
        if fits < len(rest) and len(lines) + 1 == most_lines:
            return [*lines, rest[: max(fits - 2, 1)].rstrip() + "…"]
        if fits < len(rest):
            spaces = (words.rfind(" ", 0, fits + 1) + 1 for words in (keep_units(rest), rest))
            fits = next(filter(None, spaces), 0) or rest.rfind("/", 0, fits) + 1 or fits
        lines.append(rest[:fits].rstrip())
        rest = rest[fits:].lstrip()
    return lines

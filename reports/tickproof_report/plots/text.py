"""Wraps text to a width in points. Matplotlib wraps only at the figure's edge, and never inside a word."""

from functools import cache

from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from ..units import keep_units
from .style import LINE_SPACING, TEXT_SIZE


@cache
def _advance(character: str, weight: str) -> float:
    font = FontProperties(size=1, weight=weight)
    # Between bars, a character's side bearings and a space's width count too.
    with_it, without = (
        text_to_path.get_text_width_height_descent(text, font, False)[0] for text in (f"|{character}|", "||")
    )
    return float(with_it - without)


def width_of(text: str, size: float = TEXT_SIZE, weight: str = "normal") -> float:
    return size * max(sum(_advance(character, weight) for character in line) for line in text.split("\n"))


def widest(texts: list[str], size: float = TEXT_SIZE) -> float:
    return width_of("\n".join(texts), size)


def height_of(text: str, size: float = TEXT_SIZE) -> float:
    return len(text.splitlines()) * size * LINE_SPACING


def wrap(
    text: str, width: float, size: float = TEXT_SIZE, most_lines: int = 6, weight: str = "normal"
) -> str:
    """Breaks at spaces, or inside a word that is too long. What exceeds `most_lines` becomes an ellipsis."""
    rest = "".join(c if c.isprintable() else "\ufffd" for c in " ".join(text.split()))
    lines: list[str] = []
    while rest:
        fits, used = 1, size * _advance(rest[0], weight)
        while fits < len(rest) and (used := used + size * _advance(rest[fits], weight)) <= width:
            fits += 1
        if fits < len(rest) and len(lines) + 1 == most_lines:
            return "\n".join([*lines, rest[: max(fits - 2, 1)].rstrip() + "…"])
        if fits < len(rest):
            spaces = (words.rfind(" ", 0, fits + 1) + 1 for words in (keep_units(rest), rest))
            fits = next(filter(None, spaces), 0) or max(rest.rfind(c, 0, fits) for c in "/_") + 1 or fits
        lines.append(rest[:fits].rstrip())
        rest = rest[fits:].lstrip()
    return "\n".join(lines)

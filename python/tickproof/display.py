"""One layout of a result, as text for a terminal and as HTML for a notebook."""

import html
import math
from collections.abc import Sequence
from dataclasses import dataclass

UNITS = (("s", 1.0), ("ms", 1e-3), ("µs", 1e-6), ("ns", 1e-9))


def show_number(value: float, digits: int = 3) -> str:
    decimals = digits - 1 - math.floor(math.log10(abs(value))) if value else 0
    return f"{value:,.{max(0, decimals)}f}"


def show_time(seconds: float, digits: int = 3) -> str:
    if math.isnan(seconds):
        return "none"
    unit, size = next((pair for pair in UNITS if abs(seconds) >= pair[1]), UNITS[-1])
    return f"{show_number(seconds / size, digits)} {unit}"


@dataclass(frozen=True)
class Layout:
    headline: str
    rows: Sequence[Sequence[str]]
    notes: Sequence[str]
    has_header: bool = False

    def text(self) -> str:
        widths = [max(map(len, column)) for column in zip(*self.rows)]
        rows = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in self.rows]
        return "\n  ".join([self.headline, *rows, *self.notes])

    def html(self) -> str:
        def row(cells: Sequence[str], tag: str) -> str:
            return "".join(f'<{tag} style="text-align:left">{html.escape(cell)}</{tag}>' for cell in cells)

        rows = "".join(
            f"<tr>{row(cells, 'th' if self.has_header and not number else 'td')}</tr>"
            for number, cells in enumerate(self.rows)
        )
        notes = "".join(f"<p>{html.escape(note)}</p>" for note in self.notes)
        return f"<p><b>{html.escape(self.headline)}</b></p><table>{rows}</table>{notes}"


class Displayed:
    def _layout(self) -> Layout:
        raise NotImplementedError

    def __repr__(self) -> str:
        return self._layout().text()

    def _repr_html_(self) -> str:
        return self._layout().html()

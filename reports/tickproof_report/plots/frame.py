"""What the kinds of plot share: the x axis, marks, and labelled rows."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ..figure import Mark
from .scale import Scale
from .sheet import Sheet
from .style import GAP, INK, MUTED, SMALL_SIZE, TEXT_SIZE
from .text import height_of, widest, width_of, wrap

MOST_X_TICKS = 10
TICKS_HEIGHT = 20.0  # a tick and its label
FLAG_SHARE = 0.36  # of the paper's width
MARK_STYLE: dict[str, Any] = {"color": INK, "linewidth": 0.8, "linestyle": (0, (5, 3)), "zorder": 2.5}


def backing(colour: str) -> dict[str, Any]:
    """A text's box, which hides the lines and hatches behind it."""
    return {"facecolor": colour, "linewidth": 0, "pad": 1}


class Frame:
    """The x axis of a plot, between the margins `left` and `right`, and the marks that stand on it."""

    def __init__(self, sheet: Sheet, x: Scale, left: float, right: float, marks: list[Mark]) -> None:
        self.sheet, self.x, self.left, self.right = sheet, x, left, right
        self.width = right - left
        self._marks = [mark for mark in marks if not math.isnan(x.shown(mark.value))]
        self.ticks = self._fitting_ticks()

    def _fitting_ticks(self) -> dict[float, str]:
        """The most ticks whose labels stay apart, less any whose label would leave the sheet."""
        for most in range(MOST_X_TICKS, 1, -1):
            ticks = self.x.ticks(most)
            middles = self.left + self.width * self.x.fractions(list(ticks))
            halves = np.array([width_of(label) / 2 for label in ticks.values()])
            starts, ends = middles - halves, middles + halves
            if all(ends[:-1] + GAP < starts[1:]):
                break
        return {
            v: ticks[v]
            for v, start, end in zip(ticks, starts, ends)
            if 0 < start and end < self.sheet.paper.width
        }

    def add_axes(self, height: float, flags: bool = True) -> Axes:
        """With `flags`, the marks' labels stand above the axes. A repeated label is written once."""
        flag_width = FLAG_SHARE * self.sheet.paper.width
        labelled = {wrap(m.label, flag_width, SMALL_SIZE): m.value for m in reversed(self._marks) if flags}
        labelled.pop("", None)
        self.sheet.cursor += sum(height_of(text) for text in labelled)
        axes = self.sheet.add_axes(self.left, self.right, height)
        self.x.apply(axes.xaxis, self.ticks)
        for mark in self._marks:
            axes.axvline(mark.value, **MARK_STYLE)
        top = 1.0
        # From the right, each flag rises over the last, so that no pole crosses a label.
        for text, value in sorted(labelled.items(), key=lambda item: -item[1]):
            top += height_of(text) / height
            axes.axvline(value, 1, top, clip_on=False, **MARK_STYLE)
            pole, width = self.width * self.x.fractions([value])[0], width_of(text, SMALL_SIZE)
            start = pole + 3 if self.left + pole + 3 + width <= self.sheet.right else pole - 3 - width
            style = {"size": SMALL_SIZE, "va": "top", "bbox": backing("white")}
            axes.text(start / self.width, top, text, transform=axes.transAxes, **style)
        return axes

    def finish(self, axes: Axes, hidden: int = 0) -> None:
        """Titles the lowest axes, and owns up to the values that they could not show."""
        title = wrap(self.x.title, self.width)
        axes.set_xlabel(title)
        self.sheet.cursor += TICKS_HEIGHT + height_of(title)
        if hidden:
            values = "1 value is" if hidden == 1 else f"{hidden:,} values are"
            self.sheet.note(
                f"{values} off the scale and not drawn: a log axis has no place for zero or less."
            )


class Rows(Frame):
    """Rows with labels on the left and notes on the right. The y axis counts points from the top down."""

    def __init__(
        self,
        sheet: Sheet,
        x: Scale,
        marks: list[Mark],
        labels: list[str],
        notes: list[str],
        size: float = TEXT_SIZE,
    ) -> None:
        self.size = size
        self.labels = [wrap(label, sheet.paper.label_column, size) for label in labels]
        self.notes = [wrap(note, sheet.paper.note_column, size) for note in notes]
        left, right = (
            sheet.left + widest(self.labels, size) + GAP,
            sheet.right - widest(self.notes, size) - GAP,
        )
        super().__init__(sheet, x, left, right, marks)

    def height_for(self, texts: list[str], least: float) -> float:
        return max([least, *(height_of(text, self.size) + 2 for text in texts)])

    def add_rows(
        self, height: float, label_ys: Iterable[float], note_ys: Iterable[float], note_colour: str = MUTED
    ) -> Axes:
        axes = self.add_axes(height)
        axes.set_ylim(height, 0)
        axes.yaxis.set_visible(False)
        axes.spines.left.set_visible(False)
        for y, label in zip(label_ys, self.labels):
            self.write(axes, self.sheet.left, y, label)
        for y, note in zip(note_ys, self.notes):
            self.write(axes, self.right + GAP, y, note, color=note_colour)
        return axes

    def write(self, axes: Axes, x: float, y: float, text: str, **style: Any) -> None:
        """`x` is a position on the sheet."""
        place = (x - self.left) / self.width, y
        axes.text(*place, text, size=self.size, va="center", transform=axes.get_yaxis_transform(), **style)

"""What surrounds the data: ticks, grid, axis titles, marks, and the labels of rows."""

import math
from itertools import pairwise
from typing import Any

from ..figure import Mark
from .scale import Scale
from .sheet import LEFT, RIGHT, WIDTH, Box, Sheet
from .style import GAP, GRID, INK, LINE_SPACING, MUTED, SMALL_SIZE, TEXT_SIZE
from .text import height_of, widest, width_of, wrap

MOST_X_TICKS = 10
TICK_LENGTH = 3.0
LABEL_COLUMN = 190.0
NOTE_COLUMN = 160.0
MARK_LABEL_WIDTH = 260.0
MARK_STYLE: dict[str, Any] = {"color": INK, "linewidth": 0.8, "linestyle": (0, (4, 2.5)), "zorder": 2.5}


def x_position(scale: Scale, box: Box, value: float) -> float:
    return box.left + box.width * float(scale.fractions([value])[0])


def y_position(scale: Scale, box: Box, value: float) -> float:
    return box.bottom - box.height * float(scale.fractions([value])[0])


def _x_ticks(scale: Scale, box: Box) -> list[tuple[float, float, str]]:
    """The most ticks whose labels stay apart: each one's position, its label's middle, and the label."""
    for most in range(MOST_X_TICKS, 1, -1):
        ticks, extents = [], []
        for value, label in scale.ticks(most):
            x, half = x_position(scale, box, value), width_of(label, TEXT_SIZE) / 2
            middle = min(max(x, half + 2), WIDTH - half - 2)
            ticks.append((x, middle, label))
            extents.append((middle - half, middle + half))
        if all(left[1] + GAP < right[0] for left, right in pairwise(extents)):
            return ticks
    return ticks[:1]


def x_grid(sheet: Sheet, scale: Scale, box: Box, colour: str = GRID) -> None:
    positions = [x for x, _, _ in _x_ticks(scale, box)]
    xs = [end for x in positions for end in (x, x, math.nan)]
    sheet.line(xs, [box.top, box.bottom, math.nan] * len(positions), color=colour, zorder=0.5)


def x_labels(sheet: Sheet, scale: Scale, box: Box, middle: float) -> None:
    for _, x, label in _x_ticks(scale, box):
        sheet.text(x, middle, [label], align="center")


def x_axis(sheet: Sheet, scale: Scale, box: Box) -> None:
    """Draws the axis under the box, and leaves the cursor under the axis."""
    sheet.line([box.left, box.right], [box.bottom] * 2)
    for x, _, _ in _x_ticks(scale, box):
        sheet.line([x, x], [box.bottom, box.bottom + TICK_LENGTH])
    x_labels(sheet, scale, box, box.bottom + TICK_LENGTH + GAP)
    sheet.cursor = box.bottom + TICK_LENGTH + 2 * GAP + 2
    axis_title(sheet, scale.title, box)


def axis_title(sheet: Sheet, title: str, box: Box) -> None:
    lines = wrap(title, box.width, TEXT_SIZE)
    sheet.paragraph(lines, TEXT_SIZE, box.left + box.width / 2, align="center", colour=MUTED)


def shown_marks(scale: Scale, marks: list[Mark]) -> list[Mark]:
    return [
        mark for mark, value in zip(marks, scale.shown([m.value for m in marks])) if not math.isnan(value)
    ]


def x_mark_labels(sheet: Sheet, scale: Scale, box: Box, marks: list[Mark]) -> None:
    """Flags at the cursor, which moves below them. A repeated label is written once."""
    first_of_label = {mark.label: mark for mark in reversed(shown_marks(scale, marks)) if mark.label.strip()}
    flags: list[tuple[float, float, float, int, list[str]]] = []
    # From the right, each flag rises over those that it would touch, so that no pole crosses a label.
    for mark in sorted(first_of_label.values(), key=lambda mark: -mark.value):
        lines = wrap(mark.label, MARK_LABEL_WIDTH, SMALL_SIZE)
        pole, width = x_position(scale, box, mark.value), widest([lines], SMALL_SIZE)
        start = pole + 3 if pole + 3 + width <= RIGHT else pole - 3 - width
        end = start + width
        touched = [top for _, left, right, top, _ in flags if start < right + GAP and left < end + GAP]
        flags.append((pole, start, end, max(touched, default=0) + len(lines), lines))
    line_height = SMALL_SIZE * LINE_SPACING + 1
    sheet.cursor += line_height * max((top for _, _, _, top, _ in flags), default=0)
    for pole, start, _, top, lines in flags:
        y = sheet.cursor - top * line_height
        sheet.line([pole, pole], [sheet.cursor, y], **MARK_STYLE)
        sheet.text(start, y + height_of(lines, SMALL_SIZE) / 2, lines, SMALL_SIZE, backing="white")


def x_mark_lines(sheet: Sheet, scale: Scale, box: Box, marks: list[Mark]) -> None:
    for mark in shown_marks(scale, marks):
        sheet.line([x_position(scale, box, mark.value)] * 2, [box.top, box.bottom], **MARK_STYLE)


def note_hidden(sheet: Sheet, count: int) -> None:
    if count:
        values = "1 value is" if count == 1 else f"{count:,} values are"
        sheet.note(f"{values} off the scale and not drawn: a log axis has no place for zero or less.")


class Rows:
    """Rows with a label on the left and a note on the right; the data goes between them."""

    def __init__(self, labels: list[str], notes: list[str], indent: float = 0, size: float = TEXT_SIZE):
        self._size, self._indent = size, indent
        self._labels = [wrap(label, LABEL_COLUMN, size) for label in labels]
        self._notes = [wrap(note, NOTE_COLUMN, size) for note in notes]
        self.left = LEFT + indent + widest(self._labels, size) + GAP
        self.right = RIGHT - widest(self._notes, size) - GAP

    def box(self, top: float, bottom: float) -> Box:
        return Box(self.left, top, self.right - self.left, bottom - top)

    def add(self, sheet: Sheet, index: int, least_height: float, note_colour: str = MUTED) -> Box:
        """Writes the row's texts at the cursor, which moves below it."""
        label, note = self._labels[index], self._notes[index]
        height = max(least_height, height_of(max(label, note, key=len), self._size) + 3)
        row = self.box(sheet.cursor, sheet.cursor + height)
        sheet.text(LEFT + self._indent, row.top + height / 2, label, self._size)
        sheet.text(self.right + GAP, row.top + height / 2, note, self._size, colour=note_colour)
        sheet.cursor = row.bottom
        return row

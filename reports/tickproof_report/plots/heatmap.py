"""A grid of values, darker for larger, with the numbers written in where they fit."""

import math

import numpy as np
from matplotlib import colormaps

from ..figure import Axis, HeatMap
from ..units import PREFIXES, show
from . import frame
from .artists import Mosaic
from .scale import Scale, Values
from .sheet import LEFT, RIGHT, Box, Sheet
from .style import GAP, INK, LINE_SPACING, MUTED, SMALL_SIZE, TEXT_SIZE, TONE_FILLS
from .text import widest, wrap

SHADES = 64  # few enough to survive in a PNG's palette
COLOURS = colormaps["YlGnBu"].resampled(SHADES)  # its lightness falls steadily, so it reads in grey too
DARK_FROM = 0.55
LARGEST_CELL = (110.0, 28.0)
TALLEST_GRID = 440.0
MOST_NUMBERED_CELLS = 150
LABEL_WIDTH = 190.0
LINE_HEIGHT = SMALL_SIZE * LINE_SPACING
KEY_SIZE = (320.0, 10.0)


def draw_heat_map(sheet: Sheet, plot: HeatMap) -> None:
    cells = np.full((len(plot.rows), len(plot.columns)), np.nan)
    for index, row in enumerate(plot.cells):
        cells[index, : len(row)] = row
    scale = Scale(plot.value, [*plot.cells, plot.scale_covers], padding=0)
    shades = scale.fractions(cells)

    pitch = min(TALLEST_GRID / len(plot.rows), LARGEST_CELL[1])
    most_lines = max(int(pitch // LINE_HEIGHT), 1)
    row_labels = [wrap(label, LABEL_WIDTH, SMALL_SIZE, most_lines) for label in plot.rows]
    left = LEFT + widest(row_labels, SMALL_SIZE) + GAP
    width = min(RIGHT - GAP - left, LARGEST_CELL[0] * len(plot.columns))
    sheet.paragraph(wrap(_title(plot.y), RIGHT - LEFT, TEXT_SIZE), TEXT_SIZE, colour=MUTED)
    box = Box(left, sheet.cursor + GAP, width, pitch * len(plot.rows))
    gaps = bool(np.isnan(cells).any())
    if gaps:
        sheet.area(box, TONE_FILLS["unknown"])
    _paint(sheet, box, shades)
    _write_numbers(sheet, box, cells, shades, plot.value.unit)

    for index in range(0, len(plot.rows), _stride(LINE_HEIGHT + 2, pitch)):
        sheet.text(
            left - GAP / 2, box.top + (index + 0.5) * pitch, row_labels[index], SMALL_SIZE, align="right"
        )
    sheet.cursor = box.bottom + GAP / 2
    _label_columns(sheet, box, plot.columns)
    frame.axis_title(sheet, _title(plot.x), box)

    sheet.cursor += GAP
    if gaps:
        sheet.legend([("not measured", TONE_FILLS["unknown"])], left)
    if not scale.empty:
        key = Box(left, sheet.cursor, *KEY_SIZE)
        _paint(sheet, key, np.linspace(0, 1, SHADES).reshape(1, -1))
        frame.x_axis(sheet, scale, key)
    if any(scale.count_hidden(row) for row in plot.cells):
        sheet.note("Values off the scale, such as zero on a log scale, have the colour of its nearer end.")


def _title(axis: Axis) -> str:
    """The labels of rows and columns are text, which carries a prefixed unit by itself."""
    return f"{axis.label} ({axis.unit})" if axis.unit and axis.unit not in PREFIXES else axis.label


def _stride(needed: float, pitch: float) -> int:
    """Every how many labels there is room for one: a power of two, which suits CPU numbers."""
    return 1 << max(math.ceil(math.log2(needed / pitch)), 0)


def _paint(sheet: Sheet, box: Box, shades: Values) -> None:
    sheet.artists.append(Mosaic((box.left, box.top, box.right, box.bottom), COLOURS(shades, bytes=True)))


def _write_numbers(sheet: Sheet, box: Box, cells: Values, shades: Values, unit: str) -> None:
    width, height = box.width / cells.shape[1], box.height / cells.shape[0]
    if cells.size > MOST_NUMBERED_CELLS or height < LINE_HEIGHT:
        return
    unit = unit if unit in (*PREFIXES, "%", "×") else ""
    labels = {place: [show(float(v), unit)] for place, v in np.ndenumerate(cells) if not math.isnan(v)}
    if widest(list(labels.values()), SMALL_SIZE) > width - 2:
        return
    for (row, column), lines in labels.items():
        colour = "white" if shades[row, column] > DARK_FROM else INK
        x, y = box.left + (column + 0.5) * width, box.top + (row + 0.5) * height
        sheet.text(x, y, lines, SMALL_SIZE, align="center", colour=colour)


def _label_columns(sheet: Sheet, box: Box, columns: list[str]) -> None:
    """Short labels are thinned out. Long ones are wrapped where their words fit, or else stood on end."""
    pitch = box.width / len(columns)
    labels = [wrap(label, LABEL_WIDTH, SMALL_SIZE, 1) for label in columns]
    width = widest(labels, SMALL_SIZE)
    words = [[word] for lines in labels for line in lines for word in line.split()]
    if widest(words, SMALL_SIZE) <= pitch - GAP:
        labels = [wrap(label, pitch - GAP, SMALL_SIZE) for label in columns]
        stride, upright = 1, False
    else:
        upright = width > 2 * LINE_HEIGHT
        stride = _stride(LINE_HEIGHT if upright else width + GAP, pitch)
    height = width if upright else LINE_HEIGHT * max(map(len, labels))
    for index in range(0, len(columns), stride):
        x = box.left + (index + 0.5) * pitch
        if upright:
            sheet.upright_text(x, sheet.cursor, "".join(labels[index]), SMALL_SIZE)
        else:
            sheet.text(x, sheet.cursor + height / 2, labels[index], SMALL_SIZE, align="center")
    sheet.cursor += height + GAP / 2

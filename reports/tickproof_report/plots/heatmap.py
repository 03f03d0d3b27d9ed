"""A grid of values, darker for larger, with the numbers written in where they fit."""

import math

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes

from ..figure import Axis, HeatMap
from ..units import PREFIXES, show
from .frame import Frame
from .scale import Scale, Values
from .sheet import Sheet
from .style import GAP, INK, LINE_SPACING, SMALL_SIZE, TONE_FILLS, WIDE
from .text import height_of, widest, wrap

SHADES = 64  # few enough to survive in a PNG's palette
COLOURS = colormaps["YlGnBu"].resampled(SHADES)  # its lightness falls steadily, so it reads in grey too
DARK_FROM = 0.55
LARGEST_CELL = (110.0, 28.0)
TALLEST_GRID = 440.0
MOST_NUMBERED_CELLS = 150
LINE_HEIGHT = SMALL_SIZE * LINE_SPACING
KEY_SIZE = (320.0, 10.0)


def draw_heat_map(sheet: Sheet, plot: HeatMap) -> None:
    cells = np.full((len(plot.rows), len(plot.columns)), np.nan)
    for index, row in enumerate(plot.cells):
        cells[index, : len(row)] = row
    scale = Scale(plot.value, [*plot.cells, plot.scale_covers], padding=0)
    height = min(TALLEST_GRID / len(plot.rows), LARGEST_CELL[1])
    labels = [
        wrap(label, sheet.paper.label_column, SMALL_SIZE, max(int(height // LINE_HEIGHT), 1))
        for label in plot.rows
    ]
    left = sheet.left + widest(labels, SMALL_SIZE) + GAP
    width = min((sheet.right - GAP - left) / len(plot.columns), LARGEST_CELL[0])

    sheet.paragraph(_title(plot.y))
    sheet.cursor += GAP
    axes = sheet.add_axes(left, left + width * len(plot.columns), height * len(plot.rows))
    axes.grid(False)
    axes.patch.set(**TONE_FILLS["unknown"].style())  # shows through the gaps
    edges = np.arange(len(plot.columns) + 1) - 0.5, np.arange(len(plot.rows) + 1) - 0.5
    mesh = axes.pcolormesh(*edges, scale.clamped(cells), cmap=COLOURS, norm=scale.norm)
    axes.invert_yaxis()
    axes.tick_params(length=0, labelsize=SMALL_SIZE)
    if cells.size <= MOST_NUMBERED_CELLS and height >= LINE_HEIGHT:
        _write_numbers(axes, cells, scale, width)
    stride = _stride(LINE_HEIGHT + 2, height)
    axes.set_yticks(range(0, len(labels), stride), labels[::stride])
    title = wrap(_title(plot.x), width * len(plot.columns))
    axes.set_xlabel(title)
    sheet.cursor += _label_columns(axes, plot.columns, width) + height_of(title) + 2 * GAP

    if np.isnan(cells).any():
        sheet.legend([("not measured", TONE_FILLS["unknown"])], left)
    if not scale.empty:
        key = Frame(sheet, scale, left, min(left + KEY_SIZE[0], sheet.right - GAP), [])
        bar = sheet.add_axes(key.left, key.right, KEY_SIZE[1])
        sheet.figure.colorbar(mesh, bar, orientation="horizontal")
        scale.apply(bar.xaxis, key.ticks)
        key.finish(bar)
    if scale.count_hidden(cells):
        sheet.note("Values off the scale, such as zero on a log scale, have the colour of its nearer end.")


def _title(axis: Axis) -> str:
    """The labels of rows and columns are text, which carries a prefixed unit by itself."""
    return f"{axis.label} ({axis.unit})" if axis.unit and axis.unit not in PREFIXES else axis.label


def _stride(needed: float, pitch: float) -> int:
    """Every how many labels there is room for one: a power of two, which suits CPU numbers."""
    return 1 << max(math.ceil(math.log2(needed / pitch)), 0)


def _write_numbers(axes: Axes, cells: Values, scale: Scale, width: float) -> None:
    labels = {at: show(float(v), scale.tick_unit) for at, v in np.ndenumerate(cells) if not math.isnan(v)}
    if widest(list(labels.values()), SMALL_SIZE) <= width - 2:
        colours = np.where(scale.fractions(cells) > DARK_FROM, "white", INK)
        for (row, column), label in labels.items():
            axes.text(
                column, row, label, size=SMALL_SIZE, color=colours[row, column], ha="center", va="center"
            )


def _label_columns(axes: Axes, columns: list[str], pitch: float) -> float:
    """Short labels are thinned out. Long ones are wrapped where their words fit, or else stood on end.

    Returns their height.
    """
    labels = [wrap(label, WIDE.label_column, SMALL_SIZE, 1) for label in columns]
    width = widest(labels, SMALL_SIZE)
    if widest(" ".join(labels).split(), SMALL_SIZE) <= pitch - GAP:
        labels = [wrap(label, pitch - GAP, SMALL_SIZE) for label in columns]
        stride, upright = 1, False
    else:
        upright = width > 2 * LINE_HEIGHT
        stride = _stride(LINE_HEIGHT if upright else width + GAP, pitch)
    axes.set_xticks(range(0, len(labels), stride), labels[::stride], rotation=90 if upright else 0)
    return width if upright else max(height_of(label, SMALL_SIZE) for label in labels)

"""A histogram for each group, over one axis, with every value ticked beneath it."""

import numpy as np

from ..figure import Distribution
from . import frame
from .scale import Scale
from .sheet import Box, Sheet
from .style import GAP, INK

BINS = 90
TOTAL_HEIGHT = 200.0
ROW_HEIGHTS = (34.0, 150.0)  # least and most
RUG_HEIGHT = 7.0
BAR_COLOUR = "#5b9bcb"  # light enough for a mark to show on it


def draw_distribution(sheet: Sheet, plot: Distribution) -> None:
    x = Scale(plot.x, [*(group.values for group in plot.groups), [mark.value for mark in plot.marks]])
    counts = [int((~np.isnan(group.values)).sum()) for group in plot.groups]
    notes = [f"n = {count:,}" if count else "not measured" for count in counts]
    rows = frame.Rows([group.name for group in plot.groups], notes)
    height = min(max(TOTAL_HEIGHT / len(plot.groups), ROW_HEIGHTS[0]), ROW_HEIGHTS[1])

    frame.x_mark_labels(sheet, x, rows.box(0, 0), plot.marks)
    places = [rows.add(sheet, index, height) for index in range(len(plot.groups))]
    box = rows.box(places[0].top, sheet.cursor + GAP / 2)
    for group, place in zip(plot.groups, places):
        _draw_group(sheet, place, x, group.values)
    frame.x_grid(sheet, x, box)
    frame.x_mark_lines(sheet, x, box, plot.marks)
    frame.x_axis(sheet, x, box)
    sheet.note("Bars count values, scaled to each row's tallest. The ticks under them mark every value.")
    frame.note_hidden(sheet, sum(x.count_hidden(group.values) for group in plot.groups))


def _draw_group(sheet: Sheet, row: Box, x: Scale, values: list[float]) -> None:
    floor = row.bottom - RUG_HEIGHT
    sheet.line([row.left, row.right], [floor] * 2)
    fractions = x.fractions(x.shown(values))
    fractions = fractions[~np.isnan(fractions)]
    if not fractions.size:
        return
    counts, edges = np.histogram(fractions, BINS, (0, 1))
    tops = floor - (floor - row.top - GAP / 2) * counts / counts.max()
    xs = np.repeat(row.left + row.width * edges, 2)
    sheet.polygon(np.column_stack([xs, [floor, *np.repeat(tops, 2), floor]]), BAR_COLOUR)
    # Values closer than half a point share a tick.
    rug = list(np.unique(np.round(2 * (row.left + row.width * fractions)) / 2))
    middle = [floor + RUG_HEIGHT / 2] * len(rug)
    sheet.line(rug, middle, linestyle="none", marker="|", markersize=4, markeredgewidth=0.6, color=INK)

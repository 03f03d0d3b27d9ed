"""A histogram for each group, over one axis, with every value ticked beneath it."""

import numpy as np

from ..figure import Distribution
from .frame import Rows
from .scale import Scale
from .sheet import Sheet
from .style import GAP, INK, RULE

BINS = 90
TOTAL_HEIGHT = 200.0
ROW_HEIGHTS = (34.0, 150.0)  # least and most
RUG_HEIGHT = 7.0
BAR_COLOUR = "#5b9bcb"  # light enough for a mark to show on it


def draw_distribution(sheet: Sheet, plot: Distribution) -> None:
    x = Scale(plot.x, [*(group.values for group in plot.groups), [mark.value for mark in plot.marks]])
    sizes = [np.count_nonzero(~np.isnan(group.values)) for group in plot.groups]
    notes = [f"n = {size:,}" if size else "not measured" for size in sizes]
    rows = Rows(sheet, x, plot.marks, [group.name for group in plot.groups], notes)
    height = rows.height_for(rows.labels, np.clip(TOTAL_HEIGHT / len(plot.groups), *ROW_HEIGHTS))
    middles = height * (np.arange(len(plot.groups)) + 0.5)
    axes = rows.add_rows(height * len(plot.groups) + GAP / 2, middles, middles)

    edges = x.norm.inverse(np.linspace(0, 1, BINS + 1))
    for group, floor in zip(plot.groups, middles + height / 2 - RUG_HEIGHT):
        axes.axhline(floor, color=RULE, linewidth=0.8)
        values = x.shown(group.values)
        counts, _ = np.histogram(values[~np.isnan(values)], edges)
        tops = floor - (height - RUG_HEIGHT - GAP / 2) * counts / max(counts.max(), 1)
        axes.fill_between(edges, floor, [*tops, floor], step="post", color=BAR_COLOUR, linewidth=0)
        # Values closer than half a point share a tick.
        rug = values[np.unique(np.round(2 * rows.width * x.fractions(values)), return_index=True)[1]]
        axes.plot(rug, [floor + RUG_HEIGHT / 2] * len(rug), "|", markersize=4, markeredgewidth=0.6, color=INK)
    rows.finish(axes, sum(x.count_hidden(group.values) for group in plot.groups))
    sheet.note("Bars count values, scaled to each row's tallest. The ticks under them mark every value.")

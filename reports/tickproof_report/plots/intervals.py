"""A point and its interval on each row. Rows with one label and different groups stand together.

A row with an interval and no value is a band behind the other rows of its label.
"""

import math

import numpy as np

from ..figure import Intervals, Row
from ..units import show
from .frame import Rows
from .scale import Scale
from .sheet import Sheet
from .style import BAND_FILL, GAP, GRID, INK, OUTCOME_PENS, Fill, Pen, pen

ROW_HEIGHT = 14.0


def draw_intervals(sheet: Sheet, plot: Intervals) -> None:
    x = Scale(plot.x, [*([row.value, *row.interval] for row in plot.rows), [m.value for m in plot.marks]])
    bands = [row for row in plot.rows if _is_band(row)]
    clusters: dict[str, list[Row]] = {row.label: [] for row in plot.rows}
    for row in plot.rows:
        if not _is_band(row):
            clusters[row.label].append(row)
    points = [row for cluster in clusters.values() for row in cluster]
    groups = dict.fromkeys(row.group for row in plot.rows if not _is_band(row))
    pens = {group: OUTCOME_PENS.get(group, pen(i))._replace(dashes="-") for i, group in enumerate(groups)}
    rows = Rows(sheet, x, plot.marks, list(clusters), [show(row.value, plot.x.unit) for row in points])

    looks: dict[str, Pen | Fill] = {
        **pens,
        **{row.group: BAND_FILL for row in bands if row.group not in pens},
    }
    sheet.legend([(group, look) for group, look in looks.items() if group], rows.left)
    pitch = rows.height_for(rows.notes, ROW_HEIGHT)
    counts = [len(cluster) for cluster in clusters.values()]
    heights = np.array([rows.height_for([text], n * pitch + GAP / 2) for n, text in zip(counts, rows.labels)])
    tops = heights.cumsum() - heights
    middles = tops + heights / 2
    ys = np.concatenate([middle + pitch * (np.arange(n) - (n - 1) / 2) for middle, n in zip(middles, counts)])
    axes = rows.add_rows(heights.sum(), middles, ys, INK)
    axes.hlines(tops, x.low, x.high, color=GRID, linewidth=0.8, zorder=0.5)

    for band in bands:
        index = list(clusters).index(band.label)
        top, bottom = tops[index] + 2, tops[index] + heights[index] - 2
        axes.fill_between(x.clamped(band.interval), top, bottom, zorder=0.4, **BAND_FILL.style())
    for group, look in pens.items():
        own = np.array([row.group == group for row in points])
        values, lows, highs = np.array([[row.value, *row.interval] for row in points])[own].T
        known = ~(np.isnan(lows) | np.isnan(highs))
        axes.hlines(ys[own][known], x.clamped(lows[known]), x.clamped(highs[known]), color=look.colour)
        # An end that is off the scale gets no cap.
        axes.plot(x.shown([*lows, *highs]), np.tile(ys[own], 2), "|", color=look.colour, markersize=7)
        axes.plot(x.shown(values), ys[own], look.marker, color=look.colour, markersize=5.5, zorder=2.8)
    rows.finish(axes, x.count_hidden([row.value for row in points]))


def _is_band(row: Row) -> bool:
    return math.isnan(row.value) and not math.isnan(sum(row.interval))

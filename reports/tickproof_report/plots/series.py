"""Lines and points with bands, in panels stacked over one x axis."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ..figure import Mark, Panel, SeriesPlot
from .frame import MARK_STYLE, Frame
from .scale import Scale, Values
from .sheet import Sheet
from .style import GAP, RULE, SMALL_SIZE, Fill, Pen, pen
from .text import height_of, widest, wrap

PANEL_HEIGHTS = (230.0, 150.0, 115.0)  # for one, two, and more panels
MOST_Y_TICKS = 7
MARK_SHARE = 1 / 6  # of the paper's width
SPARSE = 60  # up to this many points, each has a full marker
MARKERS_ON_DENSE_LINE = 12
FINEST_BAND = 1200  # points of data; past two for each point of width, a finer band only takes longer


def draw_series(sheet: Sheet, plot: SeriesPlot) -> None:
    every = [series for panel in plot.panels for series in panel.series]
    x = Scale(plot.x, [*(series.x for series in every), [mark.value for mark in plot.marks]], padding=0.02)
    scales = [_y_scale(panel) for panel in plot.panels]
    left = sheet.left + widest([label for y in scales for label in y.ticks(MOST_Y_TICKS).values()]) + GAP
    right = (
        sheet.right
        - widest([_label(sheet, m) for panel in plot.panels for m in panel.marks], SMALL_SIZE)
        - 1.5 * GAP
    )
    frame = Frame(sheet, x, left, right, plot.marks)
    least_height = PANEL_HEIGHTS[min(len(plot.panels), len(PANEL_HEIGHTS)) - 1]

    # A name keeps its pen in every panel.
    names = {name: pen(index) for index, name in enumerate(dict.fromkeys(series.name for series in every))}
    explained: list[tuple[str, Pen | Fill]] = []
    hidden = 0
    for index, (panel, y) in enumerate(zip(plot.panels, scales)):
        pens = [names[s.name] if s.joined else names[s.name]._replace(dashes="none") for s in panel.series]
        sheet.cursor += 1.5 * GAP if index else 0
        if (entries := _legend_entries(panel, pens)) != explained:
            sheet.legend(explained := entries)
        sheet.paragraph(y.title)
        sheet.cursor += GAP
        height = max(least_height, sum(height_of(_label(sheet, mark), SMALL_SIZE) for mark in panel.marks))
        axes = frame.add_axes(height, flags=index == 0)
        if panel is not plot.panels[-1]:
            axes.tick_params(bottom=False, labelbottom=False)
        y.apply(axes.yaxis, y.ticks(MOST_Y_TICKS))
        if y.empty:
            axes.text(0.5, 0.5, "not measured", ha="center", va="center", transform=axes.transAxes)
        _draw_y_marks(axes, frame, y, panel.marks, height)
        for series, look in zip(panel.series, pens):
            _draw_band(axes, frame, x.shown(series.x), y.clamped(series.low), y.clamped(series.high), look)
            _draw_points(axes, x.shown(series.x), y.shown(series.y), look)
            hidden += x.count_hidden(series.x) + y.count_hidden(series.y)
    frame.finish(axes, hidden)


def _legend_entries(panel: Panel, pens: list[Pen]) -> list[tuple[str, Pen | Fill]]:
    """Without the series that have no point, and without a lone one that the axis names."""
    drawn = [(s.name, look) for s, look in zip(panel.series, pens) if not np.isnan(s.y).all()]
    if len(drawn) == 1 and drawn[0][0].lower() in panel.y.label.lower():
        return []
    return list(dict.fromkeys((name, look) for name, look in drawn if name))


def _y_scale(panel: Panel) -> Scale:
    data = [part for series in panel.series for part in (series.y, series.low, series.high)]
    return Scale(panel.y, [*data, [mark.value for mark in panel.marks]], padding=0.06)


def _label(sheet: Sheet, mark: Mark) -> str:
    return wrap(mark.label, MARK_SHARE * sheet.paper.width, SMALL_SIZE)


def _draw_y_marks(axes: Axes, frame: Frame, y: Scale, marks: list[Mark], height: float) -> None:
    """Labels stand in the right margin, moved apart as needed, each with a leader to its line."""
    marks = sorted((mark for mark in marks if not math.isnan(y.shown(mark.value))), key=lambda m: m.value)
    labels = [_label(frame.sheet, mark) for mark in marks]
    sizes = [height_of(label, SMALL_SIZE) / height for label in labels]
    free_from, margin = 0.0, GAP / frame.width  # as shares of the panel
    for index, (mark, level) in enumerate(zip(marks, y.fractions([mark.value for mark in marks]))):
        axes.axhline(mark.value, **MARK_STYLE)
        bottom = min(max(level - sizes[index] / 2, free_from), 1 - sum(sizes[index:]))
        free_from, middle = bottom + sizes[index], bottom + sizes[index] / 2
        if labels[index]:
            style = {"transform": axes.transAxes, "clip_on": False}
            axes.plot([1, 1 + margin], [level, middle], color=RULE, linewidth=0.8, **style)
            axes.text(1 + 1.3 * margin, middle, labels[index], size=SMALL_SIZE, va="center", **style)


def _draw_band(axes: Axes, frame: Frame, xs: Values, low: Values, high: Values, look: Pen) -> None:
    joined = look.dashes != "none"
    known = ~np.isnan(xs + low + high)
    bars = _isolated(known) if joined else known
    if bars.any():
        axes.vlines(xs[bars], low[bars], high[bars], color=look.colour, linewidth=1, alpha=0.6)
    if not (joined and known.any()):
        return
    if len(xs) > FINEST_BAND:
        # The envelope of the data that share a point of width: it hides nothing.
        starts = np.flatnonzero(np.diff(np.floor(frame.width * frame.x.fractions(xs)), prepend=math.inf))
        xs, low, high = xs[starts], np.fmin.reduceat(low, starts), np.fmax.reduceat(high, starts)
    axes.fill_between(xs, low, high, color=look.colour, linewidth=0, alpha=0.16)


def _isolated(known: Any) -> Any:
    """The points that no line reaches, because both neighbours are gaps."""
    padded = np.pad(known, 1)
    return known & ~padded[:-2] & ~padded[2:]


def _draw_points(axes: Axes, xs: Values, ys: Values, look: Pen) -> None:
    style = {"color": look.colour, "marker": look.marker, "markeredgewidth": 0}
    if len(xs) <= SPARSE:
        axes.plot(xs, ys, linestyle=look.dashes, **style)
    elif look.dashes == "none":
        axes.plot(xs, ys, linestyle="none", markersize=2.8, alpha=0.7, **style)
    else:
        # Dashes vanish in a jagged line, so a few markers identify it.
        marked = _isolated(~np.isnan(xs + ys))
        marked[:: len(xs) // MARKERS_ON_DENSE_LINE] = True
        axes.plot(xs, ys, linewidth=0.8, color=look.colour, solid_joinstyle="bevel")
        style.update(markeredgewidth=0.5, markeredgecolor="white")
        axes.plot(xs[marked], ys[marked], linestyle="none", markersize=5.5, zorder=2.2, **style)

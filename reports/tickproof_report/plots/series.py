"""Lines and points with bands, in panels stacked over one x axis."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from ..figure import Mark, Panel, SeriesPlot
from . import frame
from .scale import Scale, Values
from .sheet import LEFT, RIGHT, Box, Sheet
from .style import GAP, GRID, MUTED, SMALL_SIZE, TEXT_SIZE, Fill, Pen, pen
from .text import height_of, widest, wrap

PANEL_HEIGHTS = (230.0, 150.0, 115.0)  # for one, two, and more panels
MOST_Y_TICKS = 7
MARK_COLUMN = 120.0
SPARSE = 60  # up to this many points, each has a full marker
MARKERS_ON_DENSE_LINE = 12
FINEST_BAND = 1200  # points of data; past two for each point of width, a finer band only takes longer


def draw_series(sheet: Sheet, plot: SeriesPlot) -> None:
    every = [series for panel in plot.panels for series in panel.series]
    x = Scale(plot.x, [*(series.x for series in every), [mark.value for mark in plot.marks]], padding=0.02)
    scales = [_y_scale(panel) for panel in plot.panels]
    tick_labels = [[label] for y in scales for _, label in y.ticks(MOST_Y_TICKS)]
    mark_labels = [_mark_label(mark) for panel in plot.panels for mark in panel.marks]
    left = LEFT + widest(tick_labels, TEXT_SIZE) + GAP
    width = RIGHT - widest(mark_labels, SMALL_SIZE) - 1.5 * GAP - left
    height = PANEL_HEIGHTS[min(len(plot.panels), len(PANEL_HEIGHTS)) - 1]

    # A name keeps its pen in every panel.
    names = {name: index for index, name in enumerate(dict.fromkeys(series.name for series in every))}
    explained: list[tuple[str, Pen | Fill]] = []
    for index, (panel, y) in enumerate(zip(plot.panels, scales)):
        pens = [pen(names[series.name]) for series in panel.series]
        pens = [look if s.joined else replace(look, dashes="none") for s, look in zip(panel.series, pens)]
        entries = _legend_entries(panel, pens)
        sheet.cursor += GAP if index else 0
        if entries != explained:
            sheet.legend(explained := entries)
        sheet.paragraph(wrap(y.title, RIGHT - LEFT, TEXT_SIZE), TEXT_SIZE, colour=MUTED)
        sheet.cursor += GAP
        if index == 0:
            frame.x_mark_labels(sheet, x, Box(left, 0, width, 0), plot.marks)
        marks_height = sum(height_of(_mark_label(mark), SMALL_SIZE) for mark in panel.marks)
        box = Box(left, sheet.cursor, width, max(height, marks_height))
        _draw_frame(sheet, box, x, y)
        frame.x_mark_lines(sheet, x, box, plot.marks)
        _draw_y_marks(sheet, box, y, panel.marks)
        for series, look in zip(panel.series, pens):
            xs = box.left + box.width * x.fractions(x.shown(series.x))
            parts = np.array([y.shown(series.y), series.low, series.high])
            ys, low, high = box.bottom - box.height * y.fractions(parts)
            _draw_band(sheet, xs, low, high, look)
            _draw_points(sheet, xs, ys, look)
        sheet.cursor = box.bottom + GAP / 2
    frame.x_axis(sheet, x, box)
    hidden = (
        x.count_hidden(s.x) + y.count_hidden(s.y) for p, y in zip(plot.panels, scales) for s in p.series
    )
    frame.note_hidden(sheet, sum(hidden))


def _legend_entries(panel: Panel, pens: list[Pen]) -> list[tuple[str, Pen | Fill]]:
    """Without the series that have no point, and without a lone one that the axis names."""
    drawn = [(s.name, look) for s, look in zip(panel.series, pens) if not np.isnan(s.y).all()]
    if len(drawn) == 1 and drawn[0][0].lower() in panel.y.label.lower():
        return []
    return list(dict.fromkeys((name, look) for name, look in drawn if name))


def _y_scale(panel: Panel) -> Scale:
    data = [part for series in panel.series for part in (series.y, series.low, series.high)]
    return Scale(panel.y, [*data, [mark.value for mark in panel.marks]], padding=0.06)


def _mark_label(mark: Mark) -> list[str]:
    return wrap(mark.label, MARK_COLUMN, SMALL_SIZE)


def _draw_frame(sheet: Sheet, box: Box, x: Scale, y: Scale) -> None:
    frame.x_grid(sheet, x, box)
    for value, label in y.ticks(MOST_Y_TICKS):
        position = frame.y_position(y, box, value)
        sheet.line([box.left, box.right], [position] * 2, color=GRID, zorder=0.5)
        sheet.text(box.left - GAP / 2, position, [label], align="right")
    sheet.line([box.left, box.left, box.right], [box.top, box.bottom, box.bottom])
    if y.empty:
        sheet.text(box.left + box.width / 2, box.top + box.height / 2, ["not measured"], align="center")


def _draw_y_marks(sheet: Sheet, box: Box, y: Scale, marks: list[Mark]) -> None:
    """Labels stand in the right margin, moved apart as needed, each with a leader to its line."""
    marks = sorted(frame.shown_marks(y, marks), key=lambda mark: -mark.value)
    labels = [_mark_label(mark) for mark in marks]
    free_from, still_to_place = box.top, sum(height_of(lines, SMALL_SIZE) for lines in labels)
    for mark, lines in zip(marks, labels):
        position, height = frame.y_position(y, box, mark.value), height_of(lines, SMALL_SIZE)
        top = min(max(position - height / 2, free_from), box.bottom - still_to_place)
        free_from, still_to_place = top + height, still_to_place - height
        sheet.line([box.left, box.right], [position] * 2, **frame.MARK_STYLE)
        if lines:
            sheet.line([box.right, box.right + GAP], [position, top + height / 2])
            sheet.text(box.right + 1.3 * GAP, top + height / 2, lines, SMALL_SIZE)


def _draw_band(sheet: Sheet, xs: Values, low: Values, high: Values, look: Pen) -> None:
    joined = look.dashes != "none"
    known = ~np.isnan(xs + low + high)
    bars = _isolated(known) if joined else known
    if bars.any():
        ends = np.column_stack([low, high, np.full(len(xs), np.nan)])[bars]
        sheet.line(np.repeat(xs[bars], 3), ends.ravel(), color=look.colour, linewidth=1, alpha=0.6)
    if not (joined and known.any()):
        return
    if len(xs) > FINEST_BAND:
        # The envelope of the data that share a point of width: it hides nothing.
        starts = np.flatnonzero(np.diff(np.floor(np.nan_to_num(xs)), prepend=math.inf))
        xs, low, high = xs[starts], np.fmax.reduceat(low, starts), np.fmin.reduceat(high, starts)
    edges = np.flatnonzero(np.diff(np.pad(~np.isnan(xs + low + high), 1)))
    for stretch in map(slice, edges[::2], edges[1::2]):
        below, above = (np.column_stack([xs[stretch], side[stretch]]) for side in (low, high))
        sheet.polygon(np.concatenate([below, above[::-1]]), look.colour, alpha=0.16)


def _isolated(known: Any) -> Any:
    """The points that no line reaches, because both neighbours are gaps."""
    padded = np.pad(known, 1)
    return known & ~padded[:-2] & ~padded[2:]


def _draw_points(sheet: Sheet, xs: Values, ys: Values, look: Pen) -> None:
    style = {"color": look.colour, "marker": look.marker, "markeredgewidth": 0}
    if len(xs) <= SPARSE:
        sheet.line(xs, ys, linestyle=look.dashes, linewidth=1.4, markersize=5, **style)
    elif look.dashes == "none":
        sheet.line(xs, ys, linestyle="none", markersize=2.8, alpha=0.7, **style)
    else:
        # Dashes vanish in a jagged line, so a few markers identify it.
        marked = _isolated(~np.isnan(xs + ys))
        marked[:: len(xs) // MARKERS_ON_DENSE_LINE] = True
        sheet.line(xs, ys, linewidth=0.8, color=look.colour, solid_joinstyle="bevel")
        style.update(markeredgewidth=0.5, markeredgecolor="white")
        sheet.line(xs[marked], ys[marked], linestyle="none", markersize=5.5, zorder=2.2, **style)

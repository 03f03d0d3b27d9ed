"""A point and its interval on each row. Rows with one label and different groups stand together."""

import math

from ..figure import Intervals, Row
from ..units import show
from . import frame
from .scale import Scale
from .sheet import LEFT, RIGHT, Box, Sheet
from .style import GAP, GRID, TEXT_SIZE, Pen, pen
from .text import widest, wrap

ROW_HEIGHT = 14.0


def draw_intervals(sheet: Sheet, plot: Intervals) -> None:
    x = Scale(plot.x, [*([row.value, *row.interval] for row in plot.rows), [m.value for m in plot.marks]])
    pens = {group: pen(index) for index, group in enumerate(dict.fromkeys(row.group for row in plot.rows))}
    clusters: dict[str, list[Row]] = {}
    for row in plot.rows:
        clusters.setdefault(row.label, []).append(row)
    rows = frame.Rows(list(clusters), [""] * len(clusters))
    rows.right -= widest([_value_label(row, plot) for row in plot.rows], TEXT_SIZE) + GAP

    sheet.legend([(group, Pen(p.colour, p.marker)) for group, p in pens.items() if group], rows.left)
    frame.x_mark_labels(sheet, x, rows.box(0, 0), plot.marks)
    top = sheet.cursor
    for index, cluster in enumerate(clusters.values()):
        place = rows.add(sheet, index, len(cluster) * ROW_HEIGHT + GAP * 0.75)
        sheet.line([LEFT, RIGHT], [place.top] * 2, color=GRID, zorder=0.5)
        for order, row in enumerate(cluster):
            y = place.top + place.height / 2 + ROW_HEIGHT * (order - (len(cluster) - 1) / 2)
            _draw_row(sheet, place, x, y, row, pens[row.group])
            sheet.text(RIGHT, y, _value_label(row, plot), ha="right")
    box = rows.box(top, sheet.cursor)
    frame.x_grid(sheet, x, box)
    frame.x_mark_lines(sheet, x, box, plot.marks)
    frame.x_axis(sheet, x, box)
    frame.note_hidden(sheet, x.count_hidden([row.value for row in plot.rows]))


def _value_label(row: Row, plot: Intervals) -> list[str]:
    return wrap(show(row.value, plot.x.unit), frame.NOTE_COLUMN, TEXT_SIZE, 1)


def _draw_row(sheet: Sheet, place: Box, x: Scale, y: float, row: Row, look: Pen) -> None:
    if not math.isnan(sum(row.interval)):
        ends = [frame.x_position(x, place, end) for end in row.interval]
        # An end that is off the scale gets no cap.
        capped = [index for index, end in enumerate(x.shown(row.interval)) if not math.isnan(end)]
        sheet.line(ends, [y, y], color=look.colour, linewidth=1.5, marker="|", markersize=7, markevery=capped)
    if not math.isnan(x.shown([row.value])[0]):
        position = frame.x_position(x, place, row.value)
        sheet.line([position], [y], color=look.colour, marker=look.marker, markersize=5.5, zorder=2.8)

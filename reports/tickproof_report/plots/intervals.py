"""A point and its interval on each row. Rows with one label and different groups stand together.

A row with an interval and no value is a band behind the other rows of its label.
"""

import math

from ..figure import Intervals, Row
from ..units import show
from . import frame
from .scale import Scale
from .sheet import LEFT, RIGHT, Box, Sheet
from .style import BAND_FILL, GAP, GRID, OUTCOME_PENS, TEXT_SIZE, Fill, Pen, pen
from .text import widest, wrap

ROW_HEIGHT = 14.0


def draw_intervals(sheet: Sheet, plot: Intervals) -> None:
    x = Scale(plot.x, [*([row.value, *row.interval] for row in plot.rows), [m.value for m in plot.marks]])
    points = [row for row in plot.rows if not _is_band(row)]
    groups = dict.fromkeys(row.group for row in points)
    pens = {group: OUTCOME_PENS.get(group, pen(index)) for index, group in enumerate(groups)}
    clusters: dict[str, list[Row]] = {}
    for row in plot.rows:
        clusters.setdefault(row.label, []).append(row)
    rows = frame.Rows(list(clusters), [""] * len(clusters))
    rows.right -= widest([_value_label(row, plot) for row in points], TEXT_SIZE) + GAP

    looks: dict[str, Pen | Fill] = {group: Pen(p.colour, p.marker) for group, p in pens.items()}
    looks.update({row.group: BAND_FILL for row in plot.rows if _is_band(row) and row.group not in pens})
    sheet.legend([(group, look) for group, look in looks.items() if group], rows.left)
    frame.x_mark_labels(sheet, x, rows.box(0, 0), plot.marks)
    top = sheet.cursor
    for index, members in enumerate(clusters.values()):
        cluster = [row for row in members if not _is_band(row)]
        place = rows.add(sheet, index, len(cluster) * ROW_HEIGHT + GAP * 0.75)
        sheet.line([LEFT, RIGHT], [place.top] * 2, color=GRID, zorder=0.5)
        for band in filter(_is_band, members):
            left, right = (frame.x_position(x, place, end) for end in band.interval)
            sheet.area(Box(left, place.top + 2, right - left, place.height - 4), BAND_FILL, zorder=0.4)
        for order, row in enumerate(cluster):
            y = place.top + place.height / 2 + ROW_HEIGHT * (order - (len(cluster) - 1) / 2)
            _draw_row(sheet, place, x, y, row, pens[row.group])
            sheet.text(RIGHT, y, _value_label(row, plot), align="right")
    box = rows.box(top, sheet.cursor)
    frame.x_grid(sheet, x, box)
    frame.x_mark_lines(sheet, x, box, plot.marks)
    frame.x_axis(sheet, x, box)
    frame.note_hidden(sheet, x.count_hidden([row.value for row in plot.rows]))


def _is_band(row: Row) -> bool:
    return math.isnan(row.value) and not math.isnan(sum(row.interval))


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

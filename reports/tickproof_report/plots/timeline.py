"""Lanes of spans along one axis: grades over a range of durations, or the parts of a cost."""

import math
from dataclasses import replace

from ..figure import TONES, Lane, Span, Timeline
from . import frame
from .scale import Scale
from .sheet import LEFT, RIGHT, Box, Sheet
from .style import GAP, INK, PART_FILLS, RULE, SMALL_SIZE, TONE_FILLS, Fill
from .text import width_of, wrap

LANE_SIZE = 11.0  # a trust map is read at a glance, and often scaled down
LANE_HEIGHT = 23.0
BAR_HEIGHT = 18.0
INDENT = 10.0
THINNEST_BAR = 1.0
TOP_AXIS_FROM = 8  # lanes; with that many, the bottom axis is far from the first
LOG_LEAD_IN = 3.0  # a span from zero starts this factor below the smallest value

Fills = dict[tuple[str, str], Fill]  # by tone and label


def draw_timeline(sheet: Sheet, plot: Timeline) -> None:
    lanes = [replace(lane, spans=_merged(lane.spans)) for lane in plot.lanes]
    spans = [span for lane in lanes for span in lane.spans]
    ends = [end for span in spans for end in (span.start, span.end)]
    if plot.x.log and min(ends, default=1) <= 0 < max(ends):
        ends.append(min(end for end in ends if end > 0) / LOG_LEAD_IN)
    x = Scale(plot.x, [ends], padding=0)
    fills = _choose_fills(spans)
    indent = INDENT if any(lane.group for lane in lanes) else 0
    rows = frame.Rows([lane.label for lane in lanes], [lane.note for lane in lanes], indent, LANE_SIZE)

    sheet.legend([(label, fill) for (_, label), fill in fills.items() if label], rows.left)
    if len(lanes) >= TOP_AXIS_FROM:
        frame.x_labels(sheet, x, rows.box(0, 0), sheet.cursor + GAP)
        sheet.cursor += 2 * GAP
    group, top = "", sheet.cursor
    for index, lane in enumerate(lanes):
        if lane.group != group:
            group = lane.group
            sheet.cursor += GAP if index else 0
            heading = wrap(group, RIGHT - LEFT, LANE_SIZE, bold=True)
            sheet.paragraph(heading, LANE_SIZE, bold=True, backing="white")
            sheet.cursor += 2
        _draw_lane(sheet, rows.add(sheet, index, LANE_HEIGHT, INK), x, lane, fills)
    box = rows.box(top, sheet.cursor + GAP / 2)
    frame.x_grid(sheet, x, box, RULE)
    frame.x_axis(sheet, x, box)


def _merged(spans: list[Span]) -> list[Span]:
    """The spans that have a length, with like neighbours joined."""
    merged: list[Span] = []
    for span in spans:
        if math.isnan(span.start + span.end) or span.start == span.end:
            continue
        if merged and (merged[-1].end, merged[-1].label, merged[-1].tone) == (
            span.start,
            span.label,
            span.tone,
        ):
            span = replace(span, start=merged.pop().start)
        merged.append(span)
    return merged


def _choose_fills(spans: list[Span]) -> Fills:
    """In the legend's order: parts as they first appear, then grades from worst to best."""
    kinds = sorted(dict.fromkeys((span.tone, span.label) for span in spans), key=lambda k: TONES.index(k[0]))
    return {kind: TONE_FILLS.get(kind[0], PART_FILLS[i % len(PART_FILLS)]) for i, kind in enumerate(kinds)}


def _draw_lane(sheet: Sheet, row: Box, x: Scale, lane: Lane, fills: Fills) -> None:
    middle = row.top + row.height / 2
    written_to = -math.inf
    for span in sorted(lane.spans, key=lambda span: span.start):
        left, right = sorted(frame.x_position(x, row, end) for end in (span.start, span.end))
        fill = fills[span.tone, span.label]
        sheet.area(Box(left, middle - BAR_HEIGHT / 2, max(right - left, THINNEST_BAR), BAR_HEIGHT), fill)
        lines = wrap(span.label, RIGHT, SMALL_SIZE, 1)
        if left >= written_to and width_of("".join(lines), SMALL_SIZE) + GAP <= right - left:
            centre = (left + right) / 2
            sheet.text(
                centre,
                middle,
                lines,
                SMALL_SIZE,
                align="center",
                colour=fill.text_colour,
                backing=fill.colour,
            )
            written_to = right - 1

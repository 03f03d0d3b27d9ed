"""Lanes of spans along one axis: grades over a range of durations, or the parts of a cost."""

import math
from dataclasses import replace

from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from ..figure import TONES, Span, Timeline
from .frame import TICKS_HEIGHT, Rows, backing
from .scale import Scale
from .sheet import Sheet
from .style import GAP, INK, PART_FILLS, RULE, SMALL_SIZE, TONE_FILLS, Fill
from .text import height_of, width_of, wrap

LANE_SIZE = 11.0  # a trust map is read at a glance, and often scaled down
LANE_HEIGHT = 23.0
BAR_HEIGHT = 18.0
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
    rows = Rows(sheet, x, [], [lane.label for lane in lanes], [lane.note for lane in lanes], LANE_SIZE)
    fills = _choose_fills(spans)
    sheet.legend([(label, fill) for (_, label), fill in fills.items() if label], rows.left)

    headings, middles, group, bottom = {}, [], "", 0.0
    for lane, label, note in zip(lanes, rows.labels, rows.notes):
        if lane.group != group:
            group, heading = lane.group, wrap(lane.group, sheet.right - sheet.left, LANE_SIZE, weight="bold")
            bottom += GAP + height_of(heading, LANE_SIZE)
            headings[bottom - height_of(heading, LANE_SIZE) / 2 - 2] = heading
        height = rows.height_for([label, note], LANE_HEIGHT)
        middles.append(bottom + height / 2)
        bottom += height

    top_axis = len(lanes) >= TOP_AXIS_FROM
    sheet.cursor += TICKS_HEIGHT if top_axis else 0
    axes = rows.add_rows(bottom + GAP / 2, middles, middles, INK)
    axes.tick_params(axis="x", labeltop=top_axis, grid_color=RULE)
    for y, heading in headings.items():
        rows.write(axes, sheet.left, y, heading, weight="bold", bbox=backing("white"))
    for y, lane in zip(middles, lanes):
        _draw_lane(axes, rows, y, lane.spans, fills)
    rows.finish(axes)


def _merged(spans: list[Span]) -> list[Span]:
    """The spans that have a length, with like neighbours joined."""
    merged: list[Span] = []
    for span in spans:
        if math.isnan(span.start + span.end) or span.start == span.end:
            continue
        if merged and merged[-1] == replace(span, start=merged[-1].start, end=span.start):
            span = replace(span, start=merged.pop().start)
        merged.append(span)
    return merged


def _choose_fills(spans: list[Span]) -> Fills:
    """In the legend's order: parts as they first appear, then grades from worst to best."""
    kinds = sorted(dict.fromkeys((span.tone, span.label) for span in spans), key=lambda k: TONES.index(k[0]))
    return {kind: TONE_FILLS.get(kind[0], PART_FILLS[i % len(PART_FILLS)]) for i, kind in enumerate(kinds)}


def _draw_lane(axes: Axes, rows: Rows, y: float, spans: list[Span], fills: Fills) -> None:
    across, point = axes.get_yaxis_transform(), 1 / rows.width  # x runs from 0 to 1
    written_to = -math.inf
    for span in sorted(spans, key=lambda span: span.start):
        left, right = sorted(rows.x.fractions([span.start, span.end]))
        fill, label = fills[span.tone, span.label], wrap(span.label, rows.sheet.right, SMALL_SIZE, 1)
        corner, width = (left, y - BAR_HEIGHT / 2), max(right - left, THINNEST_BAR * point)
        axes.add_artist(Rectangle(corner, width, BAR_HEIGHT, transform=across, clip_on=False, **fill.style()))
        if left >= written_to and (width_of(label, SMALL_SIZE) + GAP) * point <= width:
            style = {"size": SMALL_SIZE, "color": fill.text_colour, "bbox": backing(fill.colour)}
            axes.text(left + width / 2, y, label, ha="center", va="center", transform=across, **style)
            written_to = right - point

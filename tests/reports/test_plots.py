"""Layout is checked with matplotlib's own measure of each text, which the layout itself does not use."""

import re
from itertools import combinations
from unittest.mock import patch

import numpy as np
import pytest
from matplotlib.colors import to_rgb
from matplotlib.text import Text
from matplotlib.transforms import Bbox

from reports import samples
from tickproof_report.fields import Fields
from tickproof_report.figure import read_figure
from tickproof_report.plots import draw, lay_out
from tickproof_report.plots.heatmap import COLOURS
from tickproof_report.plots.style import BAND_FILL, NARROW, TONE_FILLS, WIDE, pen

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")


def drawn(description, *extra_texts, paper=WIDE):
    """The sheet, with its pixels and with the box of every text that was drawn."""
    sheet = lay_out(read_figure(Fields(description, "figure")), paper)
    for x, y, text in extra_texts:
        sheet.figure.text(x, y, text)
    # A figure also holds texts that it never draws, such as the labels of spare ticks.
    with patch.object(Text, "draw", autospec=True, side_effect=Text.draw) as draw_text:
        sheet.canvas.draw()
    sheet.pixels = np.asarray(sheet.canvas.buffer_rgba())[..., :3]
    written = dict.fromkeys(call.args[0] for call in draw_text.call_args_list)
    sheet.extents = [(t.get_text(), extent(t)) for t in written if t.get_visible() and t.get_text()]
    return sheet


def painted(sheet, colour):
    return (sheet.pixels == np.round(255 * np.array(to_rgb(colour)))).all(axis=-1)


def extent(text):
    """In pixels from the top left corner."""
    box, height = text.get_window_extent(), text.figure.bbox.height
    return Bbox.from_extents(box.x0, height - box.y1, box.x1, height - box.y0)


def texts(sheet):
    return [text for text, _ in sheet.extents]


def flaws(sheet):
    page, boxes = sheet.figure.bbox, sheet.extents
    clipped = [text for text, box in boxes if not (page.contains(*box.p0) and page.contains(*box.p1))]
    return clipped + [(a, b) for (a, first), (b, second) in combinations(boxes, 2) if first.overlaps(second)]


def test_the_layout_check_sees_overlap_and_clipping():
    sheet = drawn(samples.costs(), (0.97, 0.5, "runs off the edge"), (0.03, 0.88, "on the title"))
    assert {"runs off the edge", ("The conclusion of costs", "on the title")} <= set(flaws(sheet))


FIGURES = [*samples.typical_figures(), samples.pairs(256), samples.estimates(20), samples.launches(8, 5000)]


@pytest.mark.parametrize("figure", FIGURES, ids=lambda figure: figure["name"])
def test_nothing_overlaps_or_is_clipped(figure):
    assert flaws(drawn(figure)) == []
    assert flaws(drawn(figure, paper=NARROW)) == []


@pytest.mark.parametrize(
    "days, tick",
    [(0, "2026-01-01"), (0.01, "00:05"), (1.2, "2026-01-01"), (20, "2026-01-"), (365, "2026-07"), (1e9, "0")],
)
def test_a_date_axis_suits_its_range(days, tick):
    new_year = 20454
    nights = samples.series("night", [new_year, new_year + days], [1, 2])
    panel = {"y": {"label": "time", "unit": "ns", "log": False}, "series": [nights], "marks": []}
    axis = {"label": "date", "unit": "date", "log": False}
    sheet = drawn(samples.figure("history", "series", x=axis, panels=[panel], marks=[]))
    assert any(text.startswith(tick) for text in texts(sheet))
    assert flaws(sheet) == []


@pytest.mark.parametrize("paper", [WIDE, NARROW], ids=["wide", "narrow"])
@pytest.mark.parametrize("seconds", [1, 40, 700, 4000, 30_000])
def test_nights_on_one_day_get_ticks_and_their_date(seconds, paper):
    morning = 20454.3
    nights = samples.series("night", [morning, morning + seconds / 86_400], [1, 2])
    panel = {"y": samples.axis(), "series": [nights], "marks": []}
    figure = samples.figure("history", "series", x=samples.axis("date", "date"), panels=[panel], marks=[])
    sheet = drawn(figure, paper=paper)
    ticks = [text for text in texts(sheet) if re.fullmatch(r"\d\d:\d\d", text)]
    assert len(set(ticks)) == len(ticks) >= 2
    assert "time on 2026-01-01 (UTC)" in texts(sheet) and flaws(sheet) == []


def test_a_row_without_a_value_is_a_band_as_wide_as_its_interval():
    narrow, wide = drawn(samples.forest(0.03)), drawn(samples.forest(0.09))
    assert painted(wide, BAND_FILL.colour).sum() > 2 * painted(narrow, BAND_FILL.colour).sum()
    assert "tolerance" in texts(wide) and "not measured" not in texts(wide)
    assert flaws(wide) == []


AWKWARD = {
    "empty": {"values": []},
    "nulls": {"values": [None, None], "log": True},
    "one point": {"values": [5], "log": True},
    "zeros": {"values": [0, 0]},
    "constant": {"values": [1.8e18] * 3},
    "mixed signs on log": {"values": [-3, 0, None, 2, 5e4], "log": True},
    "none positive on log": {"values": [-3, 0], "log": True, "unit": "B"},
    "nearly equal": {"values": [1e9, 1e9 + 3], "log": True, "unit": ""},
    "extreme": {"values": [1e-320, 1e-90, 1e90, 1.7e308], "log": True},
    "long labels": {"values": [1, 2, 2.1, 9, 10], "text": samples.LONG, "unit": samples.LONG},
    "one long word": {"values": [1, 2], "text": "W" * 300},
}


@pytest.mark.parametrize("case", AWKWARD.values(), ids=AWKWARD)
def test_awkward_data_is_laid_out_cleanly(case):
    for figure in samples.of_values(**case):
        assert flaws(drawn(figure)) == [], figure["kind"]


def test_long_labels_leave_room_for_the_plot_on_a_phone():
    for figure in samples.of_values(**AWKWARD["long labels"]):
        sheet = drawn(figure, paper=NARROW)
        assert flaws(sheet) == [], figure["kind"]
        assert sheet.figure.axes[0].bbox.width > sheet.figure.bbox.width / 4, figure["kind"]


def test_text_is_not_read_as_mathematics_or_hidden():
    text = "_a $\\frac{$ <b>"
    for figure in samples.of_values([1, 2], text=text):
        assert f"{text}0" in texts(drawn(figure)) or figure["kind"] == "heatmap"
        assert text in texts(drawn(figure))


def test_characters_outside_the_font_do_not_stop_a_plot():
    figure = samples.of_values([1, 2], text="显卡 \0\x1b\ud800")[0]
    assert draw(read_figure(Fields(figure, "figure"))).titled_png.startswith(b"\x89PNG")


def test_values_that_a_log_axis_drops_are_counted():
    def notes(values):
        return [t for t in texts(drawn(samples.of_values(values, log=True)[1])) if "not drawn" in t]

    assert notes([-1, 0, None, 5])[0].startswith("2 values")
    assert notes([1, None, 5]) == []


def test_a_legend_holds_only_what_is_drawn_and_not_named_by_the_axis():
    def legend(*series):
        panel = {"y": {"label": "Power", "unit": "W"}, "series": list(series)}
        written = texts(drawn(samples.figure("a", "series", x=samples.axis(), panels=[panel])))
        return [one["name"] for one in series if one["name"] in written]

    power, idle = (samples.series(name, [1, 2], [3, 4]) for name in ("power", "idle"))
    assert legend(power) == []
    assert legend(power, idle, samples.series("absent", [], [])) == ["power", "idle"]


@pytest.mark.parametrize("points", [20, 20_000])
def test_a_gap_breaks_a_line_and_its_band(points):
    values = [None if 0.4 < n / points < 0.6 else 5 + n % 2 for n in range(points)]
    band = {side: [v and v + offset for v in values] for side, offset in (("low", -1), ("high", 1))}
    line = {**samples.series("", list(range(points)), values), **band}
    panel = {"y": samples.axis(), "series": [line]}
    sheet = drawn(samples.figure("a", "series", x=samples.axis(), panels=[panel]))
    box = sheet.figure.axes[0].bbox
    inside = sheet.pixels[::-1][round(box.y0) : round(box.y1)].astype(int)
    bluish = (inside[..., 2] - inside[..., 0] > 25).any(axis=0)
    assert [bluish[round(box.x0 + share * box.width)] for share in (0.2, 0.52, 0.8)] == [True, False, True]


def test_a_missing_estimate_is_not_drawn_as_zero():
    assert "not measured" in texts(drawn(samples.of_values([3, None])[2]))


def test_a_grade_begins_under_the_tick_of_its_value():
    sheet = drawn(samples.trust_map())
    boxes = dict(reversed(sheet.extents))
    lane = round(boxes["1% from 10 µs"].intervaly.mean())
    good = np.flatnonzero(painted(sheet, TONE_FILLS["good"].colour)[lane])
    assert good[0] == pytest.approx(boxes["10 µs"].intervalx.mean(), abs=WIDE.pixels_per_point)
    assert good[-1] == pytest.approx(boxes["100 ms"].intervalx.mean(), abs=WIDE.pixels_per_point)


def test_a_point_is_drawn_at_the_ticks_of_its_values():
    points = {**samples.series("", [1, 1e3, 1e6], [10, 30, 20]), "joined": False, "low": [], "high": []}
    panel = {"y": samples.axis(unit="%"), "series": [points]}
    sheet = drawn(samples.figure("a", "series", x=samples.axis(log=True), panels=[panel]))
    boxes = dict(sheet.extents)
    ys, xs = np.nonzero(painted(sheet, pen(0).colour))
    highest = ys < ys.min() + 20
    assert xs[highest].mean() == pytest.approx(boxes["1 µs"].intervalx.mean(), abs=WIDE.pixels_per_point)
    assert ys[highest].mean() == pytest.approx(boxes["30%"].intervaly.mean(), abs=WIDE.pixels_per_point)


def test_a_cell_is_painted_beside_its_row_and_over_its_column():
    axes = {name: samples.axis() for name in ("x", "y", "value")}
    cells = {"rows": ["top", "bottom"], "columns": ["left", "right"], "cells": [[0, 9], [0, 0]]}
    sheet = drawn(samples.figure("a", "heatmap", **axes, **cells))
    boxes = dict(sheet.extents)
    darkest = (sheet.pixels == COLOURS(1.0, bytes=True)[:3]).all(axis=-1)
    assert [
        (row, column)
        for row in cells["rows"]
        for column in cells["columns"]
        if darkest[round(boxes[row].intervaly.mean()), round(boxes[column].intervalx.mean()) + 60]
    ] == [("top", "right")]

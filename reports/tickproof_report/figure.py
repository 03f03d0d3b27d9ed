"""Figures as data: the mirror of harness/model/figure.hpp."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

from .fields import Fields

TONES = ("plain", "bad", "poor", "fair", "good", "unknown")


@dataclass
class Axis:
    label: str
    unit: str
    log: bool


@dataclass
class Mark:
    value: float
    label: str


@dataclass
class Series:
    name: str
    x: list[float]
    y: list[float]
    low: list[float]
    high: list[float]
    joined: bool


@dataclass
class Panel:
    y: Axis
    series: list[Series]
    marks: list[Mark]


@dataclass
class SeriesPlot:
    x: Axis
    panels: list[Panel]
    marks: list[Mark]


@dataclass
class Group:
    name: str
    values: list[float]


@dataclass
class Distribution:
    x: Axis
    groups: list[Group]
    marks: list[Mark]


@dataclass
class Row:
    label: str
    group: str
    value: float
    interval: tuple[float, float]


@dataclass
class Intervals:
    x: Axis
    rows: list[Row]
    marks: list[Mark]


@dataclass
class HeatMap:
    x: Axis
    y: Axis
    value: Axis
    columns: list[str]
    rows: list[str]
    cells: list[list[float]]
    scale_covers: list[float]


@dataclass
class Span:
    start: float
    end: float
    label: str
    tone: str


@dataclass
class Lane:
    label: str
    group: str
    spans: list[Span]
    note: str


@dataclass
class Timeline:
    x: Axis
    lanes: list[Lane]


@dataclass
class Table:
    columns: list[str]
    rows: list[list[str]]
    links: dict[tuple[float, float], str] = field(default_factory=dict)  # paths, by row and column
    tones: list[str] = field(default_factory=list)  # by row


Body = SeriesPlot | Distribution | Intervals | HeatMap | Timeline | Table


@dataclass(eq=False)
class Figure:
    name: str
    title: str
    caption: str
    lead: bool
    body: Body


def _axis(parent: Fields, name: str) -> Axis:
    axis = parent.child(name)
    return Axis(axis.text("label"), axis.text("unit"), axis.flag("log"))


def _marks(parent: Fields) -> list[Mark]:
    return [Mark(mark.number("value"), mark.text("label")) for mark in parent.children("marks")]


def _fitted(values: list[float], length: int) -> list[float]:
    return values[:length] + [math.nan] * (length - len(values))


def _series(series: Fields) -> Series:
    x = series.numbers("x")
    y, low, high = (_fitted(series.numbers(name), len(x)) for name in ("y", "low", "high"))
    return Series(series.text("name"), x, y, low, high, series.flag("joined", True))


def _series_plot(body: Fields) -> SeriesPlot:
    panels = [
        Panel(_axis(panel, "y"), [_series(series) for series in panel.children("series")], _marks(panel))
        for panel in body.children("panels")
    ]
    return SeriesPlot(_axis(body, "x"), panels, _marks(body))


def _distribution(body: Fields) -> Distribution:
    groups = [Group(group.text("name"), group.numbers("values")) for group in body.children("groups")]
    return Distribution(_axis(body, "x"), groups, _marks(body))


def _intervals(body: Fields) -> Intervals:
    rows = [
        Row(row.text("label"), row.text("group"), row.number("value"), row.interval("interval"))
        for row in body.children("rows")
    ]
    return Intervals(_axis(body, "x"), rows, _marks(body))


def _heat_map(body: Fields) -> HeatMap:
    columns, rows, given = body.texts("columns"), body.texts("rows"), body.number_rows("cells")
    if len(given) > len(rows) or any(len(row) > len(columns) for row in given):
        raise ValueError("a heat map has more cells than its 'rows' and 'columns' name")
    axes = _axis(body, "x"), _axis(body, "y"), _axis(body, "value")
    return HeatMap(*axes, columns, rows, given, body.numbers("scale_covers"))


def _lane(lane: Fields) -> Lane:
    spans = [
        Span(span.number("from"), span.number("to"), span.text("label"), span.choice("tone", TONES))
        for span in lane.children("spans")
    ]
    return Lane(lane.text("label"), lane.text("group"), spans, lane.text("note"))


def _table(body: Fields) -> Table:
    return Table(
        body.texts("columns"),
        body.text_rows("rows"),
        {(link.number("row"), link.number("column")): link.text("path") for link in body.children("links")},
        [Fields({"tones": tone}, "tones").choice("tones", TONES) for tone in body.texts("tones")],
    )


READERS: dict[str, Callable[[Fields], Body]] = {
    "series": _series_plot,
    "distribution": _distribution,
    "intervals": _intervals,
    "heatmap": _heat_map,
    "timeline": lambda body: Timeline(_axis(body, "x"), [_lane(lane) for lane in body.children("lanes")]),
    "table": _table,
}


def read_figure(figure: Fields) -> Figure:
    body = READERS[figure.choice("kind", READERS)](figure)
    return Figure(
        figure.text("name"), figure.text("title"), figure.text("caption"), figure.flag("lead"), body
    )

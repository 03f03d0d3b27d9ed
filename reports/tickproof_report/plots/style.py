"""Colours, markers and sizes. Lengths are in points, here and in every plot."""

from typing import Any, NamedTuple

INK = "#1c2430"
MUTED = "#566170"
RULE = "#aab2bd"
GRID = "#e4e8ed"

POINTS_PER_INCH = 72

TITLE_SIZE = 13.0
TEXT_SIZE = 10.0
SMALL_SIZE = 9.0
LINE_SPACING = 1.2  # no less than matplotlib leaves
GAP = 8.0

SETTINGS: dict[str, Any] = {
    "backend": "agg",  # the default would have pyplot look for one
    "font.size": TEXT_SIZE,
    "text.color": INK,
    "text.hinting": "no_hinting",  # so that widths scale with the size, and can be added up
    "text.parse_math": False,  # labels come from users and drivers, and may hold a dollar sign
    "axes.axisbelow": True,
    "axes.edgecolor": RULE,
    "axes.grid": True,
    "axes.labelcolor": MUTED,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titley": 1.0,  # or every draw searches for a place for the title
    "xtick.color": RULE,
    "xtick.labelcolor": INK,
    "ytick.left": False,
    "ytick.labelcolor": INK,
    "grid.color": GRID,
    "date.autoformatter.hour": "%Y-%m-%d %H:%M",
    "date.autoformatter.minute": "%Y-%m-%d %H:%M",
    "legend.frameon": False,
    "legend.borderpad": 0,
    "legend.borderaxespad": 0,
    "legend.handleheight": 1.2,
    "lines.linewidth": 1.4,
    "lines.markersize": 5,
    "hatch.linewidth": 0.7,
    "agg.path.chunksize": 500,  # a long jagged line is much faster in pieces
    "path.simplify_threshold": 0.4,
}


class Paper(NamedTuple):
    """The width of a figure, and the most of it that text beside the axes may take."""

    width: float
    margin: float
    label_column: float
    note_column: float
    pixels_per_point: float


# Either has two pixels or more for each of the page's, where the page shows it largest.
WIDE = Paper(width=720, margin=12, label_column=190, note_column=160, pixels_per_point=2.5)
NARROW = Paper(width=340, margin=2, label_column=96, note_column=62, pixels_per_point=3)


class Pen(NamedTuple):
    """Tells a series apart by colour, marker and dashes alike."""

    colour: str
    marker: str
    dashes: str = "-"


class Fill(NamedTuple):
    """Tells an area apart by colour and hatch alike."""

    colour: str
    hatch: str = ""
    hatch_colour: str = "white"
    text_colour: str = INK

    def style(self) -> dict[str, Any]:
        return {"facecolor": self.colour, "hatch": self.hatch, "edgecolor": self.hatch_colour, "linewidth": 0}


# After Okabe and Ito's palette for colour-blind readers.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#b8569b", "#cf9000", "#3fa3dc", "#333b47", "#7a5cc0")
MARKERS = "os^DvPX<"
DASHES = ("-", "--", ":", "-.")

# A comparison's outcomes look the same in every report, whichever of them occur.
OUTCOME_PENS = {
    "worse": Pen("#a8261c", "X"),
    "inconclusive": Pen("#cf9000", "D"),
    "better": Pen("#009e73", "^"),
    "same": Pen("#0072b2", "o"),
}

BAND_FILL = Fill("#d9dfe7")

PART_FILLS = (
    Fill("#2f6fa8", text_colour="white"),
    Fill("#f2bd72", "///", "#d9993f"),
    Fill("#93d1bd", "...", "#3f9c80"),
    Fill("#e0b0d0", "\\\\\\", "#c282ae"),
    Fill("#aed4ef", "xxx", "#7db2d9"),
    Fill("#4b5563", text_colour="white"),
    Fill("#efe49a", "|||", "#c9ba55"),
    Fill("#c5bbe8", "---", "#998ad0"),
)

TONE_FILLS = {
    "bad": Fill("#f3c1b9", "xxx", "#e29a8f"),
    "poor": Fill("#f8d98c", "///", "#dfb24d"),
    "fair": Fill("#9fd6c3", "...", "#5aab91"),
    "good": Fill("#14795f", text_colour="white"),
    "unknown": Fill("#e6e9ee", "\\\\", "#c6ccd5", MUTED),
}


def pen(index: int) -> Pen:
    """Past the palette's end, the colours return with other markers."""
    laps, place = divmod(index, len(COLOURS))
    return Pen(COLOURS[place], MARKERS[(place + laps) % len(MARKERS)], DASHES[place % len(DASHES)])

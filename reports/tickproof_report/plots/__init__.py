"""One figure in, one picture out."""

import gc
import warnings
from dataclasses import dataclass, replace

import matplotlib

from ..figure import Distribution, Figure, HeatMap, Intervals, SeriesPlot, Timeline
from .distribution import draw_distribution
from .heatmap import draw_heat_map
from .intervals import draw_intervals
from .series import draw_series
from .sheet import Bitmap, Sheet
from .style import NARROW, SETTINGS, WIDE, Paper
from .timeline import draw_timeline

__all__ = ["Picture", "draw", "lay_out"]

# Starting from the defaults keeps a user's matplotlibrc out of the report.
matplotlib.rcParams.update({**matplotlib.rcParamsDefault, **SETTINGS})


@dataclass
class Picture:
    titled_png: bytes  # stands alone, with its title and caption
    # For the page, which sets those as text.
    wide: Bitmap
    narrow: Bitmap


def lay_out(figure: Figure, paper: Paper = WIDE) -> Sheet:
    sheet = Sheet(figure.title, paper)
    match figure.body:
        case SeriesPlot(panels=[_, *_]) as plot:
            draw_series(sheet, plot)
        case Distribution(groups=[_, *_]) as distribution:
            draw_distribution(sheet, distribution)
        case Intervals(rows=[_, *_]) as intervals:
            draw_intervals(sheet, intervals)
        case HeatMap(rows=[_, *_], columns=[_, *_]) as heat_map:
            draw_heat_map(sheet, heat_map)
        case Timeline(lanes=[_, *_]) as timeline:
            draw_timeline(sheet, timeline)
        case _:
            sheet.note("Nothing was measured.")
    sheet.finish(figure.caption)
    return sheet


def draw(figure: Figure) -> Picture:
    gc.collect()  # cycles in the last figure hold its pixels, whose memory this one can use
    with warnings.catch_warnings():
        # A character that the font lacks is drawn as a box; the page has the text itself.
        warnings.filterwarnings("ignore", message="Glyph .* missing|Matplotlib currently does not support")
        wide, narrow = lay_out(figure), lay_out(replace(figure, title="", caption=""), NARROW)
        return Picture(wide.whole().png, wide.plot_alone(), narrow.plot_alone())

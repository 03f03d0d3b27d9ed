"""A picture of fixed width that is filled from the top down, and ends where its content does.

It is painted straight on matplotlib's renderer. Figures, axes and text artists would add nothing, and
take about as long again to import and to draw.
"""

import io
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.lines import Line2D
from matplotlib.patches import Polygon
from matplotlib.transforms import Affine2D
from PIL import Image

from .artists import TEXT_ORDER, Label
from .style import GAP, INK, LINE_SPACING, MUTED, PIXELS_PER_POINT, POINTS_PER_INCH, RULE
from .style import SMALL_SIZE, TEXT_SIZE, TITLE_SIZE, Fill, Pen
from .text import height_of, widest, width_of, wrap

WIDTH = 720.0
LEFT = 12.0
RIGHT = WIDTH - LEFT
BASELINE = 0.35  # below a line's middle, in font sizes
ALIGNMENTS = {"left": 0.0, "center": 0.5, "right": 1.0}
BACKING_MARGIN = 1.5
SWATCH_WIDTH = 24.0
NEAR_WHITE = 250

Image.preinit()  # or each worker would import the file formats for itself


@dataclass
class Picture:
    titled_png: bytes  # stands alone, with its title and caption
    bare_png: bytes  # for the page, which sets those as text
    width_px: int
    height_px: int  # of the bare one


@dataclass
class Box:
    left: float
    top: float
    width: float
    height: float

    @property
    def right(self) -> float:
        return self.left + self.width

    @property
    def bottom(self) -> float:
        return self.top + self.height


class Sheet:
    """Positions are in points from the top left corner. `cursor` is the top of the free space."""

    def __init__(self, title: str) -> None:
        self.artists: list[Any] = []
        self.cursor = LEFT
        self._to_pixels = Affine2D()  # set by finish(), once the height is known
        self.paragraph(wrap(title, RIGHT - LEFT, TITLE_SIZE, bold=True), TITLE_SIZE, bold=True)
        self._plot_top = self._plot_bottom = self.cursor + 2
        self.cursor += GAP

    def text(
        self,
        x: float,
        middle: float,
        lines: list[str],
        size: float = TEXT_SIZE,
        *,
        align: str = "left",
        colour: str = INK,
        bold: bool = False,
        backing: str = "",
    ) -> None:
        """A `backing` colour hides the lines and hatches behind the text."""
        for index, line in enumerate(lines):
            width = width_of(line, size, bold)
            left = x - ALIGNMENTS[align] * width
            y = middle + size * LINE_SPACING * (index - (len(lines) - 1) / 2)
            if backing:
                box = Box(
                    left - BACKING_MARGIN, y - size / 2, width + 2 * BACKING_MARGIN, size + BACKING_MARGIN
                )
                self.area(box, Fill(backing), TEXT_ORDER)
            self.artists.append(Label(line, left, y + size * BASELINE, size, colour, bold))

    def upright_text(self, middle: float, top: float, line: str, size: float) -> None:
        start = top + width_of(line, size)
        self.artists.append(Label(line, middle + size * BASELINE, start, size, INK, upright=True))

    def paragraph(self, lines: list[str], size: float, x: float = LEFT, **style: Any) -> None:
        height = height_of(lines, size)
        self.text(x, self.cursor + height / 2, lines, size, **style)
        self.cursor += height

    def note(self, text: str) -> None:
        self.cursor += GAP / 2
        self.paragraph(wrap(text, RIGHT - LEFT, SMALL_SIZE, 8), SMALL_SIZE, colour=MUTED)

    def line(self, x: Any, y: Any, **style: Any) -> None:
        style = {"color": RULE, "linewidth": 0.8, "solid_capstyle": "butt", **style}
        self.artists.append(Line2D(x, y, transform=self._to_pixels, **style))

    def area(self, box: Box, fill: Fill, zorder: float = 1) -> None:
        corners = [(box.left, box.top), (box.right, box.top), (box.right, box.bottom), (box.left, box.bottom)]
        hatching = {"edgecolor": fill.hatch_colour, "hatch": fill.hatch or None}
        self.polygon(corners, fill.colour, zorder=zorder, **hatching)

    def polygon(self, corners: Any, colour: str, **style: Any) -> None:
        self.artists.append(
            Polygon(corners, facecolor=colour, linewidth=0, transform=self._to_pixels, **style)
        )

    def legend(self, entries: list[tuple[str, Pen | Fill]], left: float = LEFT) -> None:
        """In rows above the data, never on it."""
        x, row_height = left, 0.0
        for label, look in entries:
            lines = wrap(label, RIGHT - left - SWATCH_WIDTH - GAP, TEXT_SIZE)
            width = SWATCH_WIDTH + 5 + widest([lines], TEXT_SIZE)
            if x > left and x + width > RIGHT:
                self.cursor += row_height
                x, row_height = left, 0.0
            height = height_of(lines or [""], TEXT_SIZE) + 3
            middle, row_height = self.cursor + height / 2, max(row_height, height)
            if isinstance(look, Fill):
                self.area(Box(x, middle - 6, SWATCH_WIDTH, 12), look)
            else:
                style = {"color": look.colour, "marker": look.marker, "linestyle": look.dashes}
                ends = [x, x + SWATCH_WIDTH / 2, x + SWATCH_WIDTH]
                self.line(ends, [middle] * 3, linewidth=1.4, markersize=5, markevery=[1], **style)
            self.text(x + SWATCH_WIDTH + 5, middle, lines)
            x += width + 2 * GAP
        if entries:
            self.cursor += row_height + GAP * 0.75

    def finish(self, caption: str) -> None:
        self._plot_bottom = self.cursor + GAP / 2
        self.cursor += GAP / 2
        self.note(caption)
        self.cursor = round(self.cursor + LEFT)
        self._to_pixels.translate(0, -self.cursor).scale(PIXELS_PER_POINT, -PIXELS_PER_POINT)

    def paint(self) -> Image.Image:
        size = round(WIDTH * PIXELS_PER_POINT), round(self.cursor * PIXELS_PER_POINT)
        renderer: Any = RendererAgg(*size, POINTS_PER_INCH * PIXELS_PER_POINT)
        np.frombuffer(renderer.buffer_rgba(), np.uint8).fill(255)
        for artist in sorted(self.artists, key=attrgetter("zorder")):
            artist.draw(renderer)
        return Image.frombuffer("RGBA", size, renderer.buffer_rgba()).convert("RGB")

    def picture(self) -> Picture:
        image = _with_palette(self.paint())
        top, bottom = (round(edge * PIXELS_PER_POINT) for edge in (self._plot_top, self._plot_bottom))
        bare = image.crop((0, top, image.width, bottom))
        return Picture(_png(image), _png(bare), bare.width, bare.height)


def _with_palette(image: Image.Image) -> Image.Image:
    """A palette makes the file a third of the size, and quicker to compress."""
    image = image.quantize(method=Image.Quantize.FASTOCTREE)
    # Averaging leaves the background a shade off white, which shows against the page.
    palette = image.getpalette() or []
    for start in range(0, len(palette), 3):
        if min(palette[start : start + 3]) >= NEAR_WHITE:
            palette[start : start + 3] = [255] * 3
    image.putpalette(palette)
    return image


def _png(image: Image.Image) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, "PNG", compress_level=4)
    return buffer.getvalue()

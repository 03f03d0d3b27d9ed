"""A picture of fixed width that is filled from the top down, and ends where its content does."""

import io
from dataclasses import dataclass
from typing import Any

from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Polygon, Rectangle
from matplotlib.transforms import Affine2D
from PIL import Image

from .style import GAP, INK, LINE_SPACING, MUTED, RULE, SMALL_SIZE, TEXT_SIZE, TITLE_SIZE, Fill, Pen
from .text import height_of, widest, wrap

WIDTH = 720.0
LEFT = 12.0
RIGHT = WIDTH - LEFT
POINTS_PER_INCH = 72
PIXELS_PER_POINT = 2
BASELINE = 0.35  # below a line's middle, in font sizes
SWATCH_WIDTH = 24.0
NEAR_WHITE = 250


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
        self.figure: Any = Figure(dpi=POINTS_PER_INCH * PIXELS_PER_POINT)
        self.canvas: Any = FigureCanvasAgg(self.figure)
        self.cursor = LEFT
        self._to_pixels = Affine2D()  # set by finish(), once the height is known
        self._boxes: list[tuple[Any, Box]] = []
        self.paragraph(wrap(title, RIGHT - LEFT, TITLE_SIZE, bold=True), TITLE_SIZE, weight="bold")
        self._plot_top = self._plot_bottom = self.cursor + 2
        self.cursor += GAP

    def text(self, x: float, middle: float, lines: list[str], size: float = TEXT_SIZE, **style: Any) -> None:
        style.setdefault("color", INK)
        for index, line in enumerate(lines):
            y = middle + size * (BASELINE + LINE_SPACING * (index - (len(lines) - 1) / 2))
            self.figure.text(x, y, line, size=size, transform=self._to_pixels, **style)

    def paragraph(self, lines: list[str], size: float, x: float = LEFT, **style: Any) -> None:
        height = height_of(lines, size)
        self.text(x, self.cursor + height / 2, lines, size, **style)
        self.cursor += height

    def note(self, text: str) -> None:
        self.cursor += GAP / 2
        self.paragraph(wrap(text, RIGHT - LEFT, SMALL_SIZE, 8), SMALL_SIZE, color=MUTED)

    def line(self, x: list[float], y: list[float], **style: Any) -> None:
        style = {"color": RULE, "linewidth": 0.8, "solid_capstyle": "butt", **style}
        self.figure.add_artist(Line2D(x, y, transform=self._to_pixels, **style))

    def area(self, box: Box, fill: Fill, zorder: float = 1) -> None:
        style = {"facecolor": fill.colour, "edgecolor": fill.hatch_colour, "hatch": fill.hatch or None}
        patch = Rectangle((box.left, box.top), box.width, box.height, linewidth=0, zorder=zorder, **style)
        patch.set_transform(self._to_pixels)
        self.figure.add_artist(patch)

    def polygon(self, corners: Any, colour: str) -> None:
        self.figure.add_artist(Polygon(corners, facecolor=colour, linewidth=0, transform=self._to_pixels))

    def axes(self, box: Box) -> Any:
        """Bare axes: matplotlib's own ticks cost more than all the rest of a plot."""
        axes = self.figure.add_axes((0, 0, 1, 1), zorder=2, autoscale_on=False)
        axes.set_axis_off()
        self._boxes.append((axes, box))
        return axes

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
        height = round(self.cursor + LEFT)
        self.figure.set_size_inches(WIDTH / POINTS_PER_INCH, height / POINTS_PER_INCH)
        self._to_pixels.translate(0, -height).scale(PIXELS_PER_POINT, -PIXELS_PER_POINT)
        for axes, box in self._boxes:
            axes.set_position(
                (box.left / WIDTH, 1 - box.bottom / height, box.width / WIDTH, box.height / height)
            )

    def picture(self) -> Picture:
        self.canvas.draw()
        pixels = self.canvas.buffer_rgba()
        image = _with_palette(Image.frombuffer("RGBA", (pixels.shape[1], pixels.shape[0]), pixels))
        top, bottom = (round(edge * PIXELS_PER_POINT) for edge in (self._plot_top, self._plot_bottom))
        bare = image.crop((0, top, image.width, bottom))
        return Picture(_png(image), _png(bare), bare.width, bare.height)


def _with_palette(image: Image.Image) -> Image.Image:
    """A palette makes the file a third of the size, and quicker to compress."""
    image = image.convert("RGB").quantize(method=Image.Quantize.FASTOCTREE)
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

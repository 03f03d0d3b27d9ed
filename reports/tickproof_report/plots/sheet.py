"""A figure of fixed width, in which text, legends and axes are stacked from the top down.

Matplotlib's layout engines squeeze the content into a given height. Here the height follows from the
content, and a plot knows its width before it chooses the ticks and labels that fit.
"""

import io
from dataclasses import dataclass
from functools import cached_property

from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.transforms import Affine2D, Bbox
from PIL import Image

from .style import GAP, INK, MUTED, POINTS_PER_INCH
from .style import SMALL_SIZE, TEXT_SIZE, TITLE_SIZE, WIDE, Fill, Paper, Pen
from .text import height_of, width_of, wrap

SWATCH_WIDTH = 4.8 * TEXT_SIZE  # a legend's handle, and the space that matplotlib leaves around it
NEAR_WHITE = 250

Image.preinit()  # or each worker would import the file formats for itself


@dataclass
class Bitmap:
    png: bytes
    width_px: int
    height_px: int


class Sheet:
    """Positions are in points from the top left corner. `cursor` is the top of the free space."""

    def __init__(self, title: str, paper: Paper) -> None:
        self.paper, self._density = paper, paper.pixels_per_point
        self.left, self.right = paper.margin, paper.width - paper.margin
        self.figure = Figure((paper.width / POINTS_PER_INCH, 1), POINTS_PER_INCH * self._density)
        self.canvas = FigureCanvasAgg(self.figure)
        self.cursor = paper.margin
        self._to_pixels = Affine2D().scale(self._density, -self._density)  # finish() adds the height
        self.paragraph(title, TITLE_SIZE, INK, "bold")
        self._plot_top = self._plot_bottom = self.cursor + 2
        self.cursor += GAP

    def paragraph(
        self, text: str, size: float = TEXT_SIZE, colour: str = MUTED, weight: str = "normal"
    ) -> None:
        text = wrap(text, self.right - self.left, size, 8, weight)
        style = {"size": size, "color": colour, "weight": weight}
        self.figure.text(self.left, self.cursor, text, va="top", transform=self._to_pixels, **style)
        self.cursor += height_of(text, size)

    def note(self, text: str) -> None:
        self.cursor += GAP / 2
        self.paragraph(text, SMALL_SIZE)

    def legend(self, entries: list[tuple[str, Pen | Fill]], left: float = 0) -> None:
        """In rows of its own, never on the data."""
        if not entries:
            return
        # Indented, it would need too many rows on narrow paper.
        left = max(left, self.left) if self.paper is WIDE else self.left
        labels = [wrap(label, self.right - left - SWATCH_WIDTH) for label, _ in entries]
        widths = sorted((width_of(label) + SWATCH_WIDTH for label in labels), reverse=True)
        columns = max(
            (n for n in range(1, len(widths) + 1) if sum(widths[:n]) <= self.right - left), default=1
        )
        legend = self.figure.legend(
            [_swatch(look) for _, look in entries],
            [" "] * len(labels),
            ncols=columns,
            loc="upper left",
            bbox_to_anchor=(left, self.cursor),
            bbox_transform=self._to_pixels,
        )
        # Given at once, a label that starts with an underscore would be left out.
        for text, label in zip(legend.get_texts(), labels):
            text.set_text(label)
        self.cursor += legend.get_window_extent().height / self._density + GAP

    def add_axes(self, left: float, right: float, height: float) -> Axes:
        """A locator places them when they are drawn, as the figure's height is not known yet."""
        place = Bbox.from_extents(left, self.cursor + height, right, self.cursor)
        axes = self.figure.add_axes((0, 0, 1, 1))
        axes.set_axes_locator(lambda *_: place.transformed(self._to_pixels - self.figure.transFigure))
        self.cursor += height
        return axes

    def finish(self, caption: str) -> None:
        self.cursor = self._plot_bottom = self.cursor + GAP / 2
        self.note(caption)
        height = round(self.cursor + self.paper.margin)
        self.figure.set_figheight(height / POINTS_PER_INCH)
        self._to_pixels.translate(0, height * self._density)

    @cached_property
    def _image(self) -> Image.Image:
        self.canvas.draw()
        pixels = self.canvas.buffer_rgba()
        return _with_palette(Image.frombuffer("RGBA", pixels.shape[1::-1], pixels).convert("RGB"))

    def whole(self) -> Bitmap:
        return _bitmap(self._image)

    def plot_alone(self) -> Bitmap:
        """Without the title and the caption."""
        top, bottom = (round(edge * self._density) for edge in (self._plot_top, self._plot_bottom))
        return _bitmap(self._image.crop((0, top, self._image.width, bottom)))


def _swatch(look: Pen | Fill) -> Line2D | Patch:
    if isinstance(look, Fill):
        return Patch(**look.style())
    return Line2D([], [], color=look.colour, marker=look.marker, linestyle=look.dashes)


def _with_palette(image: Image.Image) -> Image.Image:
    """A palette makes the file a third of the size, and quicker to compress."""
    image = image.quantize(method=Image.Quantize.FASTOCTREE)
    # Averaging leaves the background a shade off white, which shows against the page.
    image.putpalette([255 if level >= NEAR_WHITE else level for level in image.getpalette() or []])
    return image


def _bitmap(image: Image.Image) -> Bitmap:
    buffer = io.BytesIO()
    image.save(buffer, "PNG", compress_level=4)
    return Bitmap(buffer.getvalue(), image.width, image.height)

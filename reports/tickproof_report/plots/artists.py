"""What a sheet paints besides matplotlib's lines and patches, whose `zorder` and `draw` these share."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .style import PIXELS_PER_POINT
from .text import font_of

TEXT_ORDER = 3.0


@dataclass
class Label:
    """One line of text, from the start of its baseline. An upright one reads upwards."""

    text: str
    x: float
    y: float
    size: float
    colour: str
    bold: bool = False
    upright: bool = False
    zorder: float = TEXT_ORDER

    def draw(self, renderer: Any) -> None:
        context = renderer.new_gc()
        context.set_foreground(self.colour)
        x, y = self.x * PIXELS_PER_POINT, self.y * PIXELS_PER_POINT
        renderer.draw_text(context, x, y, self.text, font_of(self.size, self.bold), 90 if self.upright else 0)


@dataclass
class Mosaic:
    """Equal cells that fill a rectangle, as one image."""

    edges: tuple[float, float, float, float]  # left, top, right, bottom
    colours: NDArray[np.uint8]  # RGBA, by row and column
    zorder: float = 2

    def draw(self, renderer: Any) -> None:
        left, top, right, bottom = (round(edge * PIXELS_PER_POINT) for edge in self.edges)
        rows, columns = (
            np.arange(pixels) * cells // pixels
            for pixels, cells in zip((bottom - top, right - left), self.colours.shape)
        )
        image = self.colours[np.ix_(rows[::-1], columns)]  # the renderer takes the bottom row first
        renderer.draw_image(renderer.new_gc(), left, renderer.height - bottom, image)

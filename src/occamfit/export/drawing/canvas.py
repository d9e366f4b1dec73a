"""Matplotlib axes that are measured in points from the top left corner, and grow downwards."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from occamfit.export.drawing.fonts import INK, PLAIN, Font, TextBlock

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# With its margins a page is 180 mm wide, the two columns of a journal. A footer needs the least
# width, and leaves that much height.
PAGE_WIDTH, LEAST_WIDTH, _PAGE_HEIGHT, _MARGIN = 498.0, 328.0, 550.0, 6.0


class Canvas:
    def __init__(self, width: float) -> None:
        from matplotlib.figure import Figure

        self.width, self.height = max(width, LEAST_WIDTH), 0.0
        self._figure = Figure()
        self.axes = self._figure.add_axes((0, 0, 1, 1))
        self.axes.set_axis_off()

    @property
    def fits_on_a_page(self) -> bool:
        return self.width <= PAGE_WIDTH and self.height <= _PAGE_HEIGHT

    def line(self, *points: tuple[float, float], color: str = INK, width: float = 0.7) -> None:
        self.axes.plot(*zip(*points, strict=True), color=color, linewidth=width, clip_on=False)

    def write(self, block: TextBlock, x: float, top: float, align: str = "left") -> None:
        for text, it in block.lines:
            baseline = top + it.size
            self.axes.text(x, baseline, text, size=it.size, weight=it.weight, c=it.color, ha=align)
            top += it.leading

    def paragraph(self, lines: Iterable[str], font: Font = PLAIN) -> None:
        """Text below all that has been drawn."""
        block = TextBlock([(line, font) for line in lines], self.width)
        self.write(block, 0, self.height + _MARGIN)
        self.height += block.height + _MARGIN

    def finished(self) -> "Figure":
        right, bottom = self.width + _MARGIN, self.height + _MARGIN
        self.axes.set(xlim=(-_MARGIN, right), ylim=(bottom, -_MARGIN))
        self._figure.set_size_inches((right + _MARGIN) / 72, (bottom + _MARGIN) / 72)
        return self._figure

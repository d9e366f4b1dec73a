"""A small binary tree as boxes and edges, from the root down."""

from collections.abc import Sequence

from occamfit.export.drawing.canvas import Canvas
from occamfit.export.drawing.fonts import INK, Lines, TextBlock

# In points. Four boxes of the widest text fit across a page.
_TEXT_WIDTH, _PADDING, _GAP, _STEM = 112.0, 4.0, 8.0, 7.0
_SHADE = "#e4e4e4"


class Box:
    """A node, under the label of the edge that leads to it. `x` is its middle."""

    def __init__(
        self, depth: int, edge: Lines, text: Lines, rounded: bool = False, shaded: bool = False
    ) -> None:
        self.depth, self.rounded, self.shaded, self.x = depth, rounded, shaded, 0.0
        self.edge, self.text = TextBlock(edge, _TEXT_WIDTH), TextBlock(text, _TEXT_WIDTH)
        self.width, self.height = self.text.width + 2 * _PADDING, self.text.height + 2 * _PADDING
        self.reach = max(self.edge.width, self.width) / 2


def draw_diagram(boxes: Sequence[Box]) -> Canvas:
    """The boxes come depth first."""
    from matplotlib.patches import FancyBboxPatch

    _spread(boxes)
    left, right = min(it.x - it.reach for it in boxes), max(it.x + it.reach for it in boxes)
    canvas, forks, tops = Canvas(right - left), [0.0], [0.0]
    for depth in range(max(it.depth for it in boxes) + 1):
        canvas.height = tops[-1] + max(it.height for it in boxes if it.depth == depth)
        edges = max((it.edge.height for it in boxes if it.depth == depth + 1), default=0)
        forks.append(canvas.height + _STEM)
        tops.append(forks[-1] + edges + 2 * _STEM)
    feet: dict[int, tuple[float, float]] = {}
    for box in boxes:
        x, fork, top = box.x + (canvas.width - left - right) / 2, forks[box.depth], tops[box.depth]
        if foot := feet.get(box.depth - 1):
            canvas.line(foot, (foot[0], fork), (x, fork), (x, fork + _STEM - 1))
            canvas.write(box.edge, x, fork + _STEM, "center")
            canvas.line((x, fork + _STEM + box.edge.height + 1), (x, top))
        corners = f"round,pad=0,rounding_size={5 if box.rounded else 0}"
        patch = FancyBboxPatch((x - box.width / 2, top), box.width, box.height, corners)
        patch.set(facecolor=_SHADE if box.shaded else "white", edgecolor=INK, linewidth=0.7)
        canvas.axes.add_patch(patch).set_clip_on(False)
        canvas.write(box.text, x, top + _PADDING, "center")
        feet[box.depth] = x, top + box.height
    return canvas


def _spread(boxes: Sequence[Box]) -> None:
    """Keep the root at 0, and its two sides as close as their levels allow."""
    children = [at for at, box in enumerate(boxes) if box.depth == boxes[0].depth + 1]
    if children:
        yes, no = boxes[1 : children[1]], boxes[children[1] :]
        _spread(yes)
        _spread(no)
        overlap = max(a.x + a.reach - b.x + b.reach for a in yes for b in no if a.depth == b.depth)
        for box in boxes[1:]:
            box.x += (overlap + _GAP) / (2 if box in no else -2)

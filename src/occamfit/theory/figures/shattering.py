"""The shattering grid."""

import numpy as np
from numpy.typing import ArrayLike

from occamfit import theory
from occamfit.tables.table import InputError
from occamfit.theory.classes.rectangles import Rectangle
from occamfit.theory.figures import style
from occamfit.theory.figures.style import RED, Panels
from occamfit.theory.parameters import documented
from occamfit.theory.samples import Hypothesis, Points, as_points

_MOST_POINTS = 6  # Their 64 labellings fill a page.
_FOUR_POINTS = ((0.1, 0.2), (0.85, 0.1), (0.2, 0.9), (0.9, 0.75))


@documented("ndarray of Axes", "A panel for each labelling.")
@style.styled
def shattering_grid(
    hypotheses: theory.HypothesisClass | None = None, points: ArrayLike = _FOUR_POINTS
) -> Panels:
    """Every labelling of at most 6 points on a line or in the plane, each with its hypothesis.

    Impossible labellings are marked. By default: halfspaces, and four points.
    """
    array = as_points(points)
    if len(array) > _MOST_POINTS or array.shape[1] > 2:
        raise InputError(f"A drawing takes at most {_MOST_POINTS} points, in 1 or 2 dimensions.")
    hypotheses = theory.Halfspaces(array.shape[1]) if hypotheses is None else hypotheses
    result = theory.shatter(hypotheses, array)
    total, missed = len(result.witnesses), len(result.impossible)
    columns = min(total, 4 if total <= 8 else 8 if total <= 32 else 16)
    rows, side = total // columns, min(2.2, 13 / columns)
    verdict = f"{total - missed} of {total} labellings, so {'not ' * bool(missed)}shattered"
    size = max(8, side * columns), side * rows + 1
    panels = style.subplots(f"{hypotheses!r}: {verdict}", size, rows, columns)
    plane = np.column_stack([array, np.zeros(len(array))])[:, :2]
    low, high = plane.min(axis=0), plane.max(axis=0)
    pad = 0.3 * np.where(high > low, high - low, np.maximum(1, np.abs(high)))
    window = np.array([low - pad, high + pad])
    for panel, (labelling, witness) in zip(panels, result.witnesses.items(), strict=True):
        if witness is None:
            panel.spines[:].set(color=RED, linewidth=2.5)
            mark = panel.text(0.5, 0.025, "impossible", transform=panel.transAxes)
            mark.set(color=RED, size=6.5 * side, weight="bold", ha="center", va="bottom")
        else:
            style.shade(panel, _visible(witness, array), window)
        style.scatter(panel, plane, np.array(labelling) == 1, window, 42 * side)
    style.legend_below(panels[0])
    return panels


def _visible(witness: Hypothesis, points: Points) -> Hypothesis:
    """The witness as a function of the whole window, in a form that leaves something to shade."""
    if isinstance(witness, Rectangle) and witness(points).any():
        # The tightest box can be a single point. Widen it, part of the way to the nearest outsider.
        spread = np.where(np.ptp(points, axis=0) > 0, np.ptp(points, axis=0), 1)
        away = (np.maximum(witness.low - points, points - witness.high) / spread).max(axis=1)
        pad = spread * away.min(where=away > 0, initial=0.36) / 2
        witness = Rectangle(tuple(witness.low - pad), tuple(witness.high + pad))
    return lambda plane: witness(plane[:, : points.shape[1]])

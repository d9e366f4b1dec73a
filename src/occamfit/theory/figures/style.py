"""The look that the figures share, the marks that several of them draw, and saving."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias

import matplotlib
import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

from occamfit.core.atomic import replacing
from occamfit.tables.table import InputError
from occamfit.theory.samples import Hypothesis, Labels, Points, predict

Panels: TypeAlias = NDArray[Any]

# Okabe and Ito's colours, which stay distinct to colour-blind readers.
BLUE, ORANGE, GREEN = "#0072b2", "#e69f00", "#009e73"
RED, PURPLE, SKY = "#d55e00", "#cc79a7", "#56b4e9"
INK, GREY = "#222222", "#777777"
REGION_COLOURS = "#fcefd4", "#cfe5f3"

# A decorator that draws in this style, and leaves the user's own settings as they were.
styled = matplotlib.rc_context(
    {
        "font.size": 12,
        "axes.titlesize": 13,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.edgecolor": GREY,
        "figure.constrained_layout.use": True,
        "figure.constrained_layout.h_pad": 0.08,
        "figure.constrained_layout.w_pad": 0.08,
        "figure.titlesize": 16,
        "figure.titleweight": "bold",
        "legend.frameon": False,
        "legend.fontsize": 11,
        "lines.linewidth": 2.2,
        "lines.markersize": 5,
    }
)


def subplots(title: str, size: tuple[float, float], *grid: int, **sharing: Any) -> Panels:
    figure, panels = plt.subplots(*grid, figsize=size, **sharing)
    figure.suptitle(title, parse_math=False)
    return np.ravel(panels)


def legend_below(panel: Axes) -> None:
    """One legend for the whole figure, from this panel's lines."""
    handles, names = panel.get_legend_handles_labels()
    columns = len(names) if len(names) <= 5 else 4
    panel.figure.legend(handles, names, loc="outside lower center", ncols=columns)


def scatter(panel: Axes, points: Points, labels: Labels, window: Points, size: float) -> None:
    """Labelled points in a square frame. `window` holds its lower left and upper right corners."""
    # The shapes differ as well as the colours, for print in black and white.
    for label, colour, shape in (1, BLUE, "o"), (0, ORANGE, "s"):
        across, up = points[labels == label].T
        options: dict[str, Any] = {"edgecolors": INK, "linewidths": 0.5, "zorder": 3}
        panel.scatter(across, up, size, colour, marker=shape, label=f"label {label}", **options)
    panel.set(xlim=window[:, 0], ylim=window[:, 1], xticks=[], yticks=[], box_aspect=1)
    panel.spines[:].set_visible(True)


def on_mesh(function: Callable[[Points], Any], window: Points, side: int) -> list[Points]:
    """A function of the plane, as the X, Y and Z that Matplotlib's contours take."""
    across, up = np.meshgrid(*np.linspace(window[0], window[1], side).T)
    values = function(np.column_stack([across.ravel(), up.ravel()]))
    return [across, up, np.reshape(values, (side, side))]


def shade(panel: Axes, hypothesis: Hypothesis, window: Points, side: int = 240) -> None:
    """Blue where the hypothesis answers 1, and orange where it answers 0."""
    answers = on_mesh(lambda mesh: predict(hypothesis, mesh).astype(float), window, side)
    panel.contourf(*answers, levels=[-1, 0.5, 2], colors=REGION_COLOURS, antialiased=True)


def save(draw: Callable[[], Axes | Panels], path: str) -> None:
    """For a command: draw a figure without a window, and write it."""
    suffix = Path(path).suffix.lower().removeprefix(".")
    if suffix not in ("png", "svg", "pdf"):
        raise InputError(f"A figure's name must end in .png, .svg or .pdf, got {path}.")
    plt.switch_backend("agg")
    draw()
    with replacing(path) as stream:
        plt.savefig(stream, format=suffix, dpi=150)
    plt.close()

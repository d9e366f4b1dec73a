"""Figures about nearest neighbours."""

import math

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from numpy.typing import ArrayLike
from scipy.spatial import Voronoi

from occamfit.tables.table import InputError
from occamfit.theory import NeighborsBound, NeighborVote, curse_rows, problems
from occamfit.theory.figures import style
from occamfit.theory.figures.style import BLUE, GREEN, GREY, INK, RED, Panels
from occamfit.theory.parameters import documented, whole
from occamfit.theory.samples import Seed, as_sample


@documented("Axes", "The one panel.")
@style.styled
def voronoi(
    points: ArrayLike | None = None, labels: ArrayLike | None = None, seed: int = 0
) -> Axes:
    """The regions of 1-NN for labelled points in the plane, by default 40 random ones."""
    if (points is None) != (labels is None):
        raise InputError("Give both points and labels, or neither.")
    if points is None or labels is None:
        points, labels = problems.smooth(2, noise=0.05).sample(40, seed)
    points, labels = as_sample(points, labels, 2)
    centre = (points.min(axis=0) + points.max(axis=0)) / 2
    reach = 0.55 * np.ptp(points, axis=0).max() or 1
    # Four distant points close every cell, well outside the window.
    diagram = Voronoi(np.vstack([(points - centre) / reach, [(-9, -9), (-9, 9), (9, -9), (9, 9)]]))
    corners = centre + reach * diagram.vertices
    cells = [corners[diagram.regions[region]] for region in diagram.point_region[: len(points)]]
    colours = [style.REGION_COLOURS[label] for label in labels.tolist()]
    panel: Axes = style.subplots("1-NN gives each cell its point's label", (6.6, 7.2))[0]
    panel.add_collection(PolyCollection(cells, facecolors=colours, edgecolors=GREY))
    style.scatter(panel, points, labels, np.array([centre - reach, centre + reach]), 55)
    style.legend_below(panel)
    return panel


@documented("ndarray of Axes", "Three panels of regions, then errors against k and the rows.")
@style.styled
def choice_of_k(rows: int = 400, seed: int = 0) -> Panels:
    """Decision regions and errors as k grows, and k-NN nearing the Bayes error as the rows do."""
    rows, generator = whole("rows", rows, least=20, most=2000), np.random.default_rng(seed)
    problem, square = problems.smooth(2, noise=0.12), np.array([[0.0, 0.0], [1.0, 1.0]])
    points, labels = problem.sample(rows, generator)
    figure, named = plt.subplot_mosaic("aabbcc;dddeee", height_ratios=[1.15, 1], figsize=(12, 8.4))
    figure.suptitle("Small k follows the noise; large k blurs the Bayes boundary (dashed)")
    *regions, by_k, by_rows = panels = np.array(list(named.values()))

    # Every k is made odd, so that no vote is tied.
    for panel, k in zip(regions, (1, math.isqrt(rows) | 1, 3 * rows // 4 | 1), strict=True):
        vote = NeighborVote(points, labels, k)
        style.shade(panel, vote, square, side=120 if k > 100 else 240)  # A large vote is slow.
        chances = style.on_mesh(problem.eta, square, 120)
        panel.contour(*chances, levels=[0.5], colors=INK, linestyles="--", linewidths=1.4)
        style.scatter(panel, points, labels, square, 14)
        panel.set_title(f"k = {k}: true error {problem.true_error(vote):.3f}")

    ks = np.unique(np.geomspace(1, 3 * rows // 4, 13).astype(int) | 1)
    votes = [NeighborVote(points, labels, k) for k in ks]
    training = [np.mean(vote(points) != labels) for vote in votes]
    by_k.plot(ks, [problem.true_error(vote) for vote in votes], "o-", color=GREEN, label="true")
    by_k.plot(ks, training, "s-", color=BLUE, label="training", clip_on=False)
    by_k.set(title=f"Errors as k grows, at {rows:,} rows", xlabel="k")

    sizes = np.geomspace(10, 10_000, 7).round().astype(int)
    for name, power, colour, shape in ("k = 1", 0, RED, "s-"), ("k ≈ √m", 0.5, GREEN, "o-"):
        # Small samples are cheap, and vary the most.
        errors = [
            _mean_error([problem] * (5 if m < 1000 else 1), m, int(m**power) | 1, generator)
            for m in sizes
        ]
        by_rows.plot(sizes, errors, shape, color=colour, label=name)
    by_rows.set(title="True error as the rows grow", xlabel="m, the number of rows")

    for panel in by_k, by_rows:
        panel.axhline(problem.bayes_error, color=INK, linestyle="--", linewidth=1.4, label="Bayes")
        panel.set(xscale="log", ylim=(0, 0.42), ylabel="error")
        panel.xaxis.set_major_formatter("{x:,.0f}")
        panel.legend(loc="upper center", ncols=3)
    return panels


def _mean_error(trials: list[problems.Problem], rows: int, k: int, seed: Seed) -> float:
    """The true error of k-NN, averaged over one sample from each problem."""
    return float(np.mean([it.true_error(NeighborVote(*it.sample(rows, seed), k)) for it in trials]))


@documented("Axes", "The one panel.")
@style.styled
def curse(seed: int = 0) -> Axes:
    """The rows that 1-NN was measured to need for an error of 0.1, against the dimension.

    The problem is `problems.grid`. Beside it are the rows that suffice for every 2-Lipschitz
    problem, and those that any learner needs on some such problem.
    """
    error, lipschitz, dimensions = 0.1, 2, range(1, 9)
    enough = [float(NeighborsBound(d, lipschitz).rows(error)) for d in dimensions]
    too_few = [curse_rows(d, lipschitz) for d in dimensions]
    panel: Axes = style.subplots("Each new dimension multiplies the rows needed", (9, 5.4))[0]
    generator, measured = np.random.default_rng(seed), []
    for d, rows in zip(dimensions, too_few, strict=True):
        # Small grids are cheap, and vary the most.
        grids = [problems.grid(d, lipschitz, generator) for _ in range(np.clip(400 // rows, 1, 40))]
        while _mean_error(grids, rows, 1, generator) > error:
            rows = math.ceil(1.1 * rows)
        measured.append(rows)
        panel.text(d, 2.6 * rows, f"{rows:,}", color=GREEN, horizontalalignment="center")
    upper = r"enough for 1-NN on any problem: $(4c\sqrt{d}\,/\,\varepsilon)^{d+1}$"
    lower = r"too few for any learner on some problem: $(c+1)^d\,/\,2$"
    panel.plot(dimensions, enough, "^-", color=RED, label=upper)
    panel.plot(dimensions, measured, "o-", color=GREEN, label="measured for 1-NN on a random grid")
    panel.plot(dimensions, too_few, "v--", color=BLUE, label=lower)
    panel.set(yscale="log", xlabel="d, the dimension", ylabel=f"rows for an error of ε = {error}")
    panel.set(title=f"Noiseless problems with Lipschitz constant c = {lipschitz}")
    panel.legend(loc="upper left")
    return panel

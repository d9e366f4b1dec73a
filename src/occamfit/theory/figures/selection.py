"""Figures about choosing a model: the SRM curve, and the impurities that choose a split."""

from itertools import product

import numpy as np
from matplotlib.axes import Axes
from scipy.special import entr

from occamfit.theory import BinaryTrees, Leaf, Split, problems, srm
from occamfit.theory.classes.polynomials import Polynomial, Polynomials
from occamfit.theory.figures import style
from occamfit.theory.figures.style import BLUE, GREEN, GREY, INK, ORANGE, RED, Panels
from occamfit.theory.parameters import documented, whole
from occamfit.theory.rules import Selection


@documented("ndarray of Axes", "A panel for trees, and one for polynomial classifiers.")
@style.styled
def srm_curve(rows: int = 300, seed: int = 0) -> Panels:
    """Training error, penalty, tight bound and true error against complexity, and SRM's pick."""
    rows = whole("rows", rows)
    tree = Split(0, Split(1, Leaf(), Split(2, Leaf(), Leaf(True))), Split(3, Leaf(True), Leaf()))
    on_cube = problems.noisy(tree, list(product((0, 1), repeat=8)), noise=0.15)
    on_line = problems.noisy(Polynomial(False, (0.25, 0.5, 0.75)), 1, noise=0.15)
    leaves, degrees = range(1, 31), range(min(31, rows))
    trees = srm((BinaryTrees(8, most) for most in leaves), *on_cube.sample(rows, seed), tight=True)
    curves = srm(map(Polynomials, degrees), *on_line.sample(rows, seed), tight=True)
    title = "SRM picks the least bound, not the least training error"
    left, right = panels = style.subplots(title, (12, 5.8), 1, 2, sharey=True)
    _plot_selection(left, trees, leaves, on_cube)
    _plot_selection(right, curves, degrees, on_line)
    left.set(title=f"Trees on 8 binary features, {rows:,} rows", xlabel="leaves", ylabel="error")
    right.set(title=f"Polynomials in one variable, {rows:,} rows", xlabel="degree", ylim=(0, None))
    style.legend_below(left)
    return panels


def _plot_selection(panel: Axes, found: Selection, sizes: range, problem: problems.Problem) -> None:
    true_errors = [problem.true_error(choice.hypothesis) for choice in found.choices]
    panel.plot(sizes, [c.error_bound for c in found.choices], color=RED, label="bound, at 95%")
    panel.plot(sizes, [c.penalty for c in found.choices], "--", color=ORANGE, label="penalty")
    panel.plot(sizes, true_errors, "o-", color=GREEN, markersize=4, label="true error")
    panel.plot(sizes, [c.training_error for c in found.choices], color=BLUE, label="training error")
    panel.axhline(problem.bayes_error, color=GREY, ls=":", lw=1.5, label="Bayes error")
    pick = sizes[found.position], found.pick.error_bound
    panel.plot(*pick, "*", color=INK, markersize=17)
    line = {"arrowstyle": "-", "color": INK, "shrinkB": 9}
    words = f"SRM picks {pick[0]}"
    panel.annotate(words, pick, (2, 85), textcoords="offset points", arrowprops=line)
    panel.locator_params("x", nbins=7, integer=True, steps=[1, 2, 5, 10])


@documented("Axes", "The one panel.")
@style.styled
def impurities() -> Axes:
    """Three measures of how mixed a node is, against its share a of positive rows."""
    panel: Axes = style.subplots("Three impurities of a node", (9, 5.4))[0]
    share = np.linspace(0, 1, 401)
    for name, values, colour, dashes in (
        ("entropy: −a ln a − (1 − a) ln(1 − a)", entr(share) + entr(1 - share), RED, "-"),
        ("Gini: 2a(1 − a)", 2 * share * (1 - share), BLUE, "--"),
        ("error: min(a, 1 − a)", np.minimum(share, 1 - share), GREEN, "-."),
    ):
        panel.plot(share, values, dashes, color=colour, label=name)
        point = 0.25, float(np.interp(0.25, share, values))
        panel.scatter(*point, color=colour, zorder=3)
        offset = (8, -12) if colour == GREEN else (-42, 6)
        panel.annotate(f"{point[1]:.3f}", point, offset, textcoords="offset points", color=colour)
    panel.vlines(0.25, 0, entr(0.25) + entr(0.75), GREY, ":", linewidth=1.2)
    panel.set(xlim=(0, 1), ylim=(0, 0.73), xticks=np.linspace(0, 1, 5))
    panel.set(xlabel="a, the share of positive rows", ylabel="impurity")
    style.legend_below(panel)
    return panel

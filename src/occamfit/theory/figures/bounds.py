"""Figures about the bounds themselves."""

import math

import numpy as np
from matplotlib.axes import Axes
from scipy.sparse import csr_array
from scipy.special import ndtr

from occamfit import theory
from occamfit.arrays import Floats
from occamfit.theory.figures import style
from occamfit.theory.figures.style import BLUE, GREEN, GREY, INK, ORANGE, PURPLE, RED, SKY, Panels
from occamfit.theory.parameters import documented

# Points lie in the unit ball with this margin. A perceptron that updates until every score is at
# least 1 makes at most 3 / margin² updates, and ends with at least a third of the margin.
_MARGIN = 0.3
_MOST_UPDATES = int(3 / _MARGIN**2)


def _sample(rows: int, dimensions: int, generator: np.random.Generator) -> csr_array:
    """Each y·x: one value in the first coordinate, and one in a random other."""
    angle = generator.uniform(-1, 1, rows) * math.acos(_MARGIN)
    # As with words in text, a few coordinates are common and most are rare.
    axis = 1 + (generator.zipf(1.5, rows) - 1) % (dimensions - 1)
    values = np.column_stack([np.cos(angle), np.sin(angle)]).ravel()
    columns = np.column_stack([np.zeros_like(axis), axis]).ravel()
    return csr_array((values, columns, 2 * np.arange(rows + 1)), (rows, dimensions))


def _perceptron(rows: csr_array) -> tuple[Floats, int]:
    """Its weights, and the number of different rows that they are a sum of."""
    weights, used = np.zeros(rows.shape[1]), set()
    while (short := rows @ weights < 1).any():
        row = int(short.argmax())
        entries = slice(*rows.indptr[row : row + 2])
        weights[rows.indices[entries]] += rows.data[entries]
        used.add(row)
    return weights, len(used)


def _bounds_on(rows: csr_array) -> dict[str, theory.Bound]:
    (size, dimensions), (weights, kept) = rows.shape, _perceptron(rows)
    # The posterior is a unit Gaussian around the weights, scaled so that it seldom errs.
    length = math.sqrt(math.log(size)) / _MARGIN
    error = float(ndtr(-length * (rows @ weights) / np.linalg.norm(weights)).mean())
    # The message of the compression scheme says how often each kept row was added.
    message = math.log2(math.comb(_MOST_UPDATES, kept))
    return {
        "VC, textbook constants": theory.VCBound(dimensions),
        "VC, hypergeometric": theory.HypergeometricBound(dimensions),
        "MDL, 64 bits a weight": theory.MDLBound(64 * dimensions),
        "binomial, 64 bits a weight": theory.BinomialBound(64 * dimensions),
        "margin": theory.MarginBound(1, _MARGIN / 3),
        "compression": theory.CompressionBound(kept, bits=message),
        "PAC-Bayes, randomised": theory.PACBayesBound(length**2 / 2, training_error=error),
    }


@documented("ndarray of Axes", "A panel for 2 dimensions, and one for 10,000.")
@style.styled
def bounds_against_rows(seed: int = 0) -> Panels:
    """Every bound on a perceptron with no training error, and its measured gap, as rows grow."""
    generator = np.random.default_rng(seed)
    title = "Counting parameters fails in high dimensions; a margin does not"
    panels = style.subplots(title, (12, 6.2), 1, 2, sharey=True)
    for panel, dimensions in zip(panels, (2, 10_000), strict=True):
        _plot_bounds(panel, _sample(10**6, dimensions, generator))
        _plot_gap(panel, dimensions, generator)
        panel.axhspan(1, 1.12, color="#eeeeee", zorder=0)
        panel.text(1.3, 1.06, "vacuous", color=GREY, verticalalignment="center")
        panel.set(title=f"A perceptron in {dimensions:,} dimensions", ylim=(-0.02, 1.12))
        panel.set(xscale="log", xlim=(1, 1e6), xlabel="m, the number of rows")
    panels[1].text(7e2, 1.06, "textbook VC is above 1", color=RED, verticalalignment="center")
    panels[0].set(ylabel="true error: bounded at 95%, and measured")
    style.legend_below(panels[0])
    return panels


def _plot_bounds(panel: Axes, rows: csr_array) -> None:
    sizes = np.unique(np.geomspace(4, rows.shape[0], 45).round().astype(int)).tolist()
    bounds = {size: _bounds_on(rows[:size]) for size in sizes}
    colours = RED, ORANGE, GREY, SKY, PURPLE, BLUE, GREEN
    for name, colour, dashes in zip(bounds[4], colours, ["-"] * 4 + ["--"] * 3, strict=True):
        valid = [size for size in sizes if size >= bounds[size][name]._least_rows()]
        errors = [bounds[size][name].error_bound(size) for size in valid]
        panel.plot(valid, errors, dashes, color=colour, label=name)


def _plot_gap(panel: Axes, dimensions: int, generator: np.random.Generator) -> None:
    fresh = _sample(20_000, dimensions, generator)

    def gap(size: int) -> float:
        weights, _ = _perceptron(_sample(size, dimensions, generator))
        return float((fresh @ weights <= 0).mean())

    sizes = [1, 2, 3, 5, 10, 30, 100, 1000, 10**4, 10**5, 10**6]
    # Small samples are cheap, and vary the most.
    gaps = [np.mean([gap(size) for _ in range(60 if size < 1000 else 1)]) for size in sizes]
    panel.plot(sizes, gaps, "o-", color=INK, linewidth=1.5, markersize=4, label="measured gap")


@documented("ndarray of Axes", "Panels for ERM, MDL and memorising, all at δ = 0.05.")
@style.styled
def learnability() -> Panels:
    """The rows that suffice under PAC learning, non-uniform learning and consistency."""
    title = "Three kinds of learnability: what may the number of rows depend on?"
    pac, nonuniform, consistent = panels = style.subplots(title, (13, 5.4), 1, 3, sharey=True)
    epsilons = np.geomspace(0.01, 0.5, 12).tolist()
    rows = list(map(theory.OracleBound(theory.FiniteBound(2**20)).rows, epsilons))
    pac.plot(epsilons, rows, color=BLUE, label="every h, every distribution")
    for bits, power, colour in (20_000, 8, RED), (600, 5, ORANGE), (20, 2, BLUE):
        rows = list(map(theory.OracleBound(theory.MDLBound(bits)).rows, epsilons))
        nonuniform.plot(epsilons, rows, color=colour, label=f"h of {bits:,} bits")
        # The unseen share has mean at most exp(−m / points), and Markov's inequality does the rest.
        rows = [-(10**power) * math.log(0.05 * epsilon) for epsilon in epsilons]
        consistent.plot(epsilons, rows, color=colour, label=f"spread over $10^{power}$ points")
    pac.set(title="PAC: ε and δ only\nERM on $2^{20}$ hypotheses", ylabel="rows that suffice")
    nonuniform.set(title="Non-uniform: also the rival h\nMDL on a countable class")
    consistent.set(title="Consistent: also the distribution\nmemorising, on a countable domain")
    for panel in panels:
        panel.set(xscale="log", yscale="log", ylim=(30, 3e11), xlabel="ε, the excess error")
        panel.set_xticks([0.01, 0.03, 0.1, 0.3], ["0.01", "0.03", "0.1", "0.3"])
        panel.legend(loc="upper right")
    return panels

"""Bounds for linear classifiers through the origin that do not depend on the dimension."""

import math
from dataclasses import dataclass
from fractions import Fraction

from occamfit.tables.table import InputError
from occamfit.theory.bounds.theorem import Precise, SampleBound, mp, precise
from occamfit.theory.parameters import PARAMETERS, check, documented


@documented(training_error=PARAMETERS["margin_error"])
@dataclass(frozen=True)
class MarginBound(SampleBound):
    """For every unit vector w, when the whole population lies within `radius` of the origin.

    R and γ are fixed in advance. A row is short of the margin, and counts as wrong, if y w·x < γ.
    """

    radius: float
    margin: float

    kind = "margin"
    _subject = "every linear classifier"
    _baseline_name = "share of rows short of the margin"
    _formula = "2R / (γ sqrt(m)) + sqrt(ln(1/δ) / 2m)"

    def __post_init__(self) -> None:
        super().__post_init__()
        _check_geometry(self.radius, self.margin)

    def _epsilon(self, rows: int) -> Precise:
        complexity = 2 * precise(self.radius) / (precise(self.margin) * mp.sqrt(rows))
        return complexity + mp.sqrt(self._confidence_nats() / (2 * rows))


@documented("int", "The mistakes.")
def perceptron_mistakes(radius: float, margin: float) -> int:
    """The most mistakes, (R/γ)² rounded down, that the perceptron makes in any order of rows.

    The rows lie within `radius` of the origin, and some unit w has y w·x ≥ `margin` on them all.
    """
    _check_geometry(radius, margin)
    return math.floor((Fraction(str(radius)) / Fraction(str(margin))) ** 2)


def _check_geometry(radius: float, margin: float) -> None:
    check(radius=radius, margin=margin)
    if margin > radius:
        raise InputError(f"The margin cannot exceed the radius, got {margin} and {radius}.")

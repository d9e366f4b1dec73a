"""Bounds for choosing: among a sequence of classes, and against the best in a class."""

import math
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property

from occamfit.tables.table import InputError
from occamfit.theory.bounds.theorem import Bound, Precise, SampleBound, precise
from occamfit.theory.parameters import check, documented

# Covers the rounding in δ · w(n), which must err towards a smaller δ.
_INWARD = 1 - 1e-15


class _DerivedBound(Bound):
    """One that is built on another, and needs as many rows."""

    bound: Bound

    def _checked(self, rows: int) -> int:
        return self.bound._checked(rows)

    def _least_rows(self) -> int:
        return self.bound._least_rows()


@documented()
@dataclass(frozen=True)
class SRMBound(_DerivedBound):
    """A class's own bound at δ · `weight`, which holds for all the classes of a sequence at once.

    The weights, by default 6 / (π² index²), must be fixed in advance and sum to at most 1. Where
    several classes hold a hypothesis, the least of their bounds applies.
    """

    bound: SampleBound
    index: int
    _: KW_ONLY
    weight: float | None = None

    kind = "srm"

    def __post_init__(self) -> None:
        if not isinstance(self.bound, SampleBound):
            raise InputError("The srm bound needs a class's own bound, one that takes a delta.")
        check(index=self.index)
        if self.weight is not None:
            check(weight=self.weight)

    def rows(self, epsilon: float) -> int:
        """The fewest rows at which ε is at most `epsilon`."""
        return self._share.rows(epsilon)

    def extra_rows(self, epsilon: float) -> int:
        """The price of not knowing the index: these rows, less those for the class alone."""
        return self.rows(epsilon) - self.bound.rows(epsilon)

    @cached_property
    def _share(self) -> SampleBound:
        weight = 6 / (math.pi * self.index) ** 2 if self.weight is None else self.weight
        return replace(self.bound, delta=self.bound.delta * weight * _INWARD)

    def _epsilon(self, rows: int) -> Precise:
        return self._share._epsilon(rows)

    def _baseline(self) -> Precise:
        return self.bound._baseline()

    @property
    def _two_sided(self) -> bool:
        return self.bound._two_sided

    def _chance(self) -> str:
        return f"{self.bound._chance()} for all the classes together"

    def _claim(self) -> str:
        subject, baseline = f"every hypothesis in class {self.index}", self.bound._baseline_name
        return f"{self._chance()}, {subject} has true error at most its {baseline}"

    @property
    def _formula(self) -> str:
        weight = "6 / (π² n²)" if self.weight is None else self.weight
        return f"{self.bound._formula}, with δ multiplied by w(n) = {weight}"


@documented()
@dataclass(frozen=True)
class OracleBound(_DerivedBound):
    """The error of what ERM, MDL or SRM picks, against a rival of true error `best_error`.

    `bound` is the rival's two-sided bound: its class's for ERM, an `MDLBound` or `TreeBound` of
    its length for MDL, an `SRMBound` for SRM. The baseline (the bias) is `best_error`, and ε (the
    variance) is twice the ε of `bound`.
    """

    bound: SampleBound | SRMBound
    best_error: float = 0.0

    kind = "oracle"

    def __post_init__(self) -> None:
        if not isinstance(self.bound, Bound) or not self.bound._two_sided:
            raise InputError("Comparing with the best hypothesis needs a two-sided bound.")
        check(best_error=self.best_error)

    def _epsilon(self, rows: int) -> Precise:
        return 2 * self.bound._epsilon(rows)

    def _baseline(self) -> Precise:
        return precise(self.best_error)

    def _claim(self) -> str:
        rule = {"mdl": "MDL", "tree": "MDL", "srm": "SRM"}.get(self.bound.kind, "ERM")
        rival = "of this length" if rule == "MDL" else "in the class"
        return (
            f"{self.bound._chance()}, the pick of {rule} has true error at most that of "
            f"the best hypothesis {rival}"
        )

    @property
    def _formula(self) -> str:
        return f"2 · {self.bound._formula}"

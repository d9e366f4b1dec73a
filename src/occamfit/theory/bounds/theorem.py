"""What every bound shares: its value, its inverse, and the sentence that it proves."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, TypeAlias

import mpmath

from occamfit.tables.table import InputError
from occamfit.theory.parameters import PARAMETERS, check, documented, whole
from occamfit.theory.printing import counted, rounded_up

# Enough digits to tell m from m + 1 at the largest m, so that inverses are exact.
mp = mpmath.MPContext()
mp.dps = 340
Precise: TypeAlias = Any

# A value that equals a short decimal, as 4 / sqrt(1600) does, may be computed a hair above it.
_TIE = 1 - mp.mpf(10) ** -330


def precise(value: float) -> Precise:
    """The number as its author wrote it: 0.1 is one tenth, not the nearest binary fraction."""
    return mp.mpf(str(value))


def _float_above(value: Precise) -> float:
    nearest = float(value)
    return nearest if precise(nearest) >= value * _TIE else math.nextafter(nearest, math.inf)


@dataclass(frozen=True)
class BoundResult:
    """One bound worked out for one number of rows. It prints as a sentence and a formula."""

    kind: str
    rows: int
    epsilon: float
    error_bound: float
    vacuous: bool
    sentence: str
    formula: str

    def __str__(self) -> str:
        return f"{self.sentence}\n{self.formula}"


@documented()
class Bound(ABC):
    """A theorem of the form: error ≤ a baseline + ε, where ε shrinks as the rows grow.

    The baseline is the training error unless a bound says otherwise. Values are plain floats,
    rounded up and not clipped at 1.
    """

    kind: ClassVar[str]
    _most_rows: ClassVar[int] = 10**300  # Near the largest float.

    def __post_init__(self) -> None:
        check(**{name: value for name, value in vars(self).items() if name in PARAMETERS})

    def epsilon(self, rows: int) -> float:
        """ε at this many rows."""
        return _float_above(self._epsilon(self._checked(rows)))

    def error_bound(self, rows: int) -> float:
        """The baseline plus ε. A value of 1 or more is vacuous."""
        return _float_above(self._baseline() + self._epsilon(self._checked(rows)))

    def rows(self, epsilon: float) -> int:
        """The fewest rows at which ε is at most `epsilon`."""
        check(epsilon=epsilon)
        # An exponential search that skips whole ranges, since not every ε falls steadily.
        rows, step = self._least_rows(), 1
        while rows <= self._most_rows:
            last = min(rows + step - 1, self._most_rows)
            may_reach = self._may_reach(rows, last, epsilon)
            if may_reach and step > 1:
                step //= 2
            elif may_reach and self.epsilon(rows) <= epsilon:
                return rows
            else:
                rows, step = last + 1, 2 * step
        raise InputError(f"epsilon = {epsilon} needs over {self._most_rows:.0e} rows, the limit.")

    def statement(self, rows: int) -> BoundResult:
        """The bound at this many rows, with the sentence that it proves and its formula."""
        rows, epsilon, error = self._checked(rows), self.epsilon(rows), self.error_bound(rows)
        sentence = f"With {counted(rows, 'row')}, {self._claim()} + {rounded_up(epsilon)}"
        if self._baseline() > 0:
            sentence += f", which here is {rounded_up(error)}"
        sentence += ". That is vacuous: no error exceeds 1." if error >= 1 else "."
        formula = f"ε = {self._formula}"
        return BoundResult(self.kind, rows, epsilon, error, error >= 1, sentence, formula)

    def _checked(self, rows: int) -> int:
        rows = whole("rows", rows, most=self._most_rows)
        if rows < self._least_rows():
            raise InputError(f"The {self.kind} bound needs {self._condition()}, got {rows:,} rows.")
        return rows

    def _may_reach(self, first: int, last: int, epsilon: float) -> bool:
        """False only if no number of rows from `first` to `last` reaches `epsilon`."""
        return self.epsilon(last) <= epsilon

    def _least_rows(self) -> int:
        return 1

    def _condition(self) -> str:
        return f"at least {self._least_rows():,} rows"

    @property
    def _two_sided(self) -> bool:
        """Whether ε also bounds how far the true error can lie below the training error."""
        return False

    @property
    @abstractmethod
    def _formula(self) -> str: ...

    @abstractmethod
    def _epsilon(self, rows: int) -> Precise: ...

    @abstractmethod
    def _baseline(self) -> Precise: ...

    @abstractmethod
    def _claim(self) -> str: ...


@dataclass(frozen=True, kw_only=True)
class SampleBound(Bound):
    """A bound that adds ε to the training error, and fails with probability at most `delta`."""

    delta: float = 0.05
    training_error: float = 0.0

    _subject: ClassVar[str] = "every hypothesis in the class"
    _baseline_name: ClassVar[str] = "training error"

    def _baseline(self) -> Precise:
        return precise(self.training_error)

    def _claim(self) -> str:
        return f"{self._chance()}, {self._subject} has true error at most its {self._baseline_name}"

    def _chance(self) -> str:
        return f"with probability at least 1 − {self.delta}"

    def _confidence_nats(self, shares: int = 1) -> Precise:
        """ln(shares / δ)."""
        return mp.log(shares / precise(self.delta))

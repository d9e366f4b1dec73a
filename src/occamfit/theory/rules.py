"""The learning rules: empirical risk minimisation, minimum description length, and SRM."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice

from numpy.typing import ArrayLike

from occamfit.tables.table import InputError
from occamfit.theory.bounds.selection import SRMBound
from occamfit.theory.bounds.textbook import FiniteBound, MDLBound, VCBound
from occamfit.theory.bounds.theorem import SampleBound
from occamfit.theory.bounds.tight import BinomialBound, HypergeometricBound
from occamfit.theory.classes.base import HypothesisClass
from occamfit.theory.parameters import Parameter, check, documented, whole
from occamfit.theory.printing import rounded_up, table
from occamfit.theory.samples import Hypothesis, as_sample, count_errors

_MOST_CLASSES = 1000  # So that an endless sequence is refused.


@dataclass(frozen=True)
class Choice:
    """True error ≤ `error_bound` = `training_error` + `penalty`, infinite if no bound applies."""

    hypothesis: Hypothesis
    training_error: float
    penalty: float
    error_bound: float

    def __str__(self) -> str:
        bound = f"true error at most {rounded_up(self.error_bound)}"
        if self.error_bound >= 1:
            bound = "no bound applies" if self.penalty == math.inf else f"{bound}, which is vacuous"
        return f"{self.hypothesis}\nTraining error {self.training_error:.4g}; {bound}."


@dataclass(frozen=True)
class MDLChoice(Choice):
    """The pick of MDL. It is `optimal` if no hypothesis left untried could have a lower bound."""

    bits: float
    tried: int
    optimal: bool

    def __str__(self) -> str:
        rest = "no other can do better" if self.optimal else "a longer one might do better"
        return f"{super().__str__()}\n{self.bits:g} bits, the best of {self.tried:,} tried; {rest}."


@dataclass(frozen=True)
class Selection:
    """The ERM of each class in a sequence, with bounds that all hold together."""

    classes: tuple[HypothesisClass, ...]
    choices: tuple[Choice, ...]
    tight: bool

    @property
    def position(self) -> int:
        """Where SRM's pick stands in `choices`, counting from 0."""
        return min(range(len(self.choices)), key=lambda at: self.choices[at].error_bound)

    @property
    def pick(self) -> Choice:
        """The choice of SRM: the least bound."""
        return self.choices[self.position]

    @property
    def union_erm(self) -> Choice:
        """The choice of ERM over the union of the classes: the least training error."""
        return min(self.choices, key=lambda choice: choice.training_error)

    def guarantee(self, best_errors: Sequence[float]) -> float:
        """A bound on the pick's true error from each class's best: the least bias + 2 · penalty."""
        if self.tight:
            raise InputError("This guarantee needs two-sided bounds, so run srm with tight=False.")
        if len(best_errors) != len(self.choices):
            raise InputError(f"Give each of the {len(self.choices)} classes its best true error.")
        pairs = zip(best_errors, self.choices, strict=True)
        return math.nextafter(min(bias + 2 * choice.penalty for bias, choice in pairs), math.inf)

    def __str__(self) -> str:
        lines = [("class", "training error", "penalty", "bound", "")]
        for at, choice in enumerate(self.choices):
            bounds = rounded_up(choice.penalty), rounded_up(choice.error_bound)
            notes = ["pick"] * (at == self.position) + ["vacuous"] * (choice.error_bound >= 1)
            name, error = repr(self.classes[at]), f"{choice.training_error:.4f}"
            lines.append((name, error, *bounds, ", ".join(notes)))
        return table(lines)


@documented("Choice", "The `hypothesis`, its `training_error`, `penalty` and `error_bound`.")
def erm(
    hypotheses: HypothesisClass,
    points: ArrayLike,
    labels: ArrayLike,
    *,
    delta: float = 0.05,
    tight: bool = False,
) -> Choice:
    """The hypothesis with the fewest training errors, and its class's bound.

    That is `FiniteBound` for a class with a `size`, and `VCBound` for any other.
    """
    return srm([hypotheses], points, labels, delta=delta, weights=[1], tight=tight).pick


@documented("Selection", "Every class's `choices`, the `pick`, its `position`, and `union_erm`.")
def srm(
    classes: Iterable[HypothesisClass],
    points: ArrayLike,
    labels: ArrayLike,
    *,
    delta: float = 0.05,
    weights: Sequence[float] | None = None,
    tight: bool = False,
) -> Selection:
    """Run `erm` on each class at its share of `delta`, and pick the least bound.

    Class n = 1, 2, … has weight 6 / (π² n²) unless `weights` are given. The classes, their order
    and the weights must be fixed before looking at the rows.
    """
    check(delta=delta)
    classes = tuple(islice(classes, _MOST_CLASSES + 1))
    whole("The number of classes", len(classes), most=_MOST_CLASSES)
    if weights is not None and not (
        len(weights) == len(classes) and min(weights) > 0 and math.fsum(weights) <= 1
    ):
        raise InputError("Give one positive weight for each class, summing to at most 1.")
    choices = []
    for index, hypotheses in enumerate(classes, start=1):
        sample = as_sample(points, labels, hypotheses.dimensions)
        best, rows = hypotheses.erm(*sample), len(sample[0])
        error = count_errors(best, *sample) / rows
        own = _class_bound(hypotheses, rows, error, delta, tight)
        if own is None:
            choices.append(Choice(best, error, math.inf, math.inf))
            continue
        bound = SRMBound(own, index, weight=None if weights is None else weights[index - 1])
        choices.append(Choice(best, error, bound.epsilon(rows), bound.error_bound(rows)))
    return Selection(classes, tuple(choices), tight)


def _class_bound(
    hypotheses: HypothesisClass, rows: int, error: float, delta: float, tight: bool
) -> SampleBound | None:
    size, vc_dim = hypotheses.size, hypotheses.vc_dim
    if size is not None and tight:
        return BinomialBound(math.log2(size), delta=delta, training_error=error)
    if size is not None:
        return FiniteBound(size, delta=delta, training_error=error)
    if vc_dim is None or vc_dim > rows:
        return None
    kind = HypergeometricBound if tight else VCBound
    return kind(math.ceil(vc_dim), delta=delta, training_error=error)


@documented(
    "MDLChoice",
    "As for `erm`, with its `bits`, the number `tried`, and whether it is `optimal`.",
    hypotheses=Parameter("iterable", "Pairs (bits, hypothesis), shortest first, perhaps endless."),
)
def mdl(
    hypotheses: Iterable[tuple[float, Hypothesis]],
    points: ArrayLike,
    labels: ArrayLike,
    *,
    delta: float = 0.05,
    max_hypotheses: int = 100_000,
) -> MDLChoice:
    """The hypothesis with the least `MDLBound`.

    A weight w is −log2(w) bits. The search stops once the length term alone reaches the best bound
    so far, or else after `max_hypotheses`; the bound holds either way.
    """
    sample, most = as_sample(points, labels), whole("max_hypotheses", max_hypotheses)
    rows = len(sample[0])
    penalty = cache(lambda bits: MDLBound(bits, delta=delta).epsilon(rows))
    best: tuple[float, Hypothesis, float] | None = None
    least, tried, optimal, longest, kraft_sum = math.inf, 0, True, 0.0, 0.0
    for bits, hypothesis in hypotheses:
        if not bits >= longest:
            raise InputError(f"Lengths must never fall, but {bits} bits came after {longest}.")
        longest, kraft_sum = bits, kraft_sum + 2.0**-bits
        # Weights that sum to 1 come back from their logarithms a rounding error over it.
        if kraft_sum > 1 + 1e-12:
            raise InputError("The weights 2^−bits sum to more than 1, so no bound holds.")
        if penalty(bits) >= least or tried == most:
            optimal = penalty(bits) >= least
            break
        error, tried = count_errors(hypothesis, *sample) / rows, tried + 1
        if error + penalty(bits) < least:
            least, best = error + penalty(bits), (bits, hypothesis, error)
    if best is None:
        raise InputError("MDL needs at least one hypothesis.")
    bits, hypothesis, error = best
    bound = MDLBound(bits, delta=delta, training_error=error).error_bound(rows)
    return MDLChoice(hypothesis, error, penalty(bits), bound, bits, tried, optimal)

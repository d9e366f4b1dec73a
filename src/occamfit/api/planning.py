"""How many rows a study needs before its certificate is likely to reach a target."""

import math
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.stats import binom

from occamfit.core import codes
from occamfit.core.binomial import log_tail
from occamfit.core.bounds import confidence_nats, pointer_nats
from occamfit.core.forms.tree import TreePrior
from occamfit.core.header import Header
from occamfit.tables.table import InputError

MOST_ROWS = 10**8
# A threshold of two digits, to which one row in fifty rounds.
_TYPICAL_THRESHOLD_BITS = -math.log2(
    codes.POINTED * codes.GAPS_SAY_NO * codes.READ_AS_TYPED * 0.36 / 50
)


@dataclass(frozen=True)
class Plan:
    rows: int
    """The rows to collect."""
    power: float
    """The chance that so many rows certify the target."""
    cases: int | None
    """For a recall: the rows of that class which would do, if one could collect just those."""
    most_errors: int
    """The most errors, among the rows or else the cases, that still certify the target."""
    bits: float
    """The assumed price of the model. Zero for a frozen one."""


def plan(
    *,
    expected: float,
    error: float | None = None,
    recall: float | None = None,
    prevalence: float | None = None,
    power: float = 0.8,
    confidence: float = 0.95,
    leaves: int | None = None,
    columns: int | None = None,
    bits: float | None = None,
    classes: int = 2,
) -> Plan:
    """The rows needed to certify an `error` or a `recall`, if the true rate is `expected`.

    By default the model is frozen and the rows are fresh. Power does not rise smoothly with the
    rows, so the answer is the point from which it stays at or above `power`.

    Parameters
    ----------
    expected : float
        The true error or recall that you expect.
    error, recall : float, optional
        The one to certify. Give exactly one.
    prevalence : float, optional
        For a recall: the share of rows in its class.
    power : float, default 0.8
        The chance of success that you want.
    confidence : float, default 0.95
        That of the certificate.
    leaves, columns, bits : int, int, float, optional
        To learn a tree from the same rows: its leaves, and either the table's columns or the
        tree's bits from a pilot study.
    classes : int, default 2
        The number of classes.

    Returns
    -------
    Plan
        The `rows`, their `power`, and the `cases`, `most_errors` and `bits` behind them.

    Examples
    --------
    >>> import occamfit
    >>> occamfit.plan(expected=0.10, error=0.15).rows
    304
    """
    target, rate = _as_error_rates(expected, error, recall)
    for name, share in ("power", power), ("prevalence", prevalence):
        if share is not None and not 0 < share < 1:
            raise InputError(f"{name} must be between 0 and 1, got {share}.")
    if recall is not None and prevalence is None:
        raise InputError("To plan for a recall, give the prevalence of its class.")
    if classes < 2:
        raise InputError(f"classes must be at least 2, got {classes}.")
    classes = int(classes)
    # A recall takes the labels as given, and so pays nothing for the classes' names.
    names = classes if recall is None else 0
    nats, pointers = _price(leaves, columns, bits, classes, names)
    counted_share = 1.0 if recall is None or prevalence is None else prevalence
    fixed_nats = nats + confidence_nats(confidence) + (0 if recall is None else math.log(classes))

    def certifies(errors: int, counted: int) -> bool:
        cost = fixed_nats + pointer_nats(pointers, max(round(counted / counted_share), 1))
        rows = counted - pointers
        return errors < rows and log_tail(errors, rows, target) <= -cost

    @cache
    def most_errors(counted: int) -> int:
        return bisect_left(range(counted), True, key=lambda k: not certifies(k, counted)) - 1

    counted = _from_which_power_holds(certifies, rate, target, power)
    price = nats / math.log(2)
    if recall is None:
        chance = float(binom.cdf(most_errors(counted), counted, rate))
        return Plan(counted, chance, None, most_errors(counted), price)

    def chance_with(rows: int) -> float:
        low, high = binom.ppf([1e-9, 1 - 1e-9], rows, counted_share).astype(int)
        cases = np.arange(low, high + 1)
        allowed = [most_errors(int(low))]
        for count in cases[1:].tolist():
            allowed.append(allowed[-1] + certifies(allowed[-1] + 1, count))
        return float(binom.pmf(cases, rows, counted_share) @ binom.cdf(allowed, cases, rate))

    rows = _least(lambda rows: chance_with(rows) >= power, math.ceil(counted / counted_share))
    return Plan(rows, chance_with(rows), counted, most_errors(counted), price)


def _as_error_rates(
    expected: float, error: float | None, recall: float | None
) -> tuple[float, float]:
    if error is not None and recall is None:
        if not 0 <= expected < error < 1:
            raise InputError(
                f"The expected error, {expected}, must be below the one to certify, {error}, "
                "and both between 0 and 1."
            )
        return error, expected
    if recall is not None and error is None:
        if not 0 < recall < expected <= 1:
            raise InputError(
                f"The expected recall, {expected}, must be above the one to certify, {recall}, "
                "and both between 0 and 1."
            )
        return 1 - recall, 1 - expected
    raise InputError("Give either the error or the recall to certify.")


def _price(
    leaves: int | None, columns: int | None, bits: float | None, classes: int, names: int
) -> tuple[float, int]:
    """ln(1/W) and the pointers of a typical tree of this size, on classes of equal size."""
    if leaves is None and columns is None and bits is None:
        return 0.0, 0
    if leaves is None or (columns is None) == (bits is None):
        raise InputError("To plan for learning a tree, give its leaves, and columns or bits.")
    if leaves < 1 or (columns is not None and columns < 1) or not 0 <= (bits or 0) < math.inf:
        raise InputError("leaves and columns must be at least 1, and bits at least 0.")
    pointers = leaves - 1 + names
    if columns is None:
        return (bits or 0) * math.log(2), pointers
    prior = TreePrior(Header((), "", tuple(range(classes)), columns))
    bits = prior.fixed_bits(np.ones(classes, dtype=np.int64), given_labels=not names)
    bits += leaves * prior.leaf_bits + (leaves - 1) * (prior.split_bits + _TYPICAL_THRESHOLD_BITS)
    return bits * math.log(2), pointers


def _from_which_power_holds(
    certifies: Callable[[int, int], bool], rate: float, target: float, power: float
) -> int:
    def enough(rows: int) -> bool:
        return certifies(int(binom.ppf(power, rows, rate)), rows)

    rows = _least(enough, 1)
    # Power dips wherever one more error must be allowed for. Over this many rows the margin
    # between the two rates grows by several errors, so no later dip can reach down again.
    ahead = np.arange(rows, rows + math.ceil(8 / (target - rate)))
    dips: list[int] = ahead[1:][np.diff(binom.ppf(power, ahead, rate)) > 0].tolist()
    last = next((dip for dip in reversed(dips) if not enough(dip)), None)
    if last is None:
        return rows
    end = next((dip for dip in dips if dip > last), int(ahead[-1]))
    return last + bisect_left(range(last, end), True, key=enough)


def _least(holds: Callable[[int], bool], guess: int) -> int:
    """A number at which `holds` turns true."""
    while guess <= MOST_ROWS and not holds(guess):
        guess *= 2
    if guess > MOST_ROWS:
        raise InputError(f"This needs more than about {MOST_ROWS:,} rows. Loosen the target.")
    return bisect_left(range(guess), True, lo=1, key=holds)

"""The prior weights of the pieces that forms share: classes, columns and constants.

docs/certificate.md defines the code and proves that its weights sum to at most 1. Saved models
depend on every number here, so a change needs a new `CODE_VERSION`.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from occamfit.arrays import Integers
from occamfit.core.conditions import AtMost, Below, Condition, IsMissing, OneOf, Until
from occamfit.core.frequencies import Category, Frequencies, Gap, RowSet, Span
from occamfit.core.header import Header
from occamfit.core.rounding import round_below, shortest, significant_digits
from occamfit.tables.text import Label

CODE_VERSION = 1

POINTED, SPELLED = 31 / 32, 1 / 32
GAPS_SAY_NO, GAPS_SAY_YES = 7 / 8, 1 / 8
READ_AS_TYPED, READ_AS_TEXT = 7 / 8, 1 / 8
# In thousandths, so that the choice between rounded and exact is made in whole numbers.
ROUNDED_TO_DIGITS = (370, 360, 160, 50, 30, 15, 5)
PERIOD_WEIGHTS = {"Y": 0.4, "M": 0.3, "D": 0.2, "h": 0.04, "m": 0.03, "s": 0.02, "ms": 0.01}

_SPELLED_TEST = SPELLED / 4
_MILLISECONDS_IN_10000_YEARS = 3_652_425 * 86_400_000


@dataclass(frozen=True, eq=False)
class Pointer:
    """A constant named by pointing at a row."""

    class_rows: Integers
    """How many rows of each class give this same constant. A label has just its own entry."""
    reads_label_only: bool = False


@dataclass(frozen=True, eq=False)
class Term:
    """One piece of a message: -ln of its weight, and the pointers that go with it."""

    purpose: str
    nats: float
    pointers: tuple[Pointer, ...] = ()
    given_labels: "Term | None" = None
    """What it comes to instead, in a statement that takes the rows' labels as given."""


def choice(purpose: str, *weights: float) -> Term:
    return Term(purpose, _nats(*weights))


def total_nats(terms: Iterable[Term], rows: int) -> float:
    """ln(1/W): the message, and each pointer's chance of giving its constant."""
    return math.fsum(
        term.nats + sum(math.log(rows / pointer.class_rows.sum()) for pointer in term.pointers)
        for term in terms
    )


def pointers_of(terms: Iterable[Term]) -> list[Pointer]:
    return [pointer for term in terms for pointer in term.pointers]


def class_term(header: Header, frequencies: Frequencies) -> Term:
    """How many classes there are, and their names as a set."""
    count = len(header.classes)
    names = label_term(header.classes, header, frequencies)
    size = choice("classes", 1 / (count * (count - 1)))
    return replace(names, nats=names.nats + size.nats)


def label_term(labels: Sequence[Label], header: Header, frequencies: Frequencies) -> Term:
    """A set of class names whose size is already known."""
    indices = [header.class_index(label) for label in labels]
    if not frequencies.class_rows[indices].all():
        return Term("classes", _nats(SPELLED) + spelling_nats(map(header.key, labels)))
    pointers = tuple(Pointer(frequencies.class_rows[[index]], True) for index in indices)
    # Given the labels, only one set holds them all, so naming it is no choice.
    is_every_label = len(labels) == np.count_nonzero(frequencies.class_rows)
    given_labels = choice("classes", POINTED) if is_every_label else None
    return Term("classes", _nats(POINTED) - math.lgamma(len(labels) + 1), pointers, given_labels)


@lru_cache(maxsize=4096)
def condition_row_sets(condition: Condition) -> Sequence[RowSet]:
    """The sets of rows whose counts price this condition. Each certificate asks three times."""
    name = condition.column
    match condition:
        case IsMissing():
            return [Gap(name)]
        case OneOf():
            return [Category(name, key) for key in condition.categories]
        case Until():
            return [Span(name, condition.start - 1, condition.end - 1)]
        case AtMost(threshold=threshold):
            exact = Span(name, math.nextafter(threshold, -math.inf), threshold)
            return [exact, Span(name, round_below(threshold), threshold)]


def condition_terms(condition: Condition, header: Header, frequencies: Frequencies) -> list[Term]:
    """A condition's column and constant. The constant is pointed at if any row gives it."""
    counts = [frequencies.counts[row_set] for row_set in condition_row_sets(condition)]
    match condition:
        case Below():
            raise ValueError('This code has no room for "<". Its form must pay for that.')
        case IsMissing():
            nats = 0.0
        case OneOf():
            nats = set_nats(len(counts), any(map(header.looks_typed, condition.categories)))
        case Until():
            nats = _nats(READ_AS_TYPED, PERIOD_WEIGHTS[condition.unit])
        case AtMost():
            digits = significant_digits(condition.threshold)
            ways = zip(digit_weights(digits), counts, strict=True)
            weight, count = max(ways, key=lambda way: way[0] * int(way[1].sum()))
            nats, counts = _nats(READ_AS_TYPED, weight / 1000), [count]
    if all(count.any() for count in counts):
        constant = Term("constants", _nats(POINTED) + nats, tuple(map(Pointer, counts)))
    else:
        constant = Term("constants", _nats(_SPELLED_TEST) + _spelled_nats(condition))
    terms = [choice("columns", column_weight(header)), constant]
    if not isinstance(condition, IsMissing):
        terms.append(choice("constants", GAPS_SAY_YES if condition.missing else GAPS_SAY_NO))
    return terms


def column_weight(header: Header) -> float:
    return 1 / header.columns_considered


def digit_weights(digits: int) -> tuple[int, int]:
    """In thousandths: for keeping a cell of so many digits as it is, and for rounding to them.

    Rounding a cell to more digits than it has changes nothing, so those weights go to keeping it.
    """
    exact = 1000 - sum(ROUNDED_TO_DIGITS[: digits - 1])
    return exact, ROUNDED_TO_DIGITS[digits - 1] if digits <= len(ROUNDED_TO_DIGITS) else 0


def set_nats(size: int, any_looks_typed: bool) -> float:
    """A set of categories, beside its pointers. Any order of the pointers gives the same set."""
    size_nats = _nats(0.7) if size == 1 else _nats(0.6) + size * math.log(2)
    return size_nats - math.lgamma(size + 1) + (_nats(READ_AS_TEXT) if any_looks_typed else 0.0)


def spelled_number_nats(value: float) -> float:
    """A prefix code for finite floats, which needs no pointer."""
    number = shortest(value)
    digits, scale = len(number.as_tuple().digits), abs(number.adjusted())
    as_decimal = _nats(1 / 2, 1 / (digits * (digits + 1)), 10.0**-digits)
    as_decimal += _nats(1 / (2 * (scale + 1) * (scale + 2)))
    # Trees that compare in float32, as scikit-learn's do, have thresholds of this second kind.
    with np.errstate(over="ignore"):
        ends_a_single = np.float32(value) != np.float32(math.nextafter(value, math.inf))
    return _nats(1 / 2) + min(as_decimal, _nats(2.0**-32) if ends_a_single else math.inf)


def size_weight(size: int) -> float:
    """For a count from 1 up. The first n weights add up to n / (n + 3)."""
    return 3 / ((size + 2) * (size + 3))


def signed_weight(number: int) -> float:
    """For any whole number, when nothing tells how large it will be."""
    return size_weight(number if number > 0 else 1 - number) / 2


def column_set_term(size: int, considered: int) -> Term:
    """How many columns, from 1 to all, and which."""
    share = size_weight(size) * (considered + 3) / considered
    return Term("columns", math.log(math.comb(considered, size)) - math.log(share))


def points_term(points: Sequence[int], signed: bool = True) -> Term:
    """The largest of some lines' points, then all of them, and each line's direction."""
    most, lines = max(points), len(points)
    choices = most * (most + 1) * (most**lines - (most - 1) ** lines)
    return Term("points", math.log(choices * 2**lines if signed else choices))


def seed_term(seed: int) -> Term:
    return choice("seed", 15 / 16 if seed == 0 else 1 / (16 * seed * (seed + 1)))


def _spelled_nats(condition: Condition) -> float:
    match condition:
        case IsMissing():
            return 0.0
        case AtMost():
            return spelled_number_nats(condition.threshold)
        case Until():
            share = (condition.end - condition.start) / _MILLISECONDS_IN_10000_YEARS
            return _nats(PERIOD_WEIGHTS[condition.unit], share)
        case OneOf():
            return len(condition.categories) * math.log(2) + spelling_nats(condition.categories)


def spelling_nats(keys: Iterable[str]) -> float:
    """Each key as its UTF-8 bytes and an end mark."""
    return sum(len(key.encode(errors="surrogatepass")) + 1 for key in keys) * math.log(257)


def _nats(*weights: float) -> float:
    return -sum(map(math.log, weights))

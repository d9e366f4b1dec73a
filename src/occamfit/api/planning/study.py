"""The arguments of `plan`: which go together, and the claims that they stand for."""

import math
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral, Real

import numpy as np

from occamfit.api.planning.claims import Claim, ErrorAtMost, WidthAtMost
from occamfit.core import codes
from occamfit.core.bounds import confidence_nats
from occamfit.core.decision import ERROR_SHARE, LIKELIEST_START_SHARE
from occamfit.core.forms.tree import TreePrior
from occamfit.core.header import Header
from occamfit.core.parameters import check_number
from occamfit.tables.table import InputError

_USUAL_BANDS = 5
# A threshold of two digits, to which one row in fifty rounds.
_TYPICAL_THRESHOLD_BITS = -math.log2(
    codes.POINTED * codes.GAPS_SAY_NO * codes.READ_AS_TYPED * 0.36 / 50
)
_TARGETS = "error", "recall", "width", "max_error"
_TREE = "leaves", "columns", "bits"
_GOES_WITH = {
    "specificity": ("recall",),
    "expected_specificity": ("specificity",),
    "prevalence": ("recall", "error"),
    "share": ("width", "max_error"),
    "bands": ("width",),
    **dict.fromkeys(_TREE, ("error", "recall")),
}


@dataclass(frozen=True, kw_only=True)
class Study:
    """`plan` says what each field means."""

    expected: float
    error: float | None
    recall: float | None
    specificity: float | None
    expected_specificity: float | None
    prevalence: float | None
    width: float | None
    bands: int | None
    max_error: float | None
    share: float | None
    power: float
    confidence: float
    holdout: float | None
    leaves: int | None
    columns: int | None
    bits: float | None
    classes: int

    def __post_init__(self) -> None:
        self._check_combination()
        for name, share in ("power", self.power), ("prevalence", self.prevalence):
            if share is not None and not 0 < share < 1:
                raise InputError(f"{name} must be between 0 and 1, got {share}.")
        if self.classes < 2:
            raise InputError(f"classes must be at least 2, got {self.classes}.")
        check_number("holdout", self.holdout, Real, above=0, below=1, optional=True)
        check_number("width", self.width, Real, above=0, below=1, optional=True)
        check_number("share", self.share, Real, above=0, most=1, optional=True)
        check_number("bands", self.bands, Integral, least=1, optional=True)

    def _check_combination(self) -> None:
        if len(targets := self._given(*_TARGETS)) > 1:
            raise InputError(f"Give one target to certify, not {' and '.join(targets)}.")
        for name in self._given(*_GOES_WITH) if targets else ():
            if not self._given(*_GOES_WITH[name]):
                raise InputError(f"{name} goes only with {' or '.join(_GOES_WITH[name])}.")
        if self.holdout is not None and (tree := self._given(*_TREE)):
            raise InputError(
                f"holdout cannot go with {' or '.join(tree)}: a held-out bound does not depend on "
                "the model's size."
            )

    def _given(self, *names: str) -> list[str]:
        return [name for name in names if getattr(self, name) is not None]

    def claims(self) -> tuple[Claim, ...]:
        """One claim, or those on the cases and on the controls."""
        if self.error is not None:
            return (self._overall(self.error),)
        if self.recall is not None:
            return self._recalls(self.recall)
        if self.width is not None:
            return (self._band(self.width),)
        if self.max_error is not None:
            return (self._decided(self.max_error),)
        raise InputError(
            "Give either the error or the recall to certify, or else the width of a band's range, "
            "or the max_error among the rows decided."
        )

    def _overall(self, limit: float) -> Claim:
        _check_error(self.expected, limit)
        nats, pointers = self.price
        nats += confidence_nats(self.confidence)
        return ErrorAtMost(rate=self.expected, limit=limit, share=1.0, nats=nats, pointers=pointers)

    def _recalls(self, recall: float) -> tuple[Claim, ...]:
        if self.prevalence is None:
            raise InputError("To plan for a recall, give the prevalence of its class.")
        cases = self._of_class("recall", recall, self.expected, self.prevalence)
        if self.specificity is None:
            return (cases,)
        if self.expected_specificity is None:
            raise InputError("To plan for a specificity, give the expected_specificity.")
        if self.classes != 2:
            raise InputError(f"A specificity needs two classes, but classes is {self.classes}.")
        rest = 1 - self.prevalence
        controls = self._of_class("specificity", self.specificity, self.expected_specificity, rest)
        return cases, controls

    def _of_class(self, name: str, level: float, expected: float, share: float) -> Claim:
        if not 0 < level < expected <= 1:
            raise InputError(
                f"The expected {name}, {expected}, must be above the one to certify, {level}, "
                "and both between 0 and 1."
            )
        nats, pointers = self.price
        nats = nats + confidence_nats(self.confidence) + math.log(int(self.classes))
        return ErrorAtMost(
            rate=1 - expected, limit=1 - level, share=share, nats=nats, pointers=pointers
        )

    def _band(self, width: float) -> Claim:
        if not 0 <= self.expected <= 1:
            raise InputError(f"The expected risk must be between 0 and 1, got {self.expected}.")
        if self.share is None:
            raise InputError("To plan for a width, give the share of rows in the band.")
        if self.bands == 1 and self.share < 1:
            raise InputError(f"With bands=1 every row is in the band, but share is {self.share}.")
        nats = confidence_nats(self.confidence) + math.log(2 * (self.bands or _USUAL_BANDS))
        return WidthAtMost(rate=self.expected, width=width, share=self.share, nats=nats)

    def _decided(self, limit: float) -> Claim:
        _check_error(self.expected, limit)
        if self.share is None:
            raise InputError("To plan for a max_error, give the share of rows decided.")
        of_delta = ERROR_SHARE if self.holdout is None else ERROR_SHARE * LIKELIEST_START_SHARE
        nats = confidence_nats(self.confidence) - math.log(of_delta)
        return ErrorAtMost(rate=self.expected, limit=limit, share=self.share, nats=nats)

    @cached_property
    def price(self) -> tuple[float, int]:
        """ln(1/W) and the pointers of a typical tree of this size, on classes of equal size."""
        leaves, columns, bits, classes = self.leaves, self.columns, self.bits, int(self.classes)
        if not self._given(*_TREE):
            return 0.0, 0
        if leaves is None or (columns is None) == (bits is None):
            raise InputError("To plan for learning a tree, give its leaves, and columns or bits.")
        if leaves < 1 or (columns is not None and columns < 1) or not 0 <= (bits or 0) < math.inf:
            raise InputError("leaves and columns must be at least 1, and bits at least 0.")
        # A recall takes the labels as given, and so pays nothing for the classes' names.
        names = classes if self.recall is None else 0
        if columns is not None:
            bits = _typical_bits(leaves, columns, classes, given_labels=not names)
        return (bits or 0) * math.log(2), leaves - 1 + names


def _check_error(expected: float, limit: float) -> None:
    if not 0 <= expected < limit < 1:
        raise InputError(
            f"The expected error, {expected}, must be below the one to certify, {limit}, "
            "and both between 0 and 1."
        )


def _typical_bits(leaves: int, columns: int, classes: int, *, given_labels: bool) -> float:
    prior = TreePrior(Header((), "", tuple(range(classes)), columns))
    nodes = leaves * prior.leaf_bits + (leaves - 1) * (prior.split_bits + _TYPICAL_THRESHOLD_BITS)
    return prior.fixed_bits(np.ones(classes, dtype=np.int64), given_labels=given_labels) + nodes

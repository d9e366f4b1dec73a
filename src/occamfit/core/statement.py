"""The one shape of everything that is proven: among these rows, this rate lies in this range."""

import math
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, Protocol

import numpy as np

from occamfit.arrays import Mask
from occamfit.core.forms.model import Model
from occamfit.tables.frames import collected
from occamfit.tables.text import Label

Family = Literal[
    "overall", "classes", "rules", "bands", "auc", "decided", "groups", "weak_spots", "against"
]
Metric = Literal["error", "recall", "precision", "risk", "decided", "auc", "score", "difference"]


class Subset(Protocol):
    """Some rows. As text, it says which."""

    @property
    def name(self) -> str: ...

    def covers(self, X: Any) -> Mask: ...


@dataclass(frozen=True)
class Rule:
    """The rows that a model sends to one of its rules, such as a leaf."""

    noun: ClassVar[str] = "rule"

    model: Model = field(compare=False)
    index: int

    def covers(self, X: Any) -> Mask:
        return np.equal(self.model.outcomes(self.model.table_of(X)), self.index)

    def __str__(self) -> str:
        return self.model.rule_text(self.index)

    def __repr__(self) -> str:
        return repr(str(self))

    @property
    def name(self) -> str:
        return f"{self.noun} {self.index + 1}"


class Band(Rule):
    """The rows in one of a model's risk groups."""

    noun = "band"

    def covers(self, X: Any) -> Mask:
        assert self.model.ranking is not None
        outcomes = self.model.outcomes(self.model.table_of(X))
        return np.equal(self.model.ranking.bands_of(outcomes), self.index)

    def __str__(self) -> str:
        return self.model.band_text(self.index)


class Decided(Rule):
    """The rows that a model does not refer."""

    name = "decided rows"

    def covers(self, X: Any) -> Mask:
        return self.model.decides(X)

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True)
class Statement:
    """One certified claim: among some rows, the true rate of an event lies in a range.

    A `Certificate` or an audit holds these, and its confidence and assumptions apply.

    Attributes
    ----------
    family : str
        The statements of one family hold together. Two families are two separate claims. A
        certificate has "overall", "classes", "rules", "bands", "auc" and "decided"; an audit has
        "overall", "groups", "weak_spots" and "against".
    metric : str
        The event: "error" is a wrong answer, "recall" a right one on a row of `label`, "decided"
        a row that is not referred, and "risk" a row of `label`. For "auc", such a row scores more
        than a row of another class. "precision" is a right answer among those that are `label`,
        "score" the mean of some probabilities, and "difference" one model's error less another's.
    label : str, number, bool or None
        The class that it is about, if any.
    where : str or None
        Which rows, in words. None means all.
    hits, rows : int
        The event was seen on `hits` of the `rows` that were counted. For "auc" both count pairs
        of rows, and a tie is half a hit.
    lower, upper : float
        The certified range. A side that is not claimed is 0 or 1.
    """

    family: Family
    metric: Metric
    hits: float
    rows: int
    lower: float = 0.0
    upper: float = 1.0
    label: Label | None = None
    subset: Subset | None = None

    @property
    def where(self) -> str | None:
        return None if self.subset is None else str(self.subset)

    @property
    def rate(self) -> float:
        """The share of hits that was seen, or NaN if there were no rows."""
        return self.hits / self.rows if self.rows else math.nan

    @property
    def name(self) -> str:
        """What it bounds, in a few words that no other statement of a certificate has."""
        return statement_name(self.metric, self.subset.name if self.subset else self.label)

    def covers(self, X: Any) -> Mask:
        """Which rows `where` names.

        Parameters
        ----------
        X : array, list of rows, or pandas or Polars frame

        Returns
        -------
        ndarray of bool
        """
        if self.subset is None:
            X = collected(X)
            return np.ones(X.shape[0] if hasattr(X, "shape") else len(X), dtype=np.bool_)
        return self.subset.covers(X)


def statement_name(metric: Metric, subject: Label | None = None) -> str:
    if metric == "auc":
        return "AUC"
    return metric if subject is None else f"{metric} of {subject}"

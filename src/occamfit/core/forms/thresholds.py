"""Cuts and referral for the forms that give each label a score, such as its votes."""

import math
from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from occamfit.arrays import Floats, Indices, Mask
from occamfit.core.forms.model import Model
from occamfit.core.header import Header
from occamfit.tables.table import InputError, Table
from occamfit.tables.text import Label, printable, some_of

_MOST_LABELS_NAMED = 6


@dataclass(frozen=True)
class Thresholds:
    """Either a `cut` for `label`, or for each label the least score that will `decide` a row."""

    possible: tuple[float, ...]
    """Rising from the least that a score can be. Scores are rounded down to these."""
    label: Label | None = None
    """The class whose recall is required. Referred rows get it too."""
    cut: float = math.inf
    decide: tuple[float, ...] | None = None

    def to_json(self) -> dict[str, Any]:
        def written(score: float) -> int | None:
            return None if score == math.inf else int(score)

        fields: dict[str, Any] = {"possible": list(map(written, self.possible))}
        if self.label is not None:
            fields["label"] = self.label
        if self.decide is None:
            return fields | {"cut": written(self.cut)}
        return fields | {"decide": list(map(written, self.decide))}

    @classmethod
    def from_json(cls, fields: Mapping[str, Any] | None, header: Header) -> Self | None:
        def read(score: float | None) -> float:
            return math.inf if score is None else float(score)

        if fields is None:
            return None
        label = header.spelled(fields["label"]) if "label" in fields else None
        decide = tuple(map(read, fields["decide"])) if "decide" in fields else None
        return cls(tuple(map(read, fields["possible"])), label, read(fields.get("cut")), decide)


@dataclass(frozen=True, eq=False, repr=False)
class Scoring(Model):
    """With thresholds, a row's outcome is its leading label and a score, rounded down.

    To refer, that is the leader's score. To cut, it is the required label's, and another leads.
    """

    thresholds: Thresholds | None = field(default=None, kw_only=True)

    @property
    @abstractmethod
    def scored_labels(self) -> Sequence[Label]: ...

    @abstractmethod
    def label_scores(self, table: Table) -> Iterable[NDArray[Any]]:
        """By row and label, in blocks of rows."""

    @abstractmethod
    def with_weights(self, scores: NDArray[Any]) -> Floats:
        """The label with the greatest of these leads."""

    @abstractmethod
    def score_text(self, score: float) -> str: ...

    def check_thresholds(self) -> None:
        if (own := self.thresholds) is None:
            return
        if any(low >= high for low, high in pairwise(own.possible)) or own.possible[0] > 0:
            raise InputError("The possible thresholds must rise from 0.")
        if own.decide is not None and len(own.decide) != len(self.scored_labels):
            raise InputError('"decide" needs one threshold for each label.')
        if own.label is not None and self._required not in self.label_classes():
            raise InputError(f"The thresholds' label {own.label!r} is none of the labels.")

    def label_classes(self) -> Indices:
        return np.array(list(map(self.header.class_index, self.scored_labels)), dtype=np.intp)

    def classify(self, table: Table) -> Indices:
        return self.outcome_classes()[self.outcomes(table)]

    def outcomes(self, table: Table) -> Indices:
        return np.concatenate(list(map(self.outcomes_of, self.label_scores(table))))

    def outcomes_of(self, scores: NDArray[Any]) -> Indices:
        weighted, own = self.with_weights(scores), self.thresholds
        if own is None:
            return np.asarray(weighted.argmax(axis=1))
        if own.decide is None:
            is_required = self.label_classes() == self._required
            leaders = np.where(is_required, -np.inf, weighted).argmax(axis=1)
            score = scores[:, is_required.argmax()]
        else:
            leaders = weighted.argmax(axis=1)
            score = scores[np.arange(len(scores)), leaders]
        rounded = np.searchsorted(own.possible, score, side="right") - 1
        return np.asarray(leaders * len(own.possible) + rounded)

    def leaders_and_scores(self) -> tuple[Indices, Floats]:
        """For each outcome."""
        assert self.thresholds is not None
        possible, classes = self.thresholds.possible, self.label_classes()
        return classes.repeat(len(possible)), np.tile(possible, len(classes))

    def outcome_classes(self) -> Indices:
        if (own := self.thresholds) is None:
            return self.label_classes()
        leaders, scores = self.leaders_and_scores()
        if own.label is None:
            return leaders
        referred = self.referred
        flagged = scores >= own.cut if referred is None else referred
        return np.where(flagged, self._required, leaders)

    @property
    def referred(self) -> Mask | None:
        if (own := self.thresholds) is None or own.decide is None:
            return None
        return np.greater.outer(own.decide, own.possible).ravel()

    def with_decisions(self, answers: Indices, referred: Mask | None) -> Self:
        own = self.thresholds
        assert own is not None
        leaders, scores = self.leaders_and_scores()
        if referred is None:
            others = leaders != self._required
            cut = scores[others & (answers == self._required)].min(initial=math.inf)
            return replace(self, thresholds=replace(own, cut=float(cut)))
        least = np.where(referred, math.inf, scores).reshape(-1, len(own.possible)).min(axis=1)
        return replace(self, thresholds=replace(own, decide=tuple(least.tolist())))

    def explain_with_gaps(self, table: Table) -> list[str]:
        notes = self.threshold_note
        return [" ".join([sentence, *notes]) for sentence in super().explain_with_gaps(table)]

    def cut_text(self, label: Label) -> str:
        assert self.thresholds is not None
        if (cut := self.thresholds.cut) in (self.thresholds.possible[0], math.inf):
            return "no row" if cut == math.inf else "every row"
        return f"{self.score_text(cut)} or more"

    @property
    def referral_text(self) -> str:
        assert self.thresholds is not None
        assert self.thresholds.decide is not None
        needed = [
            f'"{label}" {self.score_text(least)}'
            for label, least in zip(self.scored_labels, self.thresholds.decide, strict=True)
            if least < math.inf
        ]
        return f"a row unless its leading class has enough: {some_of(needed, _MOST_LABELS_NAMED)}"

    @property
    def threshold_note(self) -> list[str]:
        own = self.thresholds
        if own is None or own.label is None or own.decide is not None:
            return list(map(printable, self.referral_note))
        return [printable(f'It answers "{own.label}" for {self.cut_text(own.label)}.')]

    @property
    def _required(self) -> int:
        assert self.thresholds is not None
        assert self.thresholds.label is not None
        return self.header.class_index(self.thresholds.label)

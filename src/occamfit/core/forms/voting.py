"""What a forest and nearest neighbours share: voters that each name a class, kept as arrays."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, fields
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from occamfit.arrays import Floats, Indices, Integers
from occamfit.core.forms.model import check_whole
from occamfit.core.forms.thresholds import Scoring
from occamfit.core.frequencies import cross_tabulate
from occamfit.core.header import Header
from occamfit.tables.table import Column, InputError, Table
from occamfit.tables.text import Label, plural, printable

_COUNTS_AT_ONCE = 1 << 20


@dataclass(frozen=True, eq=False, repr=False)
class Voting(Scoring):
    """The label with the greatest weight times votes wins. A tie goes to the first in `labels`."""

    labels: tuple[Label, ...]
    weights: tuple[float, ...]

    def __post_init__(self) -> None:
        if len(self.weights) != len(self.labels):
            raise InputError(f"{len(self.labels)} labels have {len(self.weights)} weights.")
        if len(set(self.label_classes())) < len(self.labels):
            raise InputError("A label is listed twice.")
        self.check_thresholds()
        if own := self.thresholds:
            check_whole("Thresholds on votes", [*own.possible, own.cut, *(own.decide or ())])
        for value in self._values().values():
            if isinstance(value, np.ndarray):
                value.flags.writeable = False

    @abstractmethod
    def votes_cast(self, table: Table) -> NDArray[np.int16]:
        """For each row and voter, a position in `labels`."""

    @property
    @abstractmethod
    def voters(self) -> int: ...

    @property
    def scored_labels(self) -> tuple[Label, ...]:
        return self.labels

    def label_scores(self, table: Table) -> Iterator[Integers]:
        return self._votes(self.votes_cast(table))

    def with_weights(self, scores: NDArray[Any]) -> Floats:
        return np.asarray(scores * np.array(self.weights))

    def score_text(self, score: float) -> str:
        return plural(int(score), "vote")

    def probabilities(self, table: Table) -> Floats:
        scores = np.vstack(list(self.label_scores(table))) / self._tilt()
        shares = np.zeros((table.rows, len(self.header.classes)))
        shares[:, self.label_classes()] = scores / scores.sum(axis=1, keepdims=True)
        return shares

    def _tilt(self) -> Floats:
        """How much likelier than its true share each label is to get a vote."""
        return np.ones(len(self.labels))

    def _results(self, votes_cast: NDArray[np.int16]) -> Iterator[str]:
        """Each row's votes in words, the winner first."""
        factors = [f" × {weight:.3g}" if self._weighted else "" for weight in self.weights]
        for votes in self._votes(votes_cast):
            ranks = np.argsort(-votes * np.array(self.weights), axis=1, kind="stable")
            for counts, ranked in zip(votes.tolist(), ranks.tolist(), strict=True):
                yield ", ".join(
                    f"{counts[at]}{factors[at]} for {self.labels[at]}"
                    for at in ranked
                    if counts[at]
                )

    def _weights_and_thresholds(self) -> list[str]:
        pairs = zip(self.labels, self.weights, strict=True)
        listed = ", ".join(f"{printable(label)} {weight:.3g}" for label, weight in pairs)
        return [f"Weight of a vote: {listed}."] * self._weighted + self.threshold_note

    @property
    def _weighted(self) -> bool:
        """Under a cut, the votes for its label decide, whatever they weigh."""
        is_cut = self.thresholds is not None and self.thresholds.decide is None
        return len(set(self.weights)) > 1 and not is_cut

    def _votes(self, votes_cast: NDArray[np.int16]) -> Iterator[Integers]:
        step = max(1, _COUNTS_AT_ONCE // max(len(self.labels), votes_cast.shape[1]))
        for start in range(0, max(len(votes_cast), 1), step):
            block = votes_cast[start : start + step]
            rows = np.repeat(np.arange(len(block)), block.shape[1])
            yield cross_tabulate(rows, block.ravel(), (len(block), len(self.labels)))

    def _labels_to_json(self) -> dict[str, Any]:
        listed = {"labels": list(self.labels), "weights": list(self.weights)}
        return {**listed, "thresholds": self.thresholds.to_json()} if self.thresholds else listed

    def _values(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, type(self)):
            return NotImplemented
        return all(
            np.array_equal(mine, theirs, equal_nan=True)
            if isinstance(mine, np.ndarray)
            else mine == theirs
            for mine, theirs in zip(self._values().values(), other._values().values(), strict=True)
        )

    def __hash__(self) -> int:
        return hash((self.header, self.labels, self.weights))

    def __reduce__(self) -> tuple[Callable[[], Self], tuple[()]]:
        # Going through the constructor drops cached indexes and makes the arrays read-only again.
        return partial(type(self), **self._values()), ()


def plurality(votes: NDArray[np.integer], weights: tuple[float, ...]) -> Indices:
    """The winner of each line of votes."""
    winners: Indices = (votes * np.array(weights)).argmax(axis=-1)
    return winners


def labels_from_json(
    document: Mapping[str, Any], header: Header
) -> tuple[tuple[Label, ...], tuple[float, ...]]:
    labels = tuple(header.spelled(label) for label in document["labels"])
    return labels, tuple(map(float, document["weights"]))


def as_numbers(column: Column, positions: Mapping[str, int]) -> Floats:
    """The cells, with NaN for a gap. A category is its position, or else one past the last."""
    if column.kind != "text":
        return column.values
    known = [positions.get(key, len(positions)) for key in column.categories]
    numbers: Floats = np.array([*known, np.nan])[column.values]
    return numbers

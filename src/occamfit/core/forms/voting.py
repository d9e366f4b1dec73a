"""What a forest and nearest neighbours share: voters that each name a class, kept as arrays."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from occamfit.arrays import Floats, Indices, Integers
from occamfit.core.forms.model import Model
from occamfit.core.frequencies import cross_tabulate
from occamfit.core.header import Header
from occamfit.tables.table import Column, InputError, Table
from occamfit.tables.text import Label, printable

_COUNTS_AT_ONCE = 1 << 20


@dataclass(frozen=True, eq=False, repr=False)
class Voting(Model):
    """The label with the greatest weight times votes wins. A tie goes to the first in `labels`."""

    labels: tuple[Label, ...]
    weights: tuple[float, ...]

    def __post_init__(self) -> None:
        if len(self.weights) != len(self.labels):
            raise InputError(f"{len(self.labels)} labels have {len(self.weights)} weights.")
        if len(set(self._class_of_label())) < len(self.labels):
            raise InputError("A label is listed twice.")
        for value in self._values():
            if isinstance(value, np.ndarray):
                value.flags.writeable = False

    @abstractmethod
    def votes_cast(self, table: Table) -> NDArray[np.int16]:
        """For each row and voter, a position in `labels`."""

    def classify(self, table: Table) -> Indices:
        winners = [plurality(votes, self.weights) for votes in self._votes(self.votes_cast(table))]
        return self._class_of_label()[np.concatenate(winners)]

    def probabilities(self, table: Table) -> Floats:
        scores = np.vstack(list(self._votes(self.votes_cast(table)))) / self._tilt()
        shares = np.zeros((table.rows, len(self.header.classes)))
        shares[:, self._class_of_label()] = scores / scores.sum(axis=1, keepdims=True)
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

    def _weights_in_words(self) -> list[str]:
        pairs = zip(self.labels, self.weights, strict=True)
        listed = ", ".join(f"{printable(label)} {weight:.3g}" for label, weight in pairs)
        return [f"Weight of a vote: {listed}."] if self._weighted else []

    @property
    def _weighted(self) -> bool:
        return len(set(self.weights)) > 1

    def _votes(self, votes_cast: NDArray[np.int16]) -> Iterator[Integers]:
        step = max(1, _COUNTS_AT_ONCE // max(len(self.labels), votes_cast.shape[1]))
        for start in range(0, max(len(votes_cast), 1), step):
            block = votes_cast[start : start + step]
            rows = np.repeat(np.arange(len(block)), block.shape[1])
            yield cross_tabulate(rows, block.ravel(), (len(block), len(self.labels)))

    def _class_of_label(self) -> Indices:
        return np.array([self.header.class_index(label) for label in self.labels], dtype=np.intp)

    def _labels_to_json(self) -> dict[str, Any]:
        return {"labels": list(self.labels), "weights": list(self.weights)}

    def _values(self) -> tuple[Any, ...]:
        return tuple(getattr(self, field.name) for field in fields(self))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, type(self)):
            return NotImplemented
        return all(
            np.array_equal(mine, theirs, equal_nan=True)
            if isinstance(mine, np.ndarray)
            else mine == theirs
            for mine, theirs in zip(self._values(), other._values(), strict=True)
        )

    def __hash__(self) -> int:
        return hash((self.header, self.labels, self.weights))

    def __reduce__(self) -> tuple[type[Self], tuple[Any, ...]]:
        # Going through the constructor drops cached indexes and makes the arrays read-only again.
        return type(self), self._values()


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

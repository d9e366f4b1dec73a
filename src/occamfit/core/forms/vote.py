"""A vote of trees. All the trees share one list of conditions and one array of nodes."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from occamfit.arrays import Floats, Indices, Integers, Mask
from occamfit.core.conditions import Condition, OneOf, condition_from_json, condition_to_json
from occamfit.core.forms.model import Uses, uses_of
from occamfit.core.forms.thresholds import Thresholds
from occamfit.core.forms.voting import Voting, as_numbers, labels_from_json
from occamfit.core.header import Header
from occamfit.tables.table import InputError, Table
from occamfit.tables.text import plural, printable

_COLUMNS_SHOWN = 10
# These keep the working arrays in the processor's cache, yet large enough to pay for a NumPy call.
_CELLS_AT_ONCE = 1 << 17
_WALKS_AT_ONCE = 1 << 15
_FEWEST_ROWS_AT_ONCE = 256
_STEPS_BETWEEN_SWEEPS = 4


@dataclass(frozen=True, eq=False, repr=False)
class Vote(Voting):
    """Each tree is listed level by level, so its j-th split has the children 2j + 1 and 2j + 2."""

    form: ClassVar[str] = "vote"
    noun: ClassVar[str] = "forest"
    size_unit: ClassVar[tuple[str, str]] = "tree", "trees"

    conditions: tuple[Condition, ...] = field(repr=False)
    nodes: NDArray[np.int32] = field(repr=False)
    """Tree after tree: a position in `conditions`, or for a leaf -1 - a position in `labels`."""
    sizes: tuple[int, ...] = field(repr=False)
    """How many nodes each tree has."""
    thinned: bool = True
    """Whether its trees drew each class's rows in proportion to its weight."""

    def __post_init__(self) -> None:
        super().__post_init__()
        for number, nodes in enumerate(self.trees, start=1):
            splits = np.flatnonzero(nodes >= 0)
            if len(nodes) != 2 * len(splits) + 1:
                raise InputError(f"Tree {number} must have exactly one more leaf than splits.")
            if (splits > 2 * np.arange(len(splits))).any():
                raise InputError(f"Tree {number} has a split that nothing before it leads to.")
            if nodes.max() >= len(self.conditions) or nodes.min() < -len(self.labels):
                raise InputError(f"Tree {number} names a condition or a label that is not listed.")

    @property
    def trees(self) -> list[NDArray[np.int32]]:
        return np.split(self.nodes, np.cumsum(self.sizes)[:-1])

    @property
    def n_leaves(self) -> int:
        return (len(self.nodes) + len(self.sizes)) // 2

    @property
    def size(self) -> int:
        return len(self.sizes)

    voters = size

    def uses(self) -> Uses:
        return self._uses

    def votes_cast(self, table: Table) -> NDArray[np.int16]:
        return (-1 - self._predictor.leaves(table)).T

    def _tilt(self) -> Floats:
        return np.array(self.weights) if self.thinned else super()._tilt()

    def explain(self, table: Table) -> list[str]:
        trees = plural(len(self.sizes), "tree")
        return [f"Votes of {trees}: {result}." for result in self._results(self.votes_cast(table))]

    def __str__(self) -> str:
        splits = dict.fromkeys(self.uses(), 0)
        times = np.bincount(self.nodes[self.nodes >= 0], minlength=len(self.conditions))
        for condition, count in zip(self.conditions, times.tolist(), strict=True):
            splits[condition.column] += count
        commonest = sorted(splits, key=lambda name: -splits[name])[:_COLUMNS_SHOWN]
        leaves = plural(self.n_leaves, "leaf", "leaves")
        lines = [
            f"A vote of {plural(len(self.sizes), 'tree')} with {leaves} in all, "
            f"on {plural(len(splits), 'column')}.",
            *(f"  {printable(name)}: {plural(splits[name], 'split')}" for name in commonest),
        ]
        if len(splits) > len(commonest):
            lines.append(f"  and {len(splits) - len(commonest):,} more")
        return "\n".join(lines + self._weights_and_thresholds())

    def to_json(self) -> dict[str, Any]:
        return {
            **self._labels_to_json(),
            **({} if self.thinned else {"thinned": False}),
            "conditions": [condition_to_json(it, self.header) for it in self.conditions],
            "trees": [nodes.tolist() for nodes in self.trees],
        }

    @classmethod
    def from_json(cls, fields: Mapping[str, Any], header: Header) -> Self:
        return cls(
            header,
            *labels_from_json(fields, header),
            tuple(condition_from_json(condition, header) for condition in fields["conditions"]),
            np.concatenate([np.array(nodes, dtype=np.int32) for nodes in fields["trees"]]),
            tuple(map(len, fields["trees"])),
            fields.get("thinned", True),
            thresholds=Thresholds.from_json(fields.get("thresholds"), header),
        )

    @cached_property
    def _uses(self) -> Uses:
        return uses_of(self.conditions)

    @cached_property
    def _predictor(self) -> "_Predictor":
        return _Predictor(self)


class _Predictor:
    """Takes many rows down many trees, a level at a time.

    Each column is laid out twice, with gaps as +inf and as -inf, so that one comparison with a
    limit also routes the gaps. A leaf leads to itself.
    """

    def __init__(self, vote: Vote) -> None:
        self.categories = {
            name: {key: at for at, key in enumerate(sorted(named))}
            for name, named in vote.uses().items()
        }
        place = {name: 2 * at for at, name in enumerate(self.categories)}
        # The last entries stand for leaves.
        slots = [place[it.column] + it.missing for it in vote.conditions] + [0]
        limits = [getattr(it, "limit", -math.inf) for it in vote.conditions] + [math.inf]
        self.tests = np.maximum(vote.nodes, -1)
        self.slots = np.array(slots)[self.tests]
        self.limits = np.array(limits)[self.tests]
        self.nodes = vote.nodes
        self.roots = np.cumsum([0, *vote.sizes[:-1]])
        # Every tree before this one has a root that is no split's child.
        trees_before = np.repeat(np.arange(len(vote.sizes)), vote.sizes)
        first_child = 2 * np.cumsum(vote.nodes >= 0) - 1 + trees_before
        self.yes = np.where(vote.nodes >= 0, first_child, np.arange(len(vote.nodes)))
        self.stride = max(map(len, self.categories.values()), default=0) + 1
        self.members = self._members(vote.conditions)
        self.on_sets = np.array([isinstance(it, OneOf) for it in vote.conditions] + [False])

    def leaves(self, table: Table) -> NDArray[np.int16]:
        """The leaf's entry in `nodes`, for each tree and row."""
        columns = [
            as_numbers(table.by_name[name], named) for name, named in self.categories.items()
        ]
        found = np.empty((len(self.roots), table.rows), dtype=np.int16)
        step = max(_FEWEST_ROWS_AT_ONCE, _CELLS_AT_ONCE // max(len(columns), 8))
        for start in range(0, table.rows, step):
            rows = slice(start, start + step)
            block = np.stack([it[rows] for it in columns or [np.zeros(table.rows)]], axis=1)
            gaps = np.isnan(block)
            cells = np.stack([np.where(gaps, far, block) for far in (np.inf, -np.inf)], axis=2)
            group = max(1, _WALKS_AT_ONCE // len(cells))
            for first in range(0, len(self.roots), group):
                trees = slice(first, first + group)
                found[trees, rows] = self._walk(self.roots[trees], cells)
        return found

    def _walk(self, roots: Indices, cells: Floats) -> NDArray[np.int32]:
        at = np.repeat(roots, len(cells))
        offsets = np.tile(np.arange(len(cells)) * cells[0].size, len(roots))
        found, walks = np.empty(len(at), dtype=np.int32), np.arange(len(at))
        while len(at):
            for _ in range(_STEPS_BETWEEN_SWEEPS):
                at = self.yes.take(at) + self._says_no(
                    at, cells.take(offsets + self.slots.take(at))
                )
            found[walks] = entries = self.nodes.take(at)
            going = np.flatnonzero(entries >= 0)
            at, offsets, walks = at.take(going), offsets.take(going), walks.take(going)
        return found.reshape(len(roots), len(cells))

    def _says_no(self, at: Indices, values: Floats) -> Mask:
        answers: Mask = values > self.limits.take(at)
        if len(self.members):
            tests = self.tests.take(at)
            asked = np.flatnonzero(self.on_sets.take(tests) & np.isfinite(values))
            pairs = tests[asked].astype(np.int64) * self.stride + values[asked].astype(np.int64)
            nearest = self.members.take(np.searchsorted(self.members, pairs), mode="clip")
            answers[asked] = nearest != pairs
        return answers

    def _members(self, conditions: tuple[Condition, ...]) -> Integers:
        """A number for each condition and category in its set, in rising order."""
        pairs = [
            test * self.stride + self.categories[condition.column][key]
            for test, condition in enumerate(conditions)
            if isinstance(condition, OneOf)
            for key in condition.categories
        ]
        return np.array(pairs, dtype=np.int64)

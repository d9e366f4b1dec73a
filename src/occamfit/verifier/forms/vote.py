"""The vote form, and how both it and the neighbours count votes."""

from collections import deque
from itertools import pairwise, product

import numpy as np

from occamfit.arrays import Indices
from occamfit.tables.source import quoted
from occamfit.tables.table import Table
from occamfit.verifier.conditions import Predicate
from occamfit.verifier.document import Json, Metadata, nonsense
from occamfit.verifier.forms import Form


class Plurality(Form):
    """A form whose outcome is the first of its labels with the greatest weighted vote.

    With `thresholds`, an outcome is instead a leader and a score.
    """

    def __init__(self, model: Json, metadata: Metadata) -> None:
        self.answers = self.choices = [metadata.position(label) for label in model["labels"]]
        self.weights = np.array(model["weights"], dtype=np.float64)
        if not len(set(self.choices)) == len(self.choices) == len(self.weights):
            raise nonsense("it needs distinct labels, and one weight for each")
        self.possible: list[int] = []
        self.cut_for: int | None = None
        if "thresholds" in model:
            self._read_thresholds(model["thresholds"], metadata)

    def _read_thresholds(self, stated: Json, metadata: Metadata) -> None:
        self.possible = [int(score) for score in stated["possible"]]
        if self.possible[0] or any(low >= high for low, high in pairwise(self.possible)):
            raise nonsense("its possible scores do not rise from 0")
        label = metadata.position(stated["label"]) if "label" in stated else None
        if label not in (None, *self.choices):
            raise nonsense(f"its thresholds' label {quoted(stated['label'])} is not listed")
        least = stated.get("decide", [stated.get("cut")] * len(self.choices))
        if len(least) != len(self.choices):
            raise nonsense("it does not have a score to decide at for each label")
        short = [it is None or score < it for it, score in product(least, self.possible)]
        leaders = [leader for leader, _ in product(self.choices, self.possible)]
        if "decide" in stated:
            self.referred = short
        self.answers = leaders
        if label is not None:
            # A cut gives the label to the scores that reach it, and a referral to the others.
            gets = short if "decide" in stated else [not it for it in short]
            self.answers = [label if it else own for it, own in zip(gets, leaders, strict=True)]
            self.cut_for = self.choices.index(label) if "cut" in stated else None

    def tally(self, votes: Indices) -> Indices:
        """The outcome of each row of votes."""
        weighted = votes * self.weights
        if self.cut_for is not None:
            weighted[:, self.cut_for] = -1
        leaders: Indices = weighted.argmax(axis=1)
        if not self.possible:
            return leaders
        scores = votes[np.arange(len(votes)), leaders if self.cut_for is None else self.cut_for]
        rounded: Indices = np.searchsorted(self.possible, scores, "right") - 1
        return leaders * len(self.possible) + rounded


class ParsedVote(Plurality):
    name = "vote"

    def __init__(self, model: Json, metadata: Metadata) -> None:
        super().__init__(model, metadata)
        self.conditions = [Predicate(entry, metadata) for entry in model["conditions"]]
        self.trees = [np.array(tree, dtype=np.intp) for tree in model["trees"]]
        for number, tree in enumerate(self.trees):
            splits = np.flatnonzero(tree >= 0)
            if len(tree) != 2 * len(splits) + 1 or (splits > 2 * np.arange(len(splits))).any():
                raise nonsense(f"the list at position {number} of its trees is no tree")
            if tree.max() >= len(self.conditions) or tree.min() < -len(self.choices):
                raise nonsense(f"tree {number} names a condition or a label that is not listed")

    def outcomes(self, table: Table) -> Indices:
        votes = np.zeros((table.rows, len(self.choices)), dtype=np.intp)
        for tree in self.trees:
            # The list is breadth first, so each node's rows are the next in the queue.
            waiting = deque([np.arange(table.rows)])
            for node in tree.tolist():
                rows = waiting.popleft()
                if not len(rows):  # True of many nodes in a forest, so worth the short cut.
                    waiting += (rows, rows) if node >= 0 else ()
                elif node >= 0:
                    yes = self.conditions[node].says_yes(table, rows)
                    waiting += rows[yes], rows[~yes]
                else:
                    votes[:, -1 - node][rows] += 1
        return self.tally(votes)

"""The vote form, and how both it and the neighbours count votes."""

from collections import deque

import numpy as np

from occamfit.arrays import Indices
from occamfit.tables.table import Table
from occamfit.verifier.conditions import Predicate
from occamfit.verifier.document import Json, Metadata, nonsense
from occamfit.verifier.forms import Form


class Plurality(Form):
    """A form whose outcome is the first of its labels with the greatest weighted vote."""

    def __init__(self, model: Json, metadata: Metadata) -> None:
        self.answers = [metadata.position(label) for label in model["labels"]]
        self.weights = np.array(model["weights"], dtype=np.float64)
        if not len(set(self.answers)) == len(self.answers) == len(self.weights):
            raise nonsense("it needs distinct labels, and one weight for each")

    def winners(self, votes: Indices) -> Indices:
        return np.asarray((votes * self.weights).argmax(axis=1))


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
            if tree.max() >= len(self.conditions) or tree.min() < -len(self.answers):
                raise nonsense(f"tree {number} names a condition or a label that is not listed")

    def outcomes(self, table: Table) -> Indices:
        votes = np.zeros((table.rows, len(self.answers)), dtype=np.intp)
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
        return self.winners(votes)

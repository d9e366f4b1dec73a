"""The tree form. Nothing here recurses, so a tree may have any depth."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

import numpy as np

from occamfit.arrays import Indices
from occamfit.tables.table import Table
from occamfit.verifier.binomial import Real
from occamfit.verifier.code import ONE, Codeword
from occamfit.verifier.conditions import CellRange, Predicate
from occamfit.verifier.document import Json, Metadata, nonsense
from occamfit.verifier.forms import Form


class ParsedTree(Form):
    name, prior = "tree", Fraction(1, 2)

    def __init__(self, model: Json, metadata: Metadata) -> None:
        nodes = _depth_first(model["nodes"])
        self.root = nodes[0]["id"]
        # Depth first, so a parent comes before its children.
        self.splits = [(node, Predicate(node, metadata)) for node in nodes if "label" not in node]
        leaves = [node for node in nodes if "label" in node]
        self.answers = [metadata.position(leaf["label"]) for leaf in leaves]
        self.rule_ids = [leaf["id"] for leaf in leaves]
        self.leaf_counts = [leaf.get("counts") for leaf in leaves]
        for leaf in leaves:
            if len(leaf.get("counts", ())) not in (0, len(metadata.classes)):
                raise nonsense(f"leaf {leaf['id']} does not have one count for each class")
        for weight in model.get("class_weights", ()):
            metadata.position(weight["label"])

    def outcomes(self, table: Table) -> Indices:
        waiting = {self.root: np.arange(table.rows)}
        for node, condition in self.splits:
            rows = waiting.pop(node["id"])
            yes = condition.says_yes(table, rows)
            waiting[node["yes"]], waiting[node["no"]] = rows[yes], rows[~yes]
        outcomes = np.empty(table.rows, dtype=np.intp)
        for outcome, leaf in enumerate(self.rule_ids):
            outcomes[waiting[leaf]] = outcome
        return outcomes

    def sources(self) -> list[CellRange]:
        return [cells for _, condition in self.splits for cells in condition.sources()]

    def encode(self, code: Codeword) -> None:
        size = len(code.metadata.classes)
        code.pay_for_labels(list(code.metadata.positions), ONE / (size * (size - 1)))
        code.pay("shape", (ONE / 2) ** (len(self.splits) + len(self.answers)))
        answer = dict(zip(self.rule_ids, self.answers, strict=True))
        siblings = [(answer.get(node["yes"]), answer.get(node["no"])) for node, _ in self.splits]
        alike = [yes == no for yes, no in siblings if None not in (yes, no)]
        code.pay("leaves", (ONE / size) ** (len(self.answers) - len(alike)))
        same = ONE / (16 * size)
        code.pay("leaves", same ** sum(alike) * ((1 - same) / (size - 1)) ** alike.count(False))
        code.pay("columns", (ONE / code.metadata.considered) ** len(self.splits))
        for _, condition in self.splits:
            code.pay_for_test(condition)

    def rule_codes(self, code: Codeword) -> Iterator[tuple[Real, int]]:
        paths = {self.root: (ONE / 2, 0)}
        for node, condition in self.splits:
            test = code.blank()
            test.pay_for_test(condition)
            weight, pointers = paths[node["id"]]
            # The column, one half for the longer path, and one half for the branch taken.
            weight *= test.weight / code.metadata.considered / 4
            paths[node["yes"]] = paths[node["no"]] = weight, pointers + test.pointers
        keys = list(code.metadata.positions)
        for leaf, answer in zip(self.rule_ids, self.answers, strict=True):
            label = code.blank()
            label.pay_for_labels([keys[answer]])
            weight, pointers = paths[leaf]
            yield weight * label.weight, pointers + label.pointers


def _depth_first(nodes: Sequence[Json]) -> list[Json]:
    unseen = {node["id"]: node for node in nodes}
    if len(unseen) < len(nodes):
        raise nonsense("two nodes have the same id")
    ordered, stack = [], [nodes[0]["id"]]
    while stack:
        name = stack.pop()
        if name not in unseen:
            seen = any(node["id"] == name for node in nodes)
            raise nonsense(f"node {name} is reached twice" if seen else f"there is no node {name}")
        node = unseen.pop(name)
        ordered.append(node)
        if "label" not in node:
            stack += [node["no"], node["yes"]]
    if unseen:
        raise nonsense(f"node {next(iter(unseen))} cannot be reached from the root")
    return ordered

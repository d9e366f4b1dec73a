"""The tree form. Nothing here recurses, so a tree may have any depth."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import ClassVar

import numpy as np

from occamfit.arrays import Indices
from occamfit.tables.table import Table
from occamfit.verifier.binomial import ONE
from occamfit.verifier.code import Code, Term, price
from occamfit.verifier.conditions import Predicate, says_yes
from occamfit.verifier.document import Json, Metadata, Outline, nonsense
from occamfit.verifier.forms import Form


class PlainTree:
    """Its nodes by id, depth first. A row's outcome is the number of its leaf."""

    prior: ClassVar[float] = 1 / 2

    def __init__(self, model: Json, outline: Outline) -> None:
        unseen = {node["id"]: node for node in model["nodes"]}
        self.outline, self.root, self.nodes = outline, model["nodes"][0]["id"], dict[int, Json]()
        stack = [self.root]
        while stack:
            node = unseen.pop(stack.pop())
            self.nodes[node["id"]] = node
            stack += [] if "label" in node else [node["no"], node["yes"]]
        self.splits = [node for node in self.nodes.values() if "label" not in node]
        leaves = (node for node in self.nodes.values() if "label" in node)
        self.keys = {leaf["id"]: outline.key(leaf["label"]) for leaf in leaves}
        self.rule_ids: Sequence[int] = list(self.keys)
        self.answers: Sequence[int] = [outline.positions[key] for key in self.keys.values()]

    def outcome(self, row: Json) -> int:
        node = self.nodes[self.root]
        while "label" not in node:
            answer = says_yes(node, row[node["column"]], self.outline)
            node = self.nodes[node["yes"] if answer else node["no"]]
        return self.rule_ids.index(node["id"])

    def encode(self, code: Code) -> list[Term]:
        k, keys = len(self.outline.classes), self.keys
        pairs = [(keys.get(node["yes"]), keys.get(node["no"])) for node in self.splits]
        siblings = [yes == no for yes, no in pairs if None not in (yes, no)]
        second = {True: ONE / (16 * k), False: (1 - ONE / (16 * k)) / (k - 1)}
        return [
            *code.classes(list(self.outline.positions), ONE / (k * (k - 1))),
            Term("shape", (ONE / 2) ** len(self.nodes)),
            Term("leaves", (ONE / k) ** (len(keys) - len(siblings))),
            *(Term("leaves", second[alike]) for alike in siblings),
            Term("columns", (ONE / self.outline.considered) ** len(self.splits)),
            *(term for node in self.splits for term in code.test(node)),
        ]

    def rule_prices(self, code: Code, label: str | None = None) -> Iterator[tuple[Decimal, int]]:
        """Each step pays for its test, its column, the path's going on, and the branch taken."""
        paths = {self.root: (ONE / 2, 0)}
        for name, node in self.nodes.items():
            weight, pointers = paths[name]
            if "label" in node:
                own, more = price(code.classes([self.keys[name] if label is None else label]))
                yield weight * own, pointers + more
            else:
                own, more = price(code.test(node))
                step = weight * own / self.outline.considered / 4, pointers + more
                paths[node["yes"]] = paths[node["no"]] = step


class PlainRiskTree(PlainTree):
    """With a `positive` label, each leaf is a band, and scores the rank of its share of cases."""

    def __init__(self, model: Json, outline: Outline) -> None:
        super().__init__(model, outline)
        if "positive" in model:
            self.positive = outline.positions[outline.key(model["positive"])]
            shares = [self._share(leaf) for leaf in self.rule_ids]
            ranks = {share: rank for rank, share in enumerate(sorted(set(shares)))}
            self.scores: Sequence[int] = [ranks[share] for share in shares]
            self.bands: Sequence[slice] = [slice(at, at + 1) for at in range(len(shares))]

    def _share(self, leaf: int) -> Fraction:
        if any(counts := [int(it) for it in self.nodes[leaf].get("counts", ())]):
            return Fraction(counts[self.positive], sum(counts))
        return Fraction(self.outline.positions[self.keys[leaf]] == self.positive)

    def band_prices(self, code: Code) -> Iterable[tuple[Decimal, int]]:
        prices = self.rule_prices(code, list(self.outline.positions)[self.positive])
        return [(weight * Decimal(self.prior), pointers) for weight, pointers in prices]

    def order_terms(self, code: Code) -> list[Term]:
        """The tree, which class is positive, the order of the leaves, and which of them tie."""
        k, leaves = len(self.outline.classes), len(self.rule_ids)
        orders = math.factorial(leaves) * 2 ** (leaves - 1)
        return [*code.model(self), Term("order", ONE / k / orders)]


class ReferringTree(PlainTree):
    def __init__(self, model: Json, outline: Outline) -> None:
        super().__init__(model, outline)
        if not (ids := set(model.get("refer", ()))) <= self.keys.keys():
            raise ValueError("a referred id is no leaf's")
        referred = [leaf in ids for leaf in self.rule_ids]
        self.referred: Sequence[bool] | None = referred if "refer" in model else None

    def referral_weight(self) -> Decimal:
        return (ONE / 2) ** len(self.rule_ids)


class ReferringRiskTree(ReferringTree, PlainRiskTree):
    """It ranks rows, and may refer some."""


class ParsedTree(ReferringRiskTree, Form):
    name = "tree"

    def __init__(self, model: Json, metadata: Metadata) -> None:
        _check_links(model["nodes"])
        if "positive" in model:
            metadata.position(model["positive"])
            if len(metadata.classes) != 2:
                raise nonsense("a risk tree has just two classes")
        for entry in (*model["nodes"], *model.get("class_weights", ())):
            if "label" in entry:
                metadata.position(entry["label"])
            if len(entry.get("counts", ())) not in (0, len(metadata.classes)):
                raise nonsense(f"leaf {entry['id']} does not have one count for each class")
        # First without the referral, so that each fault gets its own words.
        tree = PlainTree(model, metadata)
        if lost := [node["id"] for node in model["nodes"] if node["id"] not in tree.nodes]:
            raise nonsense(f"node {lost[0]} cannot be reached from the root")
        if others := [name for name in model.get("refer", ()) if name not in tree.keys]:
            raise nonsense(f"it refers node {others[0]}, which is none of its leaves")
        super().__init__(model, metadata)
        self.conditions = [Predicate(node, metadata) for node in self.splits]
        self.leaf_counts = [self.nodes[name].get("counts") for name in self.rule_ids]

    def outcomes(self, table: Table) -> Indices:
        waiting = {self.root: np.arange(table.rows)}
        for node, condition in zip(self.splits, self.conditions, strict=True):
            rows = waiting.pop(node["id"])
            yes = condition.says_yes(table, rows)
            waiting[node["yes"]], waiting[node["no"]] = rows[yes], rows[~yes]
        outcomes = np.empty(table.rows, dtype=np.intp)
        for outcome, leaf in enumerate(self.rule_ids):
            outcomes[waiting[leaf]] = outcome
        return outcomes

    def risks(self) -> Sequence[float] | None:
        return [float(self._share(leaf)) for leaf in self.rule_ids] if self.bands else None


def _check_links(nodes: list[Json]) -> None:
    ids = {node["id"] for node in nodes}
    if len(ids) < len(nodes):
        raise nonsense("two nodes have the same id")
    children = (node[side] for node in nodes if "label" not in node for side in ("yes", "no"))
    for name, times in Counter([nodes[0]["id"], *children]).items():
        if times > 1 or name not in ids:
            raise nonsense(
                f"node {name} is reached twice" if times > 1 else f"there is no node {name}"
            )

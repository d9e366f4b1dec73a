"""The decision tree. Nodes are kept flat and walked without recursion, so any depth works."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from occamfit.arrays import Floats, Indices, Integers, Mask
from occamfit.core import codes
from occamfit.core.codes import Term, choice
from occamfit.core.conditions import (
    Condition,
    Path,
    condition_from_json,
    condition_to_json,
    gap_footnote,
    holds,
    phrase,
    simplified,
)
from occamfit.core.forms.model import Model, Ranking, Uses, check_two_classes, class_shares, uses_of
from occamfit.core.frequencies import Frequencies, RowSet
from occamfit.core.header import Header
from occamfit.tables.table import InputError, Table
from occamfit.tables.text import Label, plural, printable

# Beyond these a printed tree would be too wide for any screen.
_DEEPEST_INDENT = 40
_LONGEST_REPEATED_PHRASE = 56


@dataclass(frozen=True, slots=True)
class Leaf:
    label: Label
    counts: tuple[int, ...] = ()
    """The fitting rows of each class that reach it. Certifying a tree fills these in."""


@dataclass(frozen=True, slots=True)
class Split:
    condition: Condition
    yes: int
    no: int


Node = Leaf | Split


@dataclass(frozen=True, repr=False)
class Tree(Model):
    """Give the nodes in any order with the root first. They are stored depth first, "yes" first."""

    form: ClassVar[str] = "tree"
    noun: ClassVar[str] = "tree"
    size_unit: ClassVar[tuple[str, str]] = "leaf", "leaves"
    prior: ClassVar[float] = 1 / 2

    nodes: tuple[Node, ...]
    class_weights: tuple[tuple[Label, float], ...] = ()
    """The costs that chose the labels, if a leaf's commonest class need not be its label."""
    positive: Label | None = None
    """The class whose risk the leaves give, if they are risk groups."""
    refer: frozenset[int] | None = None
    """The leaves that it leaves undecided, numbered from 0 in the order of `leaves`."""
    stated_shares: tuple[tuple[float, ...], ...] = ()
    """For each of the nodes, any probabilities that another program gave it. No bound uses them."""

    def __post_init__(self) -> None:
        if stated := self.stated_shares:
            stated = tuple(stated[at] for at in _preorder(self.nodes)) if any(stated) else ()
            object.__setattr__(self, "stated_shares", stated)
        object.__setattr__(self, "nodes", _depth_first(self.nodes))
        if self.positive is not None:
            check_two_classes(self.header, "risk tree")
            self.header.class_index(self.positive)

    @property
    def leaves(self) -> dict[int, Leaf]:
        """The leaves by their position among the nodes, in order."""
        return {at: node for at, node in enumerate(self.nodes) if isinstance(node, Leaf)}

    @property
    def splits(self) -> dict[int, Split]:
        return {at: node for at, node in enumerate(self.nodes) if isinstance(node, Split)}

    @property
    def n_leaves(self) -> int:
        return (len(self.nodes) + 1) // 2

    size = n_leaves

    @property
    def depth(self) -> int:
        depths = {0: 0}
        for at, split in self.splits.items():
            depths[split.yes] = depths[split.no] = depths[at] + 1
        return max(depths.values())

    def path(self, leaf: int) -> Path:
        """The way from the root to a leaf, which is numbered from 0 in the order of `leaves`."""
        steps, at, end = [], 0, self._leaf_positions[leaf]
        while isinstance(node := self.nodes[at], Split):
            steps.append((node.condition, end < node.no))
            at = node.yes if end < node.no else node.no
        return tuple(steps)

    @cached_property
    def _leaf_positions(self) -> list[int]:
        return list(self.leaves)

    def leaf_of_rows(self, table: Table) -> Indices:
        """Each row's leaf, numbered from 0 in the order of `leaves`."""
        found = np.empty(table.rows, dtype=np.intp)
        waiting = {0: np.arange(table.rows)}
        leaf = 0
        for at, node in enumerate(self.nodes):
            rows = waiting.pop(at)
            if isinstance(node, Leaf):
                found[rows] = leaf
                leaf += 1
            elif len(rows) == 0:
                waiting[node.yes] = waiting[node.no] = rows
            else:
                answers = holds(node.condition, table.by_name[node.condition.column], rows)
                waiting[node.yes] = rows.compress(answers)
                waiting[node.no] = rows.compress(~answers)
        return found

    def leaf_classes(self) -> Indices:
        return np.array([self.header.class_index(leaf.label) for leaf in self.leaves.values()])

    outcomes, outcome_classes = leaf_of_rows, leaf_classes

    def classify(self, table: Table) -> Indices:
        return self.leaf_classes()[self.leaf_of_rows(table)]

    def probabilities(self, table: Table) -> Floats:
        return self._leaf_shares()[self.leaf_of_rows(table)]

    def _leaf_shares(self) -> Floats:
        by_majority = not self.class_weights and self.positive is None
        leaves, classes = self.leaves.values(), len(self.header.classes)
        answers = zip(leaves, self.leaf_classes(), strict=True)
        shares = np.array(
            [class_shares(it.counts, answer, classes, by_majority) for it, answer in answers]
        )
        if self.stated_shares and self.positive is None:
            for leaf, (at, answer) in enumerate(zip(self.leaves, self.leaf_classes(), strict=True)):
                # A label that was edited since may contradict them.
                if (stated := self.stated_shares[at]) and stated[answer] == max(stated):
                    shares[leaf] = stated
        return shares

    def explain(self, table: Table) -> list[str]:
        rules = [
            " and ".join(f"({phrase(*step, self.header)})" for step in path) or "always"
            for path in map(self.path, range(self.n_leaves))
        ]
        return [rules[leaf] for leaf in self.leaf_of_rows(table).tolist()]

    def uses(self) -> Uses:
        return uses_of(split.condition for split in self.splits.values())

    @property
    def rule_ids(self) -> list[int]:
        return list(self.leaves)

    def rule_text(self, index: int) -> str:
        words = [phrase(*step, self.header) for step in simplified(self.path(index))]
        if len(words) > 1:
            words = [f"({it})" if it.endswith(" or missing") else it for it in words]
        return " and ".join(words) or "always"

    def rule_counts(self) -> list[tuple[int, ...]]:
        return [leaf.counts for leaf in self.leaves.values()]

    def with_header(self, header: Header) -> Self:
        def reordered(values: tuple[Any, ...]) -> tuple[Any, ...]:
            if len(values) != len(self.header.classes):
                return values
            by_class = dict(zip(map(header.spelled, self.header.classes), values, strict=True))
            return tuple(by_class.get(label, 0) for label in header.classes)

        nodes = tuple(
            it if isinstance(it, Split) else Leaf(it.label, reordered(it.counts))
            for it in self.nodes
        )
        positive = None if self.positive is None else header.spelled(self.positive)
        stated = tuple(map(reordered, self.stated_shares))
        return replace(self, header=header, nodes=nodes, positive=positive, stated_shares=stated)

    def with_counts(self, counts: Integers, frozen: bool) -> Self:
        if frozen:
            return self
        nodes = list(self.nodes)
        for (at, leaf), count in zip(self.leaves.items(), counts[:, :-1].tolist(), strict=True):
            nodes[at] = Leaf(leaf.label, tuple(count))
        return replace(self, nodes=tuple(nodes))

    @cached_property
    def ranking(self) -> Ranking | None:
        if self.positive is None:
            return None
        event = self.header.class_index(self.positive)
        risks = [
            Fraction(int(counts[event]), int(sum(counts)))
            if len(counts) == 2 and any(counts)
            else Fraction(int(answer == event))
            for counts, answer in zip(self.rule_counts(), self.leaf_classes(), strict=True)
        ]
        rank = {risk: at for at, risk in enumerate(sorted(set(risks)))}
        bands = tuple(range(leaf, leaf + 1) for leaf in range(self.n_leaves))
        scores = np.array([rank[risk] for risk in risks])
        return Ranking(self.positive, scores, np.array(risks, dtype=np.float64), bands)

    def band_text(self, index: int) -> str:
        return self.rule_text(index)

    def with_decisions(self, answers: Indices, referred: Mask | None) -> Self:
        nodes = list(self.nodes)
        for (at, leaf), answer in zip(self.leaves.items(), answers, strict=True):
            nodes[at] = Leaf(self.header.classes[answer], leaf.counts)
        refer = None if referred is None else frozenset(np.flatnonzero(referred).tolist())
        return replace(self, nodes=tuple(nodes), refer=refer)

    def cut_text(self, label: Label) -> str:
        flagged = self.leaf_classes() == self.header.class_index(label)
        leaves = plural(int(flagged.sum()), "leaf", "leaves")
        if self.ranking is None or not flagged.any():
            return leaves
        risks = self.ranking.risks
        least = math.floor(risks[flagged].min() * 1000) / 1000
        if (risks[~flagged] < least).all():
            return f"a risk of {least:.1%} or more"
        return leaves

    @property
    def referred(self) -> Mask | None:
        return None if self.refer is None else np.isin(range(self.n_leaves), list(self.refer))

    @property
    def referral_text(self) -> str:
        return f'{plural(len(self.refer or ()), "leaf", "leaves")}, marked "refer"'

    def referral_term(self) -> Term:
        return Term("referral", self.n_leaves * math.log(2))

    def marked(self, answers: Sequence[str]) -> list[str]:
        """Each leaf's answer in words, with a mark if it is referred."""
        return [
            f"refer ({it})" if at in (self.refer or ()) else it for at, it in enumerate(answers)
        ]

    def band_codes(self, frequencies: Frequencies) -> Iterator[tuple[float, int]]:
        # Other forms have bands too, and a user may choose among the forms by looking.
        form = self.form_term().nats
        return ((nats + form, r) for nats, r in self._path_codes(frequencies, self.positive))

    def ranking_code(self, frequencies: Frequencies) -> list[Term]:
        # The leaves in order, for each but the first whether it ties, and which class is the event.
        order = math.lgamma(self.n_leaves + 1) + (self.n_leaves - 1) * math.log(2)
        return [*self.code(frequencies), Term("order", order), choice("classes", 1 / 2)]

    def row_sets(self) -> Iterator[RowSet]:
        for split in self.splits.values():
            yield from codes.condition_row_sets(split.condition)

    def describe(self, frequencies: Frequencies) -> list[Term]:
        prior = TreePrior(self.header)
        terms = [codes.class_term(self.header, frequencies)]
        terms += [choice("shape", prior.node)] * len(self.nodes)
        class_of = dict(zip(self.leaves, self.leaf_classes(), strict=True))
        weights = dict.fromkeys(class_of, prior.leaf)
        for split in self.splits.values():
            terms += codes.condition_terms(split.condition, self.header, frequencies)
            if split.yes in class_of and split.no in class_of:
                weights[split.no] = prior.second_sibling(class_of[split.yes] == class_of[split.no])
        return terms + [choice("leaves", weight) for weight in weights.values()]

    def rule_codes(self, frequencies: Frequencies) -> Iterator[tuple[float, int]]:
        return self._path_codes(frequencies, None)

    def _path_codes(
        self, frequencies: Frequencies, label: Label | None
    ) -> Iterator[tuple[float, int]]:
        """Each path with this label, or else with its own."""
        waiting = {0: (0.0, 0)}
        for at, node in enumerate(self.nodes):
            terms = [choice("shape", 1 / 2)]
            if isinstance(node, Leaf):
                named = node.label if label is None else label
                terms.append(codes.label_term([named], self.header, frequencies))
            else:
                terms += codes.condition_terms(node.condition, self.header, frequencies)
                terms.append(choice("branch", 1 / 2))
            nats, pointers = waiting.pop(at)
            nats += codes.total_nats(terms, frequencies.rows)
            pointers += len(codes.pointers_of(terms))
            if isinstance(node, Leaf):
                yield nats, pointers
            else:
                waiting[node.yes] = waiting[node.no] = nats, pointers

    def outline(self) -> list[tuple[str, int | None]]:
        """A line for each branch, with the number of its leaf if it ends in one."""
        lines: list[tuple[str, int | None]] = []
        waiting = {0: ("always", "", 0)}
        leaf = 0
        for at, node in enumerate(self.nodes):
            text, indent, depth = waiting.pop(at)
            if isinstance(node, Leaf):
                lines.append((text, leaf))
                leaf += 1
                continue
            if at > 0:
                lines.append((text, None))
            for answer, child, fork, stem in (
                (True, node.yes, "├─ ", "│  "),
                (False, node.no, "└─ ", "   "),
            ):
                words = printable(phrase(node.condition, answer, self.header))
                if not answer and len(words) > _LONGEST_REPEATED_PHRASE:
                    words = "otherwise" if node.condition.missing else "otherwise, or missing"
                if depth == 0:
                    waiting[child] = words, "", 1
                elif depth < _DEEPEST_INDENT:
                    waiting[child] = indent + fork + words, indent + stem, depth + 1
                else:
                    waiting[child] = f"{indent}[depth {depth + 1}] {words}", indent, depth + 1
        return lines

    def __str__(self) -> str:
        labels = [printable(self.header.classes[index]) for index in self.leaf_classes()]
        lines = self.outline()
        if ranking := self.ranking:
            labels = [f"risk of {printable(ranking.event)} {it:.1%}" for it in ranking.risks]
        labels = self.marked(labels)
        ends = (text if at is None else f"{text} → {labels[at]}" for text, at in lines)
        return "\n".join([*ends, *self.footnote])

    @property
    def footnote(self) -> list[str]:
        return gap_footnote((split.condition for split in self.splits.values()), self.header)

    def to_json(self) -> dict[str, Any]:
        nodes = [{"id": at, **self._node_to_json(node)} for at, node in enumerate(self.nodes)]
        for node, stated in zip(nodes, self.stated_shares, strict=False):
            node.update({"probabilities": list(stated)} if stated else {})
        weights = [{"label": label, "weight": weight} for label, weight in self.class_weights]
        fields: dict[str, Any] = {"positive": self.positive, "nodes": nodes}
        fields["class_weights"] = weights or None
        if self.refer is not None:
            fields["refer"] = [self._leaf_positions[leaf] for leaf in sorted(self.refer)]
        return {key: value for key, value in fields.items() if value is not None}

    @classmethod
    def implied(cls, fields: Mapping[str, Any]) -> tuple[list[Mapping[str, Any]], list[Label]]:
        splits = [node for node in fields["nodes"] if "column" in node]
        labels = [node["label"] for node in fields["nodes"] if "label" in node]
        return splits, [*labels, fields.get("positive", labels[0])] if labels else []

    def _node_to_json(self, node: Node) -> dict[str, Any]:
        if isinstance(node, Leaf):
            return {"label": node.label, "counts": list(node.counts)}
        return {**condition_to_json(node.condition, self.header), "yes": node.yes, "no": node.no}

    @classmethod
    def from_json(cls, fields: Mapping[str, Any], header: Header) -> Self:
        position = {node["id"]: at for at, node in enumerate(fields["nodes"])}
        if len(position) < len(fields["nodes"]):
            raise InputError("Two nodes have the same id.")
        nodes: list[Node] = []
        unreached = dict.fromkeys(list(position)[1:], True)
        for node in fields["nodes"]:
            if "label" in node:
                label = header.spelled(node["label"])
                nodes.append(Leaf(label, tuple(node.get("counts", ()))))
                continue
            for child in node["yes"], node["no"]:
                if not unreached.pop(child, False):
                    fault = "already has a place" if child in position else "does not exist"
                    raise InputError(f"Node {node['id']} leads to node {child}, which {fault}.")
            condition = condition_from_json(node, header)
            nodes.append(Split(condition, position[node["yes"]], position[node["no"]]))
        weights = tuple(
            (header.spelled(entry["label"]), entry["weight"])
            for entry in fields.get("class_weights", ())
        )
        if (positive := fields.get("positive")) is not None:
            positive = header.spelled(positive)
        stated = tuple(_stated_shares(node, header) for node in fields["nodes"])
        tree = cls(header, tuple(nodes), weights, positive, stated_shares=stated)
        if len(tree.nodes) < len(nodes):
            lost = f"node {next(iter(unreached))}" if unreached else "a loop of nodes"
            raise InputError(f"Nothing leads from the first node to {lost}. Delete or link it.")
        if "refer" not in fields:
            return tree
        leaves = (
            fields["nodes"][at]["id"] for at in _preorder(nodes) if isinstance(nodes[at], Leaf)
        )
        numbers = {name: number for number, name in enumerate(leaves)}
        if others := [name for name in fields["refer"] if name not in numbers]:
            raise InputError(f'"refer" names {others[0]}, which is not the id of a leaf.')
        return replace(tree, refer=frozenset(numbers[name] for name in fields["refer"]))


class TreePrior:
    """The weights of a tree's choices, its constants aside, and the bits that searches count."""

    def __init__(self, header: Header) -> None:
        self._header, self._classes = header, len(header.classes)
        self.node, self.leaf = 1 / 2, 1 / self._classes
        self.leaf_bits = -math.log2(self.node * self.leaf)
        self.split_bits = -math.log2(self.node * codes.column_weight(header))
        self.sibling_bits = math.log2(self.second_sibling(same_class=False) / self.leaf)
        """What two sibling leaves save by having different classes."""

    def second_sibling(self, same_class: bool) -> float:
        """The class of the second of two sibling leaves. It hardly ever repeats the first's."""
        repeat = 1 / (16 * self._classes)
        return repeat if same_class else (1 - repeat) / (self._classes - 1)

    def fixed_bits(self, class_rows: Integers, given_labels: bool = False) -> float:
        """What every tree pays for its form and its classes' names, which a recall is given."""
        names = codes.class_term(self._header, Frequencies(class_rows, {}))
        terms = [choice("form", Tree.prior), (given_labels and names.given_labels) or names]
        return codes.total_nats(terms, int(class_rows.sum())) / math.log(2)


def _preorder(nodes: Sequence[Node]) -> dict[int, int]:
    """For each node that the root reaches, its position depth first, in that order."""
    position: dict[int, int] = {}
    waiting = [0]
    while waiting:
        at = waiting.pop()
        if at in position:
            raise InputError(f"Node {at} is reached twice, so the nodes do not form a tree.")
        position[at] = len(position)
        if isinstance(node := nodes[at], Split):
            waiting += node.no, node.yes
    return position


def _stated_shares(node: Mapping[str, Any], header: Header) -> tuple[float, ...]:
    shares = tuple(map(float, node.get("probabilities", ())))
    if shares and (len(shares) != len(header.classes) or abs(math.fsum(shares) - 1) > 1e-6):
        raise InputError(
            f"Leaf {node['id']} needs one probability for each class, and they must sum to 1."
        )
    return shares


def _depth_first(nodes: Sequence[Node]) -> tuple[Node, ...]:
    """The nodes that the root reaches, renumbered."""
    position = _preorder(nodes)
    return tuple(
        Split(node.condition, position[node.yes], position[node.no])
        if isinstance(node := nodes[at], Split)
        else node
        for at in position
    )

"""All that an audit counts in a table. Counts add up over parts."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from occamfit.arrays import Floats, Indices, Mask
from occamfit.core.audit.partition import Cell, Coding, Partition
from occamfit.core.audit.question import Question
from occamfit.core.audit.subgroup import meets
from occamfit.core.codes import condition_row_sets
from occamfit.core.conditions import Path
from occamfit.core.frequencies import Frequencies, count_frequencies
from occamfit.core.hashing import row_hashes
from occamfit.tables import limits
from occamfit.tables.source import quoted
from occamfit.tables.table import InputError, Table

MILLIONTHS = 1_000_000
MOST_GROUPS, MOST_PERIODS = 1000, 10_000

Cells = Counter[tuple[Any, ...]]


@dataclass
class GroupCounts:
    """The counts in each cell of one partition. Every key starts with the cell."""

    answers: Cells = field(default_factory=Counter)
    """By label and prediction."""
    risks: Cells = field(default_factory=Counter)
    """By band, and whether the row is a case."""
    sums: Cells = field(default_factory=Counter)
    """By band, the probabilities in millionths, whose sum does not depend on the rows' order."""
    scores: defaultdict[tuple[Any, ...], list[Floats]] = field(
        default_factory=lambda: defaultdict(list)
    )
    """By whether the row is a case, in sorted runs."""

    def add(self, other: "GroupCounts") -> None:
        self.answers.update(other.answers)
        self.risks.update(other.risks)
        self.sums.update(other.sums)
        for key, runs in other.scores.items():
            self.scores[key] += runs


@dataclass
class Counts:
    frequencies: Frequencies
    fingerprint: int
    groups: list[GroupCounts]
    """For all rows, as the one cell None, and then for each partition of `by`."""
    periods: Cells
    """By period, label, and whether the prediction is wrong."""
    rivals: Cells
    """By whether the model is wrong, and whether its rival is."""
    rules: Cells
    """By rule, and whether the prediction is wrong."""
    spellings: dict[tuple[str, Cell], str]

    @property
    def rows(self) -> int:
        return self.frequencies.rows

    def __iadd__(self, other: "Counts") -> "Counts":
        self.frequencies += other.frequencies
        self.fingerprint = (self.fingerprint + other.fingerprint) % 2**64
        for ours, theirs in zip(self.groups, other.groups, strict=True):
            ours.add(theirs)
        self.periods.update(other.periods)
        self.rivals.update(other.rivals)
        self.rules.update(other.rules)
        self.spellings = other.spellings | self.spellings
        return self


def count(question: Question, rules: Sequence[Path], table: Table) -> Counts:
    header, fingerprint = question.header, int(row_hashes(question.header, table).sum())
    table = question.answered(table)
    labels = Coding(range(len(header.classes)), header.class_indices(table.labels))
    answers = predicted(question, table) if question.predicts else None
    everyone = Coding([None], np.zeros(table.rows, dtype=np.int32))
    codings = [everyone, *(cells_of(it, table, MOST_GROUPS) for it in question.by)]
    groups = [GroupCounts() for _ in codings]
    periods, rivals, in_rules = Cells(), Cells(), Cells()
    if answers is not None:
        wrong = answers != labels.codes
        for group, coding in zip(groups, codings, strict=True):
            group.answers = tabulate(coding, labels, Coding(labels.cells, answers))
        if question.period:
            require_filled(table, question.period.column, "a period")
            in_period = cells_of(question.period, table, MOST_PERIODS)
            periods = tabulate(in_period, labels, _yes_or_no(wrong))
        if question.against is not None:
            rival_wrong = _classes_in(question, table, question.against) != labels.codes
            rivals = tabulate(_yes_or_no(wrong), _yes_or_no(rival_wrong))
        searched = searched_rows(question, table)
        for rule in rules:
            errors = wrong[meets(rule, table) & searched]
            in_rules.update({(rule, True): int(errors.sum()), (rule, False): int((~errors).sum())})
    if question.bands:
        _count_scores(question, question.bands, table, list(zip(groups, codings, strict=True)))
    tests = (test for path in (*rules, *_chosen_bands(question)) for test, _ in path)
    row_sets = (row_set for test in tests for row_set in condition_row_sets(test))
    frequencies = count_frequencies(row_sets, table, np.zeros(table.rows, dtype=np.int32), 1)
    named = (table.by_name[it.column] for it in (*question.by, question.period) if it)
    spellings: dict[tuple[str, Cell], str] = {
        (column.name, key): cells[0].strip()
        for column in named
        for key, cells in zip(column.categories, column.spellings, strict=True)
    }
    return Counts(frequencies, fingerprint, groups, periods, rivals, in_rules, spellings)


def predicted(question: Question, table: Table) -> Indices:
    """Each row's prediction, as a position among the classes."""
    if question.predictions is not None:
        return _classes_in(question, table, question.predictions)
    assert question.scores is not None
    assert question.positive is not None
    case = question.header.class_index(question.positive)
    return np.where(table.by_name[question.scores].values >= question.threshold, case, 1 - case)


def searched_rows(question: Question, table: Table) -> Mask:
    if question.misses is None:
        return np.ones(table.rows, dtype=np.bool_)
    header = question.header
    return np.equal(header.class_indices(table.labels), header.class_index(question.misses))


def cells_of(partition: Partition, table: Table, most: int) -> Coding:
    coding = partition.code(table.by_name[partition.column])
    check_cells(partition, len(coding.cells) - 1, most)
    return coding


def check_cells(partition: Partition, cells: int, most: int) -> None:
    noun = "groups" if most == MOST_GROUPS else "periods"
    limits.check(cells, most, f"Column {quoted(partition.column)}", noun, "Make them coarser.")


def require_filled(table: Table, name: str, what: str) -> None:
    if gaps := int(table.by_name[name].gaps().sum()):
        raise InputError(
            f"Column {quoted(name)} has gaps, {gaps:,} or more, but every labelled row needs "
            f"{what}. Leaving those rows out could flatter the model, so fill them in or remove "
            "them yourself."
        )


def tabulate(*codings: Coding, weights: Floats | None = None) -> Cells:
    """The rows in each combination of cells that has any, or the sum of their whole weights."""
    shape = [len(coding.cells) for coding in codings]
    flat = np.ravel_multi_index([coding.codes for coding in codings], shape)
    if math.prod(shape) <= len(flat):
        met = np.flatnonzero(np.bincount(flat))
        totals = np.bincount(flat, weights)[met]
    else:
        met, which = np.unique(flat, return_inverse=True)
        totals = np.bincount(which, weights)
    axes = zip(codings, np.unravel_index(met, shape), strict=True)
    keys = zip(*([coding.cells[at] for at in codes] for coding, codes in axes), strict=True)
    return Counter(dict(zip(keys, map(int, totals), strict=True)))


def _count_scores(
    question: Question, bands: Partition, table: Table, groups: list[tuple[GroupCounts, Coding]]
) -> None:
    assert question.positive is not None
    require_filled(table, bands.column, "a score")
    header, column = question.header, table.by_name[bands.column]
    cases = _yes_or_no(header.class_indices(table.labels) == header.class_index(question.positive))
    in_band = bands.code(column)
    for group, coding in groups:
        group.risks = tabulate(coding, in_band, cases)
        if bands.split == "cuts":
            group.sums = tabulate(coding, in_band, weights=np.rint(column.values * MILLIONTHS))
        order = np.argsort((2 * coding.codes + cases.codes).astype(np.uint16), kind="stable")
        start = 0
        for key, rows in tabulate(coding, cases).items():
            group.scores[key].append(np.sort(column.values[order[start : start + rows]]))
            start += rows


def _classes_in(question: Question, table: Table, name: str) -> Indices:
    require_filled(table, name, "a prediction")
    column, header = table.by_name[name], question.header
    return np.array(list(map(header.class_index, column.categories)), np.intp).take(column.values)


def _chosen_bands(question: Question) -> Iterator[Path]:
    for partition in (*question.by, question.bands):
        if partition and partition.split == "chosen":
            yield from map(partition.path, [*range(len(partition.cuts) + 1), None])


def _yes_or_no(mask: Mask) -> Coding:
    return Coding([False, True], mask.view(np.int8))

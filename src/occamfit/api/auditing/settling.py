"""From what was asked, and a sample of the table, to the question that the core answers."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from occamfit.api.auditing.asked import Asked, Grouping
from occamfit.api.auditing.survey import MOST_VALUES
from occamfit.core.audit.counting import MOST_GROUPS, cells_of, require_filled
from occamfit.core.audit.partition import PROBABILITY_CUTS, Partition, Split, Unit
from occamfit.core.audit.question import Limit, Question
from occamfit.core.header import ColumnType, Header
from occamfit.learners.round_limits import round_limits
from occamfit.tables import limits
from occamfit.tables.cells import measurement_readings, number_readings
from occamfit.tables.source import quoted
from occamfit.tables.table import Column, InputError, Table
from occamfit.tables.text import TRUE_AND_FALSE, Label, label_key, plural, some_of

_QUARTILES, _LEEWAY = np.array([0.25, 0.5, 0.75]), 0.05


def settle(asked: Asked, sample: Table) -> Question:
    model = asked.record and asked.record.model
    question = Question(Header.of(sample), float(asked.confidence), asked.predictions, asked.scores)
    if model:
        answer, risk = (_unused(name, sample) for name in ("prediction", "predicted risk"))
        scores = risk if model.ranking else None
        question = replace(question, model=model, predictions=answer, scores=scores)
    table = question.answered(sample)
    columns = (
        ColumnType(it.name, it.kind, has_gaps=bool(it.gaps().any())) for it in sample.columns
    )
    header = replace(question.header, columns=tuple(columns))
    for name in (question.predictions, asked.against):
        if name is not None:
            require_filled(table, name, "a prediction")
            header = _with_predicted(header, table.by_name[name], sample)
    limits.check(len(header.classes), limits.CLASSES, "With the predictions, the table", "classes")
    return replace(
        question,
        header=header,
        threshold=None if asked.threshold is None else float(asked.threshold),
        positive=_positive(asked, question, header),
        against=asked.against,
        by=groups_of(asked, sample),
        bands=None if question.scores is None else _bands(table, question.scores),
        search=asked.search,
        misses=None if asked.misses is None else header.spelled(asked.misses),
        period=_partition(asked.period, sample, "month") if asked.period else None,
        limits=tuple(_limits(asked, header)),
        beside=asked.beside,
    )


def groups_of(asked: Asked, sample: Table) -> tuple[Partition, ...]:
    partitions: list[Partition] = []
    for grouping in dict.fromkeys(asked.by):
        if any(it.column == grouping.column for it in partitions):
            raise InputError(
                f"--by names {quoted(grouping.column)} twice. Give all of its cuts at once, as in "
                "age=40,65, or one unit."
            )
        partition = _partition(grouping, sample, "year")
        if (partition.kind, partition.split, partition.reading.levels) == ("number", "values", ()):
            chosen = _values_or_bands(sample.by_name[grouping.column])
            partition = replace(chosen, reading=partition.reading)
        cells_of(partition, sample, MOST_GROUPS)
        partitions.append(partition)
    return tuple(partitions)


def _partition(grouping: Grouping, sample: Table, unit: Unit) -> Partition:
    name, kind = grouping.column, sample.by_name[grouping.column].kind
    needed = "number" if grouping.cuts else "date" if grouping.unit else kind
    if kind != needed:
        given = "Cuts" if grouping.cuts else f"Groups by {grouping.unit}"
        raise InputError(f"{given} need a column of {needed}s, and {quoted(name)} is not one.")
    if kind == "date":
        return Partition(name, kind, grouping.unit or unit)
    split: Split = "cuts" if grouping.cuts else "values"
    return Partition(name, kind, split, grouping.cuts, reading=sample.reading.of(name))


def _values_or_bands(column: Column) -> Partition:
    values = np.unique(column.values[~column.gaps()])
    if len(values) <= MOST_VALUES:
        return Partition(column.name, "number")
    cuts = tuple(it.limit for it in round_limits(column, _QUARTILES, _LEEWAY))
    # If four rows in five have the highest value, no quartile parts any rows.
    return Partition(column.name, "number", "chosen", cuts or (float(values[-2]),))


def _bands(table: Table, name: str) -> Partition:
    require_filled(table, name, "a score")
    column = table.by_name[name]
    if column.kind != "number":
        cells = [spellings[0] for spellings in reversed(column.spellings)]
        words = (cell for cell in cells if not measurement_readings(cell, None, limits=False))
        held = quoted(next(words, cells[0])) if cells else "a date"
        raise InputError(
            f"Column {quoted(name)} holds {held}, and scores are numbers. "
            "Give predicted classes as --predictions (predictions=)."
        )
    scores = column.values
    if scores.min() >= 0 and scores.max() <= 1 and (scores % 1).any():
        return Partition(name, "number", "cuts", PROBABILITY_CUTS, reading=table.reading.of(name))
    return replace(_values_or_bands(column), reading=table.reading.of(name))


def _with_predicted(header: Header, column: Column, sample: Table) -> Header:
    """With the predicted classes too, unless they cannot be meant as classes of this target."""
    labels, is_column = sample.labels.classes, column.name in sample.by_name
    subject = f"Column {quoted(column.name)}" if is_column else "The model"
    known = set(map(header.key, labels))
    strange = [cells[0].strip() for cells in column.spellings if header.key(cells[0]) not in known]
    numbers = [next(iter(number_readings(cell).values()), None) for cell in strange]
    are_many = len(strange) > len(known) or any(it and it % 1 for it in numbers)
    if is_column and are_many and None not in numbers:
        raise InputError(
            f"{subject} holds scores, such as {strange[-1]}, and not predicted classes. Give it "
            "as --scores (scores=), with a --threshold if errors are to be counted."
        )
    if len(strange) == len(column.categories):
        raise InputError(
            f"{subject} predicts {some_of(list(map(quoted, strange)), 3)}, but the labels in "
            f"{quoted(header.target)} are {some_of(list(map(quoted, labels)), 3)}. "
            "Recode one to match the other."
        )
    return header.with_classes([_like(labels[0], cell, header) for cell in strange])


def _like(example: Label, cell: str, header: Header) -> Label:
    """Of the labels' own type if it can be, so that they keep theirs."""
    key = header.key(cell)
    if isinstance(example, bool):
        return {"true": True, "false": False}.get(key, cell)
    is_whole = key.removeprefix("-").isdecimal() and str(int(key)) == key
    return type(example)(key) if is_whole and not isinstance(example, str) else cell


def _positive(asked: Asked, question: Question, header: Header) -> Label | None:
    ranking, classes = question.model and question.model.ranking, header.classes
    positive = ranking.event if ranking else asked.positive
    if len({header.key(it) for it in (asked.positive, positive) if it is not None}) > 1:
        raise InputError(f"The model gives the risk of {positive!r}, so that is --positive.")
    if asked.threshold is not None and len(classes) != 2:
        raise InputError(f"--threshold needs two classes, but there are {len(classes):,}.")
    if positive is not None:
        return header.spelled(positive)
    by_key = {label_key(label, keep_case=False): label for label in classes}
    for yes, no in TRUE_AND_FALSE:
        if {yes, no} == by_key.keys() and len(classes) == 2:
            return by_key[yes]
    if question.scores is not None and len(classes) != 2:
        raise InputError(
            f"The table has {plural(len(classes), 'class', 'classes')}, so name with --positive "
            "the one that a high score stands for."
        )
    return None if question.scores is None else classes[-1]


def _limits(asked: Asked, header: Header) -> Iterator[Limit]:
    if asked.max_error is not None:
        yield Limit("error", float(asked.max_error))
    levels = {header.spelled(label): float(level) for label, level in asked.min_recall.items()}
    yield from (Limit("recall", level, label) for label, level in levels.items())


def _unused(name: str, table: Table) -> str:
    return _unused(f"model's {name}", table) if name in table.by_name else name

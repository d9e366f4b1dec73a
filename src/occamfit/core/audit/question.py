"""What an audit is asked, once the kinds of its columns are settled."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

import numpy as np

from occamfit.core.audit.partition import Partition
from occamfit.core.forms.model import Model
from occamfit.core.header import Header
from occamfit.tables.frames import collected, from_frame, with_columns
from occamfit.tables.table import Column, Request, Table
from occamfit.tables.text import Label


class Limit(NamedTuple):
    """What is monitored: the most error, or the least recall of a class."""

    metric: Literal["error", "recall"]
    level: float
    label: Label | None = None


@dataclass(frozen=True)
class Question:
    header: Header
    """The columns that are read, and every class that is a label or a prediction."""
    confidence: float = 0.95
    predictions: str | None = None
    scores: str | None = None
    threshold: float | None = None
    """Without `predictions`, a score of at least this predicts the class `positive`."""
    positive: Label | None = None
    against: str | None = None
    by: tuple[Partition, ...] = ()
    bands: Partition | None = None
    """Of the scores. They are taken as probabilities if its `split` is "cuts"."""
    search: bool = False
    misses: Label | None = None
    """The class among whose rows to search, if not among all."""
    period: Partition | None = None
    limits: tuple[Limit, ...] = ()
    model: Model | None = None
    """If there is one, `predictions` and `scores` name its answers and are not in the table."""
    beside: Mapping[str, Any] = field(default_factory=dict, compare=False, repr=False)
    """The columns that were given as arrays."""

    @property
    def predicts(self) -> bool:
        return self.predictions is not None or self.threshold is not None

    def request(self) -> Request:
        kinds = {column.name: column.kind for column in self.header.columns}
        return Request(self.header.target, kinds, infer_others=False, reading=self.header.reading)

    def table_of(self, X: Any, names: set[str]) -> Table:
        """At least these columns of X, of the arrays beside it, or of the model's answers."""
        X, request, model = collected(X), self.request(), self.model
        answers = model is not None and not names <= request.kinds.keys()
        needed = names | set(model.uses() if model and answers else ())
        kinds = {name: kind for name, kind in request.kinds.items() if name in needed}
        absent = needed.difference(getattr(X, "columns", ()))
        beside = {name: cells for name, cells in self.beside.items() if name in absent}
        source = with_columns(X, beside, list(model.header.by_name) if model else ())
        table = from_frame(source, request=replace(request, target=None, kinds=kinds))
        return self.answered(table) if answers else table

    def answered(self, table: Table) -> Table:
        """With the model's predictions and risks as columns."""
        if (model := self.model) is None or self.predictions is None:
            return table
        outcomes, classes = model.outcomes(table), model.header.classes
        answers = Column(
            self.predictions,
            "text",
            model.outcome_classes()[outcomes].astype(np.int32),
            tuple(map(model.header.key, classes)),
            tuple((str(label),) for label in classes),
        )
        columns = [*table.columns, answers]
        if model.ranking and self.scores:
            columns.append(Column(self.scores, "number", model.ranking.risks[outcomes]))
        return replace(table, columns=tuple(columns))

"""Auditing any model from its predictions."""

import os
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from occamfit.api.auditing.asked import Asked
from occamfit.api.auditing.columns import Columns
from occamfit.api.auditing.estimators import answers_of
from occamfit.api.auditing.running import run_audit
from occamfit.api.files import as_record, is_ours
from occamfit.core.audit.result import Audit
from occamfit.core.notices import warn
from occamfit.tables.frames import collected
from occamfit.tables.table import InputError
from occamfit.tables.text import Label


def audit(
    X: Any,
    y: Any = None,
    *,
    predictions: Any = None,
    scores: Any = None,
    model: Any = None,
    against: Any = None,
    by: Any = (),
    search: bool = False,
    period: Any = None,
    max_error: float | None = None,
    confidence: float = 0.95,
    min_recall: Mapping[Label, float] | None = None,
    misses: Label | None = None,
    positive: Label | None = None,
    threshold: float | None = None,
    ignore: str | Sequence[str] = (),
) -> Audit:
    """Certify how a model does on rows that it never saw: overall, by group, and over time.

    Each column below is the name of one in X, or an array with a cell for each row.

    Parameters
    ----------
    X : array, frame, path or None
        The table. Parquet is counted in parts.
    y : column
        The labels. For a file and an occamfit model, the default is the model's target.
    predictions, scores : column, optional
        The predicted classes, and numbers that rise with the risk of `positive`. Give one or both.
    model : estimator, Certificate, path or dict, optional
        In their place, any fitted classifier, or an occamfit model file.
    against : column, optional
        A rival's predicted classes, for a range on the difference in error.
    by : column or list of columns, optional
        The groups. "age=40,65" gives the cuts of a number, and "admitted=month" the unit of dates.
    search : bool, default False
        Whether to look for weak spots among the other columns of X.
    period : column, optional
        Dates, numbers or names such as "2024-Q1", for alarms. Dates go by month, or as in
        "admitted=week".
    max_error : float, optional
        The error above which a period raises an alarm.
    confidence : float, default 0.95
        The probability, over the draw of the rows, with which each family of statements holds.
    min_recall : dict, optional
        For each of some classes, the recall below which a period raises an alarm.
    misses : label, optional
        Search for weak spots in the recall of this class, and not in the error.
    positive : label, optional
        The class of the cases, which a high score stands for. The default is yes, true or 1 if
        the labels are such a pair, or else with scores the later of two in sorted order.
    threshold : float, optional
        With `scores` alone, or another library's model: a score of at least this predicts
        `positive`.
    ignore : str or list of str, optional
        Columns to leave out of the search.

    Returns
    -------
    Audit
        It has `statements`, `weak_spots`, `gaps`, `calibration` and `alarms`, and prints as
        `occamfit audit` does. `save`, `verify` and `render` accept it.
    """
    X, y = collected(X), collected(y)
    doubts: tuple[str, ...] = ()
    record = as_record(model) if model is not None and is_ours(model) else None
    if model is not None and (record is None or record.model.is_wrapped):
        if predictions is not None or scores is not None:
            raise InputError("Give either a model, or its predictions, its scores or both.")
        predictions, scores, positive, doubts = answers_of(model, X, y, positive)
        predictions, record = predictions if threshold is None else None, None
    columns, in_file = Columns(X), isinstance(X, str | os.PathLike)
    if in_file or isinstance(y, str) or columns.holds(y):
        target, y = columns.name(y, "y") or (record and record.model.header.target), None
    else:
        own = getattr(y, "name", None)
        target = own if isinstance(own, str) and own else "target"
    if not target or (X is None and y is None):
        raise InputError("The labels y are needed, as an array or as the name of a column of X.")
    asked = Asked(
        target,
        columns.name(predictions, "predictions"),
        columns.name(scores, "scores"),
        record,
        threshold,
        positive,
        columns.name(against, "against"),
        columns.groupings(by, None if in_file else len(X if y is None else y)),
        bool(search) or misses is not None,
        misses,
        None if period is None else columns.grouping(period, "period"),
        max_error,
        min_recall or {},
        confidence,
        (ignore,) if isinstance(ignore, str) else tuple(ignore),
        beside=columns.beside,
        doubts=doubts,
    )
    names = list(record.model.header.by_name) if record else []
    result = run_audit(asked, partial(columns.reader, y, None, names))
    warn(result.notices)
    return result

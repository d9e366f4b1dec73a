"""Certifying a model that already exists: on all rows, or frozen on fresh ones."""

import os
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from occamfit.api.files import as_record
from occamfit.core.certificate import Certificate
from occamfit.core.notices import Doubt, Notice, warn
from occamfit.core.recertifying import Terms, certify_record
from occamfit.tables.frames import collected
from occamfit.tables.parts import Parts, data_parts, read_part, require_groups
from occamfit.tables.table import Request, Table
from occamfit.tables.text import Label


def certify(
    model: Any,
    X: Any,
    y: Any = None,
    *,
    fresh: bool = False,
    confidence: float = 0.95,
    groups: Any = None,
    columns_considered: int | None = None,
    positive: Label | None = None,
    prevalence: float | None = None,
    by: str | Sequence[str] = (),
) -> Certificate:
    """Bound the true error of a model that already exists.

    Parameters
    ----------
    model : estimator, Certificate, path or dict
        A fitted estimator or its `model_`, a certificate, or a model file's path or parsed JSON.
        A fitted scikit-learn tree is converted exactly. With `fresh`, any fitted classifier does.
    X : array, frame or path
        The table. A file holds the labels too.
    y, groups : array-like, optional
        The labels, and the patient or customer of each row. For a file, `groups` names a column.
    fresh : bool, default False
        Whether these rows played no part in choosing the model. If so, the bound is much tighter.
        If not, the model pays for its own description.
    confidence : float, default 0.95
        The probability, over the draw of the rows, that the bound holds.
    columns_considered : int, optional
        How many columns there were before any were dropped.
    positive : label, optional
        The class for which to report sensitivity and specificity.
    prevalence : float, optional
        Its share of the rows in use, to bound the predictive values.
    by : str or list of str, optional
        Columns of X whose subgroups to certify too, as in `audit`. See the certificate's `groups`.

    Returns
    -------
    Certificate
        `save`, `verify` and `render` accept it.

    Notes
    -----
    Without `fresh`, the bound is void if an earlier step, as in a `Pipeline`, built the columns of
    X from these rows. Fit such a pipeline inside `HoldoutClassifier`.
    """
    X, y, groups = map(collected, (X, y, groups))
    in_file = isinstance(X, str | os.PathLike)
    group = groups if in_file or groups is None else str(getattr(groups, "name", "") or "group")
    terms = Terms(fresh, confidence, columns_considered, positive, prevalence, group=group)
    read: Callable[[Request], Parts] = partial(data_parts, X, y, groups)
    doubts: list[str] = []
    if hasattr(model, "fit") and not hasattr(model, "_learn"):
        from occamfit.core.foreign.converting import converted

        estimator, model = model, converted(model, X, y, fresh)
        if fresh:
            doubts = inner_doubts(estimator, X, y)
    record = as_record(model)
    if record.model.is_wrapped:
        from occamfit.core.foreign.wrapped import RawTable

        read = partial(_raw_parts, RawTable.of(X, y, groups, getattr(record.model, "group", None)))
    record = certify_record(record, read, terms)
    warn([*record.notices, *doubts])
    assert record.certificate is not None
    certificate = record.certificate.doubting(doubts)
    if not len(by):
        return certificate
    from occamfit.api.auditing.asked import Asked
    from occamfit.api.auditing.running import groupings, with_groups

    return with_groups(
        certificate, Asked(None, by=groupings([by] if isinstance(by, str) else list(by))), read
    )


def inner_doubts(estimator: Any, X: Any, y: Any) -> list[str]:
    """One of our estimators at the end of a pipeline or a search still knows its fitting rows."""
    while not hasattr(estimator, "_record"):
        if hasattr(estimator, "best_estimator_"):
            estimator = estimator.best_estimator_
        elif hasattr(estimator, "steps"):
            X = estimator[:-1].transform(X) if len(estimator.steps) > 1 else X
            estimator = estimator[-1]
        else:
            return []
    with warnings.catch_warnings(action="ignore", category=Notice):
        # Rows are compared one by one, so each may stand for a group of its own.
        alone = np.arange(len(y)) if as_record(estimator).group else None
        return list(map(Doubt, certify(estimator, X, y, fresh=True, groups=alone).doubts))


def _raw_parts(table: Table, request: Request) -> Parts:
    require_groups(request, table.group)
    return [partial(read_part, table)]

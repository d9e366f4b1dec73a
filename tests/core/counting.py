"""Statements against a plain count, on a sample or on a whole finite population."""

import numpy as np


def counts(statement, X, y, predictions):
    """The hits and the rows that this statement is about."""
    y = np.asarray(y)
    rows = statement.covers(X)
    if statement.label is not None:
        rows = rows & (y == statement.label)
    events = {"error": predictions != y, "recall": predictions == y}[statement.metric]
    return int(events[rows].sum()), int(rows.sum())


def false_families(fitted, X, y):
    """The families with a statement that is false of this population."""
    predictions, families = fitted.predict(X), set()
    for statement in fitted.certificate_.statements:
        hits, rows = counts(statement, X, y, predictions)
        if not statement.lower * rows <= hits <= statement.upper * rows:
            families.add(statement.family)
    return families


def assert_counted_on(fitted, X, y):
    """Every statement's counts are those of exactly these rows."""
    statements, predictions = fitted.certificate_.statements, fitted.predict(X)
    recounted = [counts(statement, X, y, predictions) for statement in statements]
    assert [(statement.hits, statement.rows) for statement in statements] == recounted
    assert fitted.certificate_.rows == len(y)

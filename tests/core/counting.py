"""Statements against a plain count, on a sample or on a whole finite population."""

import numpy as np
from scipy.stats import mannwhitneyu


def counts(statement, X, y, predictions, scores=None, decided=None):
    """The hits and the rows that this statement is about."""
    y, rows = np.asarray(y), statement.covers(X)
    if statement.metric == "auc":
        cases, controls = scores[y == statement.label], scores[y != statement.label]
        return mannwhitneyu(cases, controls).statistic, len(cases) * len(controls)
    if statement.metric == "recall":
        rows = rows & (y == statement.label)
    events = {"error": predictions != y, "recall": predictions == y, "risk": y == statement.label}
    events["decided"] = decided
    return int(events[statement.metric][rows].sum()), int(rows.sum())


def all_counts(certificate, X, y):
    model = certificate.model
    scores = model.ranking.scores[model.outcomes(model.table_of(X))] if model.ranking else None
    predictions, decided = model.predict(X), model.decides(X)
    return [counts(it, X, y, predictions, scores, decided) for it in certificate.statements]


def false_families(fitted, X, y):
    """The families with a statement that is false of this population."""
    certificate = getattr(fitted, "certificate_", fitted)
    return {
        it.family
        for it, (hits, rows) in zip(
            certificate.statements, all_counts(certificate, X, y), strict=True
        )
        if not it.lower * rows <= hits <= it.upper * rows
    }


def assert_counted_on(fitted, X, y):
    """Every statement's counts are those of exactly these rows."""
    stated = [(it.hits, it.rows) for it in fitted.certificate_.statements]
    assert stated == all_counts(fitted.certificate_, X, y)
    assert fitted.certificate_.rows == len(y)

"""Cross-validated estimates of all that a model of risks certifies."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from occamfit.arrays import Floats, Indices
from occamfit.core.auc import class_sizes, count_scores, ordered_pairs
from occamfit.core.forms.model import Model, Ranking
from occamfit.core.statement import statement_name
from occamfit.core.tally import tally
from occamfit.learners.task import Task

_FOLDS = 5


def cross_validate(task: Task, fit: Callable[[Task], Model], final: Ranking) -> dict[str, float]:
    """The whole search runs again in each fold. Empty if cases or time run out.

    A fold's model has other bands, so its rows join the final band with the nearest risk.
    """
    event, quiet = task.header.class_index(final.event), replace(task.clock, report=lambda *_: None)
    ordered = pairs = 0.0
    confusion, bands = np.zeros((2, 2)), np.zeros((len(final.bands), 2))
    for done, (fitting, left_out) in enumerate(folds := task.folds(_FOLDS)):
        task.clock.report("Cross-validating", done / len(folds))
        fold = replace(task.take(fitting), clock=quiet)
        if not fold.class_rows.all():
            return {}
        model = fit(fold)
        if task.clock.expired():
            return {}
        assert model.ranking is not None
        table = task.take(left_out.astype(np.intp)).table
        counts = tally(model, table, with_pointers=False).outcomes[:, :2]
        np.add.at(confusion, model.outcome_classes(), counts)
        np.add.at(bands, _nearest_bands(final, model.ranking.risks), counts)
        # Pairs are within a fold, since two folds' scores need not be on one scale.
        by_score = count_scores(model.ranking.scores, counts.sum(axis=1), counts[:, event])
        ordered, pairs = ordered + ordered_pairs(by_score), pairs + np.prod(class_sizes(by_score))
    shares = {statement_name("auc"): (ordered, pairs)}
    shares[statement_name("error")] = confusion.sum() - confusion.trace(), confusion.sum()
    for at, label in enumerate(task.header.classes):
        shares[statement_name("recall", label)] = confusion[at, at], confusion[:, at].sum()
    for at, band in enumerate(bands):
        shares[statement_name("risk", f"band {at + 1}")] = band[event], band.sum()
    return {
        f"cross-validated {name}": float(hits / rows)
        for name, (hits, rows) in shares.items()
        if rows
    }


def _nearest_bands(final: Ranking, risks: Floats) -> Indices:
    order = np.argsort(final.risks, kind="stable")
    middles = (final.risks[order][1:] + final.risks[order][:-1]) / 2
    return final.bands_of(order[middles.searchsorted(risks)])

"""What the estimators of risk scores and risk trees both do with their search."""

from collections.abc import Callable, Iterator

from occamfit.core.forms.model import Model
from occamfit.core.issuing import Candidate
from occamfit.core.record import Search
from occamfit.learners.decisions.points import on_all_rows
from occamfit.learners.decisions.request import loss_on_all_rows
from occamfit.learners.risk.request import RiskRequest
from occamfit.learners.risk.validation import cross_validate
from occamfit.learners.task import Learned, Task
from occamfit.tables.text import plural

# The usual rule of thumb for a logistic regression is ten events for each term.
_FEW_EVENTS = 10
_SMALLER_SIZES = 1, 2, 3, 4, 5, 6, 8, 10, 12, 15, 20

Fit = Callable[[Task, int], Model]
"""The model of at most so many lines or leaves."""


def learn_risks(task: Task, request: RiskRequest, fit: Fit, most: int, over: str) -> Learned:
    (size, model), notices = _best_size(task, fit, most), request.notices
    assert model.ranking is not None
    if not task.clock.expired():
        notices += tuple(_shortcomings(model, task))
    estimates = cross_validate(task, lambda fold: fit(fold, size), model.ranking)
    return Learned((Candidate(model),), Search(False, over, estimates=estimates), notices)


def _best_size(task: Task, fit: Fit, most: int) -> tuple[int, Model]:
    """On all rows a requirement pays for every bit, so a smaller model may meet it better."""
    models, requirement = {most: fit(task, most)}, task.requirement
    if requirement is None or task.held_out_rows:
        return most, models[most]
    for size in _SMALLER_SIZES:
        if size < most and not task.clock.expired():
            models[size] = fit(task, size)
    best = min(
        models, key=lambda it: loss_on_all_rows(on_all_rows(models[it], task, requirement), task)
    )
    return best, models[best]


def _shortcomings(model: Model, task: Task) -> Iterator[str]:
    rarer, events = task.header.classes[task.class_rows.argmin()], int(task.class_rows.min())
    terms = model.size - bool(model.rule_ids)  # A tree has one split fewer than leaves.
    result = "Its risks are likely to be overfitted" if terms else "Every row gets the same risk"
    if events < _FEW_EVENTS * max(terms, 2):
        yield (
            f"{result}. There are too few events: it learned from only {plural(events, 'row')} of "
            f"{rarer!r}, and each line or split needs about {_FEW_EVENTS}."
        )
    elif not terms:
        yield f"{result}. No condition that the settings allow does better than chance."

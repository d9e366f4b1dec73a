"""What the estimators of risk scores and risk trees both do with their search."""

from collections.abc import Callable, Iterator

from occamfit.core.forms.model import Model
from occamfit.core.issuing import Candidate
from occamfit.core.record import Search
from occamfit.learners.risk.request import RiskRequest
from occamfit.learners.risk.validation import cross_validate
from occamfit.learners.task import Learned, Task
from occamfit.tables.text import plural

# The usual rule of thumb for a logistic regression is ten events for each term.
_FEW_EVENTS = 10


def learn_risks(
    task: Task, request: RiskRequest, fit: Callable[[Task], Model], over: str
) -> Learned:
    model, notices = fit(task), request.notices
    assert model.ranking is not None
    if not task.clock.expired():
        notices += tuple(_shortcomings(model, task))
    search = Search(False, over, estimates=cross_validate(task, fit, model.ranking))
    return Learned((Candidate(model),), search, notices)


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

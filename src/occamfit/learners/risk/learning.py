"""What the estimators of risk scores and risk trees both do with their search."""

from collections.abc import Callable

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
    if not (model.uses() or task.clock.expired()):
        notices += (f"Every row gets the same risk. {_why_constant(task)}",)
    search = Search(False, over, estimates=cross_validate(task, fit, model.ranking))
    return Learned((Candidate(model),), search, notices)


def _why_constant(task: Task) -> str:
    rarer, events = task.header.classes[task.class_rows.argmin()], int(task.class_rows.min())
    if events < 2 * _FEW_EVENTS:
        return (
            f"There are too few events: it learned from only {plural(events, 'row')} of {rarer!r}, "
            f"and each line or split needs about {_FEW_EVENTS}."
        )
    return "No condition that the settings allow tells the classes apart by more than chance."

"""From `min_recall` and `max_error` to a requirement, and to the candidates that may meet it."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from occamfit.core.bounds import Appraisal
from occamfit.core.decision import Decision, Requirement
from occamfit.core.issuing import Candidate
from occamfit.learners.decisions.levels import RecallLevels
from occamfit.learners.decisions.notices import decision_notices, least_error
from occamfit.learners.decisions.points import for_held_out_rows, on_all_rows
from occamfit.learners.task import Learned, Task
from occamfit.tables.table import InputError


def requirement_of(
    min_recall: Mapping[Any, float] | None, max_error: float | None, task: Task
) -> Requirement | None:
    header, limit = task.header, None if max_error is None else float(max_error)
    for label in min_recall or ():
        if header.key(label) not in map(header.key, header.classes):
            raise InputError(f"min_recall names {label!r}, but no row left to learn from has it.")
    levels = {header.class_index(label): level for label, level in (min_recall or {}).items()}
    if not levels:
        return None if limit is None else Requirement(max_error=limit)
    if len(levels) > 1 and limit is not None:
        raise InputError("With max_error, min_recall takes one class: referred rows get that one.")
    if len(levels) > 1 and len(header.classes) > 2:
        raise InputError(
            "One cut serves one class, so min_recall takes one here. For several, use "
            "OccamTreeClassifier (--model tree) with its default objective."
        )
    # Of two levels, the cut serves the rarer class, and leaves the other all the room there is.
    at = min(levels, key=lambda at: (task.class_rows[at], header.key(header.classes[at])))
    return Requirement(header.classes[at], float(levels[at]), limit)


def with_operating_points(learned: Learned, task: Task, requirement: Requirement) -> Learned:
    if requirement.label is not None:  # The answers will change, so estimates of them are void.
        estimates = learned.search.estimates.items()
        kept = {name: it for name, it in estimates if "error" not in name and "recall" not in name}
        learned = replace(learned, search=replace(learned.search, estimates=kept))
    if task.held_out_rows:
        offered = (for_held_out_rows(it, task, requirement) for it in learned.candidates)
        return replace(learned, candidates=tuple(offered))
    tried = (on_all_rows(it.model, task, requirement) for it in learned.candidates)
    appraisal, decision = min(tried, key=lambda it: loss_on_all_rows(it, task))
    notices = *learned.notices, *decision_notices(appraisal, decision)
    return replace(learned, candidates=(Candidate(appraisal.model),), notices=notices)


def loss_on_all_rows(tried: tuple[Appraisal, Decision], task: Task) -> tuple[float, ...]:
    """Of models that all refer every row, the best is the one that came nearest."""
    appraisal, decision = tried
    loss = shortfall(appraisal, task, decision.requirement)
    return (*loss, least_error(appraisal, decision)) if appraisal.referral else loss


def shortfall(appraisal: Appraisal, task: Task, requirement: Requirement) -> tuple[float, ...]:
    """The least is best: first keep the requirement, then decide most or miss fewest others."""
    label, level, limit = requirement
    levels = RecallLevels.of({} if level is None else {label: level}, task)
    missed = float(levels.score(1 - task.recalls(appraisal)))
    if limit is None:
        return (missed,)
    return max(missed, 1), -appraisal.referral[1].lower

"""The operating points that a learner offers to the held-out rows, or picks from on all rows."""

import math
from bisect import bisect_left
from dataclasses import replace
from functools import cache

import numpy as np

from occamfit.core.bounds import Appraisal, confidence_nats
from occamfit.core.codes import seed_term
from occamfit.core.decision import LIKELIEST_START_SHARE, Decision, OperatingPoints, Requirement
from occamfit.core.forms.model import Model
from occamfit.core.forms.scorecard import Scorecard
from occamfit.core.issuing import Candidate
from occamfit.core.tally import tally
from occamfit.learners.decisions.ordering import ordering
from occamfit.learners.portable import steady
from occamfit.learners.task import Task

# So many rows forecast an error of 5% to within a fifth of a point.
_MOST_ROWS_FOR_A_FORECAST = 20_000
# A test that is forecast to pass by so many standard errors is as safe a start as any.
_SAFE_MARGIN = 5.0


def operating_points(
    model: Model, task: Task, requirement: Requirement
) -> tuple[Model, OperatingPoints]:
    model, answers, sureness = ordering(model, task, requirement)
    label, _, limit = requirement
    if label is not None and limit is not None:
        # Deciding these misses no case, so they need not wait for the recall to allow it.
        is_sure = (answers == task.header.class_index(label)) & (sureness >= 1 - limit)
        sureness = np.where(is_sure, sureness.clip(min=1), sureness)
    steps = np.unique(np.append(-sureness, -math.inf), return_inverse=True)[1][:-1]
    labels = tuple(task.header.classes[answer] for answer in answers)
    return model, OperatingPoints(requirement, tuple(steps.tolist()), labels)


def for_held_out_rows(candidate: Candidate, task: Task, requirement: Requirement) -> Candidate:
    model, points = operating_points(candidate.model, task, requirement)
    if requirement.max_error is not None:
        points = replace(points, starts=_starts(model, points, task, requirement.max_error))
    return Candidate(model, candidate.weight, points)


def _starts(model: Model, points: OperatingPoints, task: Task, limit: float) -> tuple[int, ...]:
    sample = task.table.take(task.order[:_MOST_ROWS_FOR_A_FORECAST])
    counts = points.count(task.header, tally(model, sample, with_pointers=False).outcomes)
    rows, errors, misses = np.array(counts).T
    sizes, rates = rows * task.held_out_rows / sample.rows, (errors + 1 / 2) / (rows + 1)
    margins = (limit - rates) * np.sqrt(sizes / (limit * (1 - limit)))
    margins[(rows == 0) | (np.arange(len(rows)) == 0)] = -math.inf
    label, level, _ = points.requirement
    if label is not None and level is not None:
        cases = task.class_rows[task.header.class_index(label)]
        margins[misses / sample.rows > (1 - level) * cases / task.table.rows] = -math.inf
    likeliest = max(int(margins.clip(max=_SAFE_MARGIN).argmax()), 1)
    # The others are sets that double in size. With fewer rows, even a set without errors fails.
    size, others = steady(confidence_nats(task.confidence)) / limit, set()
    while (size := 2 * size) <= sizes[-1]:
        others.add(int(sizes.searchsorted(size)))
    hopeful = sorted(point for point in others if margins[point] > 0)
    times = round(len(hopeful) * LIKELIEST_START_SHARE / (1 - LIKELIEST_START_SHARE))
    return (*hopeful, *[likeliest] * max(times, 1))


def on_all_rows(model: Model, task: Task, requirement: Requirement) -> tuple[Appraisal, Decision]:
    """The boldest point whose bounds keep the requirement, or else point 0."""
    model, points = operating_points(model, task, requirement)
    label, level, limit = requirement
    counted = tally(model, task.table, with_pointers=True)
    seed = () if task.table.group is None else (seed_term(task.seed),)

    @cache
    def appraised(point: int) -> Appraisal:
        chosen = points.model_at(model, point)
        if isinstance(chosen, Scorecard):  # Its code points at a row on its cut-off.
            return replace(task.appraise(replace(chosen, possible=())), surcharge=seed)
        return Appraisal(chosen, counted, task.confidence, True, seed)

    counts = points.count(task.header, counted.outcomes)
    passed = range(len(counts))
    if label is not None and level is not None:
        at = task.header.class_index(label)
        passed = range(sum(it.misses < (1 - level) * task.class_rows[at] for it in counts))
        passed = range(
            bisect_left(passed, True, key=lambda it: appraised(it).recalls[at].lower < level)
        )
    chosen = max(passed, default=0)
    if limit is not None:
        hopeful = (it for it in reversed(passed) if counts[it].errors < limit * counts[it].rows)
        chosen = next((it for it in hopeful if appraised(it).referral[0].upper <= limit), 0)
    return appraised(chosen), Decision(points, chosen, counts)

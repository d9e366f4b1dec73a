"""From a task to a risk score: its lines and points, and then its risks, cut and bands."""

from dataclasses import replace

import numpy as np

from occamfit.core.forms.risk import Line, RiskScore
from occamfit.core.tally import tally
from occamfit.learners.portable import log, steady
from occamfit.learners.risk.bands import band_starts
from occamfit.learners.risk.candidates import Candidates
from occamfit.learners.risk.points import Limits, Points, whole_points
from occamfit.learners.risk.request import RiskRequest
from occamfit.learners.risk.selection import select_lines
from occamfit.learners.task import Task

# Of each class. So many place the weights far more finely than whole points can follow. Sampling
# by class moves only the intercept, which is fitted again on all rows.
_MOST_ROWS_SEARCHED = 50_000
# About ln(2J/δ). A further band must gain as much as its bound pays, or its range would be lost
# among its neighbours'.
_HELD_OUT_NATS = log(200.0)


def fit_score(task: Task, request: RiskRequest, limits: Limits) -> RiskScore:
    candidates = Candidates(_sample(task), request)
    found = whole_points(select_lines(candidates, limits.lines, task.clock), limits, task.clock)
    score = RiskScore(task.header, _lines(found), request.positive, request.negative, cut=0)
    counts = tally(score, task.table, with_pointers=False).outcomes
    score = score.with_counts(counts, frozen=False)
    totals, risks = score.ranking.scores, steady(score.ranking.risks)
    cut = min((it for it in score.possible_totals if risks[it] > request.threshold), default=None)
    score = replace(score, cut=score.totals.stop if cut is None else cut)
    counted = counts.sum(axis=1) * (task.held_out_rows / task.table.rows or 1.0)
    nats = _HELD_OUT_NATS + (0.0 if task.held_out_rows else steady(task.appraise(score).nats))
    return replace(score, band_starts=band_starts(totals, counted, risks, nats))


def _sample(task: Task) -> Task:
    if task.class_rows.max() <= _MOST_ROWS_SEARCHED:
        return task
    labels = task.table.labels.codes[task.order]
    rows = [task.order[labels == label][:_MOST_ROWS_SEARCHED] for label in (0, 1)]
    return task.take(np.sort(np.concatenate(rows)))


def _lines(found: Points) -> tuple[Line, ...]:
    """With positive points only, the weightiest columns first."""
    scored = sorted(zip(found.groups.lines, found.points.tolist(), strict=True))
    criterion = found.groups.candidates.criterion
    lines = [Line((criterion(line, points > 0),), abs(points)) for line, points in scored]
    columns = [line.criteria[0].column for line in lines]
    weight = dict.fromkeys(columns, 0)
    for column, line in zip(columns, lines, strict=True):
        weight[column] += line.points
    return tuple(sorted(lines, key=lambda line: -weight[line.criteria[0].column]))

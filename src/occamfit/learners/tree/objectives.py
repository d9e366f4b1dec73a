"""Each objective, from a task to its candidates and an honest account of the search."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from occamfit.core.issuing import Candidate
from occamfit.core.record import FrontierPoint, Search
from occamfit.learners.task import Learned, Task
from occamfit.learners.tree.costs import Costs, Limits
from occamfit.learners.tree.distilling import imitation
from occamfit.learners.tree.exact import Proof, minimise_bound, minimise_cost
from occamfit.learners.tree.goals import ErrorBound, RecallBounds
from occamfit.learners.tree.labelling import relabelled, weighted
from occamfit.learners.tree.levels import Levels
from occamfit.learners.tree.recall import RecallSearch
from occamfit.learners.tree.search import Found, Searcher, scaled
from occamfit.learners.tree.validation import gain_from_growing, most_accurate

_RIVALS_SHARE = 0.1
_SHALLOW = 3
_LEAST_PROOF_WORK = 3e7


def smallest_bound(task: Task, limits: Limits, search: str) -> Learned:
    searcher = Searcher(task, limits, search == "greedy")
    found = searcher.tighten(ErrorBound(task.confidence))
    gain = gain_from_growing(searcher, found) if search == "auto" else 0.0
    learned = _unproven(searcher, found)
    if _wants_proof(searcher, search):
        start, work = searcher.tree(found), _proof_work(searcher, search)
        learned = _proven(task, minimise_bound(task, limits, start=start, work=work), learned)
    if not gain:
        return learned
    notice = (
        "A larger tree is likely to be more accurate, though its bound is looser: in "
        f"cross-validation one got at least {gain * 100:.2g}% more of the rows right. For such a "
        'tree, use objective="accuracy" (--objective accuracy).'
    )
    return replace(learned, notices=(notice,))


def smallest_weighted_bound(task: Task, limits: Limits, search: str) -> Learned:
    searcher = Searcher(task, limits, search == "greedy")
    importance = np.bincount(task.table.labels.codes) * np.array(task.class_weights)
    found = searcher.tighten(RecallBounds(task.confidence, importance))
    learned = _unproven(searcher, found)
    if search != "exact":
        return learned
    # This is proven only under the bound's tangent, which says nothing of trees far from it.
    rival = Candidate(_cheapest(searcher, found).tree)
    return replace(learned, candidates=(*learned.candidates, rival))


def fewest_errors(task: Task, limits: Limits, search: str, leaf_penalty: float) -> Learned:
    costs = Costs(task.class_weights, per_leaf=leaf_penalty)
    is_shallow = limits.max_depth is not None and limits.max_depth <= _SHALLOW
    if search == "exact" and is_shallow and task.clock.deadline == math.inf:
        # Such a proof takes less time than finding it a start.
        return _proven(task, _weighted(minimise_cost(task, costs, limits), costs))
    # Under a time limit it still needs a tree to fall back on, and a greedy one will do.
    searcher = Searcher(task, limits, search == "greedy" or (search == "exact" and is_shallow))
    found = searcher.minimise(costs)
    learned = _unproven(searcher, found)
    if _wants_proof(searcher, search):
        proof = _cheapest(searcher, found, _proof_work(searcher, search))
        learned = _proven(task, proof, learned)
    if not (learned.search.optimal or leaf_penalty or searcher.figures(found).errors.any()):
        over = "all trees, by their errors on these rows, since it makes none"
        return replace(learned, search=replace(learned.search, optimal=True, over=over))
    return learned


def best_accuracy(task: Task, limits: Limits, search: str) -> Learned:
    searcher = Searcher(task, limits, search == "greedy")
    found, error = most_accurate(searcher, task.class_weights)
    found = searcher.polish(found)
    learned = _unproven(searcher, found)
    if search == "exact":
        proof = _cheapest(searcher, found)
        over = f"{proof.over}, by their errors plus {found.costs.per_bit:.2g} for each bit"
        learned = _proven(task, replace(proof, over=over), learned)
    return _with_estimate(learned, error)


def smallest_held_out_bound(task: Task, limits: Limits, search: str) -> Learned:
    """A favourite takes most of δ, since halving its share loosens a small table's bound."""
    if search == "exact":
        return best_accuracy(task, limits, search)
    searcher = Searcher(task, limits, search == "greedy")
    found, error = most_accurate(searcher, task.class_weights)
    may_imitate = search == "auto" and not task.weighted
    pupil = imitation(searcher, error) if may_imitate and error is not None else None
    smaller = searcher.tree(searcher.prune(found, scaled(found.costs, 2)))
    imitator = relabelled(searcher.tree(pupil), task) if pupil else None
    found = searcher.polish(found)
    trees = (imitator, searcher.tree(found)) if imitator else (searcher.tree(found), smaller)
    candidates = _merged(map(Candidate, trees, (1 - _RIVALS_SHARE, _RIVALS_SHARE)))
    return _with_estimate(replace(_unproven(searcher, found), candidates=candidates), error)


def best_recall(
    task: Task, limits: Limits, search: str, min_recall: Mapping[Any, float]
) -> Learned:
    levels = Levels.of(min_recall, task)
    searcher = Searcher(task, limits, search == "greedy")
    candidates = _merged(RecallSearch(searcher, levels).candidates())
    return Learned(candidates, Search(False, _heuristic(searcher), _frontier(searcher.points())))


def _wants_proof(searcher: Searcher, search: str) -> bool:
    """Without a limit on size, even the proof for 50 rows takes many times as long as the fit."""
    if search == "auto":
        return searcher.limits != Limits() and not searcher.task.clock.expired()
    return search == "exact"


def _proof_work(searcher: Searcher, search: str) -> float | None:
    return None if search == "exact" else max(searcher.budget, _LEAST_PROOF_WORK)


def _cheapest(searcher: Searcher, found: Found, work: float | None = None) -> Proof:
    task, start = searcher.task, searcher.tree(found)
    proof = minimise_cost(task, found.costs, searcher.limits, start=start, work=work)
    return _weighted(proof, found.costs)


def _weighted(proof: Proof, costs: Costs) -> Proof:
    return replace(proof, tree=weighted(proof.tree, costs.class_weights))


def _unproven(searcher: Searcher, found: Found) -> Learned:
    chosen = searcher.point(found)
    search = Search(False, _heuristic(searcher), _frontier(searcher.points(), chosen))
    return Learned((Candidate(searcher.tree(found)),), search)


def _heuristic(searcher: Searcher) -> str:
    if searcher.greedy:
        return "the prunings of one greedy tree"
    return "the trees that a local search met"


def _proven(task: Task, proof: Proof, start: Learned | None = None) -> Learned:
    over = proof.over if proof.optimal else f"only some of the {proof.over}"
    points = [FrontierPoint.of(task.appraise(tree)) for tree in (proof.tree, *proof.others)]
    frontier = _frontier([*points, *(start.search.frontier if start else ())], points[0])
    return Learned((Candidate(proof.tree),), Search(proof.optimal, over, frontier))


def _frontier(
    points: Iterable[FrontierPoint], chosen: FrontierPoint | None = None
) -> tuple[FrontierPoint, ...]:
    """The chosen tree, and the best of each other size that gains on all smaller ones."""
    by_size = {it.leaves: it for it in sorted(points, key=lambda point: -point.bound)}
    if chosen:
        by_size[chosen.leaves] = chosen
    kept: list[FrontierPoint] = []
    for _, point in sorted(by_size.items()):
        if not kept or point.errors < kept[-1].errors or point is chosen:
            kept.append(point)
    return tuple(kept)


def _merged(candidates: Iterable[Candidate]) -> tuple[Candidate, ...]:
    """Equal trees pool their shares."""
    merged: dict[object, Candidate] = {}
    for candidate in candidates:
        first = merged.get(key := str(candidate.model), replace(candidate, weight=0.0))
        merged[key] = replace(first, weight=first.weight + candidate.weight)
    return tuple(merged.values())


def _with_estimate(learned: Learned, error: float | None) -> Learned:
    estimates = {} if error is None else {"cross-validated error": error}
    return replace(learned, search=replace(learned.search, estimates=estimates))

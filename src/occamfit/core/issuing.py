"""The one function that issues certificates."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from operator import add
from typing import Any

import numpy as np

from occamfit.arrays import Integers, Mask
from occamfit.core.bounds import Appraisal
from occamfit.core.certificate import Certificate, Flow
from occamfit.core.codes import Term, choice, seed_term
from occamfit.core.decision import OperatingPoints
from occamfit.core.forms.model import Model
from occamfit.core.hashing import Fingerprint, Hashes
from occamfit.core.header import Header
from occamfit.core.replay import Replay, Trial
from occamfit.core.sampling import Route, divide, shuffle_doubts, shuffle_keys
from occamfit.core.settings import Settings
from occamfit.core.tally import Tally, tally
from occamfit.release import RELEASE
from occamfit.tables.parts import read_part
from occamfit.tables.table import InputError, Table

Part = Table | Callable[[], Table]
Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]
Preference = Callable[[Appraisal], Any]


@dataclass(frozen=True)
class Candidate:
    """A model, and its share of δ on the held-out route. The shares are set before counting."""

    model: Model
    weight: float = 1.0
    points: OperatingPoints | None = None
    """Those among which the held-out rows are to choose."""


@dataclass(frozen=True)
class _Count:
    fingerprint: Fingerprint
    unlabelled: int
    counted: list[Tally]
    fitting: list[Integers]
    """For each model, by outcome and class. They are the counted rows unless those are held out."""
    fitting_classes: Integers

    def __add__(self, other: "_Count") -> "_Count":
        return _Count(
            self.fingerprint + other.fingerprint,
            self.unlabelled + other.unlabelled,
            list(map(add, self.counted, other.counted)),
            list(map(add, self.fitting, other.fitting)),
            self.fitting_classes + other.fitting_classes,
        )


def least_error_bound(appraisal: Appraisal) -> float:
    return appraisal.error_bound


def issue(
    candidates: Sequence[Candidate],
    parts: Sequence[Part],
    route: Route,
    confidence: float,
    prefer: Preference = least_error_bound,
    map_parts: Mapper = map,
    settings: Settings | None = None,
) -> Certificate:
    """Recount the candidates' errors from the rows, and certify the one with the least `prefer`.

    The table comes in parts, which are read one at a time, or wherever `map_parts` runs them.
    With the `settings` that led to held-out candidates, there is a replay bound too.
    """
    if route.method != "holdout" and any(candidate.points for candidate in candidates):
        raise ValueError("Only held-out rows may choose an operating point.")
    surcharges = _surcharges(candidates, route)
    models = [candidate.model for candidate in candidates]
    masks, doubts = row_masks(models[0].header, parts, route, map_parts)
    counts = map_parts(partial(_count, models, route), zip(parts, masks, strict=True))
    count: _Count = reduce(add, counts)
    if count.fingerprint.rows == 0:
        raise InputError("The table has no labelled rows.")
    # Before the statements, since a risk tree's counts decide the order of its leaves.
    frozen = route.method == "fresh"
    models = [it.with_counts(rows, frozen) for it, rows in zip(models, count.fitting, strict=True)]
    appraisals = [
        Appraisal(model, counted, confidence, route.method == "all_rows", surcharge)
        for model, counted, surcharge in zip(models, count.counted, surcharges, strict=True)
    ]
    appraisals = [
        appraisal if candidate.points is None else appraisal.deciding(candidate.points)
        for candidate, appraisal in zip(candidates, appraisals, strict=True)
    ]
    appraisal = min(appraisals, key=prefer)
    model = appraisal.model
    # Sharing δ among the model's classes is sound only if the labels alone settle that list.
    if not frozen and appraisal.confusion[-1].any():
        raise InputError("The table has labels that are not among the model's classes.")
    fitting = () if frozen else tuple(count.fitting_classes[:-1].tolist())
    return Certificate(
        statements=appraisal.statements,
        confidence=float(confidence),
        bits=appraisal.bits,
        assumptions=_assumptions(route, model.header, count.unlabelled),
        confusion=tuple(map(tuple, appraisal.confusion[:-1].tolist())),
        bit_costs=appraisal.bit_costs,
        pointers=appraisal.pointers,
        free_pointers=appraisal.free_pointers,
        route=route,
        fingerprint=count.fingerprint,
        model=model,
        positive=model.ranking.event if model.ranking else None,
        score_counts=appraisal.score_counts,
        flow=Flow(count.unlabelled, fitting),
        decision=appraisal.decision,
        doubts=doubts,
        replay=_replay(settings, route, appraisal, appraisals) if settings else None,
    )


def _replay(
    settings: Settings, route: Route, picked: Appraisal, appraisals: Sequence[Appraisal]
) -> Replay:
    nats = settings.nats(route, picked.model.header)
    paying = replace(picked, surcharge=(*picked.surcharge, Term("settings", nats)))
    trials = (Trial(it.model.form, it.model.size, it.bits, it.errors) for it in appraisals)
    return Replay(paying.error_bound, nats / math.log(2), RELEASE, settings, tuple(trials))


def _surcharges(candidates: Sequence[Candidate], route: Route) -> list[tuple[Term, ...]]:
    if route.method == "all_rows":
        # This bound holds for all models at once, so the pick is free. Trying seeds is not.
        return [(seed_term(route.seed),) if route.shuffles else ()] * len(candidates)
    weights = [candidate.weight for candidate in candidates]
    if not all(0 < weight < math.inf for weight in weights):
        raise ValueError(f"The candidates' weights must be positive and finite, got {weights}.")
    total = max(1.0, math.fsum(weights))
    return [(choice("pick", weight / total),) if weight < total else () for weight in weights]


def row_masks(
    header: Header,
    parts: Sequence[Part],
    route: Route,
    map_parts: Mapper,
    wider: Header | None = None,
) -> tuple[Sequence[tuple[Mask, Mask] | None], tuple[str, ...]]:
    """For each part its fitting and its counted rows, and any doubts about the shuffle."""
    if not route.shuffles:
        return [None] * len(parts), ()
    keys = list(map_parts(partial(_keys, header, wider), parts))
    ends = np.cumsum([part.shape[1] for part in keys])[:-1]
    joined = np.hstack(keys)
    fitting, counted = divide(joined, route)
    masks = zip(np.split(fitting, ends), np.split(counted, ends), strict=True)
    return list(masks), tuple(map(str, shuffle_doubts(joined[0, fitting | counted])))


def _keys(header: Header, wider: Header | None, part: Part) -> Hashes:
    return shuffle_keys(header, read_part(part), wider)


def _count(
    models: Sequence[Model], route: Route, job: tuple[Part, tuple[Mask, Mask] | None]
) -> _Count:
    table, masks = read_part(job[0]), job[1]
    rows = table if masks is None else table.take(np.flatnonzero(masks[1]))
    counted = fitting = [tally(model, rows, route.method == "all_rows") for model in models]
    if masks is not None and route.method == "holdout":
        rows = table.take(np.flatnonzero(masks[0]))
        fitting = [
            tally(model, rows, with_pointers=False) if model.rule_ids or model.ranking else unused
            for model, unused in zip(models, counted, strict=True)
        ]
    header, outcomes = models[0].header, [it.outcomes for it in fitting]
    classes = np.bincount(header.class_indices(rows.labels), minlength=len(header.classes) + 1)
    return _Count(Fingerprint.of(header, table), table.unlabelled, counted, outcomes, classes)


def _assumptions(route: Route, header: Header, unlabelled: int) -> tuple[str, ...]:
    if route.group is None:
        units = "The rows are independent draws from the population that the model will be used on."
    else:
        units = (
            f"The groups in {route.group!r} are independent draws from the population that the "
            "model will be used on. The claim is about a random row of a new group."
        )
    assumptions = [units]
    if route.method == "all_rows":
        assumptions.append(
            f"The {header.columns_considered:,} columns, the way cells are read and the confidence "
            "were fixed before anyone looked at the rows. No earlier step chose or built columns "
            "from these rows, unless columns_considered counts every column it could have kept."
        )
    elif route.method == "holdout":
        assumptions.append(
            "Nobody looked at the held-out rows, or tried other seeds, settings or models on this "
            "table, before this fit. No earlier step chose or built columns from these rows."
        )
    else:
        assumptions.append(
            "The model was frozen before anyone looked at these rows, and was not picked from "
            "several by its results on them."
        )
    if route.method == "fresh" and route.group is not None:
        assumptions.append("None of these groups had a row among those that shaped the model.")
    if route.shuffles:
        changing = "reordering" if header.reading.version == 1 else "renaming"
        assumptions.append(
            "The shuffle, seeded from the table's fingerprint, acts as a random one, and nobody "
            f"redrew it by {changing}, dropping or retyping columns."
        )
    if unlabelled:
        assumptions.append("Rows without a label were left out: the claim is about rows with one.")
    return tuple(assumptions)

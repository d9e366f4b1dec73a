"""What to say when a requirement cannot be met, or is met in a way that is of little use.

The figures here forecast what another fit would certify. None is a certificate.
"""

from collections.abc import Iterable, Iterator
from itertools import takewhile

import numpy as np

from occamfit.core.binomial import binomial_bound
from occamfit.core.bounds import Appraisal, Price, all_nats, confidence_nats
from occamfit.core.decision import ERROR_SHARE, Decision, PointCount
from occamfit.core.rounding import percent_down, percent_exact, percent_up
from occamfit.learners.decisions.levels import enough_rows
from occamfit.learners.portable import log
from occamfit.tables.text import Label, plural

# A cut that clears less than the first share of the other rows is of little use. The second is
# what the notice then describes.
_TOO_FEW_CLEARED, _WORTH_CLEARING = 0.1, 0.25
_MANY_MISSED = 1 / 3


def decision_notices(appraisal: Appraisal, decision: Decision) -> Iterator[str]:
    label, level, limit = decision.requirement
    if label is not None and level is not None:
        label = appraisal.model.header.spelled(label)
        recall = appraisal.recalls[appraisal.model.header.class_index(label)]
        if recall.lower < level:
            yield _too_few_cases(appraisal, label, level, refers=limit is not None)
            return
        if limit is None:
            yield from _few_cleared(appraisal, decision, label, level)
    if limit is not None and not appraisal.referral[0].rows:
        yield _nothing_decided(appraisal, decision, limit)
    elif limit is not None and label is None:
        yield from _never_answered(appraisal, limit)


def _too_few_cases(appraisal: Appraisal, label: Label, level: float, refers: bool) -> str:
    classes = appraisal.model.header.classes
    recall, counted = appraisal.recalls[classes.index(label)], _counted(appraisal)
    free = confidence_nats(appraisal.confidence) + log(len(classes))
    needed = enough_rows(0, 1 - level, _recall_nats(appraisal))
    remedy = "Use more rows, a larger holdout or a lower level."
    if appraisal.all_rows:
        needed += appraisal.pointers
        remedy = (
            f"A holdout pays no bits, and needs only {enough_rows(0, 1 - level, free):,} cases "
            "among the held-out rows."
        )
    action = "refers" if refers else f"answers {label!r} for"
    # A scorecard's cut-off is finite, so a total beyond all those of the fitting rows can pass it.
    cleared = not refers and appraisal.confusion[:, classes.index(label)].sum() < appraisal.rows
    missed = f"{recall.rows - recall.hits:,}" if recall.hits < recall.rows else "none"
    return (
        f"A recall of {percent_exact(level)} for {label!r} cannot be certified from "
        f"{plural(recall.rows, f'{counted}case')}, so the model {action} "
        f"{'nearly ' * int(cleared)}every row. With {missed} missed, they certify "
        f"{percent_down(recall.lower)} at best. The level needs "
        f"{'about' if appraisal.all_rows else 'at least'} {needed:,} {counted}cases. {remedy}"
    )


def _few_cleared(
    appraisal: Appraisal, decision: Decision, label: Label, level: float
) -> Iterator[str]:
    header = appraisal.model.header
    cases = appraisal.recalls[header.class_index(label)].rows

    def cleared(count: PointCount) -> float:
        return (count.rows - count.misses) / max(appraisal.rows - cases, 1)

    if (share := cleared(decision.counts[decision.chosen])) >= _TOO_FEW_CLEARED:
        return
    finding = (
        f"Only answering {label!r} for {'nearly ' * bool(share)}every row certifies a recall of "
        f"{percent_exact(level)}."
    )
    useful = next((it for it in decision.counts if cleared(it) >= _WORTH_CLEARING), None)
    if useful is None or useful.misses == cases:
        yield f"{finding} The model hardly tells the rows apart: it takes more telling columns."
        return
    nats, counted = _recall_nats(appraisal), _counted(appraisal)
    best, missed = 1 - binomial_bound(useful.misses, cases, nats), useful.misses / cases
    remedy = "It takes a lower level, or a finer or better model."
    if missed < 1 - level:
        needed = enough_rows(missed, 1 - level, nats)
        remedy = f"At that rate, the level needs about {needed:,} {counted}cases."
    yield (
        f"{finding} A cut that clears {cleared(useful):.0%} of the other rows misses "
        f"{useful.misses:,} of the {cases:,} {counted}cases, and would certify about "
        f"{percent_down(best)}. {remedy} {_next_try(appraisal)}"
    )


def least_error(appraisal: Appraisal, decision: Decision) -> float:
    """About the least limit that some point would meet."""
    tried = _tried(appraisal, decision)
    return min((binomial_bound(it.errors, it.rows, nats) for it, nats in tried), default=1.0)


def _tried(appraisal: Appraisal, decision: Decision) -> Iterator[tuple[PointCount, float]]:
    """The points that could have been the first to pass, each with the price of its test."""
    (label, level, _), starts = decision.requirement, decision.points.starts
    points: Iterable[tuple[int, PointCount]] = enumerate(decision.counts)
    if label is not None and level is not None:
        cases = appraisal.recalls[appraisal.model.header.class_index(label)].rows
        price = _recall_nats(appraisal)
        points = takewhile(
            lambda it: binomial_bound(it[1].misses, cases, price) <= 1 - level, points
        )
    nats = _nats(appraisal) - log(ERROR_SHARE * decision.requirement.referral_share)
    if appraisal.all_rows:
        nats += appraisal.model.referral_term().nats
        return ((count, nats) for _, count in points if count.rows)
    tested = ((starts.count(point), count) for point, count in points if count.rows)
    return ((count, nats + log(len(starts) / times)) for times, count in tested if times)


def _nothing_decided(appraisal: Appraisal, decision: Decision, limit: float) -> str:
    within = " that miss few enough cases" * (decision.requirement.label is not None)
    sentences = [
        f"No rows{within} are certified to have an error of at most {percent_exact(limit)}, so the "
        "model refers every row."
    ]
    if limit < (least := least_error(appraisal, decision)) < 1:
        sentences.append(f"The best that these rows would certify is about {percent_up(least)}.")
    factors = [
        enough_rows(it.errors / it.rows, limit, nats) / it.rows
        for it, nats in _tried(appraisal, decision)
        if it.errors < limit * it.rows
    ]
    if factors:
        needed = int(float(f"{max(min(factors), 1.1) * appraisal.rows:.2g}"))
        sentences.append(
            f"At the rates seen here, the limit needs about {needed:,} {_counted(appraisal)}rows, "
            f"and there are {appraisal.rows:,}."
        )
    else:
        sentences.append("It takes a looser requirement, or a finer or better model.")
    return " ".join([*sentences, _next_try(appraisal)])


def _never_answered(appraisal: Appraisal, limit: float) -> Iterator[str]:
    model = appraisal.model
    assert model.referred is not None
    counts = appraisal.counts.outcomes[~model.referred, :-1]
    answered = model.outcome_classes()[~model.referred, None] == np.arange(counts.shape[1])
    sizes, right = appraisal.confusion[:-1].sum(axis=1), (counts * answered).sum(axis=0)
    wrong = counts.sum(axis=0) - right
    missed = wrong / sizes.clip(min=1)
    missed[missed <= np.where(right, _MANY_MISSED, limit)] = 0
    if missed.any():
        at = int(missed.argmax())
        never = "seldom" if right[at] else "never"
        yield (
            f"The limit of {percent_exact(limit)} is met by {never} predicting "
            f"{model.header.classes[at]!r} for a decided row: {wrong[at]:,} of its {sizes[at]:,} "
            f"{_counted(appraisal)}rows are decided as another class. To limit those misses too, "
            "add min_recall (--min-recall)."
        )


def _nats(appraisal: Appraisal) -> float:
    price = Price(appraisal.nats, appraisal.pointers, 0)
    return all_nats(price, appraisal.rows, appraisal.confidence)


def _recall_nats(appraisal: Appraisal) -> float:
    return _nats(appraisal) + log(len(appraisal.model.header.classes))


def _next_try(appraisal: Appraisal) -> str:
    if appraisal.all_rows:
        return "A holdout pays no bits, so it allows a finer model and needs fewer rows."
    return "Another try needs new rows, as these have now been seen."


def _counted(appraisal: Appraisal) -> str:
    return "" if appraisal.all_rows else "held-out "

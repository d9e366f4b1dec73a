"""What to say when the search for `min_recall` finds no tree of use."""

from collections.abc import Iterator, Mapping
from typing import Any

from occamfit.core.bounds import confidence_nats
from occamfit.core.certificate import Certificate
from occamfit.core.rounding import percent_down, percent_exact
from occamfit.learners.decisions.levels import enough_rows
from occamfit.learners.portable import LN_2, log
from occamfit.learners.tree.local.goals import HELD_OUT_CANDIDATES

# A tree of one split, with ln Z but without its column.
_TYPICAL_SPLIT_BITS = 14
_NEARLY_ALL = 0.75


def level_notices(min_recall: Mapping[Any, float], certificate: Certificate) -> Iterator[str]:
    header = certificate.model.header
    for given, level in min_recall.items():
        index = header.class_index(given)
        label, cases = header.classes[index], sum(certificate.confusion[index])
        recall, wanted = certificate.recall_bounds[label], percent_exact(level)
        answers = [line[index] for line in certificate.confusion]
        false_alarms = sum(answers) - answers[index]
        if recall < level:
            finding = (
                f"No tree found certifies a recall of {wanted} for {label!r}: "
                f"this one certifies {percent_down(recall)}."
            )
        elif false_alarms > _NEARLY_ALL * (certificate.rows - cases):
            nearly = "nearly " if false_alarms < certificate.rows - cases else ""
            finding = (
                f"Only answering {label!r} for {nearly}every row certifies a recall of {wanted}."
            )
        else:
            continue
        yield f"{finding} {_remedy(level, cases, certificate)}"


def _remedy(level: float, cases: int, certificate: Certificate) -> str:
    supposed = (1 + level) / 2
    enough = _enough_cases(level, supposed, certificate)
    held_out = " held-out" if certificate.method == "holdout" else ""
    if enough <= cases:
        return (
            f"{cases:,}{held_out} cases are enough: it takes more telling columns, or lower levels."
        )
    return (
        f"A single split that catches {supposed * 100:.4g}% of the cases would need roughly "
        f"{enough:,}{held_out} cases, and there are {cases:,}."
    )


def _enough_cases(level: float, supposed: float, certificate: Certificate) -> int:
    header = certificate.model.header
    nats = confidence_nats(certificate.confidence) + log(len(header.classes))
    if certificate.method == "holdout":
        nats += log(HELD_OUT_CANDIDATES)
    else:
        nats += _TYPICAL_SPLIT_BITS * LN_2 + log(header.columns_considered)
    return enough_rows(1 - supposed, 1 - level, nats)

"""What a paper needs beside the results: the flow of rows, and a Methods paragraph."""

from collections.abc import Iterator
from typing import NamedTuple

from occamfit.core.certificate import Certificate
from occamfit.core.decision import Decision
from occamfit.core.record import Record
from occamfit.core.rounding import percent_exact
from occamfit.export import wording
from occamfit.tables.text import plural, some_of

_MOST_PARAMETERS_NAMED = 8
# A paper's reader has no use for these, or finds them elsewhere in the paragraph.
_UNSAID = {"confidence", "holdout", "random_state", "n_jobs", "group", "positive", "keep_case"}
_SEARCHES = {
    "risk": "Lines were chosen from thresholds at round numbers, sets of categories and missing "
    "values by forward selection in a penalised logistic regression. Their weights were rounded to "
    "whole points, which a local search then improved. The risk at each total was estimated by "
    "logistic regression on the total.",
    "tree": "The tree was grown best first. Each leaf's risk was estimated by its share of events.",
}
_PAID = {
    "all_rows": "all the rows, with a penalty for the length of the model's description "
    "({bits:,.0f} bits) that allows for its having been chosen on them",
    "holdout": "the held-out rows",
    "fresh": "these rows, which played no part in choosing the model",
}


class Step(NamedTuple):
    words: str
    rows: int
    cases: int | None = None
    """Of the positive class, if there is one and this is known."""
    is_part: bool = False


def flow(certificate: Certificate) -> list[Step]:
    labelled, known = certificate.fingerprint.rows, certificate.flow
    sizes = [sum(line) for line in certificate.confusion]
    positive, header = certificate.positive, certificate.model.header
    event = None if positive is None else header.class_index(positive)
    steps = [Step("Labelled rows in the table", labelled)]
    if known and known.unlabelled:
        steps = [Step("Rows in the table", labelled + known.unlabelled)]
        steps.append(Step("Left out: no label", known.unlabelled, is_part=True))
    used = []
    if certificate.method == "holdout" and known and known.fitting:
        cases = None if event is None else known.fitting[event]
        used.append(Step("Used to fit the model", sum(known.fitting), cases, True))
    words = {
        "all_rows": "Counted for the bounds, and free to shape the model",
        "holdout": "Held out, and counted for the bounds",
        "fresh": "Fresh, and counted for the bounds",
    }[certificate.method]
    used.append(Step(words, certificate.rows, None if event is None else sizes[event], True))
    if others := labelled - sum(step.rows for step in used):
        grouped = certificate.method != "holdout" or len(used) > 1
        words = "Left out: another row of the same group was drawn" if grouped else "Not counted"
        steps.append(Step(words, others, is_part=True))
    return steps + used


def methods(record: Record, certificate: Certificate) -> str:
    return " ".join(filter(None, _sentences(record, certificate)))


def _sentences(record: Record, certificate: Certificate) -> Iterator[str]:
    model, header, route = record.model, record.model.header, certificate.route
    fitted, rows = record.search is not None, plural(certificate.fingerprint.rows, "labelled row")
    outcome = f'"{header.target}"' + (f' = "{model.ranking.event}"' if model.ranking else "")
    noun = wording.noun(model)
    if fitted:
        yield (
            f"We fitted a {noun} for {outcome} with occamfit, from {rows} and "
            f"{plural(header.columns_considered, 'candidate predictor')}."
        )
    else:
        yield f"We evaluated a {noun} for {outcome} on {rows} with occamfit."
    if route.group is not None:
        yield f'One row was drawn at random for each value of "{route.group}".'
    if route.method == "holdout":
        yield f"A random {percent_exact(route.holdout)} of the rows was held out before fitting."
    if fitted and model.ranking:
        yield _SEARCHES.get(model.form, "")
    if fitted and (settings := _settings(record)):
        yield f"The settings were {some_of(settings, _MOST_PARAMETERS_NAMED)}."
    if not model.is_wrapped:
        yield "No row was dropped for a missing predictor."
    source = _PAID[route.method].format(bits=certificate.bits)
    yield (
        f"Bounds at {percent_exact(certificate.confidence)} confidence were computed from "
        f"{source}. They invert the exact binomial tail, and hold jointly within each table."
    )
    if certificate.decision:
        yield from _decision(certificate.decision)
    if model.ranking:
        yield "The bound on the AUC is Hoeffding's (1963) for a two-sample U-statistic."
    if model.ranking and record.search and record.search.estimates:
        yield (
            "Estimates come from cross-validation on the fitting rows, leaving out a fifth at a "
            "time and repeating the whole search."
        )
    yield certificate.headline
    yield (wording.operating_point if model.ranking else wording.recalls)(certificate)
    yield wording.referral(certificate)


def _decision(decision: Decision) -> Iterator[str]:
    """What was asked of the held-out rows. The claims that follow say what came of it."""
    label, level, limit = decision.requirement
    if level is not None:
        yield (
            f'Nested cuts were tested on the held-out rows with "{label}", for a recall of '
            f"{percent_exact(level)} (Tong, Feng and Li, 2018)."
        )
    if limit is not None:
        yield (
            "Ever wider sets of rows to decide were tested in a fixed sequence on the held-out "
            f"rows, for an error of at most {percent_exact(limit)} (Angelopoulos and others, 2021)."
        )
    yield "The last to pass was taken." if decision.chosen else "None of use passed."


def _settings(record: Record) -> list[str]:
    given = {name: it for name, it in record.parameters.items() if name not in _UNSAID and it}
    return [f"{name} = {it}" for name, it in given.items() if name != "estimator" and it != "auto"]

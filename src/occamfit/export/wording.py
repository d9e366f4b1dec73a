"""The sentences around a certificate's statements. Users' text in them is not yet escaped."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

from occamfit.core.certificate import Certificate
from occamfit.core.forms.model import Model
from occamfit.core.record import Record, Search
from occamfit.core.rounding import percent_down, percent_exact, percent_up
from occamfit.export.statements import Wording, families
from occamfit.tables.text import plural, some_of

NO_CERTIFICATE = "This model has no certificate. `occamfit certify` gives it one."
HOLDS_ROWS = "This model contains rows of the data. Share it only as you would share them."
IF_ALL_DECIDED = "Every row still gets a class, referred or not."
_MOST_STATEMENTS_NAMED = 4
_CROSS_VALIDATED = "cross-validated "


def noun(model: Model) -> str:
    return f"risk {model.noun}" if model.ranking and model.rule_ids else model.noun


def rows_counted(certificate: Certificate) -> str:
    kind = {"all_rows": "row", "holdout": "held-out row", "fresh": "fresh row"}
    return plural(certificate.rows, kind[certificate.method])


def claim(certificate: Certificate) -> list[str]:
    """The main statement, and what puts it in proportion."""
    if certificate.model.ranking and certificate.model.referred is not None:
        classifier = f"{IF_ALL_DECIDED} {operating_point(certificate)}"
        opening = [certificate.headline, referral(certificate), classifier]
    elif certificate.model.ranking:
        opening = [certificate.headline, operating_point(certificate)]
    elif certificate.model.referred is not None:
        opening = [referral(certificate), f"{IF_ALL_DECIDED} {certificate.headline}"]
    elif certificate.decision:
        opening = [recalls(certificate), certificate.headline]
    else:
        opening = [certificate.headline, baseline(certificate)]
    remarks = (remark(certificate) for remark in (predictive_values, earlier, groups))
    return list(filter(None, [*opening, *remarks]))


def referral(certificate: Certificate) -> str:
    if certificate.model.referred is None:
        return ""
    if not certificate.referral_claim:
        return "It decides none of these rows, so nothing is certified about its decisions."
    (error, share), together = certificate.family("decided"), ""
    if certificate.decision and (label := certificate.decision.requirement.label) is not None:
        recall = certificate.recall_bounds[certificate.model.header.spelled(label)]
        together = (
            f', while at least {percent_down(recall)} of "{label}" rows are found or referred'
        )
    return (
        f"{certificate.referral_claim}{together}. Here it decides {share.rate:.1%} of the rows, "
        f"and is wrong on {error.rate:.1%} of those.{certificate.caveat}"
    )


def recalls(certificate: Certificate) -> str:
    """All that hold together, in one sentence. Empty if they say too little, or are too many."""
    family = families(certificate)["classes"]
    family.sort(key=lambda it: it.statement.label != certificate.positive)
    if len(family) > _MOST_STATEMENTS_NAMED or any(it.is_vacuous for it in family):
        return ""
    named = (
        f"{it.metric if certificate.positive is not None else f'the recall of {it.subject!r}'} is "
        f"{it.limits()}"
        for it in family
    )
    return f"With {percent_exact(certificate.confidence)} confidence, {' and '.join(named)}."


def extremes(certificate: Certificate) -> str:
    """How low and how high a band's risk is certified to be."""
    lowest, highest = (
        min(it.upper for it in certificate.bands),
        max(it.lower for it in certificate.bands),
    )
    if lowest >= highest:
        return "No two of its groups are certified to differ in risk."
    return (
        f"As a separate claim at the same confidence, the risk is at most {percent_up(lowest)} in "
        f"one of its groups, and at least {percent_down(highest)} in another."
    )


def operating_point(certificate: Certificate) -> str:
    """Where a model of risks is cut when it must give a class, and how that does."""
    return f"{cut(certificate.model)} {recalls(certificate)}".rstrip()


def cut(model: Model) -> str:
    assert model.ranking is not None
    event = model.ranking.event
    flagged = model.outcome_classes() == model.header.class_index(event)
    if not flagged.any():
        return f'As a classifier it never answers "{event}". A required recall would move its cut.'
    rows = "every row" if flagged.all() else model.cut_text(event)
    return f'As a classifier it answers "{event}" for {rows}.'


def purpose(record: Record) -> str:
    """What the fit was for, if that was to favour some classes or to refer."""
    levels, weights = (
        _by_label(record.parameters.get(it)) for it in ("min_recall", "class_weight")
    )
    wanted = [f'a recall of {percent_exact(it)} for "{label}"' for label, it in levels.items()]
    if isinstance(limit := record.parameters.get("max_error"), Real):
        wanted.append(f"an error of at most {percent_exact(float(limit))} among decided rows")
    if wanted:
        return f"The fit was asked to certify {' and '.join(wanted)}."
    if weights:
        costs = (f'{cost:g} for "{label}"' for label, cost in weights.items())
        return f"The fit was given the cost of an error: {' and '.join(costs)}."
    is_balanced = record.parameters.get("class_weight") == "balanced"
    return "The fit was asked to make every class count alike." * is_balanced


def _by_label(parameter: Any) -> dict[Any, float]:
    """A file's parameters are outside its digest, and may hold anything."""
    pairs = parameter.items() if isinstance(parameter, Mapping) else ()
    return {label: float(it) for label, it in pairs if isinstance(it, Real)}


def baseline(certificate: Certificate) -> str:
    label, error = certificate.baseline
    words = f'Always answering "{label}" is wrong on {error:.1%} of these rows'
    if certificate.error_bound < error:
        return f"{words}."
    return f"{words}, so this model is not certified to do better than that."


def predictive_values(certificate: Certificate) -> str:
    if certificate.positive is None or certificate.prevalence is None:
        return ""
    positive, negative = certificate.predictive_values(certificate.positive, certificate.prevalence)
    return (
        f"At a prevalence of {percent_exact(certificate.prevalence)}, the positive predictive "
        f"value is at least {percent_down(positive)} and the negative at least "
        f"{percent_down(negative)}."
    )


def earlier(certificate: Certificate) -> str:
    if certificate.earlier_bound is None:
        return ""
    on_what = " on the error" * bool(certificate.model.ranking)
    bound = f"the earlier bound of {percent_up(certificate.earlier_bound)}{on_what}"
    if not (ruled_out := certificate.contradictions):
        others = ", or any other earlier statement" * bool(certificate.earlier_ranges)
        return f"These rows do not contradict {bound}{others}."
    named = [
        bound
        if it.family == "overall"
        else f'the earlier {said.metric} {said.limits()} for "{said.subject}"'
        for it in sorted(ruled_out, key=lambda it: it.family != "decided")
        for said in [Wording(it, certificate)]
    ]
    return f"These rows contradict {some_of(named, _MOST_STATEMENTS_NAMED)}."


def groups(certificate: Certificate) -> str:
    if certificate.route.group is None:
        return ""
    return f'The groups are the values of "{certificate.route.group}"; one row of each was drawn.'


def trust(certificate: Certificate) -> str:
    """What the route pays for, and what it asks a reviewer to take on trust."""
    noun = certificate.model.noun
    units = "rows" if certificate.route.group is None else "groups"
    assumes = f"assumes independent {units} from the population that it will be used on."
    if certificate.method == "all_rows":
        return (
            f"The bound pays for choosing this {noun} from these rows ({certificate.bits:,.0f} "
            "bits), so a reviewer need not trust the search, only that the columns and how they "
            f"are read were fixed in advance. It {assumes}"
        )
    if certificate.method == "fresh":
        return (
            f"The bound treats the {noun} as frozen. A reviewer must trust that these {units} "
            f"played no part in choosing it. It {assumes}"
        )
    pick = f", and pays {certificate.bits:.1f} bits for the pick" if certificate.bits else ""
    if certificate.decision:
        pick += ", and allows for their having chosen its operating point"
    return (
        f"The bound comes from {certificate.rows:,} rows that the {noun} was not built on{pick}. "
        "A reviewer must trust that nobody peeked at them, or retried seeds or settings. "
        f"{certificate.replay_claim}{' Each' if certificate.replay else 'It'} {assumes}"
    )


def optimality(search: Search) -> str:
    if search.optimal:
        return f"Proven optimal among {search.over}."
    return f"Not proven optimal. The search covered {search.over}."


def estimates(search: Search, certificate: Certificate) -> list[str]:
    if certificate.model.ranking is None:
        figures = [f"{name.replace('_', ' ')} {it:.1%}" for name, it in search.estimates.items()]
    else:  # The report has the others, each beside its bound.
        auc = cross_validated(search).get("AUC")
        figures = [] if auc is None else [f"cross-validated AUC {auc:.3f}"]
    return [f"Estimated, not certified: {figure}." for figure in figures]


def cross_validated(search: Search | None) -> dict[str, float]:
    """The estimates that go with statements, by the statements' names."""
    named = search.estimates.items() if search else ()
    return {it.removeprefix(_CROSS_VALIDATED): x for it, x in named if _CROSS_VALIDATED in it}

"""The sentences around a certificate's statements. Users' text in them is not yet escaped."""

from occamfit.core.certificate import Certificate
from occamfit.core.record import Search
from occamfit.core.rounding import percent_down, percent_exact, percent_up
from occamfit.export.statements import Wording
from occamfit.tables.text import plural, some_of

NO_CERTIFICATE = "This model has no certificate. `occamfit certify` gives it one."
HOLDS_ROWS = "This model contains rows of the data. Share it only as you would share them."
_MOST_CONTRADICTIONS_NAMED = 4


def rows_counted(certificate: Certificate) -> str:
    kind = {"all_rows": "row", "holdout": "held-out row", "fresh": "fresh row"}
    return plural(certificate.rows, kind[certificate.method])


def claim(certificate: Certificate) -> list[str]:
    """The main statement, and what puts it in proportion."""
    remarks = baseline, predictive_values, earlier, groups
    return [certificate.headline, *filter(None, (remark(certificate) for remark in remarks))]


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
    bound = f"the earlier bound of {percent_up(certificate.earlier_bound)}"
    if not (ruled_out := certificate.contradictions):
        others = ", or any other earlier statement" * bool(certificate.earlier_ranges)
        return f"These rows do not contradict {bound}{others}."
    named = [
        bound if it.family == "overall" else f'the earlier {said.certified()} for "{said.subject}"'
        for it in ruled_out
        for said in [Wording(it, certificate)]
    ]
    return f"These rows contradict {some_of(named, _MOST_CONTRADICTIONS_NAMED)}."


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
    return (
        f"The bound comes from {certificate.rows:,} rows that the {noun} was not built on{pick}. "
        "A reviewer must trust that nobody peeked at them, or retried seeds or settings. "
        f"{certificate.replay_claim}{' Each' if certificate.replay else 'It'} {assumes}"
    )


def optimality(search: Search) -> str:
    if search.optimal:
        return f"Proven optimal among {search.over}."
    return f"Not proven optimal. The search covered {search.over}."


def estimates(search: Search) -> list[str]:
    return [
        f"Estimated, not certified: {name.replace('_', ' ')} {value:.1%}."
        for name, value in search.estimates.items()
    ]

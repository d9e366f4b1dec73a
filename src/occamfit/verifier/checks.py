"""Everything that is checked, the most telling first."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from fractions import Fraction

import numpy as np

from occamfit.tables.source import quoted
from occamfit.tables.text import plural
from occamfit.verifier.binomial import ONE
from occamfit.verifier.bounds import (
    check_claims,
    clinical_faults,
    differs,
    layout_faults,
    score_faults,
)
from occamfit.verifier.code import Term, price
from occamfit.verifier.decisions import Decision
from occamfit.verifier.document import Json, Metadata
from occamfit.verifier.forms import Form
from occamfit.verifier.points import decision_obstacles, point_faults
from occamfit.verifier.recount import Recount
from occamfit.verifier.referral import referral_claims
from occamfit.verifier.risks import auc_claims, band_claims
from occamfit.verifier.settings import settings_weight
from occamfit.verifier.shuffle import COUNTED, FITTING
from occamfit.verifier.statements import model_claims, route_terms, rule_claims

Check = tuple[str, Iterable[str]]
"""A sentence, and the reasons why it is not true."""

_METHOD_OF_KEY = {
    "holdout": "holdout",
    "replay": "holdout",
    "decision": "holdout",
    "earlier_bound": "fresh",
}


def checks(metadata: Metadata, form: Form, found: Recount) -> Iterator[Check]:
    certificate = metadata.certificate
    yield "The model and its claim are as they were issued.", _file_faults(metadata)
    rows, columns = plural(found.rows, "labelled row"), plural(len(metadata.kinds), "column")
    table = (
        f"The table is the one that was certified: {rows}, compared on {columns} and the target."
    )
    yield table, _table_faults(certificate, found)

    obstacles = list(layout_faults(metadata, form))
    chose = "decision" in certificate and certificate["method"] == "holdout"
    if chose:
        obstacles += decision_obstacles(metadata, form)
    if certificate["method"] == "all_rows" and not form.prior:
        obstacles.append(f'The form "{form.name}" has no code, so it cannot claim all_rows.')
    if not found.counts[COUNTED].any():
        obstacles.append("The number of counted rows is 0, so no bound follows.")
    if obstacles:
        yield "The statements can be checked.", obstacles
        return

    code, counts = found.code(metadata), found.counts[COUNTED].tolist()
    claims = list(model_claims(form, code, counts))
    if form.rule_ids:
        claims += rule_claims(form, code, counts)
    if form.bands:
        claims += *band_claims(form, code, counts), *auc_claims(form, code, counts)
    if form.referred is not None:
        claims += referral_claims(form, code, counts)
    wrong_point: list[str] = []
    if chose:
        decision = Decision(code, counts)
        claims = list(map(decision.repriced, claims))
        wrong_point += point_faults(metadata, form, decision)
        yield _choice(certificate["decision"]), wrong_point
    miscounts, by_family = check_claims(claims, code)
    yield "The counts behind each bound.", miscounts
    yield _confusion(metadata, form, found)
    if form.leaf_counts and certificate["method"] != "fresh":
        yield "Each leaf's counts.", _leaf_faults(certificate, form, found)
    if form.bands:
        yield "The cases and controls at each score.", score_faults(metadata, form, counts)
    terms = code.model(form) + route_terms(certificate)
    yield _cost(terms, chose), _code_faults(metadata, terms)
    if "replay" in certificate:
        weight, stated = settings_weight(metadata), certificate["replay"]["bits"]
        by_family["replay"] += _bits_faults("The cost of the settings", stated, weight)
    for family, faults in by_family.items():
        if faults or not wrong_point:  # At another point the proofs do not apply.
            yield _sentence(family, certificate), faults
    if "positive" in certificate:
        more = ", and the predictive values" if "prevalence" in certificate else ""
        yield f"Sensitivity and specificity{more}.", clinical_faults(metadata)


def _choice(decision: Json) -> str:
    aims = []
    if "min_recall" in decision:
        aims.append(
            f"a recall of {_percent(decision['min_recall'])} for {quoted(decision['label'])}"
        )
    if "max_error" in decision:
        aims.append(f"an error of {_percent(decision['max_error'])} among decided rows")
    points = plural(len(decision["counts"]), "operating point")
    return (
        f"The cut is the one that the held-out rows choose from {points}, "
        f"when asked for {' and '.join(aims)}."
    )


def _sentence(family: str, certificate: Json) -> str:
    if family == "replay":
        return (
            f"The replay bound, {_percent_up(certificate['replay_bound'])}, also pays "
            f"{certificate['replay']['bits']:,.1f} bits for the settings in the file."
        )
    if family == "classes":
        return "The bound on each class's recall."
    if family == "rules":
        return "The bound on each rule's error."
    if family == "bands":
        return "The range of each band's risk."
    confidence = _percent(certificate["confidence"])
    if family == "auc":
        scope = " on random rows of new groups" * ("group" in certificate)
        auc = math.floor(Fraction(certificate["statements"][-1]["lower"]) * 1000) / 1000
        return f"With {confidence} confidence the true AUC{scope} is at least {auc:.3f}."
    if family == "decided":
        error, share = certificate["referral"]
        scope = ", on random rows of new groups" * ("group" in certificate)
        decided = math.floor(Fraction(share["lower"]) * 1000) / 10
        return (
            f"With {confidence} confidence the true error among decided rows is at most "
            f"{_percent_up(error['upper'])}, and the share decided at least {decided:.1f}%{scope}."
        )
    scope = " on a random row of a new group" * ("group" in certificate)
    bound = _percent_up(certificate["error_bound"])
    return f"With {confidence} confidence the true error{scope} is at most {bound}."


def overall_price(metadata: Metadata, form: Form, found: Recount) -> tuple[Decimal, int]:
    """All that the overall bound pays for: the model, the route and the choice of a cut."""
    certificate, code, counts = metadata.certificate, found.code(metadata), found.counts[COUNTED]
    claim = next(model_claims(form, code, counts.tolist()))
    if "decision" in certificate:
        claim = Decision(code, counts.tolist()).repriced(claim)
    return claim.weight * price(route_terms(certificate))[0], claim.pointers


def _file_faults(metadata: Metadata) -> Iterator[str]:
    certificate, paid, listed = metadata.certificate, metadata.stated_columns, len(metadata.kinds)
    if certificate["model_sha256"] != metadata.digest:
        yield "The file was changed after it was certified: model_sha256 does not match."
    if paid < listed:
        yield f"The file lists {listed:,} columns, but columns_considered is {paid:,}."
    for key, method in _METHOD_OF_KEY.items():
        if key in certificate and certificate["method"] != method:
            yield f'The certificate has the key "{key}", which belongs to the method "{method}".'


def _table_faults(certificate: Json, found: Recount) -> Iterator[str]:
    stated, fingerprint = certificate["table"], f"{found.fingerprint:016x}"
    other = "This is not the table that was certified"
    if stated["rows"] != found.rows:
        yield f"{other}: it has {plural(found.rows, 'labelled row')}, not {stated['rows']:,}."
    elif stated["fingerprint"] != fingerprint:
        yield f"{other}: a cell or a label differs, by the fingerprint."
    elif stated["sketch"] != "".join(f"{word:016x}" for word in found.sketch.tolist()):
        yield "The sketch in the file is not this table's."
    if certificate["method"] == "fresh":
        if any(fingerprint == old["fingerprint"] for old in certificate.get("earlier_tables", ())):
            yield "The rows are not fresh: this is one of the tables that shaped the model."
    elif found.unknown_labels:
        yield f"The table's label {quoted(min(found.unknown_labels))} is none of the classes."


def _confusion(metadata: Metadata, form: Form, found: Recount) -> Check:
    certificate, classes = metadata.certificate, metadata.classes
    confusion = np.zeros((len(classes) + 1, len(classes)), dtype=np.int64)
    np.add.at(confusion.T, np.array(form.answers), found.counts[COUNTED])
    faults: list[str] = []
    for true, answer in np.argwhere(confusion[:-1] != certificate["confusion"]):
        subject = f"{quoted(classes[true])} rows predicted {quoted(classes[answer])}"
        faults += differs(subject, certificate["confusion"][true][answer], confusion[true, answer])
    rows, errors = confusion.sum(), confusion.sum() - confusion.trace()
    which = {"all_rows": "", "holdout": "held-out ", "fresh": "fresh "}[certificate["method"]]
    which += "rows, one of each group," if "group" in certificate else "rows,"
    return (
        f"The model is wrong on {errors:,} of {rows:,} {which} as its confusion table says.",
        faults,
    )


def _leaf_faults(certificate: Json, form: Form, found: Recount) -> Iterator[str]:
    counts = found.counts[FITTING if certificate["method"] == "holdout" else COUNTED, :, :-1]
    for leaf, stated, rows in zip(form.rule_ids, form.leaf_counts, counts.tolist(), strict=True):
        if stated != rows:
            yield f"The counts of leaf {leaf} are {rows}, but the file says {stated}."


def _cost(terms: Sequence[Term], chose: bool) -> str:
    weight, pointers = price(terms)
    if weight >= 1 and chose:
        return "The bound pays no bits, as the held-out rows chose nothing but the cut."
    if weight >= 1:
        return "The bound pays no bits, as for a model that never saw the counted rows."
    more = f" and {plural(pointers, 'pointer')}" if pointers else ""
    return f"The bound pays for {_bits(weight):,.1f} bits{more}."


def _code_faults(metadata: Metadata, terms: Sequence[Term]) -> Iterator[str]:
    certificate, (weight, pointers) = metadata.certificate, price(terms)
    costs, weights = certificate["bit_costs"], defaultdict[str, Decimal](lambda: ONE)
    for term in terms:
        weights[term.heading] *= term.weight
    yield from _bits_faults("The size", certificate["bits"], weight)
    for heading in {**weights, **costs}:
        subject = f"The cost of {quoted(heading)}"
        yield from _bits_faults(subject, costs.get(heading, 0), weights[heading])
    yield from differs("pointers", certificate["pointers"], pointers)
    at_cells = price([term for term in terms if term.heading != "classes"])[1]
    for label, free in zip(metadata.classes, certificate["free_pointers"], strict=True):
        if free > at_cells:
            yield f"{quoted(label)} frees {plural(free, 'pointer')}, of only {at_cells:,} at cells."


def _bits_faults(subject: str, stated: float, weight: Decimal) -> Iterator[str]:
    found = _bits(weight)  # Infinite if the file's own bits are so many that the weight underflows.
    # The issuer adds floats.
    if math.isinf(found) or abs(Fraction(stated) - Fraction(found)) > max(found, 1) * 1e-9:
        yield f"{subject} is {found:.12g} bits, but the file says {stated}."


def _bits(weight: Decimal) -> float:
    return float(-weight.ln() / Decimal(2).ln())


def _percent(share: float) -> str:
    return f"{Decimal(str(share)).scaleb(2):f}%"


def _percent_up(share: float) -> str:
    """From the decimal in the file, or a limit of 0.1 would read as 10.1%."""
    places = 1 if share >= 0.01 else 3
    return f"{math.ceil(Fraction(str(share)) * 100 * 10**places) / 10**places:.{places}f}%"

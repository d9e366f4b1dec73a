"""Everything that is checked, the most telling first."""

import math
from collections.abc import Iterable, Iterator
from decimal import Decimal
from fractions import Fraction

import numpy as np

from occamfit.tables.source import quoted
from occamfit.tables.text import plural
from occamfit.verifier.binomial import Real, mp
from occamfit.verifier.claims import class_name, layout_faults, read_claims
from occamfit.verifier.code import ONE, Codeword
from occamfit.verifier.document import Json, Metadata
from occamfit.verifier.forms import Form
from occamfit.verifier.recount import Recount
from occamfit.verifier.shuffle import COUNTED, FITTING
from occamfit.verifier.statements import FALSE, LOOSE, EvidenceSource, check_claims, differs, slack

Check = tuple[str, Iterable[str]]
"""A sentence, and the reasons why it is not true."""

_FAMILIES = {
    "overall": "With {confidence:f}% confidence the true error is at most {bound}.",
    "classes": "The bound on each class's recall.",
    "rules": "The bound on each rule's error.",
}


def checks(metadata: Metadata, digest: str, form: Form, found: Recount) -> Iterator[Check]:
    certificate = metadata.certificate
    yield "The model and its claim are as they were issued.", _file_faults(metadata, digest)
    rows, columns = plural(found.rows, "labelled row"), plural(len(metadata.kinds), "column")
    table = (
        f"The table is the one that was certified: {rows}, compared on {columns} and the target."
    )
    yield table, _table_faults(certificate, found)

    obstacles = list(layout_faults(metadata, form))
    if certificate["method"] == "all_rows" and not form.prior:
        obstacles.append(f'The form "{form.name}" has no code, so it cannot claim all_rows.')
    if not found.counts[COUNTED].any():
        obstacles.append("The number of counted rows is 0, so no bound follows.")
    if obstacles:
        yield "The statements can be checked.", obstacles
        return

    source = EvidenceSource(metadata, form, found)
    miscounts, by_family = check_claims(read_claims(metadata), source)
    yield "The counts behind each bound.", miscounts
    yield _confusion(metadata, form, found)
    if form.leaf_counts and certificate["method"] != "fresh":
        yield "Each leaf's counts.", _leaf_faults(certificate, form, found)
    yield _cost(source.code), _code_faults(certificate, source.code)
    confidence = Decimal(str(certificate["confidence"])).scaleb(2)
    bound = _percent_up(certificate["error_bound"])
    for family, faults in by_family.items():
        yield _FAMILIES[family].format(confidence=confidence, bound=bound), faults
    if "positive" in certificate:
        more = ", and the predictive values" if "prevalence" in certificate else ""
        yield f"Sensitivity and specificity{more}.", _clinical_faults(metadata)


def _file_faults(metadata: Metadata, digest: str) -> Iterator[str]:
    certificate, paid, listed = metadata.certificate, metadata.stated_columns, len(metadata.kinds)
    if certificate["model_sha256"] != digest:
        yield "The file was changed after it was certified: model_sha256 does not match."
    if paid < listed:
        yield f"The file lists {listed:,} columns, but columns_considered is {paid:,}."
    for key, method in (("holdout", "holdout"), ("earlier_bound", "fresh")):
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


def _cost(code: Codeword) -> str:
    if code.weight >= 1:
        return "The bound pays no bits, as for a model that never saw the counted rows."
    pointers = plural(code.pointers, "pointer")
    return f"The bound pays for {_bits(code.weight):,.1f} bits and {pointers}."


def _code_faults(certificate: Json, code: Codeword) -> Iterator[str]:
    costs = certificate["bit_costs"]
    figures = [("The size", certificate["bits"], code.weight)]
    figures += [
        (f"The cost of {quoted(heading)}", costs.get(heading, 0), code.factors.get(heading, ONE))
        for heading in {**code.factors, **costs}
    ]
    for subject, stated, weight in figures:
        found = _bits(weight)
        # The issuer adds floats. The bounds are checked with the exact weight, so none gains.
        if abs(Fraction(stated) - Fraction(found)) > max(found, 1) * 1e-9:
            yield f"{subject} is {found:.12g} bits, but the file says {stated}."
    yield from differs("pointers", certificate["pointers"], code.pointers)
    at_cells = len(code.cell_pointers)
    for label, free in zip(code.metadata.classes, certificate["free_pointers"], strict=True):
        if free > at_cells:
            yield f"{quoted(label)} frees {plural(free, 'pointer')}, of only {at_cells:,} at cells."


def _clinical_faults(metadata: Metadata) -> Iterator[str]:
    certificate = metadata.certificate
    positive = metadata.positions.get(metadata.key(certificate["positive"]))
    if positive is None or len(metadata.classes) != 2:
        yield f"The positive label {quoted(certificate['positive'])} is not one of two classes."
        return
    for key, c in (("sensitivity", positive), ("specificity", 1 - positive)):
        name = class_name(metadata.classes[c])
        if certificate[key] != certificate["recall_bounds"][name]:
            yield f"The {key} {certificate[key]} is not the recall bound of {quoted(name)}."
    if "prevalence" not in certificate:
        return
    a, b, v = (Fraction(certificate[key]) for key in ("sensitivity", "specificity", "prevalence"))
    for side, right, wrong in (
        ("positive", a * v, (1 - b) * (1 - v)),
        ("negative", b * (1 - v), (1 - a) * v),
    ):
        proven = right and right / (right + wrong)
        stated = certificate[f"{side}_predictive_value"]
        if not proven - slack(proven) <= stated <= proven:
            yield f"The {side} predictive value {stated} {FALSE if stated > proven else LOOSE}."


def _bits(weight: Real) -> float:
    return float(-mp.log(weight, 2))


def _percent_up(share: float) -> str:
    places = 1 if share >= 0.01 else 3
    return f"{math.ceil(Fraction(share) * 100 * 10**places) / 10**places:.{places}f}%"

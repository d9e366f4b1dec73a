"""A certificate of format version 1, as a list of the statements that it claims."""

import json
from collections.abc import Iterator
from dataclasses import dataclass

from occamfit.tables.source import quoted
from occamfit.tables.text import Label, some_of
from occamfit.verifier.document import Metadata
from occamfit.verifier.forms import Form


@dataclass(frozen=True)
class Claim:
    """Among some rows, the rate of an event lies in a range. A side not claimed is None."""

    family: str
    metric: str
    hits: int
    rows: int
    lower: float | None = None
    upper: float | None = None
    label: int | None = None
    """It is about the rows of this class, if any, and of this outcome, if any."""
    outcome: int | None = None
    where: str = ""
    """The same in words, to follow a noun."""
    free_pointers: int = 0


def class_name(label: Label) -> str:
    return label if isinstance(label, str) else json.dumps(label)


def layout_faults(metadata: Metadata, form: Form) -> Iterator[str]:
    """Why the claims cannot be read."""
    certificate, size = metadata.certificate, len(metadata.classes)
    if list(map(len, certificate["confusion"])) != [size] * size:
        yield "The confusion table does not have a row and a column for each class."
    names = set(map(class_name, metadata.classes))
    if certificate["recall_bounds"].keys() != names or len(certificate["free_pointers"]) != size:
        yield "The recall bounds and free_pointers do not have one entry for each class."
    if [rule["leaf"] for rule in certificate["rules"]] != list(form.rule_ids):
        leaves = some_of(list(map(str, form.rule_ids)), 8) or "this form has none"
        yield f"The certificate's rules are not the model's leaves, depth first: {leaves}."


def read_claims(metadata: Metadata) -> Iterator[Claim]:
    stated = metadata.certificate
    yield Claim("overall", "error", stated["errors"], stated["rows"], upper=stated["error_bound"])
    for c, name in enumerate(map(class_name, metadata.classes)):
        hits, rows = stated["confusion"][c][c], sum(stated["confusion"][c])
        lower, free = stated["recall_bounds"][name], int(stated["free_pointers"][c])
        where = f" for {quoted(name)}"
        yield Claim(
            "classes", "recall", hits, rows, lower, label=c, where=where, free_pointers=free
        )
    for at, rule in enumerate(stated["rules"]):
        hits, rows, where = rule["errors"], rule["rows"], f" for leaf {rule['leaf']}"
        yield Claim(
            "rules", "error", hits, rows, upper=rule["error_bound"], outcome=at, where=where
        )

"""What a model file says outside its model, and its digest."""

import hashlib
import json
from collections.abc import Mapping
from functools import partial
from typing import Any

from occamfit.tables.source import quoted
from occamfit.tables.table import InputError, Kind
from occamfit.tables.text import Label, label_key, name_order

Json = Mapping[str, Any]


def nonsense(fault: str) -> InputError:
    return InputError(f"The model makes no sense: {fault}.")


def model_digest(document: Json) -> str:
    claim = {key: it for key, it in document["certificate"].items() if key != "model_sha256"}
    parts = "target", "classes", "columns", "columns_considered", "reading", "model"
    content = json.loads(json.dumps([*map(document.get, parts), claim]), parse_int=float)
    text = json.dumps(content, sort_keys=True, separators=(",", ":"), allow_nan=False)
    return hashlib.sha256(text.encode()).hexdigest()


class Outline:
    """The certificate, the classes' `positions` by key, and the columns' `kinds`."""

    def __init__(self, document: Json) -> None:
        self.certificate, self.classes = document["certificate"], document["classes"]
        self.version = (reading := document["reading"]).get("version", document["format_version"])
        self.key = partial(label_key, keep_case=reading["keep_case"], version=self.version)
        self.positions = {self.key(label): at for at, label in enumerate(self.classes)}
        self.kinds = {each["name"]: each["kind"] for each in document["columns"]}
        self.considered = max(int(document["columns_considered"]), len(self.kinds))
        self.hashed = list(self.kinds) if self.version == 1 else sorted(self.kinds, key=name_order)


class Metadata(Outline):
    """An outline that is known to make sense."""

    def __init__(self, document: Json) -> None:
        if "certificate" not in document:
            advice = "`occamfit certify` issues one."
            raise InputError(f"This model has no certificate to verify. {advice}")
        super().__init__(document)
        self.reading: Json = document["reading"]
        self.stated_columns = int(document["columns_considered"])
        if len({float if type(label) is int else type(label) for label in self.classes}) > 1:
            raise nonsense("its classes mix strings, numbers or booleans")
        if len(self.positions) < len(self.classes):
            raise nonsense("a class is listed twice")
        if len(self.kinds) < len(document["columns"]):
            raise nonsense("a column is listed twice")
        if document["target"] in self.kinds:
            raise nonsense(f"the target {quoted(document['target'])} is among its columns")
        try:
            self.digest = model_digest(document)
        except ValueError:
            raise nonsense("a number is too large for a float64") from None

    def position(self, label: Label) -> int:
        if self.key(label) not in self.positions:
            raise nonsense(f"the label {quoted(label)} is none of its classes")
        return self.positions[self.key(label)]

    def kind(self, column: str) -> Kind:
        if column not in self.kinds:
            raise nonsense(f"{quoted(column)} is none of its columns")
        kind: Kind = self.kinds[column]
        return kind

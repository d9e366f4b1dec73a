"""What a model file says outside its model, and its digest."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

from occamfit.tables.source import quoted
from occamfit.tables.table import InputError, Kind
from occamfit.tables.text import Label, label_key

Json = Mapping[str, Any]

_DIGESTED = ("target", "classes", "columns", "columns_considered", "reading", "model")


def nonsense(fault: str) -> InputError:
    return InputError(f"The model makes no sense: {fault}.")


def utf8(key: str) -> bytes:
    return key.encode(errors="surrogatepass")


def model_digest(document: Json) -> str:
    claim = {key: it for key, it in document["certificate"].items() if key != "model_sha256"}
    content = json.loads(json.dumps([*map(document.get, _DIGESTED), claim]), parse_int=float)
    try:
        text = json.dumps(content, sort_keys=True, separators=(",", ":"), allow_nan=False)
    except ValueError:
        raise nonsense("a number is too large for a float64") from None
    return hashlib.sha256(text.encode()).hexdigest()


class Metadata:
    """The certificate, the classes with their `positions` by key, and the columns' `kinds`."""

    def __init__(self, document: Json) -> None:
        if "certificate" not in document:
            advice = "`occamfit certify` issues one."
            raise InputError(f"This model has no certificate to verify. {advice}")
        self.certificate: Json = document["certificate"]
        self.classes: list[Label] = document["classes"]
        self.keep_case: bool = document["reading"]["keep_case"]
        self.positions = {self.key(label): at for at, label in enumerate(self.classes)}
        self.kinds: dict[str, Kind] = {each["name"]: each["kind"] for each in document["columns"]}
        self.stated_columns = int(document["columns_considered"])
        self.considered = max(self.stated_columns, len(self.kinds))
        if len({float if type(label) is int else type(label) for label in self.classes}) > 1:
            raise nonsense("its classes mix strings, numbers or booleans")
        if len(self.positions) < len(self.classes):
            raise nonsense("a class is listed twice")
        if len(self.kinds) < len(document["columns"]):
            raise nonsense("a column is listed twice")
        if document["target"] in self.kinds:
            raise nonsense(f"the target {quoted(document['target'])} is among its columns")

    def key(self, label: Label) -> str:
        return label_key(label, self.keep_case)

    def position(self, label: Label) -> int:
        if self.key(label) not in self.positions:
            raise nonsense(f"the label {quoted(label)} is none of its classes")
        return self.positions[self.key(label)]

    def kind(self, column: str) -> Kind:
        if column not in self.kinds:
            raise nonsense(f"{quoted(column)} is none of its columns")
        return self.kinds[column]

"""The model file: parse, check against the schema, then construct. Loading runs no code."""

import hashlib
import json
import os
from collections.abc import Callable, Mapping
from dataclasses import asdict, replace
from functools import cache, partial
from importlib.resources import files
from pathlib import Path
from typing import Any

import jsonschema_rs

from occamfit.core import strict_json
from occamfit.core.atomic import replacing
from occamfit.core.certificate import FORMAT_VERSION, Flow
from occamfit.core.certificate_json import (
    certificate_from_json,
    certificate_to_json,
    parameters_from_json,
    parameters_to_json,
    tables_named,
)
from occamfit.core.conditions import KIND_OF_TEST
from occamfit.core.forms import load_forms
from occamfit.core.forms.model import FORMS
from occamfit.core.header import ColumnType, Header
from occamfit.core.header_json import header_from_json, header_to_json
from occamfit.core.record import FrontierPoint, Record, Search
from occamfit.tables.table import InputError, Kind

load_forms()

EDITED = "The file was edited after it was certified. Run `occamfit certify` to bound it again."

Document = dict[str, Any]
FilePath = str | os.PathLike[str]

_DIGESTED = ("target", "classes", "columns", "columns_considered", "reading", "model")
_LONGEST_COMPLAINT = 200
_ONE_TEST = (
    'a condition needs exactly one of "at_most", "until", "in" and "is_missing", and no unknown key'
)
_ONE_CRITERION = (
    'a line needs "points", and either "any" or a "column" with exactly one of "at_most", "below", '
    '"above", "at_least", "until", "after", "in", "not_in" and "is_missing"'
)


def write_record(record: Record, path: FilePath) -> None:
    write_document(partial(to_document, record), path, "model")


def write_document(make: Callable[[], Document], path: FilePath, noun: str) -> None:
    try:
        data = (strict_json.lay_out(make()) + "\n").encode()
        strict_json.check_size(len(data))
    except (InputError, UnicodeEncodeError) as error:
        raise InputError(f"Cannot save the {noun}: {error}.") from None
    with replacing(path) as stream:
        stream.write(data)


def read_record(path: FilePath) -> Record:
    return from_document(read_document(path), os.fspath(path))


def read_document(path: FilePath) -> Document:
    """The file's JSON, once it is known to fit the schema."""
    try:
        strict_json.check_size(Path(path).stat().st_size)
        with Path(path).open("rb") as stream:
            document = strict_json.parse(stream.read(strict_json.MOST_BYTES + 1))
    except InputError as error:
        raise unreadable(os.fspath(path), error) from None
    return checked(document, os.fspath(path))


def checked(document: Any, name: str = "the model") -> Document:
    if not isinstance(document, dict) or "format_version" not in document:
        raise unreadable(name, "it has no format_version, so it is no occamfit model")
    if (version := document["format_version"]) not in range(1, FORMAT_VERSION + 1):
        known = f"this occamfit reads versions up to {FORMAT_VERSION}, so try a newer one"
        raise unreadable(name, f"its format version is {version!r:.20}; {known}")
    try:
        # A lone surrogate is refused here, since older versions of jsonschema-rs crash on one.
        json.dumps(document, ensure_ascii=False, skipkeys=True, default=str).encode()
        _validator("audit" if "audit" in document else _own_schema(document)).validate(document)
    except jsonschema_rs.ValidationError as error:
        place = "/".join(map(str, error.instance_path)) or "the top level"
        is_test = not {"oneOf", "propertyNames"}.isdisjoint(map(str, error.schema_path))
        one_test = _ONE_CRITERION if "lines" in error.instance_path else _ONE_TEST
        fault = one_test if is_test else error.message
        raise unreadable(name, f"at {place}, {fault[-_LONGEST_COMPLAINT:]}") from None
    except (ValueError, RecursionError) as error:
        raise unreadable(name, error) from None
    return document


def from_document(document: Document, name: str = "the model") -> Record:
    try:
        return _record(document)
    except InputError as error:
        raise unreadable(name, error) from None


def to_document(record: Record) -> Document:
    model, certificate, header = record.model, record.certificate, record.model.header
    if certificate is None or certificate.model != model:
        raise InputError("it has no certificate of its own; certify it first")
    table = header_to_json(header, certificate.format_version)
    document: Document = {
        "format_version": certificate.format_version,
        "target": table.pop("target"),
        "classes": table.pop("classes"),
        "model": {"form": model.form, **model.to_json()},
        "certificate": certificate_to_json(certificate),
        **table,
        "notices": list(record.notices),
    }
    document["certificate"]["model_sha256"] = _digest(document)
    if (flow := certificate.flow) is not None:
        document["flow"] = {"unlabelled": flow.unlabelled, "fitting": list(flow.fitting)}
    if record.learner is not None:
        # The number of threads belongs to a machine, and changes no model.
        parameters = {key: value for key, value in record.parameters.items() if key != "n_jobs"}
        document["learner"] = {"name": record.learner, "parameters": parameters_to_json(parameters)}
    if record.search is not None:
        frontier = [asdict(point) for point in record.search.frontier]
        document["search"] = {**asdict(record.search), "frontier": frontier}
    return document


def _record(document: Document) -> Record:
    if "audit" in document:
        raise InputError("it is an audit, not a model; `occamfit verify` rechecks it")
    fields = document["model"]
    model = FORMS[fields["form"]].from_json(fields, _header(document))
    claim = document.get("certificate")
    if claim is None:
        return Record(model)
    learner = document.get("learner", {"name": None, "parameters": {}})
    parameters = parameters_from_json(learner["parameters"])
    if claim["model_sha256"] != _digest(document):
        history = tables_named(claim, model.header), claim.get("group")
        return Record(model, None, learner["name"], parameters, None, (EDITED,), *history)
    search = document.get("search")
    if search is not None:
        frontier = tuple(FrontierPoint(**point) for point in search["frontier"])
        search = Search(**{**search, "frontier": frontier})
    certificate = certificate_from_json(claim, model, int(document["format_version"]))
    if flow := document.get("flow"):
        if len(flow["fitting"]) not in (0, len(model.header.classes)):
            raise InputError("the flow of rows does not have one count for each class")
        counts = int(flow["unlabelled"]), tuple(map(int, flow["fitting"]))
        certificate = replace(certificate, flow=Flow(*counts))
    notices = tuple(document.get("notices", ()))
    return Record(model, certificate, learner["name"], parameters, search, notices)


def _header(document: Document) -> Header:
    """A model written by hand may leave out what its conditions and labels imply."""
    fields, is_whole = document["model"], {"columns", "classes"} <= document.keys()
    conditions, labels = ([], []) if is_whole else FORMS[fields["form"]].implied(fields)
    implied = () if "columns" in document else _implied_columns(conditions)
    header = header_from_json(document, document["format_version"], implied)
    return header if header.classes else header.with_classes(labels)


def _implied_columns(splits: list[Mapping[str, Any]]) -> tuple[ColumnType, ...]:
    kinds: dict[str, Kind] = {node["column"]: "text" for node in splits}
    for test, kind in KIND_OF_TEST.items():
        kinds.update({node["column"]: kind for node in splits if test in node})
    named: dict[str, list[str]] = {name: [] for name in kinds}
    for node in splits:
        named[node["column"]] += map(str, node.get("in", ()))
    return tuple(ColumnType(name, kind, tuple(named[name])) for name, kind in kinds.items())


def _digest(document: Document) -> str:
    """Of the model, its price and its claim, however an editor lays them out."""
    claim = {key: value for key, value in document["certificate"].items() if key != "model_sha256"}
    fields = json.loads(json.dumps([*map(document.get, _DIGESTED), claim]), parse_int=float)
    text = json.dumps(fields, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()


def unreadable(name: str, reason: object) -> InputError:
    return InputError(f"Cannot read {name}: {str(reason).rstrip('.')}.")


def _own_schema(document: Document) -> str | None:
    """The file's form, if that has a schema of its own."""
    fields = document.get("model")
    named = fields.get("form") if isinstance(fields, dict) else None
    return next((name for name, form in FORMS.items() if name == named and form.schema), None)


@cache
def _validator(form: str | None) -> jsonschema_rs.Validator:
    schema = json.loads(files("occamfit.core").joinpath("model.schema.json").read_bytes())
    if form == "audit":
        schema = {"$defs": schema["$defs"], "$ref": "#/$defs/audit_file"}
    elif form is not None:
        schema["$defs"]["model"] = FORMS[form].schema
    return jsonschema_rs.validator_for(schema)

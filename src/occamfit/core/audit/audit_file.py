"""An audit in a file of its own, with the model if that gave the predictions."""

from functools import partial

from occamfit.core.audit.audit_json import audit_from_json, audit_to_json
from occamfit.core.audit.result import Audit
from occamfit.core.certificate import FORMAT_VERSION
from occamfit.core.header_json import header_to_json
from occamfit.core.model_file import (
    Document,
    FilePath,
    checked,
    from_document,
    unreadable,
    write_document,
)
from occamfit.tables.table import InputError


def write_audit(audit: Audit, path: FilePath) -> None:
    write_document(partial(audit_document, audit), path, "audit")


def audit_document(audit: Audit) -> Document:
    document: Document = {"format_version": FORMAT_VERSION, "audit": audit_to_json(audit)}
    if (model := audit.question.model) is not None:
        document["model"] = {
            "format_version": FORMAT_VERSION,
            **header_to_json(model.header, FORMAT_VERSION),
            "model": {"form": model.form, **model.to_json()},
        }
    return document


def check_words(document: Document, name: str = "the file") -> None:
    """The verifier checks each statement's rows by their conditions. People read the words."""
    fields = document.get("audit") or document.get("certificate", {}).get("groups")
    if "audit" in document and "model" in document:
        from_document(checked(document["model"], name), name)
    try:
        if fields is not None:
            audit_from_json(fields, None)
    except InputError as error:
        raise unreadable(name, error) from None

"""Trusted: a second, plain implementation of docs/format.md and docs/certificate.md.

To audit it, read `document`, `claims`, `conditions` and your form in `forms` for what a file
says; `shuffle` and `recount` for what the rows give; `code` and `binomial` for the mathematics;
and `statements` and `checks` for the comparison.
"""

from occamfit.tables.parts import Parts
from occamfit.tables.table import Reading, Request
from occamfit.verifier.assumptions import unchecked
from occamfit.verifier.checks import checks
from occamfit.verifier.document import Json, Metadata, model_digest
from occamfit.verifier.forms import read_form
from occamfit.verifier.recount import MapParts, recount
from occamfit.verifier.verdict import Verdict

__all__ = ["Verdict", "request_for", "verify_document"]


def request_for(document: Json) -> Request:
    """How to read the table that a model file's certificate is about."""
    metadata = Metadata(document)
    return Request(
        target=document["target"],
        kinds=metadata.kinds,
        infer_others=False,
        group=metadata.certificate.get("group"),
        reading=Reading(tuple(document["reading"]["na"]), metadata.keep_case),
    )


def verify_document(document: Json, parts: Parts, map_parts: MapParts = map) -> Verdict:
    """Recheck every statement of a model file, given as parsed JSON that fits the schema.

    Each of `parts` returns a piece of the table, read with `request_for(document)`. `map_parts`
    may run them anywhere, and returns their results in order. A false statement gives a failed
    verdict; a file that makes no sense raises `InputError`.
    """
    metadata, digest = Metadata(document), model_digest(document)
    form = read_form(document["model"], metadata)
    found = recount(metadata, form, parts, map_parts)
    results = [(what, list(faults)) for what, faults in checks(metadata, digest, form, found)]
    reasons = tuple(fault for _, faults in results for fault in faults)
    checked = tuple(what for what, faults in results if not faults)
    return Verdict(not reasons, reasons, checked, tuple(unchecked(document, form, found)))

"""Trusted: a second, plain implementation of format.md, certificate.md and decisions.md in docs/.

To audit it, read `document`, `conditions` and your form in `forms` for what a file says; `shuffle`
and `recount` for what the rows give; `code`, `settings`, `statements`, `risks`, `referral`,
`decisions` and `binomial` for the mathematics; and `bounds`, `points` and `checks` for the
comparison. `lone` is the lone checker's part.
"""

from collections.abc import Callable, Sequence
from decimal import localcontext

from occamfit.tables.parts import Parts
from occamfit.tables.table import Reading, Request
from occamfit.verifier.assumptions import unchecked
from occamfit.verifier.binomial import PRECISE
from occamfit.verifier.checks import checks
from occamfit.verifier.document import Json, Metadata
from occamfit.verifier.forms import read_form
from occamfit.verifier.recount import MapParts, recount
from occamfit.verifier.verdict import DOUBT, FailedReplay, Verdict

__all__ = ["Verdict", "request_for", "verify_document"]

_REPLAYED = (
    "The fit replays: on the fitting rows alone, with those settings, the learner gives the same "
    "candidates, weights and model."
)


def request_for(document: Json) -> Request:
    """How to read the table that a model file's certificate is about."""
    metadata = Metadata(document)
    reading = metadata.reading
    return Request(
        target=document["target"],
        kinds=metadata.kinds,
        infer_others=False,
        group=metadata.certificate.get("group"),
        reading=Reading(tuple(reading["na"]), reading["keep_case"], int(metadata.version)),
    )


def verify_document(
    document: Json,
    parts: Parts,
    map_parts: MapParts = map,
    replay: Callable[[], tuple[Sequence[str], Sequence[str]]] | None = None,
) -> Verdict:
    """Recheck every statement of a model file, given as parsed JSON that fits the schema.

    Each of `parts` returns a piece of the table, read with `request_for(document)`. `map_parts`
    may run them anywhere, and returns their results in order. A false statement gives a failed
    verdict; a file that makes no sense raises `InputError`. If all else holds, `replay` is asked
    to run the fit again, and returns what differs and the doubts that the fit raised.
    """
    metadata = Metadata(document)
    with localcontext(PRECISE):
        form = read_form(document["model"], metadata)
        found = recount(metadata, form, parts, map_parts)
        results = [(what, list(faults)) for what, faults in checks(metadata, form, found)]
    reasons = tuple(fault for _, faults in results for fault in faults)
    checked = tuple(what for what, faults in results if not faults)
    replays = replay is not None and not reasons
    differences, raised = replay() if replay and replays else ((), ())
    doubts = (DOUBT + it for it in metadata.certificate.get("doubts") or raised)
    left = (*doubts, *unchecked(document, form, found, replays and not differences))
    if differences:
        return FailedReplay(False, tuple(differences), checked, left)
    return Verdict(not reasons, reasons, checked + (_REPLAYED,) * replays, left)

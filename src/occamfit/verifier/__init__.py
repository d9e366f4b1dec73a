"""Trusted: a second, plain implementation of format.md, certificate.md and decisions.md in docs/.

To audit it, read `document`, `conditions` and your form in `forms` for what a file says; `shuffle`
and `recount` for what the rows give; `code`, `settings`, `statements`, `risks`, `referral`,
`decisions` and `binomial` for the mathematics; and `bounds`, `points` and `checks` for the
comparison. `lone` is the lone checker's part, and `audit` does the same for docs/audit.md.
"""

from collections.abc import Callable, Iterable, Sequence
from decimal import localcontext

from occamfit.tables.parts import Parts
from occamfit.tables.table import Reading, Request
from occamfit.verifier.assumptions import unchecked
from occamfit.verifier.audit.assumptions import unchecked_in_audit, unchecked_in_groups
from occamfit.verifier.audit.checks import audit_checks
from occamfit.verifier.audit.plan import read_audit, read_groups
from occamfit.verifier.binomial import PRECISE
from occamfit.verifier.checks import Check, checks, overall_price
from occamfit.verifier.document import Json, Metadata
from occamfit.verifier.forms import read_form
from occamfit.verifier.recount import MapParts, all_counted, recount, with_roles
from occamfit.verifier.verdict import DOUBT, AuditVerdict, FailedReplay, Verdict

__all__ = ["Verdict", "request_for", "verify_document"]

_REPLAYED = (
    "The fit replays: on the fitting rows alone, with those settings, the learner gives the same "
    "candidates, weights and model."
)


def request_for(document: Json) -> Request:
    """How to read the table that an audit, or a model file's certificate, is about."""
    others: dict[str, Json] = {}  # How the columns are read that only the groups need.
    if "audit" in document:
        metadata: Metadata = read_audit(document)
        target, kinds, group = document["audit"]["target"], metadata.kinds, None
    else:
        metadata = Metadata(document)
        target, kinds = document["target"], metadata.kinds
        group = metadata.certificate.get("group")
        if "groups" in metadata.certificate:
            groups = read_groups(document)
            listed = groups.reading.get("columns", {})
            others = {
                name: listed[name] for name in groups.kinds if name in listed and name not in kinds
            }
            kinds = kinds | groups.kinds
    reading = {**metadata.reading, "columns": metadata.reading.get("columns", {}) | others}
    return Request(
        target=target,
        kinds=kinds,
        infer_others=False,
        group=group,
        reading=Reading.from_json(reading, metadata.version),
    )


def verify_document(
    document: Json,
    parts: Parts,
    map_parts: MapParts = map,
    replay: Callable[[], tuple[Sequence[str], Sequence[str]]] | None = None,
) -> Verdict:
    """Recheck every statement of a model or audit file, given as parsed JSON that fits the schema.

    Each of `parts` returns a piece of the table, read with `request_for(document)`. `map_parts`
    may run them anywhere, and returns their results in order. A false statement gives a failed
    verdict; a file that makes no sense raises `InputError`. If all else holds, `replay` is asked
    to run the fit again, and returns what differs and the doubts that the fit raised.
    """
    if "audit" in document:
        return _verify_audit(document, parts, map_parts)
    metadata = Metadata(document)
    with localcontext(PRECISE):
        form = read_form(document["model"], metadata)
        groups = read_groups(document) if "groups" in metadata.certificate else None
        jobs = with_roles(metadata, groups, parts, map_parts)
        found = recount(metadata, form, jobs, map_parts)
        reasons, checked = _settled(checks(metadata, form, found))
        if groups and not reasons:  # Their price rests on the rest.
            paid = overall_price(metadata, form, found)
            reasons, more = _settled(audit_checks(groups, jobs, map_parts, paid))
            checked += more
    replays = replay is not None and not reasons
    differences, raised = replay() if replay and replays else ((), ())
    doubts = (DOUBT + it for it in metadata.certificate.get("doubts") or raised)
    left = (*doubts, *unchecked(document, form, found, replays and not differences))
    left += tuple(it for it in unchecked_in_groups(groups) if it not in left) if groups else ()
    if differences:
        return FailedReplay(False, tuple(differences), checked, left)
    return Verdict(not reasons, reasons, checked + (_REPLAYED,) * replays, left)


def _verify_audit(document: Json, parts: Parts, map_parts: MapParts) -> Verdict:
    with localcontext(PRECISE):
        plan, jobs = read_audit(document), all_counted(parts)
        reasons, checked = _settled(audit_checks(plan, jobs, map_parts))
    return AuditVerdict(not reasons, reasons, checked, tuple(unchecked_in_audit(plan)))


def _settled(each: Iterable[Check]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The reasons against, and the sentences that have none."""
    results = [(what, list(faults)) for what, faults in each]
    reasons = tuple(fault for _, faults in results for fault in faults)
    return reasons, tuple(what for what, faults in results if not faults)

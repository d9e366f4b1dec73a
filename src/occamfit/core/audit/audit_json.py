"""An audit as JSON, in a file of its own or within a certificate. docs/audit.md specifies it."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from occamfit.core.audit.partition import Partition
from occamfit.core.audit.question import Limit, Question
from occamfit.core.audit.result import Audit, Look
from occamfit.core.audit.subgroup import Subgroup
from occamfit.core.conditions import condition_from_json, condition_to_json
from occamfit.core.forms.model import Model
from occamfit.core.header import Header
from occamfit.core.header_json import header_from_json, header_to_json
from occamfit.core.statement import Statement
from occamfit.tables.table import InputError

Fields = Mapping[str, Any]

_NAMED = "predictions", "scores", "threshold", "positive", "against", "misses"
_OF_A_STATEMENT = "family", "metric", "hits", "rows", "lower", "upper", "label"


def audit_to_json(audit: Audit) -> dict[str, Any]:
    question, header = audit.question, audit.question.header
    position = {id(statement): at for at, statement in enumerate(audit.statements)}
    gaps = [
        {
            "higher": position[id(it.higher)],
            "lower": position[id(it.lower)],
            "at_least": it.at_least,
        }
        for it in audit.gaps
    ]
    looks = [
        look._asdict() | {"limit": question.limits.index(look.limit), "alarm": look.alarm}
        for look in audit.looks
    ]
    return _stated(
        confidence=question.confidence,
        rows=audit.rows,
        unlabelled=audit.unlabelled,
        fingerprint=f"{audit.fingerprint:016x}",
        **{name: getattr(question, name) for name in _NAMED},
        search=question.search or None,
        statements=[_statement_to_json(it, header) for it in audit.statements],
        gaps=gaps if question.by else None,
        discordant=audit.discordant and list(audit.discordant),
        limits=[_stated(**limit._asdict()) for limit in question.limits] or None,
        looks=looks or None,
        alarms=audit.alarms if looks else None,
        by=list(map(_partition_to_json, question.by)) or None,
        bands=question.bands and _partition_to_json(question.bands),
        period=question.period and _partition_to_json(question.period),
        assumptions=list(audit.assumptions) or None,
        doubts=list(audit.doubts) or None,
        notices=list(audit.notices) or None,
        **header_to_json(header, version=None),
    )


def audit_from_json(fields: Fields, model: Model | None) -> Audit:
    """From fields that fit the schema. Its words must name the rows that are meant."""
    try:
        audit = _audit(fields, model)
        words = [statement.where for statement in audit.statements]
    except (LookupError, TypeError) as error:
        raise InputError("the audit names a group, band or limit that it lacks") from error
    for stated, meant in zip(fields["statements"], words, strict=True):
        if stated.get("where") != meant:
            raise InputError(f"a statement about {meant!r} says {stated.get('where')!r} instead")
    period, limits = audit.question.period, len(audit.question.limits)
    names = (period.value(at) for at in range(len(period.cells))) if period else ()
    for look, name in zip(audit.looks, (it for it in names for _ in range(limits)), strict=False):
        if look.period != name:
            raise InputError(f"a look at the period {name!r} says {look.period!r} instead")
    return audit


def _audit(fields: Fields, model: Model | None) -> Audit:
    header = header_from_json(fields, fields["reading"]["version"])
    bands, period = fields.get("bands"), fields.get("period")
    question = Question(
        header,
        fields["confidence"],
        **{name: fields[name] for name in _NAMED if name in fields},
        by=tuple(_partition_from_json(it, header) for it in fields.get("by", ())),
        bands=bands and _partition_from_json(bands, header),
        search=fields.get("search", False),
        period=period and _partition_from_json(period, header),
        limits=tuple(Limit(**limit) for limit in fields.get("limits", ())),
        model=model,
    )
    looks = (
        Look(*(it[key] for key in Look._fields))._replace(limit=question.limits[it["limit"]])
        for it in fields.get("looks", ())
    )
    return Audit(
        question,
        int(fields["rows"]),
        int(fields["fingerprint"], 16),
        tuple(_statement_from_json(it, question) for it in fields["statements"]),
        tuple(looks),
        tuple(fields["discordant"]) if "discordant" in fields else None,
        int(fields["unlabelled"]),
        tuple(fields.get("doubts", ())),
        tuple(fields.get("notices", ())),
    )


def _statement_to_json(statement: Statement, header: Header) -> dict[str, Any]:
    fields = {name: getattr(statement, name) for name in ("where", *_OF_A_STATEMENT)}
    if isinstance(subset := statement.subset, Subgroup):
        tests = [condition_to_json(it, header) | {"answer": answer} for it, answer in subset.path]
        group = subset.group and list(subset.group)
        fields.update(group=group, band=subset.band, conditions=tests or None)
    return _stated(**fields)


def _statement_from_json(fields: Fields, question: Question) -> Statement:
    statement = Statement(**{name: fields[name] for name in _OF_A_STATEMENT if name in fields})
    if fields.keys().isdisjoint(("group", "band", "conditions")):
        return statement
    tests = fields.get("conditions", ())
    path = tuple((condition_from_json(it, question.header), it["answer"]) for it in tests)
    group = tuple(fields["group"]) if "group" in fields else None
    return replace(statement, subset=Subgroup(question, group, fields.get("band"), path))


def _partition_to_json(partition: Partition) -> dict[str, Any]:
    return _stated(
        column=partition.column,
        kind=partition.kind,
        split=partition.split,
        cuts=list(partition.cuts) or None,
        cells=[*partition.spellings, *partition.cells[len(partition.spellings) :]],
    )


def _partition_from_json(fields: Fields, header: Header) -> Partition:
    cells, is_text = fields["cells"], fields["kind"] == "text"
    spellings = tuple(cell for cell in cells if is_text and cell is not None)
    cells = (*map(header.key, spellings), *cells[len(spellings) :])
    cuts = tuple(fields.get("cuts", ()))
    name, own = fields["column"], header.reading.of(fields["column"])
    return Partition(name, fields["kind"], fields["split"], cuts, cells, spellings, own)


def _stated(**fields: Any) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if value is not None}

"""The `certificate` object of a model file."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from occamfit.core.auc import ScoreCount
from occamfit.core.audit.audit_json import audit_from_json, audit_to_json
from occamfit.core.bounds import RuleBound
from occamfit.core.certificate import Certificate, version_1_statements
from occamfit.core.codes import CODE_VERSION
from occamfit.core.decision import Decision, OperatingPoints, PointCount, Requirement
from occamfit.core.forms.model import Model
from occamfit.core.hashing import SKETCH_SIZES, Fingerprint
from occamfit.core.header import Header
from occamfit.core.replay import Replay, Trial
from occamfit.core.sampling import Route
from occamfit.core.settings import Settings
from occamfit.core.statement import Band, Decided, Family, Statement
from occamfit.tables.table import InputError
from occamfit.tables.text import Label

_OF_A_STATEMENT = "family", "metric", "hits", "rows", "lower", "upper"


def certificate_to_json(certificate: Certificate) -> dict[str, Any]:
    route, model = certificate.route, certificate.model
    fields = {
        "error_bound": certificate.error_bound,
        "replay_bound": certificate.replay_bound,
        "confidence": certificate.confidence,
        "method": route.method,
        "errors": certificate.errors,
        "rows": certificate.rows,
        "bits": certificate.bits,
        "recall_bounds": {
            _label_text(label): bound for label, bound in certificate.recall_bounds.items()
        },
        **_diagnostics(certificate),
        "assumptions": list(certificate.assumptions),
        "doubts": list(certificate.doubts) or None,
        "confusion": [list(line) for line in certificate.confusion],
        "rules": [
            {"leaf": leaf, **asdict(rule)}
            for leaf, rule in zip(model.rule_ids, certificate.rules, strict=True)
        ],
        "statements": _statements_to_json(certificate, "bands", "auc"),
        "referral": _statements_to_json(certificate, "decided"),
        "decision": certificate.decision and _decision_to_json(certificate.decision, model.header),
        "groups": certificate.groups and audit_to_json(certificate.groups),
        "score_counts": list(map(list, certificate.score_counts)) or None,
        "code_version": CODE_VERSION,
        "bit_costs": dict(certificate.bit_costs),
        "pointers": certificate.pointers,
        "free_pointers": list(certificate.free_pointers),
        "holdout": route.holdout or None,
        "seed": route.seed,
        "group": route.group,
        "earlier_bound": certificate.earlier_bound,
        "earlier_ranges": list(map(list, certificate.earlier_ranges)) or None,
        "replay": certificate.replay and _replay_to_json(certificate.replay),
        "table": _fingerprint_to_json(certificate.fingerprint),
        "earlier_tables": list(map(_fingerprint_to_json, certificate.earlier_tables)) or None,
    }
    return {key: value for key, value in fields.items() if value is not None}


def certificate_from_json(fields: Mapping[str, Any], model: Model, version: int) -> Certificate:
    _check_shape(fields, model)
    confusion = tuple(tuple(map(int, line)) for line in fields["confusion"])
    statements = version_1_statements(
        model,
        confusion,
        error_bound=float(fields["error_bound"]),
        errors=int(fields["errors"]),
        rows=int(fields["rows"]),
        recall_bounds={it: fields["recall_bounds"][_label_text(it)] for it in model.header.classes},
        rules=(
            RuleBound(int(it["rows"]), int(it["errors"]), it["error_bound"])
            for it in fields["rules"]
        ),
    )
    statements += tuple(_listed_statements(fields.get("statements", ()), model))
    statements += tuple(_referral_statements(fields.get("referral", ()), model))
    tables = tables_named(fields, model.header)
    certificate = Certificate(
        statements=statements,
        confidence=fields["confidence"],
        bits=float(fields["bits"]),
        assumptions=tuple(fields["assumptions"]),
        confusion=confusion,
        bit_costs=fields["bit_costs"],
        pointers=int(fields["pointers"]),
        free_pointers=tuple(map(int, fields["free_pointers"])),
        route=Route(
            fields["method"], fields.get("holdout", 0.0), int(fields["seed"]), fields.get("group")
        ),
        fingerprint=tables[-1],
        model=model,
        earlier_tables=tables[:-1],
        earlier_bound=fields.get("earlier_bound"),
        doubts=tuple(fields.get("doubts", ())),
        earlier_ranges=tuple(map(tuple, fields.get("earlier_ranges", ()))),
        replay=_replay_from_json(fields) if "replay" in fields else None,
        format_version=version,
        score_counts=tuple(ScoreCount(*map(int, it)) for it in fields.get("score_counts", ())),
        decision=_decision_from_json(fields["decision"], model) if "decision" in fields else None,
        groups=audit_from_json(fields["groups"], model) if "groups" in fields else None,
    )
    return certificate.naming(fields.get("positive"), fields.get("prevalence"))


def _statements_to_json(certificate: Certificate, *families: Family) -> list[Any] | None:
    statements = (it for it in certificate.statements if it.family in families)
    return [{key: getattr(it, key) for key in _OF_A_STATEMENT} for it in statements] or None


def _listed_statements(listed: Sequence[Mapping[str, Any]], model: Model) -> Iterator[Statement]:
    ranking = model.ranking
    expected = [("bands", "risk")] * len(ranking.bands) + [("auc", "auc")] if ranking else []
    if [(it["family"], it["metric"]) for it in listed] != expected:
        raise InputError("the certificate's statements are not one for each band, and the AUC")
    for index, it in enumerate(listed):
        assert ranking is not None
        band = Band(model, index) if it["family"] == "bands" else None
        counts = int(it["hits"]) if band else float(it["hits"]), int(it["rows"])
        ends = float(it["lower"]), float(it["upper"])
        yield Statement(it["family"], it["metric"], *counts, *ends, ranking.event, band)


def _referral_statements(listed: Sequence[Mapping[str, Any]], model: Model) -> Iterator[Statement]:
    if bool(listed) != (model.referred is not None):
        raise InputError('the certificate must have "referral" just if the model may refer')
    for it, subset in zip(listed, (Decided(model, 0), None), strict=False):
        figures = int(it["hits"]), int(it["rows"]), float(it["lower"]), float(it["upper"])
        yield Statement("decided", it["metric"], *figures, subset=subset)


def _decision_to_json(decision: Decision, header: Header) -> dict[str, Any]:
    points = decision.points
    return {
        **{key: value for key, value in points.requirement._asdict().items() if value is not None},
        "steps": list(points.steps),
        "answers": list(map(header.class_index, points.answers)),
        "starts": list(points.starts),
        "chosen": decision.chosen,
        "counts": list(map(list, decision.counts)),
    }


def _decision_from_json(fields: Mapping[str, Any], model: Model) -> Decision:
    header, chosen = model.header, int(fields["chosen"])
    steps, answers, starts = (tuple(map(int, fields[it])) for it in ("steps", "answers", "starts"))
    if not len(steps) == len(answers) == len(model.outcome_classes()):
        raise InputError("the decision does not have a step and an answer for each outcome")
    if max(answers) >= len(header.classes) or not chosen <= max(steps) == len(fields["counts"]) - 1:
        raise InputError("the decision names a class or an operating point that does not exist")
    label = header.spelled(fields["label"]) if "label" in fields else None
    requirement = Requirement(label, fields.get("min_recall"), fields.get("max_error"))
    points = OperatingPoints(
        requirement, steps, tuple(header.classes[it] for it in answers), starts
    )
    return Decision(points, chosen, tuple(PointCount(*map(int, it)) for it in fields["counts"]))


def tables_named(fields: Mapping[str, Any], header: Header) -> tuple[Fingerprint, ...]:
    """Every table that a certificate mentions. An edit may have drawn on any of them."""
    tables = *fields.get("earlier_tables", ()), fields["table"]
    return tuple(_fingerprint_from_json(it, SKETCH_SIZES[header.reading.version]) for it in tables)


def parameters_to_json(parameters: Mapping[str, Any]) -> dict[str, Any]:
    return {name: _parameter_to_json(value) for name, value in parameters.items()}


def parameters_from_json(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name: dict(it) if isinstance(it, list) else it for name, it in fields.items()}


def _parameter_to_json(value: Any) -> Any:
    """A mapping becomes a list of pairs, because its keys are labels of any type."""
    if isinstance(value, Mapping):
        return [list(map(_parameter_to_json, pair)) for pair in value.items()]
    return value.item() if isinstance(value, np.generic) else value


def _replay_to_json(replay: Replay) -> dict[str, Any]:
    return {
        "release": replay.release,
        **vars(replay.settings),
        "parameters": parameters_to_json(replay.settings.parameters),
        "bits": replay.bits,
        "candidates": [trial._asdict() for trial in replay.candidates],
    }


def _replay_from_json(certificate: Mapping[str, Any]) -> Replay:
    fields = certificate["replay"]
    columns = int(fields["ignored"]), int(fields["categorical"])
    settings = Settings(fields["learner"], parameters_from_json(fields["parameters"]), *columns)
    trials = tuple(Trial(**trial) for trial in fields["candidates"])
    return Replay(certificate["replay_bound"], fields["bits"], fields["release"], settings, trials)


def _check_shape(fields: Mapping[str, Any], model: Model) -> None:
    classes = model.header.classes
    lengths = {len(fields["confusion"]), *map(len, fields["confusion"])}
    if lengths | {len(fields["free_pointers"])} != {len(classes)}:
        raise InputError("the certificate's counts do not have one entry for each class")
    if fields["recall_bounds"].keys() != set(map(_label_text, classes)):
        raise InputError("recall_bounds does not list the model's classes")
    if len(fields["rules"]) != len(model.rule_ids):
        raise InputError("the certificate does not have one rule for each leaf")


def _diagnostics(certificate: Certificate) -> dict[str, Any]:
    positive, prevalence = certificate.positive, certificate.prevalence
    if positive is None:
        return {}
    fields: dict[str, Any] = {"positive": positive, "prevalence": prevalence}
    fields["sensitivity"], fields["specificity"] = certificate.sensitivity_and_specificity(positive)
    if prevalence is not None:
        values = certificate.predictive_values(positive, prevalence)
        fields["positive_predictive_value"], fields["negative_predictive_value"] = values
    return fields


def _label_text(label: Label) -> str:
    return str(label).lower() if isinstance(label, bool) else str(label)


def _fingerprint_to_json(fingerprint: Fingerprint) -> dict[str, Any]:
    return {
        "rows": fingerprint.rows,
        "fingerprint": f"{fingerprint.total:016x}",
        "sketch": "".join(f"{word:016x}" for word in fingerprint.sketch),
    }


def _fingerprint_from_json(fields: Mapping[str, Any], sketch_size: int) -> Fingerprint:
    sketch = fields["sketch"]
    words = tuple(int(sketch[at : at + 16], 16) for at in range(0, len(sketch), 16))
    return Fingerprint(int(fields["rows"]), int(fields["fingerprint"], 16), words, sketch_size)

"""Replay: run a held-out fit again from its settings, and compare the result with the file."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from occamfit.core.certificate import Certificate
from occamfit.core.model_file import Document, from_document
from occamfit.core.record import Record
from occamfit.core.replay import Replay
from occamfit.learners.clock import Clock
from occamfit.learners.registry import LEARNERS
from occamfit.release import RELEASE
from occamfit.tables.source import quoted
from occamfit.tables.table import InputError, Table, Target
from occamfit.tables.text import plural
from occamfit.verifier import Verdict, verify_document

_NO_REPLAY = {
    "all_rows": "an all-rows bound already allows for any search, so plain verify is enough",
    "fresh": "no learner ran on fresh rows, so plain verify is all that can be done",
    "holdout": "it has no replay bound. Its fit was cut short, or was made by a learner from "
    "outside occamfit or by a release before 0.2.0",
}


def check_replayable(document: Document) -> None:
    """Refuse, before any work is done, a model that this release cannot run again."""
    certificate = document["certificate"]
    if "replay" not in certificate:
        raise InputError(f"This model cannot be replayed: {_NO_REPLAY[certificate['method']]}.")
    if (release := certificate["replay"]["release"]) != RELEASE:
        raise InputError(
            f"Only the release that fitted a model can replay it, and this is occamfit {RELEASE}. "
            f"Install release {quoted(release)}. Without --replay, any later one verifies it."
        )


def replayed(document: Document, table: Table, clock: Clock | None = None) -> Verdict:
    """The verifier's verdict, and if all else holds, the replay's too."""
    replay = partial(_faults, document, table, clock or Clock())
    return verify_document(document, [lambda: table], replay=replay)


def _faults(document: Document, table: Table, clock: Clock) -> Iterator[str]:
    """Why the fit does not replay. The verifier must already have accepted the file and table."""
    stated = from_document(document)
    certificate = stated.certificate
    assert certificate is not None
    assert certificate.replay is not None
    paid = certificate.replay.settings.ignored
    if table.ignored > paid:
        yield (
            f"The table has {plural(table.ignored, 'column')} that the learner was not given, but "
            f"the replay bound pays for leaving out {paid:,}. If they were dropped before anyone "
            "looked at the rows, drop them from this table too."
        )
        return
    # A file may spell or type the labels in another way than the frame that was fitted.
    header = stated.model.header
    labels = Target(header.target, header.class_indices(table.labels), header.classes)
    table = replace(table, target=labels, ignored=paid)
    try:
        again = _estimator(certificate, certificate.replay)._fit_table(table, clock)
        if stated.learner is not None and not _same_settings(stated, again):
            yield "The learner and parameters in the file are not those that the bound pays for."
    except InputError as error:
        yield f"The learner refuses the file's settings: {error}"
        return
    yield from _differences(certificate, again.certificate)


def _learner(name: str, parameters: dict[str, Any]) -> Any:
    if name not in LEARNERS:
        raise InputError(f"there is no learner {quoted(name)}.")
    estimator = LEARNERS[name].load()()
    if unknown := parameters.keys() - estimator.get_params().keys():
        raise InputError(f"it has no parameter {quoted(min(unknown))}.")
    return estimator.set_params(**parameters)


def _estimator(certificate: Certificate, replay: Replay) -> Any:
    route = certificate.route
    shared = {
        "confidence": certificate.confidence,
        "holdout": route.holdout,
        "random_state": route.seed,
        "keep_case": certificate.model.header.reading.keep_case,
    }
    estimator = _learner(replay.settings.learner, {**replay.settings.parameters, **shared})
    return estimator.set_params(n_jobs=-1) if "n_jobs" in estimator.get_params() else estimator


def _same_settings(stated: Record, again: Record) -> bool:
    """Whether the file's own account of the learner, which `load` goes by, is true as well."""

    def settings(record: Record) -> tuple[Any, ...]:
        it = _learner(record.learner or "", dict(record.parameters))
        shared = it.confidence, it.holdout, it.random_state or 0, bool(it.keep_case)
        return it._settings().on_classes_of(again.model.header), *shared

    return settings(stated) == settings(again)


def _differences(stated: Certificate, found: Certificate) -> Iterator[str]:
    ours, theirs = found.replay, stated.replay
    assert ours is not None
    assert theirs is not None
    if replace(found.model, header=stated.model.header) != stated.model:
        yield "On the fitting rows alone, with these settings, the learner gives another model."
    if (needed := ours.settings.categorical) != theirs.settings.categorical:
        yield (
            f"The fit has {plural(needed, 'column')} read as categories by choice, but the bound "
            f"pays for {theirs.settings.categorical:,}."
        )
    elif ours.settings != theirs.settings:
        yield "The parameters that the bound pays for are not listed as the learner lists them."
    # The last digits of a logarithm differ from machine to machine.
    same = len(ours.candidates) == len(theirs.candidates) and all(
        math.isclose(a.bits, b.bits, abs_tol=1e-9) and a._replace(bits=0) == b._replace(bits=0)
        for a, b in zip(ours.candidates, theirs.candidates, strict=True)
    )
    if not (same and math.isclose(found.bits, stated.bits, abs_tol=1e-9)):
        yield "The learner gives other candidates, or other shares of δ, than the file lists."

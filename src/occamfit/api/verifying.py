"""The Python entry to the verifier."""

import json
import os
from dataclasses import replace
from typing import Any

from occamfit.api.auditing.columns import Columns
from occamfit.api.files import as_record
from occamfit.core.audit.audit_file import audit_document, check_words
from occamfit.core.audit.result import Audit
from occamfit.core.model_file import checked, read_document, to_document
from occamfit.core.notices import warn
from occamfit.tables.frames import collected
from occamfit.tables.parts import Parts, data_parts, map_parts
from occamfit.tables.table import InputError
from occamfit.verifier import Verdict, request_for, verify_document


def verify(
    model: Any, X: Any, y: Any = None, *, groups: Any = None, replay: bool = False
) -> Verdict:
    """Recheck every statement of a certificate, with a second implementation of the mathematics.

    Parameters
    ----------
    model : estimator, Certificate, path or dict
        A fitted estimator or its `model_`, a certificate, or a model file's path or parsed JSON.
        Or likewise the result of `audit`, or its file.
    X : array, frame or path
        The table that it was certified on. A file holds the labels and groups too.
    y, groups : array-like, optional
        The labels, and the groups if it was certified on groups that X lacks.
    replay : bool, default False
        Whether to run the learner again too, on the fitting rows alone, which takes as long as the
        fit did. If that gives the same model, `replay_bound` needs no trust in whoever ran it.

    Returns
    -------
    Verdict
        True if everything `holds`. It lists the `reasons` if not, and what was `checked` and
        `unchecked`.
    """
    if isinstance(model, str | os.PathLike):
        document = read_document(model)
    elif isinstance(model, dict):
        document = checked(model)
    elif isinstance(model, Audit):
        document = json.loads(json.dumps(audit_document(model)))
    else:
        record = as_record(model)
        try:
            document = json.loads(json.dumps(to_document(record)))
        except InputError as error:
            raise InputError(f"Cannot verify the model: {error}.") from None
    X, y = collected(X), collected(y)
    check_words(document)
    request = request_for(document)
    if "audit" in document and not replay:
        columns = Columns(X, dict(model.question.beside) if isinstance(model, Audit) else {})
        names = [column["name"] for column in document.get("model", {}).get("columns", ())]
        if isinstance(y, str) or columns.holds(y):
            request, y = replace(request, target=columns.name(y, "y")), None
        return _verified(document, columns.reader(y, None, names, request))
    if not replay:
        return _verified(document, data_parts(X, y, groups, request))
    from occamfit.api.replaying import check_names, check_replayable, replayed

    check_replayable(document)
    request = replace(request, with_others=True)
    if isinstance(X, str | os.PathLike):
        from occamfit.tables.files import read_table

        table = read_table(os.fspath(X), request)
    else:
        check_names(document, X)
        table = data_parts(X, y, groups, request)[0]()
    verdict = replayed(document, table)
    warn(() if verdict else table.notices)
    return verdict


def _verified(document: Any, parts: Parts) -> Verdict:
    verdict = verify_document(document, parts, map_parts)
    # How the table was read may be why a certificate does not hold.
    warn(() if verdict else parts[0]().notices, stacklevel=2)
    return verdict

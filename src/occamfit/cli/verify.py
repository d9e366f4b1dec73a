"""`occamfit verify`."""

import json
from dataclasses import asdict, replace
from functools import partial
from typing import Annotated

import typer

from occamfit.cli import options
from occamfit.cli.cluster import on_cluster
from occamfit.cli.reading import with_reading_flags
from occamfit.cli.terminal import progress_bar, tell
from occamfit.tables.reading import Dialect


@with_reading_flags
def run(
    model: options.ModelFile,
    data: options.Data,
    replay: Annotated[
        bool, typer.Option("--replay", help="Run a held-out fit again, to check its replay bound.")
    ] = False,
    target: options.OtherTarget = None,
    as_json: options.Json = False,
    dask: options.Dask = None,
    *,
    dialect: Dialect,
) -> None:
    """Recheck every statement in a model file or an audit against its table.

    The exit code is 0 if they all hold, 1 if any does not, and 2 for bad input.
    """
    from occamfit.core.audit.audit_file import check_words
    from occamfit.core.model_file import read_document
    from occamfit.tables.files import read_table
    from occamfit.tables.parts import Parts, file_parts, map_parts, read_part
    from occamfit.verifier import request_for, verify_document

    document = read_document(model)
    check_words(document, model)
    request = request_for(document)
    request = replace(request, target=target or request.target, with_others=replay)
    with progress_bar("Verifying") as show, on_cluster(dask):
        if replay:
            from occamfit.api.replaying import check_replayable, replayed
            from occamfit.learners.clock import Clock

            check_replayable(document)
            parts: Parts = [partial(read_part, read_table(data, request, dialect))]
            verdict = replayed(document, parts[0](), Clock(report=show))
        else:
            parts = file_parts(data, dialect, request)
            verdict = verify_document(document, parts, map_parts)
    print(json.dumps(asdict(verdict)) if as_json else verdict)
    if not verdict.holds:
        tell(parts[0]().notices)  # How the table was read may be why.
        raise typer.Exit(1)

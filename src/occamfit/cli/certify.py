"""`occamfit certify`."""

from dataclasses import replace
from functools import partial
from typing import Annotated

from typer import Exit, Option

from occamfit.cli import options
from occamfit.cli.cluster import on_cluster
from occamfit.cli.reading import with_reading_flags
from occamfit.cli.terminal import progress_bar
from occamfit.tables.reading import Dialect


@with_reading_flags
def run(
    model: options.ModelFile,
    data: options.Data,
    fresh: Annotated[
        bool, Option("--fresh", help="These rows played no part in choosing the model.")
    ] = False,
    fail_on_contradiction: Annotated[
        bool,
        Option(
            "--fail-on-contradiction", help="Exit with 1 if fresh rows contradict an earlier bound."
        ),
    ] = False,
    output: options.ModelOutput = None,
    report: options.Report = None,
    as_json: options.Json = False,
    target: options.OtherTarget = None,
    confidence: options.Confidence = 0.95,
    positive: options.Positive = None,
    prevalence: options.Prevalence = None,
    by: options.By = None,
    group: options.Group = None,
    ungrouped: Annotated[
        bool, Option("--ungrouped", help="Count every row, though the model was fitted on groups.")
    ] = False,
    columns_considered: options.ColumnsConsidered = None,
    dask: options.Dask = None,
    *,
    dialect: Dialect,
) -> None:
    """Certify a model that you wrote or edited, or any model on fresh rows.

    Without --fresh the model pays for its own description, so it may have seen these rows.
    """
    from occamfit.api.auditing.asked import Asked
    from occamfit.api.auditing.running import groupings, with_groups
    from occamfit.cli.results import deliver
    from occamfit.core.model_file import read_record
    from occamfit.core.recertifying import Terms, certify_record
    from occamfit.tables.parts import file_parts

    options.refuse_overwrite(output, model, data)
    options.refuse_overwrite(report, model, data, output)
    options.refuse_stdin_with_groups(data, by)
    before = read_record(model)
    if fail_on_contradiction and not (fresh and before.certificate):
        raise ValueError("--fail-on-contradiction needs --fresh, and a model with a certificate.")
    terms = Terms(
        fresh, confidence, columns_considered, positive, prevalence, target, group, ungrouped
    )
    read = partial(file_parts, data, dialect)
    with progress_bar("Certifying"), on_cluster(dask):
        record = certify_record(before, read, terms)
        if by and record.certificate:
            grouped = with_groups(record.certificate, Asked(target, by=groupings(by)), read)
            record = replace(record, certificate=grouped)
    deliver(record, output, report, as_json, options.recheck_command(output, data, **vars(dialect)))
    if fail_on_contradiction and record.certificate and record.certificate.contradicts_earlier:
        raise Exit(1)

"""`occamfit audit`."""

from dataclasses import replace
from functools import partial
from typing import Annotated

from typer import Argument, Exit, Option

from occamfit.cli import options
from occamfit.cli.cluster import on_cluster
from occamfit.cli.help import grouped
from occamfit.cli.reading import NAMES, CellFlags, with_reading_flags
from occamfit.cli.terminal import progress_bar
from occamfit.tables.reading import Dialect

Text = str | None
Texts = list[str] | None

Help = grouped(
    {
        "What the model said": "predictions scores threshold positive model",
        "Where it fails": "by search misses ignore against",
        "Whether it still works": "period max_error min_recall",
        "Large tables": "dask",
        "Reading DATA": NAMES,
    }
)


@with_reading_flags
def run(
    files: Annotated[
        list[str],
        Argument(metavar="[MODEL] DATA", help="The table, after the model file if there is one."),
    ],
    target: Annotated[
        Text, Option(metavar="COLUMN", help="The outcome. A model file knows its own.")
    ] = None,
    predictions: Annotated[Text, Option(metavar="COLUMN", help="The predicted classes.")] = None,
    scores: Annotated[
        Text,
        Option(metavar="COLUMN", help="Probabilities, or any numbers that rise with the risk."),
    ] = None,
    threshold: Annotated[
        float | None, Option(help="A score of at least this predicts the positive class.")
    ] = None,
    positive: options.Positive = None,
    model: Annotated[
        Text, Option("--model", metavar="MODEL", help="A model file, to predict with.")
    ] = None,
    by: options.By = None,
    search: Annotated[
        bool, Option("--search", help="Look for subgroups whose error is certified to be higher.")
    ] = False,
    misses: Annotated[
        Text, Option(metavar="LABEL", help="Search for subgroups where this class is missed more.")
    ] = None,
    ignore: Annotated[
        Texts, Option(metavar="COLUMN", help="Leave a column out of the search. Repeatable.")
    ] = None,
    against: Annotated[
        Text, Option(metavar="COLUMN", help="A rival's predicted classes, to compare errors.")
    ] = None,
    period: Annotated[
        Text,
        Option(
            metavar="COLUMN[=UNIT]",
            help="Check each period. Dates go by month, or by day, week, quarter or year.",
        ),
    ] = None,
    max_error: Annotated[
        float | None, Option(help="Raise an alarm if the error is certified to be above this.")
    ] = None,
    min_recall: Annotated[
        Texts,
        Option(metavar="LABEL=LEVEL", help="Or if this recall is certified lower. Repeatable."),
    ] = None,
    confidence: options.Confidence = 0.95,
    output: Annotated[
        Text, Option("--output", "-o", metavar="FILE", help="Write a file that verify rechecks.")
    ] = None,
    report: options.Report = None,
    as_json: options.Json = False,
    *,
    cells: CellFlags,
    dialect: Dialect,
    dask: options.Dask = None,
) -> None:
    """Certify how any model does on rows that it never saw: overall, by group, and over time.

    The exit code is 1 if a period raises an alarm, and 2 for bad input.
    """
    from occamfit.api.auditing.asked import Asked, Grouping
    from occamfit.api.auditing.running import groupings, run_audit
    from occamfit.cli.results import deliver_audit
    from occamfit.core.model_file import read_record
    from occamfit.tables.parts import file_parts

    *models, data = files
    models += filter(None, [model])
    if len(models) > 1:
        raise ValueError("Give one table, and at most one model file. See --help.")
    options.refuse_overwrite(output, data, *models)
    options.refuse_overwrite(report, data, output, *models)
    record = read_record(models[0]) if models else None
    if record and replace(cells, categorical=None) != CellFlags():
        raise ValueError(
            "A model file has its own way to read cells: leave out --na, --also-na, --numeric "
            "and --keep-case."
        )
    if target is None and record is None:
        raise ValueError("Name the outcome's column with --target.")
    asked = Asked(
        record.model.header.target if record and target is None else target,
        predictions,
        scores,
        record,
        threshold,
        positive,
        against,
        groupings(by),
        search or misses is not None,
        misses,
        None if period is None else Grouping.of(period),
        max_error,
        options.by_label("--min-recall", min_recall) or {},
        confidence,
        tuple(ignore or ()),
        tuple(cells.categorical or ()),
        cells.reading(),
    )
    with progress_bar("Auditing"), on_cluster(dask):
        audit = run_audit(asked, partial(file_parts, data, dialect))
    recheck = options.command("verify", output or "AUDIT", data, **vars(dialect))
    deliver_audit(audit, output, report, as_json, recheck)
    if audit.alarms:
        raise Exit(1)

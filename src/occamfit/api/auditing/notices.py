"""What the user of an audit should know about the table, beside the findings."""

from collections.abc import Iterator

import numpy as np

from occamfit.api.auditing.asked import Asked
from occamfit.api.auditing.survey import Survey
from occamfit.core.audit.result import Audit
from occamfit.core.freshness import check_unseen
from occamfit.core.guards.ids import repeated_ids
from occamfit.core.guards.sample import SAMPLE_ROWS, columns_look
from occamfit.core.hashing import lowest, row_hashes
from occamfit.core.header import Header
from occamfit.core.notices import Doubt, new_gap_notices, unlisted_notices
from occamfit.tables.source import quoted
from occamfit.tables.table import Table
from occamfit.tables.text import some_of

_TOO_MANY_FOR_LUCK, _FEW = 100, 0.01


def outcome_copies(table: Table) -> Iterator[str]:
    """Columns with one value of their own for each class."""
    codes = table.labels.codes
    _, examples = np.unique(codes, return_index=True)
    for column in table.columns:
        by_class = column.values[examples]
        if len(set(by_class)) == len(examples) and (by_class[codes] == column.values).all():
            yield column.name


def table_notices(asked: Asked, survey: Survey) -> Iterator[str]:
    """Refuses the rows that the model was fitted on."""
    first, sample = survey.first, survey.sample
    yield from survey.notices
    hashes = row_hashes(Header.of(first), first)
    named = {it.column for it in (*asked.by, asked.period) if it} | {asked.scores}
    # The groups' and periods' own columns repeat by design.
    ids = [it for it in repeated_ids(first, hashes, lowest(hashes, SAMPLE_ROWS)) if it not in named]
    if ids:
        yield Doubt(
            f"{columns_look(ids)} like an id that repeats. Rows of one patient or customer are not "
            "independent, which voids the audit: keep one row of each, drawn at random."
        )
    for name in outcome_copies(sample) if asked.search else ():
        if name not in (asked.predictions, asked.scores, asked.against):
            yield f"Column {quoted(name)} is a copy of the outcome, so the search leaves it out."
    if asked.threshold is not None and asked.scores is not None:
        scores = sample.by_name[asked.scores].values
        if not _FEW < np.mean(scores >= asked.threshold) < 1 - _FEW:
            yield (
                f"The scores run from {scores.min():g} to {scores.max():g}, and nearly all are on "
                f"one side of the threshold {asked.threshold:g}. Is it on their scale?"
            )
    if asked.record and survey.seen:
        model = asked.record.model
        yield from check_unseen(asked.record, model.header.within(first), survey.seen, first)
        # Only a sample of a large table is at hand, so its counts would be too low.
        counted = sample.rows == survey.seen.rows
        yield from unlisted_notices(model.count_unlisted(sample), counted)
        yield from new_gap_notices(model.count_new_gaps(sample), counted)
        if model.referred is not None:
            yield "The model may refer rows, but the audit counts its class for every row."


def finding_notices(audit: Audit, asked: Asked) -> Iterator[str]:
    overall = [it for it in audit.statements if it.family == "overall"]
    if absent := [quoted(it.label) for it in overall if it.metric == "recall" and not it.rows]:
        yield (
            f"No row has the label {some_of(absent, 3)}, so any such prediction is an error. "
            "Are the predictions coded as the labels are?"
        )
    is_perfect = any(it.metric == "error" and not it.hits for it in overall)
    if is_perfect and audit.rows >= _TOO_MANY_FOR_LUCK and asked.record is None:
        yield (
            f"The model is right on all {audit.rows:,} rows. Make sure that it was not fitted on "
            "them, and that the predictions are no copy of the outcome."
        )
    is_guessed = asked.positive is None and asked.record is None
    if is_guessed and any(it.metric == "auc" and it.rate < 0.5 for it in overall):
        yield (
            f"The scores are lower for {quoted(audit.question.positive)}, which was taken as the "
            "positive class. If a high score stands for the other, name that with --positive."
        )
    for partition in audit.question.by:
        if partition.split == "chosen":
            yield (
                f"The bands of {quoted(partition.column)} were chosen from these rows, and their "
                "ranges pay for that. Cuts that you fix before seeing the rows cost less: give "
                f"them as --by {partition.column}=CUT,CUT."
            )

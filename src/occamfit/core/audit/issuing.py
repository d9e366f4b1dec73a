"""The functions that issue an audit, or add groups to a certificate. Both recount the rows."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial, reduce
from operator import iadd
from typing import Any

import numpy as np

from occamfit.arrays import Mask
from occamfit.core.audit.counting import MOST_GROUPS, MOST_PERIODS, Counts, check_cells, count
from occamfit.core.audit.monitoring import in_time, looks
from occamfit.core.audit.partition import Partition
from occamfit.core.audit.question import Question
from occamfit.core.audit.ranges import Ranges
from occamfit.core.audit.result import Audit
from occamfit.core.audit.weak_spots import parts_of, weak_spots
from occamfit.core.bounds import Price
from occamfit.core.certificate import Certificate
from occamfit.core.conditions import Path
from occamfit.core.issuing import row_masks
from occamfit.tables.parts import Part, Parts, map_parts
from occamfit.tables.table import InputError


def issue_audit(question: Question, parts: Parts, proposed: Sequence[Path] = ()) -> Audit:
    """`proposed` holds rules that may be weak spots, however they were found."""
    rules = list(dict.fromkeys(part for rule in proposed for part in parts_of(rule)))
    ranges = _counted(question, rules, parts, [None] * len(parts))
    question, counts, overall = ranges.question, ranges.counts, ranges.overall()
    statements, discordant = [*overall, *ranges.groups()], None
    if question.search:
        statements += weak_spots(ranges, proposed, overall)
    if question.against is not None:
        discordant = counts.rivals[True, False], counts.rivals[False, True]
        statements.append(ranges.difference(*discordant))
    verdicts = tuple(looks(ranges))
    return Audit(question, counts.rows, counts.fingerprint, tuple(statements), verdicts, discordant)


def issue_groups(certificate: Certificate, question: Question, parts: Parts) -> Audit:
    """On the rows that the certificate counts, and at the price that its overall error pays."""
    route, model, pointers = certificate.route, certificate.model, certificate.pointers
    question = replace(question, confidence=certificate.confidence, model=model)
    if route.method == "all_rows":  # That price names the model's answers, but not its risks.
        question = replace(question, scores=None, bands=None)
    masks, _ = row_masks(model.header, parts, route, map_parts, question.header)
    ranges = _counted(question, (), parts, [mask and mask[1] for mask in masks])
    nats = certificate.bits * math.log(2)
    nats += certificate.decision.cut_nats if certificate.decision else 0.0
    statements = tuple(ranges.groups(Price(nats, pointers, pointers)))
    return Audit(ranges.question, ranges.counts.rows, ranges.counts.fingerprint, statements)


def _counted(
    question: Question, rules: Sequence[Path], parts: Parts, masks: Sequence[Mask | None]
) -> Ranges:
    jobs = zip(parts, masks, strict=True)
    counts: Counts = reduce(iadd, map_parts(partial(_count_part, question, rules), jobs))
    if not counts.rows:
        raise InputError("The table has no labelled rows.")
    met = partial(_with_cells, counts)
    by = tuple(
        met(partition, (key[0] for key in (*group.answers, *group.risks)), MOST_GROUPS)
        for partition, group in zip(question.by, counts.groups[1:], strict=True)
    )
    bands, period = question.bands, question.period
    bands = bands and met(bands, (key[1] for key in counts.groups[0].risks), MOST_GROUPS)
    period = period and met(period, (key[0] for key in counts.periods), MOST_PERIODS, in_time)
    return Ranges(replace(question, by=by, bands=bands, period=period), counts)


def _count_part(question: Question, rules: Sequence[Path], job: tuple[Part, Mask | None]) -> Counts:
    table, mask = job[0](), job[1]
    return count(question, rules, table if mask is None else table.take(np.flatnonzero(mask)))


def _with_cells(
    counts: Counts,
    partition: Partition,
    met: Iterable[Any],
    most: int,
    order: Callable[[Partition, list[Any]], list[Any]] | None = None,
) -> Partition:
    distinct = set(met)
    cells = sorted(distinct - {None})
    check_cells(partition, len(cells), most)
    cells = order(partition, cells) if order else cells
    spellings: tuple[str, ...] = ()
    if partition.kind == "text":
        spellings = tuple(counts.spellings[partition.column, key] for key in cells)
    return replace(partition, cells=(*cells, *[None] * (None in distinct)), spellings=spellings)

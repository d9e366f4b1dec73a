"""A model and its certificate, for a terminal."""

import textwrap
from collections.abc import Sequence

import numpy as np

from occamfit.core.record import Record, Search
from occamfit.core.rounding import percent_up
from occamfit.export import wording
from occamfit.export.audit.text import groups
from occamfit.export.forms import export_of
from occamfit.export.inspection import types_line
from occamfit.export.statements import NOTHING_CERTIFIED, Wording, headings, tabulated
from occamfit.export.tradeoff import TradeOff, trade_off
from occamfit.tables.layout import aligned
from occamfit.tables.table import Table
from occamfit.tables.text import plural, printable

_WIDTH, _MOST_CLASSES_NAMED, _MOST_CUTS = 100, 4, 8  # What suits a screen.


def overview(table: Table) -> str:
    labels = table.labels
    sizes = np.bincount(labels.codes)
    classes = ", ".join(
        f"{label} {size:,} ({size / table.rows:.1%})"
        for label, size in zip(labels.classes, sizes, strict=True)
    )
    if len(sizes) > _MOST_CLASSES_NAMED:
        classes = f"{len(sizes):,} classes of {sizes.min():,} to {sizes.max():,} rows"
    gaps = np.zeros(table.rows, dtype=np.bool_)
    for column in table.columns:
        gaps |= column.gaps()
    words = f"{table.rows:,} rows, {plural(len(table.columns), 'column')}."
    words += f" {labels.name}: {classes}."
    if gaps.any():
        words += f" {plural(int(gaps.sum()), 'row has', 'rows have')} gaps; none dropped."
    if table.group is not None:
        words += f" They come in {len(table.group.categories):,} groups."
    return f"{_wrapped(words)}\n{types_line(table)}"


def summary(record: Record, most_lines: int | None = None) -> str:
    """`most_lines` shortens a large model."""
    export, certificate, search = export_of(record), record.certificate, record.search
    lines = export.text()
    if most_lines is not None and len(lines) > most_lines:
        rest = f"… and {len(lines) - most_lines:,} more lines, which `occamfit export` prints."
        lines[most_lines:] = [rest]
    lines += map(printable, record.model.order_notes)
    tables = [lines, *(_family(name, family) for name, family in export.other_families.items())]
    sentences = [wording.NO_CERTIFICATE]
    if certificate is not None:
        trust = f"{wording.trust(certificate)} {certificate.earlier_steps}"
        sentences = [*wording.claim(certificate), trust]
        shown = (
            it
            for name, family in export.families.items()
            if tabulated(name, certificate)
            for it in family
        )
        if any(it.is_vacuous for it in shown):
            tables[-1].append(NOTHING_CERTIFIED)
        is_cut = certificate.decision or wording.purpose(record)
        if is_cut and record.model.referred is None and (cuts := trade_off(certificate)):
            tables.append(_cuts(cuts))
    if certificate is not None and search is not None:
        estimates = wording.estimates(search, certificate)
        if (
            certificate.model.ranking
        ):  # Its search is never exact, and the estimate is of the claim.
            sentences[1:1] = estimates
        else:
            sentences += wording.optimality(search), *estimates
        if record.learner == "auto":
            tables.append(_comparison(search))
    blocks = ["\n".join(f"  {line}".rstrip() for line in table) for table in tables]
    if certificate is not None and certificate.groups is not None:
        blocks.append(groups(certificate.groups))
    return "\n\n".join([*blocks, "\n".join(map(_wrapped, sentences))])


def _family(name: str, family: Sequence[Wording]) -> list[str]:
    lines = [[" → ".join(filter(None, [it.subject, it.answer])), *it.cells] for it in family]
    return aligned([[name, *headings(family)], *lines], "<>><")


def _cuts(cuts: TradeOff) -> list[str]:
    lines = [["", f'"{cuts.event}" for', *cuts.headings]]
    for cut in cuts.some(_MOST_CUTS):
        lines.append(["→" * (cut is cuts.own), cut.words(), *cut.cells()])
        if cut is cuts.own:
            lines.append(["", "  certified", *cuts.certified_cells()])
    return [
        *aligned(lines, "<<" + ">" * len(cuts.headings)),
        *textwrap.wrap(cuts.key(), _WIDTH - 2),
    ]


def _comparison(search: Search) -> list[str]:
    lines = [["best of each form", "size", "wrong", "bits", "bound"]]
    for point in search.frontier:
        figures = f"{point.leaves:,}", f"{point.errors:,}", f"{point.bits:,.0f}"
        lines.append([point.form, *figures, percent_up(point.bound)])
    return aligned(lines, "<>>>>")


def _wrapped(text: str) -> str:
    return textwrap.fill(printable(text), _WIDTH, break_long_words=False, break_on_hyphens=False)

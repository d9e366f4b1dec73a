"""Predictions as CSV in which users' text stays text."""

from dataclasses import dataclass
from typing import BinaryIO

import polars as pl

from occamfit.core.record import Record
from occamfit.tables.table import InputError, Table
from occamfit.tables.text import printable

_FORMULA = r"^\s*[=+\-@]\s*\S"
_SIGNED_NUMBER = r"^\s*[+\-](\d+[.,]?\d*|[.,]\d+)([eE][+\-]?\d+)?\s*$"
_CONTROL = r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]"
_ROWS_AT_ONCE = 1 << 16  # So that a large table is never all in memory as text.


@dataclass
class PredictionWriter:
    """Writes the header with the first part, and then each part's lines."""

    record: Record
    stream: BinaryIO
    proba: bool = False
    explain: bool = False
    raw: bool = False
    _started: bool = False
    _disarmed: bool = False

    @property
    def notices(self) -> list[str]:
        notice = (
            "Text that a spreadsheet or terminal would act on was written with a leading ' or "
            "with escapes. Use --raw for the exact text."
        )
        return [notice] * self._disarmed

    def write(self, table: Table) -> None:
        answers = self._answers(table)
        names = [*table.kept, *(column.name for column in answers)]
        if clash := next((name for name in table.kept if names.count(name) > 1), None):
            raise InputError(f"--keep {clash!r} clashes with a column that predict writes.")
        kept = [self._text(pl.Series(cells, dtype=pl.String)) for cells in table.kept.values()]
        # Numbered, since Polars takes a name such as "*" or "^a$" for a pattern.
        frame = pl.DataFrame({str(at): column for at, column in enumerate([*kept, *answers])})
        # Through Python, so that a closed pipe or a full disk raises the usual error.
        if not self._started:
            header = self._text(pl.Series(names)).to_frame().transpose()
            self.stream.write(header.write_csv(include_header=False).encode())
            self._started = True
        for block in frame.iter_slices(_ROWS_AT_ONCE):
            self.stream.write(block.write_csv(include_header=False).encode())

    def _answers(self, table: Table) -> list[pl.Series]:
        model, certificate = self.record.model, self.record.certificate
        labels = [str(label) for label in model.header.classes]
        outcomes, ranking = model.outcomes(table), model.ranking
        answers = model.outcome_classes()[outcomes]
        columns = [self._text(pl.Series("prediction", labels)).gather(answers)]
        if (referred := model.referred) is not None:
            columns.append(pl.Series("refer", referred[outcomes]))
        if ranking and not model.rule_ids and (self.proba or self.explain):
            columns.append(pl.Series("total", ranking.scores[outcomes]))
        if self.proba:
            shares = model.probabilities(table).T
            columns += map(pl.Series, (f"probability_{label}" for label in labels), shares)
        if self.explain:
            columns.append(self._text(pl.Series("rule", model.explain_with_gaps(table), pl.String)))
        if self.explain and certificate is not None and ranking:
            bands, of_rows = certificate.bands, ranking.bands_of(outcomes)
            ends = {"at_least": [it.lower for it in bands], "at_most": [it.upper for it in bands]}
            columns += (
                pl.Series(f"band_risk_{end}", it).gather(of_rows) for end, it in ends.items()
            )
        elif self.explain and certificate is not None and model.rule_ids:
            bounds = pl.Series("rule_error_bound", [it.upper for it in certificate.family("rules")])
            columns.append(bounds.gather(outcomes))
        return columns

    def _text(self, cells: pl.Series) -> pl.Series:
        if self.raw:
            return cells
        formulas = cells.str.contains(_FORMULA) & ~cells.str.contains(_SIGNED_NUMBER)
        risky = cells.filter(formulas | cells.str.contains(_CONTROL)).unique()
        if risky.is_empty():
            return cells
        self._disarmed = True
        return cells.replace(risky, [f"'{printable(cell)}" for cell in risky])

"""The exports of a risk score."""

from collections.abc import Iterator
from itertools import groupby

from occamfit.core.forms.card import FOOTNOTE, card_rows, card_text
from occamfit.core.forms.risk import RiskScore, run_text
from occamfit.core.rounding import percent_exact, risk_text
from occamfit.export.code.python import PythonWriter
from occamfit.export.code.sql_writer import SqlWriter
from occamfit.export.code.writer import CodeWriter
from occamfit.export.drawing.canvas import Canvas
from occamfit.export.drawing.fonts import BOLD
from occamfit.export.drawing.table import Row, draw_table
from occamfit.export.forms import FormExport
from occamfit.export.statements import headings
from occamfit.export.wording import rows_counted
from occamfit.tables.layout import aligned
from occamfit.tables.text import printable

_MOST_TOTALS_ON_A_CARD = 60  # Of more, it lists evenly spaced ones.
_FEWEST_ROWS = 10


class RiskScoreExport(FormExport[RiskScore]):
    form = RiskScore.form
    shows = ("bands",)
    plain_form = "occamfit.verifier.forms.risk.PlainRiskScore"
    outcome_name = "total"

    def _bands(self) -> list[list[str]]:
        """A table, with its headings."""
        bands = self.families["bands"]
        counted, events, certified = headings(bands)
        lines = [[it.subject, *it.cells[:2], it.observed, it.range] for it in bands]
        return [["total", counted, events, "risk", certified], *lines]

    def text(self) -> list[str]:
        if self.certificate is None:
            return super().text()
        lines = *card_text(self.model.card), "", *aligned(self._bands(), "<>>><")
        return [*lines, printable(self.model.formula), *self.model.referral_note]

    def outcome_values(self) -> dict[int, int]:
        return {total: total - self.model.totals[0] for total in self.model.possible_totals}

    def outcome_code(self, code: CodeWriter) -> list[str]:
        cases = [
            ([code.when(it.condition, it.answer) for it in line.criteria], line.points)
            for line in self.model.lines
        ]
        return code.total_of(cases)

    def sql(self, sql: SqlWriter) -> list[str]:
        score = self.model
        first, *rest = self.outcome_code(sql)
        positive, negative = sql.label(score.positive), sql.label(score.negative)
        return [f"CASE WHEN {first}", *rest, f">= {score.cut} THEN {positive} ELSE {negative} END"]

    def python(self, python: PythonWriter) -> list[str]:
        positive, negative = map(python.label, (self.model.positive, self.model.negative))
        return [f"return {positive} if total(row) >= {self.model.cut} else {negative}"]

    def picture(self) -> Canvas:
        items = [
            Row([name, answer, f"{points}  ☐"], ruled=bool(name and at))
            for at, (name, answer, points) in enumerate(card_rows(self.model.card))
        ]
        total = Row(["Total", "", "______"], font=BOLD, ruled=True)
        canvas = draw_table(["Item", "Tick if", "Points"], [*items, total], "<<>", close=True)
        if self.model.refer is not None or (self.certificate and self.certificate.decision):
            draw_table(["Total", "Decision"], list(self._decisions()), "<<", True, under=canvas)
        if self.certificate is not None:
            titles, *bands = self._bands()
            draw_table(list(map(str.capitalize, titles)), list(map(Row, bands)), under=canvas)
        if totals := self._estimated_totals():
            risks = (
                risk_text(self.model.ranking.risks[self.model.totals.index(it)]) for it in totals
            )
            draw_table(["Total", *map(str, totals)], [Row(["Estimate", *risks])], under=canvas)
        return canvas

    def _decisions(self) -> Iterator[Row]:
        score = self.model

        def decision(total: int) -> str:
            answer = score.positive if total >= score.cut else score.negative
            return "Refer" if total in (score.refer or ()) else f'"{answer}"'

        for words, totals in groupby(score.totals, decision):
            yield Row([run_text(list(totals)), words], font=BOLD)

    def _estimated_totals(self) -> list[int]:
        """Not the highest, if so few rows reach them that their risks would be extrapolated."""
        if self.certificate is None or self.model.calibration is None or not self.model.lines:
            return []
        counts = self.certificate.score_counts
        totals = [
            total
            for total in self.model.possible_totals
            if sum(it.controls + it.cases for it in counts if it.score >= total) >= _FEWEST_ROWS
        ]
        return totals[:: 1 + len(totals) // _MOST_TOTALS_ON_A_CARD]

    def key(self) -> Iterator[str]:
        score = self.model
        yield f'The risk is that of "{score.header.target}" being "{score.positive}".'
        yield f"Tick at most one box for each item. {FOOTNOTE}"
        if self.certificate is not None:
            yield (
                f"Counts are of the {rows_counted(self.certificate)}. The bands' ranges hold "
                f"together, with {percent_exact(self.certificate.confidence)} confidence."
            )
        if totals := self._estimated_totals():
            yield "The estimates for single totals are not certified."
            if totals[-1] < score.possible_totals[-1]:
                yield "Higher totals are too rare for one."

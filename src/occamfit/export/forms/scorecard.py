"""The exports of a scorecard. The code adds the lines in the model's order, to round alike."""

from collections.abc import Iterator

from occamfit.core.forms.scorecard import LARGEST_CELL, Scorecard
from occamfit.export.code.python import READ_CELLS, PythonWriter
from occamfit.export.code.sql_writer import SqlWriter
from occamfit.export.drawing.canvas import Canvas
from occamfit.export.drawing.fonts import BOLD
from occamfit.export.drawing.table import Row, draw_table
from occamfit.export.forms import FormExport


class ScorecardExport(FormExport[Scorecard]):
    form = Scorecard.form
    plain_form = "occamfit.verifier.forms.scorecard.PlainScorecard"
    outcome_name = "total"

    def sql(self, sql: SqlWriter) -> list[str]:
        card, (first, *rest) = self.model, self._sum_in_sql(sql)
        above, otherwise = sql.label(card.above), sql.label(card.otherwise)
        verdict = f"  > {card.cutoff} THEN {above}", f"ELSE {otherwise} END"
        return [f"CASE WHEN {first}", *rest, *verdict]

    def python(self, python: PythonWriter) -> list[str]:
        card = self.model
        above, otherwise = python.label(card.above), python.label(card.otherwise)
        lines = ["score = total(row)"] if card.refer else [READ_CELLS, *self._sum_in_python(python)]
        return [*lines, f"return {above} if score > {card.cutoff} else {otherwise}"]

    def outcome_code(self, code: SqlWriter | PythonWriter) -> list[str]:
        if isinstance(code, SqlWriter):
            return self._sum_in_sql(code)
        return [*self._sum_in_python(code), "return score"]

    def outcome_values(self) -> dict[float, int]:
        return {edge: at for at, edge in enumerate(self.model.edges[1:].tolist())}

    def _sum_in_sql(self, sql: SqlWriter) -> list[str]:
        card, dialect, lines = self.model, sql.dialect, ["0"]
        for it in card.bonuses:
            lines.append(f"  + CASE {sql.when(it.condition, it.answer)} {it.points} ELSE 0 END")
        for rate in card.rates:
            cell = f"{dialect.least}({LARGEST_CELL}, COALESCE({sql.cell(rate.column)}, 0))"
            cell = f"{dialect.greatest}({-LARGEST_CELL}, {cell})"
            lines.append(f"  + {cell} * {rate.points} / {sql.number(rate.per)}")
        return lines

    def _sum_in_python(self, python: PythonWriter) -> list[str]:
        card, lines = self.model, ["score = 0.0"]
        for it in card.bonuses:
            lines += python.when(it.condition, it.answer), f"    score += {it.points}"
        for rate in card.rates:
            cell = f"max({-LARGEST_CELL}, min({LARGEST_CELL}, {python.cell(rate.column)} or 0.0))"
            lines.append(f"score += {cell} * {rate.points} / {python.number(rate.per)}")
        return lines

    def picture(self) -> Canvas:
        card = self.model
        above = Row([f"If the total is above {card.cutoff}", str(card.above)], 0, BOLD, ruled=True)
        verdicts = [above, Row(["Otherwise", str(card.otherwise)], font=BOLD)]
        verdicts += (Row([note], font=BOLD) for note in card.referral_note)
        return draw_table(["Add up", "Points"], [*map(Row, card.outline()), *verdicts], "<<")

    def key(self) -> Iterator[str]:
        yield f'The total predicts "{self.model.header.target}".'
        if self.model.rates:
            yield 'A line with "per" scores in proportion to the number, or 0 for a gap.'
        yield from self.model.footnote

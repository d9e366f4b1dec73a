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

    def sql(self, sql: SqlWriter) -> list[str]:
        card, dialect, lines = self.model, sql.dialect, ["CASE WHEN 0"]
        for it in card.bonuses:
            lines.append(f"  + CASE {sql.when(it.condition, it.answer)} {it.points} ELSE 0 END")
        for rate in card.rates:
            cell = f"{dialect.least}({LARGEST_CELL}, COALESCE({sql.cell(rate.column)}, 0))"
            cell = f"{dialect.greatest}({-LARGEST_CELL}, {cell})"
            lines.append(f"  + {cell} * {rate.points} / {sql.number(rate.per)}")
        above, otherwise = sql.label(card.above), sql.label(card.otherwise)
        return [*lines, f"  > {card.cutoff} THEN {above}", f"ELSE {otherwise} END"]

    def python(self, python: PythonWriter) -> list[str]:
        card, lines = self.model, [READ_CELLS, "score = 0.0"]
        for it in card.bonuses:
            lines += python.when(it.condition, it.answer), f"    score += {it.points}"
        for rate in card.rates:
            cell = f"max({-LARGEST_CELL}, min({LARGEST_CELL}, {python.cell(rate.column)} or 0.0))"
            lines.append(f"score += {cell} * {rate.points} / {python.number(rate.per)}")
        above, otherwise = python.label(card.above), python.label(card.otherwise)
        return [*lines, f"return {above} if score > {card.cutoff} else {otherwise}"]

    def picture(self) -> Canvas:
        card = self.model
        above = Row([f"If the total is above {card.cutoff}", str(card.above)], 0, BOLD, ruled=True)
        otherwise = Row(["Otherwise", str(card.otherwise)], font=BOLD)
        return draw_table(["Add up", "Points"], [*map(Row, card.outline()), above, otherwise], "<<")

    def key(self) -> Iterator[str]:
        yield f'The total predicts "{self.model.header.target}".'
        if self.model.rates:
            yield 'A line with "per" scores in proportion to the number, or 0 for a gap.'
        yield from self.model.footnote

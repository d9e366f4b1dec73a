"""The exports of a set of prototypes."""

from collections.abc import Iterator

from occamfit.core.forms.prototypes import Axis, Cell, Prototypes
from occamfit.export.code.python import READ_CELLS, PythonWriter
from occamfit.export.code.sql_writer import SqlWriter
from occamfit.export.drawing.canvas import Canvas
from occamfit.export.drawing.fonts import MUTED, Font
from occamfit.export.drawing.table import Row, draw_table
from occamfit.export.forms import FormExport

_NEAREST = """\
distances = []
for _, own_cells in prototypes:
    distance = 0.0
    for (name, kind, scale), own in zip(columns, own_cells):
        if kind == "text":
            step = (cell[name] != own) / scale
        elif cell[name] is None or own is None:
            step = float(cell[name] != own)
        else:
            step = abs(cell[name] - own) / scale
        distance += {term}
    distances.append(distance)
return prototypes[distances.index(min(distances))][0]"""


class PrototypesExport(FormExport[Prototypes]):
    form = Prototypes.form

    def _kind(self, axis: Axis) -> str:
        return self.model.header.by_name[axis.column].kind

    def _term(self, step: str) -> str:
        return f"{step} * {step}" if self.model.distance == "euclidean" else step

    def sql(self, sql: SqlWriter) -> list[str]:
        """Each prototype is a row of its distance, its place, which settles ties, and its class."""
        rows = []
        for place, prototype in enumerate(self.model.prototypes, start=1):
            cells = zip(self.model.axes, prototype.cells, strict=True)
            distance = "\n      + ".join(self._term(self._step(sql, *it)) for it in cells)
            rows.append(f"\n    (\n      {distance},\n      {place}, {sql.label(prototype.label)})")
        return [sql.dialect.third_of_least.format(rows=",".join(rows))]

    def _step(self, sql: SqlWriter, axis: Axis, own: Cell) -> str:
        cell = sql.cell(axis.column)
        if isinstance(own, float):
            return f"COALESCE(ABS({cell} - {sql.number(own)}) / {sql.number(axis.scale)}, 1)"
        same = "IS NULL" if own is None else sql.among(axis.column, [own], True)
        step = sql.literal(1 / axis.scale if self._kind(axis) == "text" else 1.0)
        return f"CASE WHEN {cell} {same} THEN 0 ELSE {step} END"

    def python(self, python: PythonWriter) -> list[str]:
        lines = [READ_CELLS, "columns = [  # name, kind, scale"]
        for axis in self.model.axes:
            lines.append(f"    {axis.column, self._kind(axis), float(axis.scale)!r},")
        lines += "]", "prototypes = [  # class, cells"
        for prototype in self.model.prototypes:
            cells = [float(it) if isinstance(it, float) else it for it in prototype.cells]
            lines.append(f"    ({python.label(prototype.label)}, {cells!r}),")
        return [*lines, "]", *_NEAREST.format(term=self._term("step")).splitlines()]

    def picture(self) -> Canvas:
        """The longer of the two lists, prototypes or columns, runs down the page."""
        (_, _, *names), *lines, (_, _, *scales) = self.model.outline()
        lines = [[f"{number}: {label}", *cells] for number, label, *cells in lines]
        if len(lines) >= len(names):
            last = Row(["Scale", *scales], font=Font(color=MUTED), ruled=True)
            return draw_table(["Prototype", *names], [*map(Row, lines), last])
        titles, *rows = zip(["Column", *names], *lines, ["Scale", *scales], strict=True)
        return draw_table(titles, list(map(Row, rows)))

    def key(self) -> Iterator[str]:
        squares = "squares of the " * (self.model.distance == "euclidean")
        yield f'A row gets the "{self.model.header.target}" of the nearest of these prototypes.'
        yield f"The distance sums the {squares}differences, each divided by its column's scale."
        kinds = set(map(self._kind, self.model.axes))
        if "text" in kinds:
            yield "Unequal categories differ by 1, and a missing one is a category of its own."
        if kinds - {"text"}:
            yield "A missing value is one scale away from any that is present."
        yield "Of prototypes that tie, the first wins."

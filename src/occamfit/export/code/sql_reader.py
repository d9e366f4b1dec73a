"""The steps by which a query gives its stored cells the meanings that they have in occamfit."""

import re
from collections.abc import Iterable, Sequence

from occamfit.export.code.dialects import identifier
from occamfit.export.code.selects import Steps
from occamfit.export.code.spellings import lookalikes
from occamfit.export.code.sql_categories import Categories
from occamfit.export.code.sql_cell import STEPS, SqlCell, gap_texts
from occamfit.export.code.sql_dates import read_date
from occamfit.export.code.sql_numbers import read_number
from occamfit.export.code.sql_writer import SqlWriter
from occamfit.tables.source import written

_WIDTH = 76


def read_cells(sql: SqlWriter, names: Sequence[str]) -> tuple[Steps, dict[str, str]]:
    """The steps, and the constants that they need. The writer has been asked about the columns."""
    dialect, reading = sql.dialect, sql.header.reading
    cells = [SqlCell(name, reading, dialect) for name in names]
    categories = {cell.name: it for cell in cells if (it := _categories(sql, cell))}
    keys = (key for each in categories.values() for key in each.sought())
    ranges = lookalikes(keys, reading) if categories else []
    doubtful = re.compile("|".join(f"[{chr(first)}-{chr(last)}]" for first, last in ranges))
    for cell in cells:
        name = cell.name
        if name in categories:
            value = categories[name].read(doubtful)
            value = _place(sql, name, value) if _levels(sql, name) else value
        elif sql.header.by_name[name].kind == "date":
            value = read_date(cell)
        else:
            value = read_number(cell, sql.thresholds[name], name in sql.in_arithmetic)
        cell.step("as_read", value)

    steps = {
        step: {identifier(it.name): it.steps[step] for it in cells if step in it.steps}
        for step in STEPS
    }
    words = gap_texts(("", *reading.na), reading, dialect)
    gaps = _wrapped(dialect.gap.format(dialect.literal(it)) for it in words)
    constants = {
        name: value.format(gaps=gaps, lookalikes=dialect.any_of(ranges))
        for name, value in dialect.constants.items()
        if any(name in it for it in steps["as_read"].values())
    }
    return {step: it for step, it in steps.items() if it} or {"as_read": {"unused": "0"}}, constants


def _levels(sql: SqlWriter, name: str) -> tuple[str, ...]:
    return sql.header.reading.of(name).levels if name in sql.header.by_name else ()


def _categories(sql: SqlWriter, cell: SqlCell) -> Categories | None:
    header, name = sql.header, cell.name
    if levels := _levels(sql, name):
        return Categories(cell, [[header.reading.key(it)] for it in levels], levels)
    if name not in header.by_name:
        labels = (it for it in header.classes if not isinstance(it, bool))
        return Categories(cell, sql.sets[name], map(written, labels))
    column = header.by_name[name]
    return Categories(cell, sql.sets[name], column.spellings) if column.kind == "text" else None


def _place(sql: SqlWriter, name: str, key: str) -> str:
    """A level's position, as a double so that a scorecard's division is not one of integers."""
    places = {sql.header.reading.key(it): at for at, it in enumerate(_levels(sql, name), start=1)}
    cases = "".join(f"\n      WHEN {sql.literal(it)} THEN {at}" for it, at in places.items())
    return f"CAST(CASE {key}{cases}\n    END AS DOUBLE PRECISION)"


def _wrapped(items: Iterable[str]) -> str:
    lines: list[list[str]] = [[]]
    for item in items:
        if lines[-1] and len(", ".join([*lines[-1], item])) > _WIDTH:
            lines.append([])
        lines[-1].append(item)
    return ",\n      ".join(map(", ".join, lines))

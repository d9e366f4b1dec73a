"""How SQL reads a column of numbers."""

from collections.abc import Iterator, Sequence

import numpy as np

from occamfit.core.conditions import AtMost
from occamfit.export.code.spellings import variants
from occamfit.export.code.sql_cell import Branch, SqlCell, first_of
from occamfit.tables.cells import LARGEST, unit_key

INFINITIES = {
    LARGEST: ("inf", "+inf", "infinity", "+infinity", "∞", "+∞"),
    -LARGEST: ("-inf", "-infinity", "-∞"),
}
_SHORT = 15  # Two numbers of no more characters than this are never neighbouring doubles.


def read_number(cell: SqlCell, thresholds: Sequence[AtMost], in_arithmetic: bool) -> str:
    """A double, or NULL for a gap."""
    dialect, own = cell.dialect, cell.reading.of(cell.name)
    mark = cell.reading.dialect.decimal or own.decimal
    cell.tidy(spaced=bool(mark) or " " in own.unit)
    bare = _bare(cell)
    plain = _plain(cell, bare, mark) if mark else bare
    finite_gaps = [it for it in cell.gap_numbers if abs(it) < LARGEST]

    is_exact = in_arithmetic or any(abs(it.threshold) == LARGEST for it in thresholds)
    branches = [*_infinities(cell, bare, is_exact), *_singles(cell, thresholds, in_arithmetic)]
    typed = cell.unless_among(cell.has_type(dialect.number), finite_gaps)
    branches += (cell.has_type(dialect.is_numeric), typed), *cell.gaps(with_zeros=mark == ",")

    is_number, value = dialect.is_number.format(t=plain), f"CAST({plain} AS DOUBLE PRECISION)"
    if not dialect.regex:
        value = _on_thresholds(cell, plain, value, thresholds)
    if finite_gaps and bare != cell.lower:
        # With a unit or as a limit, a number never marks a gap.
        branches.append((f"{bare} <> {cell.lower} AND {is_number}", value))
    branches.append((is_number, cell.unless_among(value, finite_gaps)))
    if not (dialect.regex or is_exact) and cell.reading.version > 1:
        infinity = f"CAST(REPLACE({bare}, 'inf', '{dialect.infinity}') AS REAL)"
        branches.append((f"LTRIM({bare}, '+-') IN ('inf', 'infinity')", infinity))
    cause = {".": "with a decimal point", ",": "with a decimal comma"}.get(mark or "", "")
    words = "is not a plain number", cause, f"in {own.unit}" * bool(own.unit)
    return first_of(branches, cell.stop_number(" ".join(filter(None, words))))


def as_single(value: float) -> tuple[float, float]:
    """The nearest 4-byte float, as a frame holds it and as a text file shows it."""
    with np.errstate(over="ignore"):
        single = np.float32(value)
    return float(single), float(str(single))


def _bare(cell: SqlCell) -> str:
    """Without the column's unit, and without the sign of a limit."""
    own, dialect, text = cell.reading.of(cell.name), cell.dialect, cell.lower
    if cell.reading.version == 1 or not (own.unit or own.numeric):
        return text
    bare = text
    if own.unit:
        key = unit_key(own.unit)
        forms = *variants(own.unit, cell.reading), own.unit, key, f"{key}s"
        units = {dialect.lower(" ".join(it.split())) for it in forms if unit_key(it) == key}
        ends = (
            (
                f"SUBSTR({text}, LENGTH({text}) - {len(unit) - 1}) = {dialect.literal(unit)}",
                f"RTRIM(SUBSTR({text}, 1, LENGTH({text}) - {len(unit)}), {dialect.spaces})",
            )
            for unit in sorted(units, key=lambda it: (-len(it), it))
        )
        bare = first_of(ends, text)
    return cell.step("as_bare", f"LTRIM({bare}, '<>=≤≥ ')" if own.numeric else bare)


def _plain(cell: SqlCell, text: str, mark: str) -> str:
    """With a decimal point and no groups. NULL if it shows that the file has the other mark."""
    other = "," if mark == "." else "."

    def pointed(number: str) -> str:
        return number if mark == "." else f"REPLACE({number}, ',', '.')"

    branches = [
        (
            cell.dialect.is_grouped.format(t=text, group=group, mark=mark),
            pointed(f"REPLACE({text}, '{group}', '')"),
        )
        for group in (other, " ")
    ]
    branches.append((f"{text} NOT LIKE '%{other}%'", pointed(text)))
    return cell.step("as_plain", first_of(branches, "NULL"))


def _infinities(cell: SqlCell, text: str, is_exact: bool) -> Iterator[Branch]:
    """Otherwise the database's own infinity is on the same side of every threshold."""
    for value, words in INFINITIES.items():
        is_gap = value in cell.gap_numbers or words[0] in cell.gap_keys
        if is_gap or (is_exact and cell.reading.version > 1):
            # Text is the one way to write the largest double briefly, and all read it exactly.
            largest = f"CAST('{value!r}' AS DOUBLE PRECISION)"
            yield f"{text} IN {cell.dialect.listed(words)}", "NULL" if is_gap else largest


def _singles(cell: SqlCell, thresholds: Sequence[AtMost], in_arithmetic: bool) -> Iterator[Branch]:
    """A REAL 0.1 was 0.1 if it came from text, but is 0.10000000149 in a frame."""
    dialect = cell.dialect
    if not dialect.is_single:
        return
    doubtful = {as_single(it)[0] for it in cell.gap_numbers if as_single(it)[0] != it}
    for test in thresholds:
        readings = *as_single(test.threshold), test.threshold
        if len({it <= test.limit for it in readings}) > 1:
            doubtful.add(readings[0])
    wide = f"CAST({cell.stored} AS DOUBLE PRECISION)"
    if in_arithmetic:
        matters = f"{wide} <> CAST({cell.text} AS DOUBLE PRECISION)"
    elif listed := [dialect.double(it) for it in sorted(doubtful) if abs(it) < LARGEST]:
        matters = f"{wide} IN ({', '.join(listed)})"
    else:
        return
    # Unlike AND, a CASE is sure to try the type first.
    is_doubtful = f"CASE WHEN {cell.has_type(dialect.is_single)}\n        THEN {matters} END"
    yield is_doubtful, cell.stop_number("is a 4-byte float, and needs DOUBLE PRECISION to decide")


def _on_thresholds(cell: SqlCell, text: str, value: str, thresholds: Sequence[AtMost]) -> str:
    """SQLite misreads some decimals by one bit, so text that is on a threshold is made exact."""
    numbers = sorted({*(it.threshold for it in thresholds), *cell.gap_numbers})
    exact = {it: cell.dialect.double(it) for it in numbers if len(repr(it)) <= _SHORT}
    cases = "".join(f" WHEN {it!r} THEN {sql}" for it, sql in exact.items() if sql.startswith("("))
    if not cases:
        return value
    return (
        f"COALESCE(CASE WHEN LENGTH({text}) <= {_SHORT} THEN CASE {value}{cases} END END, {value})"
    )

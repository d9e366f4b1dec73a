"""How SQL finds, among categories, the numbers and dates that mark a gap by their value.

It reads a plain number or date, and stops at whatever else might be a listed one.
"""

from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase

from occamfit.core.rounding import shortest
from occamfit.export.code.gap_words import parser_of
from occamfit.export.code.sql_cell import Branch, SqlCell, moment_at
from occamfit.export.code.sql_dates import iso_text
from occamfit.export.code.sql_numbers import INFINITIES
from occamfit.tables.cells import FIRST_MOMENT, LARGEST, LAST_MOMENT
from occamfit.tables.text import MONTH_NUMBERS

_NEVER_NUMBERS = "*[a-df-z/:<>]*", "*[0-9]-[0-9]*"
_DAY = 86_400_000


def gaps_by_value(cell: SqlCell) -> Iterator[Branch]:
    dialect, text = cell.dialect, cell.lower
    doubt = cell.stop("has what may be a number or date that marks a gap")

    def fits(patterns: Iterable[str]) -> str:
        return "(" + "\n          OR ".join(dialect.matches(text, it) for it in patterns) + ")"

    for infinity, words in INFINITIES.items():
        if infinity in cell.gap_numbers:
            yield f"{text} IN {dialect.listed(words)}", "NULL"
    if hints := _number_hints(cell):
        number = f"REPLACE({text}, ',', '.')"
        has_one_reading = f"{number} || 'e' NOT LIKE '%.___e%'"  # Unlike 1.234
        is_plain = f"{dialect.is_number.format(t=number)}\n          AND {has_one_reading}"
        gaps = ", ".join(dialect.double(it) for it in cell.gap_numbers if abs(it) < LARGEST)
        value = f"CAST({number} AS DOUBLE PRECISION)"
        yield f"CASE WHEN {is_plain}\n        THEN {value} END IN ({gaps})", "NULL"
        yield f"{fits(hints)} AND NOT {fits(_NEVER_NUMBERS)}\n        AND NOT ({is_plain})", doubt
    if cell.gap_dates:
        iso, gaps = iso_text(cell), ", ".join(map(dialect.double, cell.gap_dates))
        is_date, value = dialect.is_date.format(t=iso), dialect.milliseconds.format(t=iso)
        yield f"CASE WHEN {is_date}\n        THEN {value} END IN ({gaps})", "NULL"
        yield f"{fits(_date_hints(cell))}\n        AND NOT COALESCE({is_date}, FALSE)", doubt


def looks_like_gap(cell: SqlCell, text: str) -> bool:
    """Whether `gaps_by_value` might stop at this text, though it is no listed number or date."""

    def fits(patterns: Iterable[str]) -> bool:
        return any(fnmatchcase(text.lower(), it) for it in patterns)

    if not (fits(_date_hints(cell)) or (fits(_number_hints(cell)) and not fits(_NEVER_NUMBERS))):
        return False
    numbers, dates = (parser_of(cell.reading, it).readings(text) for it in ("number", "date"))
    return not ({*numbers.values()} & {*cell.gap_numbers} or {*dates.values()} & {*cell.gap_dates})


def _number_hints(cell: SqlCell) -> list[str]:
    """Patterns, one of which any spelling of a listed number fits: its digits, in their order."""
    finite = (it for it in cell.gap_numbers if abs(it) < LARGEST)
    digits = (shortest(it).normalize().as_tuple().digits for it in finite)
    return [f"*{'*'.join(map(str, each))}*" for each in digits]


def _date_hints(cell: SqlCell) -> list[str]:
    """The same for a date: its year, beside its month's name or other digits."""
    hints: list[str] = []
    for gap in cell.gap_dates:
        # A zone may move it to another day.
        for day in map(moment_at, (max(gap - _DAY, FIRST_MOMENT), min(gap + _DAY, LAST_MOMENT))):
            name = min(it for it, number in MONTH_NUMBERS.items() if number == day.month)
            year = f"{day.year % 100:02}"
            hints += f"*{name}*{year}*", f"*{year}[-/.]{name}*"
            hints += f"*[0-9][-/.]*[0-9][-/.]*{year}*", f"*{year}[-/.][0-9]*"
    return list(dict.fromkeys(hints))

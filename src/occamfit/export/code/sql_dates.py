"""How SQL reads a column of dates."""

from occamfit.export.code.sql_cell import SqlCell, first_of
from occamfit.tables.cells import YEARS_FROM, date_order

_TWO, _MARK = "[0-9][0-9]", "[-/.]"
_NEEDS = {
    "dmy": "is neither an ISO date nor one with the day first",
    "mdy": "is neither an ISO date nor one with the month first",
    "ymd": "is not a date with the year first",
    "": "is not an ISO date (store it as DATE, or fit with --date-format)",
}


def read_date(cell: SqlCell) -> str:
    """A double of milliseconds since 1970, or NULL for a gap."""
    cell.tidy(dates=True)
    dialect, text = cell.dialect, iso_text(cell)
    value = cell.unless_among(dialect.milliseconds.format(t=text), cell.gap_dates)
    branches = *cell.gaps(with_zeros=True), (dialect.is_date.format(t=text), value)
    return first_of(branches, cell.stop_number(_NEEDS.get(_order(cell), _NEEDS[""])))


def iso_text(cell: SqlCell) -> str:
    """With the year first, if the model stores an order. No database is left to guess one."""
    order, matches, text = _order(cell), cell.dialect.matches, cell.lower
    if order == "ymd":
        short = matches(text, f"{_TWO}-{_TWO}-{_TWO}*")
        return cell.step(
            "as_plain", first_of([(short, f"{_century(cell, text, 1)} || {text}")], text)
        )
    if order not in ("dmy", "mdy"):
        return text
    # Zeros go before a first field, a second field or an hour that has one digit.
    first = matches(text, f"[0-9]{_MARK}[0-9]*"), f"'0' || {text}"
    text = cell.step("as_bare", first_of([first], text))
    second = f"SUBSTR({text}, 1, 3) || '0' || SUBSTR({text}, 4)"
    padded = first_of([(matches(text, f"{_TWO}{_MARK}[0-9]{_MARK}*"), second)], text)
    hour = f"CASE WHEN {matches(text, '* [0-9]:*')} THEN ' 0' ELSE ' ' END"
    text = cell.step("as_padded", f"REPLACE({padded}, ' ', {hour})")

    month, day = (f"SUBSTR({text}, {1 + 3 * order.index(it)}, 2)" for it in "md")
    rest, start = f"\n          || '-' || {month} || '-' || {day}", f"{_TWO}{_MARK}" * 2
    long = f"SUBSTR({text}, 7, 4){rest} || SUBSTR({text}, 11)"
    short = f"{_century(cell, text, 7)} || SUBSTR({text}, 7, 2){rest} || SUBSTR({text}, 9)"
    years = (matches(text, f"{start}{_TWO * 2}*"), long), (matches(text, f"{start}{_TWO}*"), short)
    return cell.step("as_plain", first_of(years, text))


def _order(cell: SqlCell) -> str:
    return date_order(cell.reading.dialect.date_format or "")


def _century(cell: SqlCell, text: str, at: int) -> str:
    """Of the year whose two digits are at this place."""
    century, year = divmod(cell.reading.dialect.years_from or YEARS_FROM, 100)
    is_early = f"SUBSTR({text}, {at}, 2) >= '{year:02}'"
    return f"CASE WHEN {is_early} THEN '{century:02}' ELSE '{century + 1:02}' END"

"""Every way to read one cell as a number or a date.

A parser returns the cell's value under each convention that can read it, and nothing if none can.
It sees one cell only; `values` chooses where the values differ.
"""

import math
import re
import sys
from datetime import UTC, date, datetime, timedelta

from occamfit.tables.text import LOOKALIKES, MONTH_NUMBERS, looks_typed, text_key

Readings = dict[str, float]

MARKS = (".", ",")
ORDERS = ("dmy", "mdy", "ymd")
EPOCH = datetime(1970, 1, 1)
YEARS_FROM = 1969  # As in strptime
LARGEST = sys.float_info.max
"""What stands for infinity, so that every value is finite."""

_SIGNS_AND_SPACES = str.maketrans("−–－\u00a0\u202f\u2009’", "---   '")
_CURRENCY = "[$€£¥₹₩₽₺₪]"
_NUMBER = re.compile(
    rf"(?P<sign>[+-]?)(?:(?P<currency>{_CURRENCY}) ?(?P<late_sign>[+-]?))?"
    r"(?P<digits>[0-9.,](?:[0-9.,' ]*[0-9.,])?)(?:[eE](?P<exponent>[+-]?[0-9]{1,4}))?"
    rf"(?: ?(?P<unit>%|{_CURRENCY}))?(?P<last_sign>-?)"
)
_DIGITS = {
    mark: re.compile(
        rf"(?P<whole>[0-9]*|[1-9][0-9]{{0,2}}(?P<gap>[{other}' ])[0-9]{{3}}(?:(?P=gap)[0-9]{{3}})*"
        r"|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3})"  # Lakhs and crores
        rf"(?:[{mark}](?P<fraction>[0-9]*))?"
    )
    for mark, other in (MARKS, MARKS[::-1])
}
_USUAL_FRACTION = re.compile(r"-?[0-9]+\.(?:[0-9]{1,2}|[0-9]{4,})")
_CODE = re.compile(r"0[0-9]+(?:\.0+)?")
_FULL_WIDTH = {0xFEE0 + code: code for code in range(0x21, 0x7F)}
_INFINITY = re.compile(r"([+-]?)(?:inf|infinity|∞)", re.IGNORECASE | re.ASCII)
_LIMIT = re.compile(r"\A(?:[<>]=?|[≤≥])\s*")
_MEASUREMENT = re.compile(
    r"([+-]?[0-9.,'\s]{0,30}[0-9](?:[eE][+-]?[0-9]+)?)\s*"
    r"((?:[^\W\d_]|[/°℃℉‰×]|(?<=\s)10[*^])(?:[^\W_]|[/°^*·.%]|\s(?!\d)){0,24})"
)
# The rest of a date or a time, or a fraction or a power such as ½ and ²
_NO_UNIT = re.compile(rf"(?i)[²³¹¼-¾⁰-₉⅐-↉①-⓿]|/\d|/?(?:{'|'.join(MONTH_NUMBERS)}|am|pm)(?![a-z])")

_TIME = re.compile(
    r"(?:t|,? )(?P<hour>[0-9]{1,2}):(?P<minute>[0-9]{2})"
    r"(?::(?P<second>[0-9]{2})(?:[.,](?P<fraction>[0-9]+))?)? ?(?P<half>[ap]m)? ?"
    r"(?:z|utc|(?:utc)?(?P<sign>[+-])(?P<hours>[01][0-9])(?::?(?P<minutes>[0-5][0-9]))?)?\Z"
)
_DAY, _YEAR = "(?P<d>[0-9]{1,2})", "(?P<y>[0-9]{4}|[0-9]{2})"
_CERTAIN_DAYS = [
    re.compile(pattern)
    for pattern in (
        rf"(?P<y>[0-9]{{4}})([-/.])(?P<m>[0-9]{{1,2}}|[a-z]+)\2{_DAY}",
        rf"{_DAY}(?:[-/ ]|\. ?)?(?P<m>[a-z]+)(?:[-/ ]|[.,] ?)?{_YEAR}",
        rf"(?P<m>[a-z]+)\.?[-/ ]{_DAY}(?:[-/ ]|, ?){_YEAR}",
        r"(?P<y>(?:19|20)[0-9]{2})-(?P<m>[0-9]{2})",
        r"(?P<m>[a-z]+)[- ](?P<y>[0-9]{4})",
    )
]
_THREE_FIELDS = re.compile(r"([0-9]{1,2})([-/.])([0-9]{1,2})\2([0-9]{4}|[0-9]{2})")


def is_code(text: str) -> bool:
    """Whether the cell is digits with a leading zero, as postcodes and record numbers are."""
    return _CODE.fullmatch(plainly(text)) is not None


def number_readings(text: str) -> Readings:
    """The value under each decimal mark; infinite where float64 cannot hold it."""
    if _USUAL_FRACTION.fullmatch(text):
        return {".": float(text)}
    text = text.strip().translate(_SIGNS_AND_SPACES)
    bracketed = text.startswith("(") and text.endswith(")")
    found = _NUMBER.fullmatch(text[1:-1] if bracketed else text)
    if not found or not looks_typed(text, 1) or (found["currency"] and found["unit"]):
        return {}
    # Ledgers bracket a negative amount, or put its sign last.
    sign = "-" * bracketed + found["sign"] + (found["late_sign"] or "") + found["last_sign"]
    exponent = int(found["exponent"] or 0) - 2 * (found["unit"] == "%")
    readings = {}
    for mark, pattern in _DIGITS.items():
        digits = pattern.fullmatch(found["digits"])
        if digits and len(sign) <= 1 and (digits["whole"] or digits["fraction"]):
            whole = re.sub("[^0-9]", "", digits["whole"])
            value = float(f"{sign}{whole}.{digits['fraction'] or ''}e{exponent}")
            is_integer = digits["fraction"] is None and not found["exponent"] and not exponent
            inexact = is_integer and f"{abs(value):.0f}".lstrip("0") != whole.lstrip("0")
            readings[mark] = math.inf if inexact else value
    return readings


def plainly(text: str) -> str:
    """With ASCII in place of full-width digits and typographers' dashes."""
    return (text if text.isascii() else text.translate(_FULL_WIDTH).translate(LOOKALIKES)).strip()


def without_limit(text: str) -> str:
    """From a detection limit such as "<5", the number."""
    return _LIMIT.sub("", plainly(text))


def split_unit(text: str) -> tuple[str, str]:
    """From "162 mg", the number and the unit. Any other cell has an empty unit."""
    found = _MEASUREMENT.fullmatch(text := plainly(text))
    if not found or number_readings(text) or _NO_UNIT.match(found[2]):
        return text, ""
    # The code of a certificate counts on this.
    return (found[1], found[2]) if looks_typed(text_key(text, False)) else (text, "")


def symbol_in(text: str) -> str:
    """Its sign of a percentage or a currency, if any."""
    found = re.search(f"%|{_CURRENCY}", text)
    return found[0] if found else ""


def unit_key(unit: str) -> str:
    """The form in which "Days" and "day" are equal, but "ms" and "m" are not."""
    key = text_key(unit, keep_case=False).replace("μ", "u")
    return key.removesuffix("s") if len(key) > 3 and key.isalpha() else key


def measurement_readings(text: str, unit: str | None, limits: bool) -> Readings:
    """A number as format version 2 reads it: bare, infinite, or in this unit. None allows any."""
    text = without_limit(text) if limits else plainly(text)
    if readings := number_readings(text):
        return {} if unit and symbol_in(text) else readings
    if infinity := _INFINITY.fullmatch(text):
        return dict.fromkeys(MARKS, -LARGEST if infinity[1] == "-" else LARGEST)
    number, own = split_unit(text)
    is_allowed = own and (unit is None or unit_key(own) == unit_key(unit))
    return number_readings(number) if is_allowed else {}


def date_readings(text: str, years_from: int = YEARS_FROM) -> Readings:
    """The milliseconds since 1970 under each order of day, month and year."""
    if len(text.strip()) < len("1/2/24") or not looks_typed(text, 1):
        return {}
    text = " ".join(text.lower().split())
    time = _TIME.search(text)
    clock = _clock(time) if time else 0
    if clock is None:
        return {}
    readings = {}
    for order, fields in _day_fields(text[: time.start()] if time else text).items():
        midnight = _midnight(fields["y"], fields["m"], fields.get("d", "1"), years_from)
        if midnight is not None and FIRST_MOMENT <= midnight + clock <= LAST_MOMENT:
            readings[order] = midnight + clock
    return readings


def date_order(date_format: str) -> str:
    """The order of the fields in "dmy", "DD/MM/YYYY" or "%d/%m/%Y %H:%M"."""
    return "".join(dict.fromkeys(re.findall("[dmy]", date_format.lower().replace("%b", "m"))))


def milliseconds(moment: date) -> float:
    if not isinstance(moment, datetime):
        moment = datetime(moment.year, moment.month, moment.day)
    epoch = EPOCH if moment.utcoffset() is None else EPOCH.replace(tzinfo=UTC)
    return float((moment - epoch) // timedelta(milliseconds=1))


FIRST_MOMENT, LAST_MOMENT = milliseconds(datetime.min), milliseconds(datetime.max)


def _day_fields(text: str) -> dict[str, dict[str, str]]:
    for pattern in _CERTAIN_DAYS:
        if found := pattern.fullmatch(text):
            return dict.fromkeys(ORDERS, found.groupdict())
    found = _THREE_FIELDS.fullmatch(text)
    # With dots, anything shorter than 01.02.24 or 1.2.2024 is more likely a version.
    if not found or (found[2] == "." and len(text) < 8):
        return {}
    may_start_with_year = found[2] == "-" and len(found[1]) == len(found[4]) == 2
    return {
        order: dict(zip(order, found.group(1, 3, 4), strict=True))
        for order in ORDERS
        if order != "ymd" or may_start_with_year
    }


def _midnight(year: str, month: str, day: str, years_from: int) -> float | None:
    whole_year = int(year) if len(year) == 4 else years_from + (int(year) - years_from) % 100
    try:
        number = MONTH_NUMBERS.get(month) or int(month)
        return milliseconds(date(whole_year, number, int(day)))
    except ValueError:
        return None


def _clock(time: re.Match[str]) -> int | None:
    hour, minute, second = int(time["hour"]), int(time["minute"]), int(time["second"] or 0)
    if hour > (12 if time["half"] else 23) or minute > 59 or second > 59:
        return None
    if time["half"]:
        hour = hour % 12 + 12 * (time["half"] == "pm")
    zone = 60 * int(time["hours"] or 0) + int(time["minutes"] or 0)
    minutes = 60 * hour + minute + (zone if time["sign"] == "-" else -zone)
    return 1000 * (60 * minutes + second) + int((time["fraction"] or "")[:3].ljust(3, "0"))

"""One stored cell in SQL: its tidied text, whether that marks a gap, and how to stop at it."""

import re
from collections.abc import Collection, Iterable, Iterator
from datetime import datetime, timedelta

from occamfit.export.code.dialects import SqlDialect, identifier
from occamfit.export.code.gap_words import gap_values, parser_of
from occamfit.export.code.spellings import SPACES, variants
from occamfit.tables.cells import EPOCH
from occamfit.tables.reading import Reading
from occamfit.tables.source import gap_keys, quoted

STEPS = ("as_text", "as_bare", "as_padded", "as_plain", "as_read")
Branch = tuple[str, str]
"""A test, and the value where it is the first that holds."""

_WHOLE = re.compile("-?[0-9]+")
_ROOM = 90  # For a test and its value on one line
_DAY_FORMATS = ("%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%Y")


class SqlCell:
    def __init__(self, name: str, reading: Reading, dialect: SqlDialect) -> None:
        self.name, self.reading, self.dialect = name, reading, dialect
        self.stored = stored(name)
        self.text = f"as_text.{identifier(name)}"
        """Trimmed, and in lower case unless the model keeps case. `tidy` defines it."""
        self.lower = f"LOWER({self.text})" if reading.keep_case else self.text
        self.collapses = False
        self.steps: dict[str, str] = {}
        self.gap_keys = gap_keys(reading, name)
        self.gap_numbers = gap_values(reading, reading.gap_words(name), "number")
        self.gap_dates = gap_values(reading, reading.gap_words(name), "date")

    def step(self, step: str, value: str) -> str:
        """Gives the value a name, for the later of `STEPS`."""
        self.steps[step] = value
        return f"{step}.{identifier(self.name)}"

    def tidy(self, keys: Collection[str] = (), spaced: bool = False, dates: bool = False) -> None:
        """Does no more than it takes to match these keys. A `spaced` cell has spaces inside."""
        dialect = self.dialect
        text = (dialect.iso_text if dates else dialect.text).format(x=self.stored)
        self.collapses = spaced or any(" " in key for key in (*keys, *self.gap_keys))
        if self.collapses and self.reading.version > 1:
            text = f"TRIM({dialect.collapsed.format(t=text)})"
        else:
            text = f"TRIM({text}, {dialect.spaces})"
        if keys and dialect.lowers_unicode and not self.reading.keep_case:
            text = f"REPLACE({text}, 'İ', {dialect.literal('İ'.lower())})"  # Or it would be i
        self.step("as_text", text if self.reading.keep_case else f"LOWER({text})")

    def has_type(self, template: str) -> str:
        return template.format(x=self.stored)

    def gaps(self, with_zeros: bool) -> Iterator[Branch]:
        """By their words. `with_zeros` takes 99.00 for the word 99, as a key does."""
        words = self.reading.of(self.name).na
        test = self.dialect.is_gap.format(t=self.text)
        if own := gap_texts((*words, *self._gap_days()), self.reading, self.dialect):
            test += f" OR {self.text} IN {self.dialect.listed(own)}"
        if with_zeros and (whole := self.is_whole_with_zeros(self.gap_keys)):
            test += f" OR {whole}"
        yield test, "NULL"

    def is_whole_with_zeros(self, keys: Iterable[str]) -> str:
        """A test for one of the whole numbers among the keys, if there are any."""
        starts = [f"{key}." for key in sorted(keys) if _WHOLE.fullmatch(key)]
        listed = self.dialect.listed(starts)
        return f"({self.text} LIKE '%0' AND RTRIM({self.text}, '0') IN {listed})" * bool(starts)

    def stop(self, cause: str, type: str = "TEXT") -> str:
        """It stands where a value of this type would, and is NULL if the cell is."""
        message = self.dialect.literal(f"Column {quoted(self.name)} {cause}: ")
        return self.dialect.failure.format(message=f"{message} || {self.stored}", type=type)

    def stop_number(self, cause: str) -> str:
        return self.stop(cause, "DOUBLE PRECISION")

    def unless_among(self, value: str, gaps: Iterable[float]) -> str:
        for gap in gaps:
            value = f"NULLIF({value}, {self.dialect.double(gap)})"
        return value

    def _gap_days(self) -> Iterator[str]:
        """Usual spellings that can mean only a listed date, though the model stores no order."""
        parser = parser_of(self.reading, "date")
        for gap in () if parser.stored else self.gap_dates:
            spellings = map(moment_at(gap).strftime, _DAY_FORMATS)
            yield from (it for it in spellings if set(parser.readings(it).values()) == {gap})


def stored(name: str) -> str:
    # Unqualified, a name that SQLite does not find would pass for a string.
    return f"stored.{identifier(name)}"


def tidied(text: str, reading: Reading, dialect: SqlDialect, collapses: bool = True) -> str:
    """What `SqlCell.text` is for this cell."""
    if collapses and reading.version > 1:
        text = re.sub(f"[{SPACES}]+", " ", text)
    return (text if reading.keep_case else dialect.lower(text)).strip(SPACES)


def gap_texts(words: Iterable[str], reading: Reading, dialect: SqlDialect) -> list[str]:
    texts = (tidied(it, reading, dialect) for word in words for it in variants(word, reading))
    return list(dict.fromkeys(texts))


def first_of(branches: Iterable[Branch], otherwise: str) -> str:
    lines = "".join(f"\n      WHEN {test}{_then(test, value)}" for test, value in branches)
    return f"CASE{lines}\n      ELSE {otherwise}\n    END"


def moment_at(milliseconds: float) -> datetime:
    return EPOCH + timedelta(milliseconds=milliseconds)


def _then(test: str, value: str) -> str:
    is_long = len(test) + len(value) > _ROOM and value != "NULL"
    return f"\n        THEN {value}" if is_long else f" THEN {value}"

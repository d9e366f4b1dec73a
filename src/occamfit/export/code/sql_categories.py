"""How SQL reads a column of categories, ordered levels or labels."""

import re
import string
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import TypeVar

from occamfit.export.code.gap_words import parser_of
from occamfit.export.code.spellings import any_case, variants
from occamfit.export.code.sql_cell import Branch, SqlCell, first_of, tidied
from occamfit.export.code.sql_gaps import gaps_by_value, looks_like_gap
from occamfit.export.code.sql_numbers import as_single
from occamfit.tables.cells import LARGEST, ORDERS
from occamfit.tables.text import TRUE_AND_FALSE

Value = TypeVar("Value", float, bool)
Meanings = Mapping[Value, Sequence[str | None]]
"""For a typed value, the keys that a loader may have made it from. None is a gap."""

_OTHER = "' other'"  # No key starts with a space.
_DIGITS = re.compile(r"[+-]?(?:[0-9.,]+(?:e[+-]?[0-9]+)?|inf|infinity)", re.IGNORECASE)
_TRUTHS = {word: word == true for true, false in TRUE_AND_FALSE for word in (true, false)}
_EXACT_WHOLE, _MOST_WITH_VARIANTS = 1e15, 100


class Categories:
    """Gives a cell's key if the model names it, NULL for a gap, and otherwise some other text."""

    def __init__(self, cell: SqlCell, sets: Sequence[Collection[str]], seen: Iterable[str]) -> None:
        """The model asks only whether a key is in one of the `sets`. It has `seen` some cells."""
        self.cell, self.dialect, self.reading = cell, cell.dialect, cell.reading
        self._sets_of: defaultdict[str | None, tuple[int, ...]] = defaultdict(tuple, {None: (-1,)})
        for at, keys in enumerate(sets):
            for key in keys:
                self._sets_of[key] += (at,)
        named = sorted({key for keys in sets for key in keys})
        self.keys = {*named, *cell.gap_keys}
        """Those that a cell must not have unnoticed."""
        self._key_of = {text: self.reading.key(text) for text in seen}
        self._key_of |= {key: key for key in sorted({*named} - {*self._key_of.values()})}
        self._key_of |= {it: self.reading.key(it) for it in self.reading.gap_words(cell.name)}

    def sought(self) -> Iterator[str]:
        """Texts that have every run of characters in which a lookalike could matter."""
        for key in self.keys:
            yield f"{key}.000" if key.lstrip("-").isdecimal() else key
        if self.cell.gap_numbers or self.cell.gap_dates:
            yield from string.printable

    def read(self, lookalikes: re.Pattern[str]) -> str:
        cell, moments = self.cell, self._answers(self._moments())
        cell.tidy(self.keys, dates=bool(moments))
        branches = [*self._booleans(), *self._numbers()]
        if moments:
            is_date = self.dialect.is_date.format(t=cell.lower)
            test = f"{cell.has_type(self.dialect.is_moment)} AND {is_date}"
            value = self.dialect.milliseconds.format(t=cell.lower)
            branches.append((test, self._look_up(value, moments)))
        branches += *cell.gaps(with_zeros=True), *self._spellings(lookalikes)
        doubt = cell.stop("has a character that may hide a known value")
        branches.append((self.dialect.has_lookalike.format(t=cell.text), doubt))
        branches += *gaps_by_value(cell), *self._other_cases()
        if whole := cell.is_whole_with_zeros(self.keys - cell.gap_keys):
            branches.append((whole, f"RTRIM(RTRIM({cell.text}, '0'), '.')"))
        return first_of(branches, cell.text)

    def _meaning(self, key: str) -> str | None:
        return None if key in self.cell.gap_keys else key

    def _answer(self, key: str | None) -> str:
        return "NULL" if key is None or key in self.cell.gap_keys else self.dialect.literal(key)

    # A typed column has lost its cells' spellings, so these go by value.

    def _answers(self, meanings: Meanings[Value]) -> dict[Value, str]:
        """For the values that matter to the model."""
        answers = {}
        for value, keys in sorted(meanings.items()):
            ways = {self._sets_of[key] for key in keys}
            if len(ways) > 1:
                answers[value] = self.cell.stop("must be text, to tell apart the spellings of")
            elif ways != {()}:
                answers[value] = self._answer(keys[0])
        return answers

    def _look_up(self, value: str, answers: Mapping[float, str]) -> str:
        def number(it: float) -> str:
            sign = "-" * (it < 0)
            return sign + self.dialect.infinity if abs(it) >= LARGEST else self.dialect.double(it)

        cases = "".join(f"\n          WHEN {number(it)} THEN {to}" for it, to in answers.items())
        return f"CASE {value}{cases}\n          ELSE {_OTHER} END"

    def _truths(self) -> Meanings[bool]:
        meanings = defaultdict(list)
        for key in self._key_of.values():
            if key.lower() in _TRUTHS:
                meanings[_TRUTHS[key.lower()]].append(self._meaning(key))
        return meanings

    def _booleans(self) -> Iterator[Branch]:
        if is_boolean := self.cell.has_type(self.dialect.is_boolean):
            for truth, answer in self._answers(self._truths()).items():
                yield f"{is_boolean} AND {self.cell.text} = '{str(truth).lower()}'", answer

    def _numbers(self) -> Iterator[Branch]:
        cell, dialect, parser = self.cell, self.dialect, parser_of(self.reading, "number")
        meanings: defaultdict[float, list[str | None]] = defaultdict(list)
        for text, key in self._key_of.items():
            if _DIGITS.fullmatch(text := text.strip()):
                readings = parser.readings(text)
                values = [readings[parser.stored]] if parser.stored in readings else []
                try:
                    values.append(min(max(float(text), -LARGEST), LARGEST))
                except ValueError:
                    values = values or list(readings.values())
                for number in values:
                    meanings[number].append(self._meaning(key))
        if not dialect.is_boolean:
            for truth, keys in self._truths().items():
                meanings[float(truth)] += keys
        meanings |= {gap: [None] for gap in cell.gap_numbers}

        is_numeric = cell.has_type(dialect.is_numeric)
        if dialect.is_single and (self.reading.keep_case or "nan" not in cell.gap_keys):
            yield f"{is_numeric} AND {cell.lower} = 'nan'", "NULL"
        if not (answers := self._answers(meanings)):
            return
        # In PostgreSQL only text can be cast, whatever the type.
        value = f"CAST({cell.text} AS DOUBLE PRECISION)" if dialect.is_single else cell.stored
        singles: defaultdict[float, list[str | None]] = defaultdict(list)
        for number, keys in meanings.items():
            singles[as_single(number)[1]] += keys
        if dialect.is_single:
            is_numeric += f" AND {cell.lower} <> 'nan'"
            if (rounded := self._answers(singles)) != answers:
                test = f"{cell.has_type(dialect.is_single)} AND {cell.lower} <> 'nan'"
                yield test, self._look_up(value, rounded)
        if any(_EXACT_WHOLE <= abs(it) < LARGEST for it in answers):
            # A double would merge long whole numbers, which their text tells apart.
            long = dialect.matches(f"LTRIM({cell.text}, '-')", "[0-9]" * 16 + "*")
            is_numeric += f" AND NOT ({long})"
        yield is_numeric, self._look_up(value, answers)

    def _moments(self) -> Meanings[float]:
        parser = parser_of(self.reading, "date")
        dates = [(parser.readings(text), key) for text, key in self._key_of.items()]
        orders = set(ORDERS).intersection(*(readings for readings, _ in dates if readings))
        meanings: defaultdict[float, list[str | None]] = defaultdict(list)
        for readings, key in dates:
            allowed = {parser.stored} if parser.stored in orders else orders or ORDERS
            values = {value for order, value in readings.items() if order in allowed}
            for value in values:
                # With two readings, it may as well be a category that the model never saw.
                meanings[value] += self._meaning(key), *[_OTHER] * (len(values) > 1)
        return meanings | {gap: [None] for gap in self.cell.gap_dates}

    # The rest is for text.

    def _spellings(self, lookalikes: re.Pattern[str]) -> Iterator[Branch]:
        """The known cells that the tests below would stop at, or miss."""
        texts: defaultdict[str, list[str]] = defaultdict(list)
        is_small = len(self._key_of) <= _MOST_WITH_VARIANTS
        for cell, key in self._key_of.items():
            is_named = key in self.keys
            for form in variants(cell, self.reading) if is_named or is_small else [cell]:
                text = tidied(form, self.reading, self.dialect, self.cell.collapses)
                if lookalikes.search(text) or looks_like_gap(self.cell, text):
                    texts[self._answer(key) if is_named else _OTHER].append(text)
        for answer, listed in texts.items():
            yield f"{self.cell.text} IN {self.dialect.listed(listed)}", answer

    def _other_cases(self) -> Iterator[Branch]:
        for key in sorted(self.keys):
            if pattern := any_case(key, self.reading):
                yield self.dialect.matches(self.cell.text, pattern), self._answer(key)

"""The parts of a prediction in SQL, and how a stored cell gets the meaning it has in occamfit."""

import re
from collections.abc import Collection, Iterable

from occamfit.core.header import Header
from occamfit.export.code.dialects import SqlDialect, identifier
from occamfit.export.code.writer import Cases, CodeWriter, Sum
from occamfit.tables.source import gap_keys
from occamfit.tables.text import TRUE_AND_FALSE, Label

# Loaders turn columns of these words into booleans.
_WHOLE = re.compile("-?[0-9]+")
_DECIMAL = re.compile(r"-?[0-9]+(\.[0-9]+)?")


class SqlWriter(CodeWriter):
    def __init__(self, header: Header, dialect: SqlDialect) -> None:
        super().__init__(header)
        self.dialect = dialect

    def literal(self, value: Label) -> str:
        return self.dialect.literal(value)

    def number(self, value: float) -> str:
        return self.dialect.double(value)

    def cell(self, name: str) -> str:
        return f"as_read.{identifier(name)}"

    def among(self, name: str, keys: Iterable[str], answer: bool) -> str:
        seen: list[str] = []
        for key in keys:
            seen += self.header.spellings(name, key)
            seen += _forms(key) if _WHOLE.fullmatch(key) else ()
        listed = _listed(self.literal(cell.strip(" ")) for cell in seen)
        return f"{'IN' if answer else 'NOT IN'} {listed}"

    def branch(self, cell: str, test: str, with_gaps: bool, remark: str) -> str:
        if not test:
            return f"WHEN {cell} {'IS NULL' if with_gaps else 'IS NOT NULL'} THEN"
        test += f" /* {remark} */" if remark else ""
        test += f" OR {cell} IS NULL" if with_gaps else ""
        return f"WHEN {cell} {test} THEN"

    def branch_on(self, test: str) -> str:
        return f"WHEN {test} THEN"

    def first_of(self, cases: Cases, otherwise: str) -> list[str]:
        lines: list[str] = []
        for when, (first, *rest) in cases:
            lines += f"  {when} {first}", *(f"  {line}" for line in rest)
        return ["CASE", *lines, f"  ELSE {otherwise}", "END"] if cases else [otherwise]

    def total_of(self, lines: Sum) -> list[str]:
        cases = (" ".join(f"{when} {points}" for when in whens) for whens, points in lines)
        return ["0", *(f"+ CASE {case} ELSE 0 END" for case in cases)]

    def read(self, name: str) -> str:
        """A double for a number or a date's milliseconds, trimmed text for a category, or NULL."""
        column, x = self.header.by_name[name], stored(name)
        if column.kind == "text":
            value = self._text(x, column.spellings)
        elif column.kind == "date":
            value = self.dialect.milliseconds.format(x=x)
        else:
            value = self.dialect.number.format(x=x)
            for number in self.gap_numbers:
                value = f"NULLIF({value}, {self.number(number)})"
        return self._unless_gap(x, value, is_number=column.kind == "number")

    def read_target(self) -> str:
        """As text that `label_spellings` can match."""
        x = stored(self.header.target)
        text = self._text(x, [str(label) for label in self.header.classes])
        return self._unless_gap(x, self._folded(text))

    def label_spellings(self, label: Label) -> str:
        written = [label.strip()] if isinstance(label, str) else []
        return self._folded_list([*written, *_forms(self.header.key(label))])

    def _text(self, x: str, spellings: Collection[str]) -> str:
        text = _trimmed(x)
        keys = {self.header.key(cell): cell.strip(" ") for cell in reversed(list(spellings))}
        lower = {key.lower(): cell for key, cell in keys.items()}
        for words in TRUE_AND_FALSE:
            if lower and lower.keys() <= set(words):
                true, false = (self.literal(lower.get(word, word)) for word in words)
                return (
                    f"CASE WHEN NOT ({self.dialect.is_boolean.format(x=x)}) THEN {text} "
                    f"WHEN {text} IN ('true', '1') THEN {true} ELSE {false} END"
                )
        return text

    def _unless_gap(self, x: str, value: str, is_number: bool = False) -> str:
        keys = sorted(gap_keys(self.header.reading, ""))
        written = [word.strip() for word in self.header.reading.na]
        words = [*(form for key in keys for form in _forms(key)), *written]
        # As text SQLite would round a number to 15 digits, and take its neighbours for gaps too.
        gaps = self._folded_list(it for it in words if not (is_number and _DECIMAL.fullmatch(it)))
        return f"CASE WHEN {self._folded(_trimmed(x))} NOT IN {gaps}\n      THEN {value} END"

    def _folded(self, text: str) -> str:
        return text if self.header.reading.keep_case else f"LOWER({text})"

    def _folded_list(self, words: Iterable[str]) -> str:
        """Beyond ASCII each database has its own idea of lower case, so it is left to apply it."""
        if self.header.reading.keep_case:
            return _listed(map(self.literal, words))
        return _listed(
            self.literal(word.lower()) if word.isascii() else self._folded(self.literal(word))
            for word in words
        )


def stored(name: str) -> str:
    # Unqualified, a name that SQLite does not find would pass for a string.
    return f"stored.{identifier(name)}"


def _forms(key: str) -> tuple[str, ...]:
    """A whole number gains ".0" in a column of floats."""
    return (key, f"{key}.0") if _WHOLE.fullmatch(key) else (key,)


def _trimmed(x: str) -> str:
    return f"TRIM(CAST({x} AS TEXT))"


def _listed(items: Iterable[str]) -> str:
    return f"({', '.join(dict.fromkeys(items))})"

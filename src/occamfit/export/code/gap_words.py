"""What a model's words for a gap stand for, as the reader works it out."""

from collections.abc import Iterable, Iterator, Sequence

from occamfit.tables.reading import Reading
from occamfit.tables.source import Source, Unparsed
from occamfit.tables.table import Kind
from occamfit.tables.values import ValueParser


class _NoTable(Source):
    """An export has no flags of its own, and no cells to settle a reading."""

    names, rows = (), 0

    def load(self, positions: Sequence[int], numeric: bool) -> Iterator[Unparsed]:
        return iter(())


def parser_of(reading: Reading, kind: Kind) -> ValueParser:
    return ValueParser(_NoTable(), kind, reading)


def gap_values(reading: Reading, words: Iterable[str], kind: Kind) -> list[float]:
    """The numbers, or the dates in milliseconds, that are gaps however they are written."""
    return sorted(parser_of(reading, kind).values_of(words))

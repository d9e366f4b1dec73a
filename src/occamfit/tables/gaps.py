"""Which cells are gaps. Certificates need the answer to be the same whatever a column's kind."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from occamfit.arrays import Floats, Mask
from occamfit.tables.reading import USUAL_GAPS, Reading
from occamfit.tables.source import Factorized, gap_keys, quoted, written
from occamfit.tables.table import Kind
from occamfit.tables.text import plural, some_of
from occamfit.tables.values import ValueParser

_MOST_NAMED = 5


class GapFinder:
    def __init__(self, reading: Reading, parsers: Mapping[Kind, ValueParser]) -> None:
        self._reading, self._parsers = reading, parsers
        self._known: dict[tuple[str, ...], tuple[frozenset[str], dict[Kind, set[float]]]] = {}
        self._usual = {reading.key(word): word for word in USUAL_GAPS}
        self.words: defaultdict[str, Counter[str]] = defaultdict(Counter)
        """For each column, the words that were gaps, with their counts."""
        self._by_value: Counter[str] = Counter()
        self._no_longer: dict[str, str] = {}

    def among_cells(self, cells: Factorized, keys: list[str], name: str, at: int | None) -> Mask:
        """For each distinct cell, whether it is a gap or no row holds it."""
        words, values = self._listed(name)
        counts = cells.counts()
        gaps = np.array([key in words for key in keys], dtype=bool)
        for kind, listed in values.items():
            for cell in np.flatnonzero(counts).tolist() if listed else ():
                if self._parsers[kind].is_among(cells.distinct[cell], listed, at):
                    gaps[cell] = True
                    self._by_value[name] += int(counts[cell])
        for cell in np.flatnonzero(gaps & (counts > 0)).tolist():
            if keys[cell]:
                self.words[name][written(cells.distinct[cell]).strip()] += int(counts[cell])
        if unlisted := self._usual.keys() - words:
            present = (key for key, count in zip(keys, counts, strict=True) if count)
            if found := unlisted.intersection(present):
                self._no_longer[name] = self._usual[min(found)]
        return np.asarray(gaps | (counts == 0))

    def emptied(self, values: Floats, kind: Kind, name: str) -> NDArray[Any]:
        """With NaN in place of each listed number or date."""
        if not (listed := self._listed(name)[1][kind]):
            return values
        gaps = np.isin(values, list(listed))
        if gaps.any():
            self._by_value[name] = int(gaps.sum())
        return np.where(gaps, np.nan, values)

    def notices(self, names: Iterable[str]) -> Iterator[str]:
        """What the user's flags changed in these columns."""
        for name in names:
            listed = self._reading.of(name).na
            met = set(map(self._reading.key, self.words[name]))
            if (
                listed
                and name not in self._by_value
                and met.isdisjoint(map(self._reading.key, listed))
            ):
                yield (
                    f"No cell of {quoted(name)} is {quoted(listed[0])}, so --also-na changes "
                    "nothing there. Give one word a flag, as `occamfit inspect` shows it."
                )
        has_values = any(parser.values_of(self._reading.na) for parser in self._parsers.values())
        if has_values and not self._by_value:
            yield "No cell has a number or date that you listed as a gap."
        counts = [
            f"{quoted(name)} ({plural(count, 'cell')})" for name, count in self._by_value.items()
        ]
        if counts:
            yield (
                f"A number or date that you listed is a gap in {some_of(counts, _MOST_NAMED)}. "
                "--also-na COLUMN=WORD lists one for a single column."
            )
        kept = [f"{quoted(word)} in {quoted(name)}" for name, word in self._no_longer.items()]
        if kept:
            yield (
                f"--na replaces the usual words for a gap, so this is now a value: "
                f"{some_of(kept, _MOST_NAMED)}. --also-na adds a word and keeps the usual ones."
            )

    def _listed(self, name: str) -> tuple[frozenset[str], dict[Kind, set[float]]]:
        words = self._reading.gap_words(name)
        if words not in self._known:
            values = {kind: parser.values_of(words) for kind, parser in self._parsers.items()}
            self._known[words] = gap_keys(self._reading, name), values
        return self._known[words]

"""Row hashes, and the fingerprint built on them. docs/format.md specifies both."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from occamfit.arrays import Floats, Indices, read_only
from occamfit.core.header import Header
from occamfit.tables.table import Column, Table
from occamfit.tables.text import name_order

Hashes = NDArray[np.uint64]

GOLDEN = np.uint64(0x9E3779B97F4A7C15)
SKETCH_SIZES = {1: 128, 2: 512}
"""By the version of the reading."""
_GAP = np.uint64(0xFFFFFFFFFFFFFFFF)
# Few enough rows that a block of a row-major array stays in the processor's cache.
_BLOCK = 8192
_HASHED: WeakKeyDictionary[Table, dict[object, Hashes]] = WeakKeyDictionary()


@dataclass(frozen=True)
class Fingerprint:
    """Tells tables apart by their typed cells, whatever their row order or file format."""

    rows: int
    total: int
    sketch: tuple[int, ...]
    """The smallest distinct row hashes: a sample of rows that any overlapping table shares."""
    sketch_size: int = SKETCH_SIZES[1]

    @classmethod
    def of(cls, header: Header, table: Table) -> "Fingerprint":
        hashes, size = row_hashes(header, table), SKETCH_SIZES[header.reading.version]
        # Sorting only the small hashes is enough unless rows repeat a great deal.
        small = np.unique(hashes[lowest(hashes, 8 * size)])
        sketch = (small if len(small) >= size else np.unique(hashes))[:size]
        return cls(len(hashes), int(hashes.sum()), tuple(sketch.tolist()), size)

    def __add__(self, other: "Fingerprint") -> "Fingerprint":
        sketch = tuple(sorted({*self.sketch, *other.sketch})[: self.sketch_size])
        total = (self.total + other.total) % 2**64
        return Fingerprint(self.rows + other.rows, total, sketch, self.sketch_size)

    def samples(self, other: "Fingerprint") -> tuple[set[int], set[int]]:
        """Each table's distinct hashes, over the range in which both sketches are complete."""
        ends = [it.sketch[-1] for it in (self, other) if len(it.sketch) == it.sketch_size]
        ceiling = min(ends, default=2**64)
        ours, theirs = ({word for word in it.sketch if word <= ceiling} for it in (self, other))
        return ours, theirs


def lowest(hashes: Hashes, about: int) -> Indices:
    """The rows with the lowest hashes, in that order. Equal hashes are all in or all out."""
    ceiling = min(2**64 * about // max(len(hashes), 1), 2**64 - 1)
    rows = np.flatnonzero(hashes <= np.uint64(ceiling))
    return rows[np.argsort(hashes[rows])]


def mix(hashes: Hashes) -> Hashes:
    """The output function of SplitMix64 (Steele, Lea and Flood, 2014), in place."""
    hashes ^= hashes >> np.uint64(30)
    hashes *= np.uint64(0xBF58476D1CE4E5B9)
    hashes ^= hashes >> np.uint64(27)
    hashes *= np.uint64(0x94D049BB133111EB)
    hashes ^= hashes >> np.uint64(31)
    return hashes


def row_hashes(header: Header, table: Table) -> Hashes:
    """Read-only. A fit asks several times, so they are kept for as long as the table lives."""
    names = list(header.by_name)
    if header.reading.version > 1:
        names.sort(key=name_order)
    recipe = tuple(names), header.reading.keep_case, header.reading.version
    known = _HASHED.setdefault(table, {})
    if recipe not in known:
        known[recipe] = read_only(_hash_rows(header, names, table))
    return known[recipe]


def _hash_rows(header: Header, names: list[str], table: Table) -> Hashes:
    columns = [table.by_name[name] for name in names]
    words = [key_words(column.categories) if column.kind == "text" else None for column in columns]
    hashes = key_words(map(header.key, table.labels.classes))[table.labels.codes]
    for start in range(0, table.rows, _BLOCK):
        block = hashes[start : start + _BLOCK]
        for column, word_of_code in zip(columns, words, strict=True):
            cells = column.values[start : start + _BLOCK]
            block += GOLDEN
            mix(block)
            block ^= _number_words(cells) if word_of_code is None else word_of_code[cells]
    return mix(hashes)


def group_hashes(group: Column) -> Hashes:
    hashes: Hashes = key_words(group.categories)[group.values]
    return hashes


def key_words(keys: Iterable[str]) -> Hashes:
    """A word for each key, and a last one where the code for a gap lands."""
    digests = b"".join(
        hashlib.sha256(key.encode(errors="surrogatepass")).digest()[:8] for key in keys
    )
    return np.append(np.frombuffer(digests, dtype=">u8").astype(np.uint64), _GAP)


def _number_words(cells: Floats) -> Hashes:
    numbers = cells + 0.0  # A copy in which -0.0 is 0.0.
    words = numbers.view(np.uint64)
    words[np.isnan(numbers)] = _GAP
    return words

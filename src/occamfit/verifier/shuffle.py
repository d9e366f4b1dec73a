"""Row hashes, and the shuffle that picks the counted rows. Arithmetic wraps at 2^64."""

import hashlib
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from occamfit.tables.table import Column, Table
from occamfit.verifier.document import Json, Metadata

Words = NDArray[np.uint64]
Roles = NDArray[np.int8]

LEFT_OUT, FITTING, COUNTED = range(3)

_G = np.uint64(0x9E3779B97F4A7C15)
_GAP = np.uint64(2**64 - 1)


def _mix(z: Words) -> Words:
    z = z.copy()
    z ^= z >> 30
    z *= 0xBF58476D1CE4E5B9
    z ^= z >> 27
    z *= 0x94D049BB133111EB
    z ^= z >> 31
    return z


def _text_words(keys: Iterable[str]) -> Words:
    texts = (key.encode(errors="surrogatepass") for key in keys)
    starts = b"".join(hashlib.sha256(text).digest()[:8] for text in texts)
    return np.frombuffer(starts, dtype=">u8").astype(np.uint64)


def words(column: Column) -> Words:
    if column.kind == "text":
        # A gap's code is -1, which picks the last entry.
        lookup: Words = np.append(_text_words(column.categories), _GAP)
        return lookup.take(column.values.astype(np.intp))
    # Adding zero turns -0 into 0.
    return np.where(column.gaps(), _GAP, (column.values + 0.0).view(np.uint64))


def row_hashes(table: Table, metadata: Metadata) -> Words:
    hashes = _text_words(map(metadata.key, table.labels.classes))[table.labels.codes]
    for name in metadata.hashed:
        hashes = _mix(hashes + _G) ^ words(table.by_name[name])
    return _mix(hashes)


def sketch(hashes: Words, version: int) -> Words:
    """The smallest distinct hashes."""
    ordered = np.sort(hashes)
    distinct = np.append(ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]])
    return distinct[: 128 if version == 1 else 512].copy()


def roles(certificate: Json, keys: Words) -> Roles:
    """Whether each row is counted, is kept only for fitting, or is left out.

    `keys` are what the rows are sorted by: their hashes, any group's word, and any second hash.
    """
    seed, hashes = int(certificate["seed"]), keys[0]
    role = np.full(len(hashes), LEFT_OUT, dtype=np.int8)
    kept = np.lexsort(keys[::-1]) if len(keys) > 1 else np.argsort(hashes)
    if "group" in certificate:
        shuffled = _shuffle(hashes[kept], seed, stream=1)
        _, firsts = np.unique(keys[1, kept[shuffled]], return_index=True)
        kept = kept[np.sort(shuffled[firsts])]
    role[kept] = COUNTED
    if certificate["method"] == "holdout":
        shuffled = _shuffle(hashes[kept], seed, stream=2)
        role[kept[shuffled[round(certificate["holdout"] * len(kept)) :]]] = FITTING
    return role


def _shuffle(ordered: Words, seed: int, stream: int) -> NDArray[np.intp]:
    """The shuffled positions of rows whose hashes are already sorted."""
    start = _mix(_mix(ordered.sum(keepdims=True)) + (4 * seed + stream))
    return np.argsort(_mix(start + _G * np.arange(1, len(ordered) + 1, dtype=np.uint64)))

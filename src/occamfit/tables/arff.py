"""Weka's ARFF files, through liac-arff. SciPy's reader has no strings, accents or sparse rows."""

import re
from collections.abc import Iterable
from dataclasses import replace

from occamfit.tables import limits
from occamfit.tables.loaded import Loaded
from occamfit.tables.source import from_objects, quoted
from occamfit.tables.table import InputError

_START = re.compile(rb"(?:\xef\xbb\xbf)?(?:\s|%[^\r\n]*+)*+@relation\s", re.IGNORECASE)
_ATTRIBUTE = re.compile(
    r"""\s*@attribute\s+(?P<name>'[^']*'|"[^"]*"|[^\s{]+)\s*"""
    r"(?:(?P<number>integer|real|numeric)\b.*|(?P<date>date)\b.*|(?P<other>.*))",
    re.IGNORECASE,
)


def is_arff(data: bytes) -> bool:
    return _START.match(data) is not None


def read_arff(lines: Iterable[str]) -> Loaded:
    import arff

    attributes, rows = [], []
    try:
        content = arff.load(map(_retyped, lines), return_type=arff.DENSE_GEN)
        attributes = content["attributes"]
        for row in content["data"]:
            rows.append(row)
            # A short sparse row can stand for very many cells.
            limits.check(len(rows) * len(row), limits.ARFF_CELLS, "The ARFF file", "cells")
    except InputError:
        raise
    except (arff.ArffException, ValueError) as error:
        where = f"row {len(rows) + 1:,}" if attributes else f"line {getattr(error, 'line', '?')}"
        # Its messages have a blank for the line, which it knows only in the header.
        reason = re.sub(r",? (?:at|in) line %d", "", getattr(error, "message", "") or repr(error))
        raise InputError(f"The ARFF file has a fault in {where}: {quoted(reason)}") from None
    columns = {
        name: replace(from_objects((row[at] for row in rows), name), declared=type(kind) is list)
        for at, (name, kind) in enumerate(attributes)
    }
    return Loaded(columns, len(rows))


def _retyped(line: str) -> str:
    """The library cuts the fraction off an "integer", which Weka keeps, and it has no dates."""
    if found := _ATTRIBUTE.match(line):
        kind = "numeric" if found["number"] else "string" if found["date"] else found["other"]
        return f"@attribute {found['name']} {kind}"
    return line

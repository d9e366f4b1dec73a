"""Polars series to unparsed columns, and the quick way through text that is plainly numbers."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from occamfit.arrays import Floats, Indices
from occamfit.tables.source import Factorized, Unparsed, from_array, from_objects
from occamfit.tables.table import MISSING

_PLAIN = r"^[+-]?((0|[1-9][0-9]*)([.,][0-9]+)?|[.,][0-9]+)([eE][+-]?[0-9]{1,3})?$"
_TWO_WAYS = r"^[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}([eE]|$)"
_CELLS_AT_ONCE = 1_000_000  # Bounds the memory of the scan.


def from_series(series: pl.Series, name: str) -> Unparsed:
    # Polars takes a name such as "*" or "^a$" for a pattern.
    series, dtype = series.alias(""), series.dtype
    if dtype == pl.String or isinstance(dtype, pl.Categorical | pl.Enum):
        texts = distinct_texts(series.cast(pl.String), declared=dtype != pl.String)
        return replace(
            texts, levels=dtype.categories.to_list() if isinstance(dtype, pl.Enum) else ()
        )
    if dtype == pl.Boolean:
        codes = series.cast(pl.Int32).fill_null(MISSING).to_numpy()
        return Factorized([False, True], codes, declared=True)
    if dtype.is_float() or isinstance(dtype, pl.Date | pl.Datetime | pl.Duration):
        return from_array(series.to_numpy(), name)
    if dtype.is_integer() and dtype not in (pl.Int128, pl.UInt128):
        if not series.has_nulls():
            return series.to_numpy()
        codes = (series.rank("dense").cast(pl.Int32) - 1).fill_null(MISSING).to_numpy()
        return Factorized(series.drop_nulls().unique().sort().to_list(), codes)
    return from_objects(series.to_list(), name)


def distinct_texts(texts: pl.Series, declared: bool = False) -> Factorized:
    distinct = texts.drop_nulls().unique(maintain_order=True)
    codes = texts.cast(pl.Enum(distinct)).to_physical().cast(pl.Int32).fill_null(MISSING)
    return Factorized(distinct.to_list(), codes.to_numpy(), declared)


def plain_numbers(
    cells: pl.Series, starts: Indices, fields: list[int], gaps: Sequence[str], decimal: str | None
) -> list[Floats | None]:
    """The numbers in these fields of the rows at `starts`, or None where one needs a closer look.

    This only saves time: where it answers, `cells.number_readings` gives the same values.
    """
    width = len(fields)
    numbers, seen = np.empty((width, len(starts))), np.zeros((5, width), dtype=bool)
    step = max(1, _CELLS_AT_ONCE // width)
    for start in range(0, len(starts), step):
        block = _scan(cells.gather((starts[start : start + step, None] + fields).ravel()), gaps)
        numbers[:, start : start + step] = block["value"].to_numpy().reshape(-1, width).T
        for flags, series in zip(seen, block.drop("value"), strict=True):
            flags |= series.to_numpy().reshape(-1, width).any(axis=0)
    other, point, comma, two_ways, one_way = seen
    if decimal is None:
        doubtful = (point & comma) | (two_ways & ~one_way)
    else:
        doubtful = comma if decimal == "." else point
    return [None if slow else row for slow, row in zip(other | doubtful, numbers, strict=True)]


def _scan(cells: pl.Series, gaps: Sequence[str]) -> pl.DataFrame:
    text, value = pl.col("text"), pl.col("value")
    marked = pl.col("point") | pl.col("comma")
    return (
        pl.DataFrame({"text": cells.fill_null("").str.strip_chars(" ")})
        .with_columns(
            value=text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False),
            point=text.str.contains(".", literal=True),
            comma=text.str.contains(",", literal=True),
            two_ways=text.str.contains(_TWO_WAYS),
            gap=text.is_in(["", *gaps]),
        )
        .select(
            value=pl.when(~pl.col("gap")).then(value),
            other=~(pl.col("gap") | (text.str.contains(_PLAIN) & (value.abs() < 2.0**53))),
            point="point",
            comma="comma",
            two_ways=pl.col("two_ways") & ~pl.col("gap"),
            one_way=marked & ~pl.col("two_ways") & ~pl.col("gap"),
        )
    )

"""Parquet files and folders, whole or a range of rows at a time."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import polars as pl

from occamfit.tables import limits
from occamfit.tables.corrections import Corrections
from occamfit.tables.folders import Partition, files_in
from occamfit.tables.headers import wanted_keys
from occamfit.tables.loaded import name_key
from occamfit.tables.series import from_series
from occamfit.tables.source import Source, Unparsed, quoted
from occamfit.tables.table import InputError, Reading, Request
from occamfit.tables.text import some_of

# A part holds at most 80 MB of floats, and few enough rows for their hashes and counts.
_CELLS_AT_ONCE, _ROWS_IN_A_PART = 10_000_000, 1 << 19
_UNNAMED_INDEX = re.compile(r"__index_level_|__null_dask_index__$")
_LAST_NANOSECOND = 2**63 - 1

Types = dict[str, pl.DataType]


@dataclass(frozen=True)
class RowRange:
    """Consecutive rows of one file."""

    data: Path | bytes
    partition: Partition
    start: int = 0
    rows: int = 0
    retyped: Mapping[str, pl.DataType] | None = None
    """The stored columns, if some are to be read as another type."""
    counters: Mapping[str, range] = field(default_factory=dict)
    """An index that pandas saved as its first value and its step."""

    def scan(self) -> pl.LazyFrame:
        return pl.scan_parquet(
            self.data,
            glob=False,
            hive_partitioning=False,
            schema=self.retyped,
            cast_options=pl.ScanCastOptions(datetime_cast="nanosecond-downcast"),
        )

    def read(self, names: list[str]) -> pl.DataFrame:
        """Numbered, not named, since Polars takes a name such as "*" or "^a$" for a pattern."""
        scan = self.scan()
        position = {name: at for at, name in enumerate(scan.collect_schema())}
        chosen = scan.select(pl.nth([position[name] for name in names if name in position]))
        stored = iter(chosen.slice(self.start, self.rows).collect().get_columns())
        columns = (next(stored) if name in position else self._implied(name) for name in names)
        return pl.DataFrame({str(at): column for at, column in enumerate(columns)})

    def _implied(self, name: str) -> pl.Series:
        if name in self.partition:
            return pl.repeat(self.partition[name], self.rows, dtype=pl.String, eager=True)
        return pl.Series(self.counters[name][self.start : self.start + self.rows], dtype=pl.Int64)


@dataclass(eq=False)
class ParquetDataset(Source):
    names: Sequence[str]
    rows: int
    files: Sequence[RowRange]
    ranges: Sequence[RowRange]
    """The rows of the files that it holds."""
    reading: Reading
    notices: Sequence[str] = ()
    evidence: dict[tuple[str, int], set[str]] = field(default_factory=dict)
    is_part: bool = False

    def parts(self, columns: int) -> Sequence[Source]:
        step = max(1, min(_ROWS_IN_A_PART, _CELLS_AT_ONCE // max(1, columns)))
        ranges = [
            replace(file, start=start, rows=min(step, file.rows - start))
            for file in self.files
            for start in range(0, file.rows, step)
        ]
        return [replace(self, rows=it.rows, ranges=[it], is_part=True) for it in ranges] or [self]

    def load(self, positions: Sequence[int], numeric: bool) -> Iterator[Unparsed]:
        step = max(1, _CELLS_AT_ONCE // max(1, self.rows))
        for start in range(0, len(positions), step):
            names = [self.names[position] for position in positions[start : start + step]]
            with _reading():
                frame = pl.concat([it.read(names) for it in self.ranges], how="vertical_relaxed")
            for name, series in zip(names, frame.get_columns(), strict=True):
                self._check_range(series, name)
                yield from_series(series, name)

    def _check_range(self, series: pl.Series, name: str) -> None:
        """Only a reading without corrections keeps nanoseconds, where far dates overflow."""
        if _is_nanoseconds(series.dtype) and series.to_physical().max() == _LAST_NANOSECOND:
            corrections = Corrections(self.reading)
            corrections.allow(f"In column {quoted(name)}, dates outside 1677 to 2262 are misread.")
            self.notices = [*self.notices, *corrections.notices]

    def place(self, row: int) -> str:
        for span in self.ranges:
            if row < span.rows:
                break
            row -= span.rows
        return f"row {span.start + row + 1:,}" + f" of {quoted(span.data)}" * (len(self.files) > 1)

    def texts(self, position: int, containing: str) -> Iterable[str]:
        # Every part must settle on the same conventions, so each consults them all.
        for part in self.parts(columns=1):
            yield from Source.texts(part, position, containing)


def open_parquet(data: Path | bytes, request: Request) -> ParquetDataset:
    """A file, a folder of files, or a file's content."""
    corrections = Corrections(request.reading)
    if isinstance(data, Path) and data.is_dir():
        files = [RowRange(*it) for it in files_in(data, corrections).items()]
    else:
        files = [RowRange(data, {})]
    wanted = wanted_keys(request)
    with _reading():
        files, schemas, indexes = map(
            list, zip(*(_describe(it, wanted, corrections) for it in files), strict=True)
        )
    index = {name for names in indexes for name in names if name_key(name) not in wanted}
    names = [name for name in schemas[0] if name not in index]
    _check_alike(files, schemas, index)
    notices = corrections.notices
    named = [it for it in schemas[0] if it in index and not _UNNAMED_INDEX.match(it)]
    if named and request.infer_others:
        notices.append(
            f"The frame's saved index is left out: {some_of(list(map(quoted, named)), 5)}. "
            "To learn from it, save the frame after reset_index()."
        )
    if request.infer_others and (ordered := _ordered_by_pandas(files[0], schemas[0])):
        notices.append(
            f"The order of pandas' categories cannot be read from Parquet, so it is not used: "
            f"{some_of(list(map(quoted, ordered)), 5)}. Fit the frame itself, or save it by Polars "
            "with an Enum."
        )
    rows = sum(file.rows for file in files)
    return ParquetDataset(names, rows, files, files, request.reading, notices)


def _describe(
    file: RowRange, wanted: set[str], corrections: Corrections
) -> tuple[RowRange, Types, list[str]]:
    """The file with its count of rows, the type of each column, and those that are its index."""
    stored: Types = dict(file.scan().collect_schema())
    limits.check(len(stored), limits.COLUMNS, "The table", "columns")
    file = replace(file, rows=file.scan().select(pl.len()).collect().item())
    types = stored | {name: pl.String() for name in file.partition if name not in stored}
    if not corrections.apply:
        return file, types, [name for name in stored if name.startswith("__index_level_")]
    # An INT96 timestamp comes as nanoseconds, which hold only the years 1677 to 2262.
    coarser: Types = {
        name: pl.Datetime("ms", dtype.time_zone)
        for name, dtype in stored.items()
        if isinstance(dtype, pl.Datetime) and _is_nanoseconds(dtype)
    }
    if coarser and pl.__version__.startswith("1."):
        _refuse_overflow(file, [at for at, name in enumerate(stored) if name in coarser])
    index, counters = _saved_index(file)
    counters = {n: it for n, it in counters.items() if n not in types and name_key(n) in wanted}
    file = replace(file, retyped=stored | coarser if coarser else None, counters=counters)
    index += filter(_UNNAMED_INDEX.match, stored)
    return file, types | dict.fromkeys(counters, pl.Int64()), index


def _refuse_overflow(file: RowRange, positions: list[int]) -> None:
    """Polars 1 overflows before it converts. Spark writes whole microseconds, so that shows."""
    if "ARROW:schema" in pl.read_parquet_metadata(file.data):  # It states the true unit.
        return
    for series in file.scan().select(pl.nth(positions)).collect():
        if (series.alias("").to_physical() % 1000 != 0).any():
            raise InputError(
                f"Column {quoted(series.name)} may have dates outside 1677 to 2262, which this "
                'Polars misreads. Upgrade it: pip install "polars>=2"'
            )


def _saved_index(file: RowRange) -> tuple[list[str], dict[str, range]]:
    """The stored columns and the named ranges that pandas or Dask recorded as the index."""
    index, counters = [], {}
    with _pandas_metadata(file) as described:
        for level in described.get("index_columns", ()):
            if isinstance(level, str):
                index.append(level)
            elif level["name"] is not None:
                counters[str(level["name"])] = range(level["start"], level["stop"], level["step"])
    return index, {name: it for name, it in counters.items() if len(it) == file.rows}


def _ordered_by_pandas(file: RowRange, types: Types) -> list[str]:
    with _pandas_metadata(file) as described:
        columns = described.get("columns", ())
        ordered = [it["name"] for it in columns if (it.get("metadata") or {}).get("ordered")]
        return [name for name in ordered if isinstance(types.get(name), pl.Categorical)]


@contextmanager
def _pandas_metadata(file: RowRange) -> Iterator[Any]:
    try:
        yield json.loads(pl.read_parquet_metadata(file.data).get("pandas", "{}"))
    except (ValueError, TypeError, KeyError, AttributeError):
        raise InputError(
            "The Parquet data cannot be read: its pandas metadata is damaged."
        ) from None


def _check_alike(files: list[RowRange], schemas: list[Types], index: set[str]) -> None:
    families: dict[str, object] = {}
    for file, schema in zip(files, schemas, strict=True):
        odd = schema.keys() ^ schemas[0].keys()
        for name, dtype in schema.items():
            if dtype != pl.Null and families.setdefault(name, _family(dtype)) != _family(dtype):
                odd.add(name)
        if odd - index:
            raise InputError(
                f"The part {quoted(file.data)} differs from the others in column "
                f"{quoted(min(odd - index))}: each part needs the same columns, of the same types."
            )


def _is_nanoseconds(dtype: pl.DataType) -> bool:
    return isinstance(dtype, pl.Datetime) and dtype.time_unit == "ns"


def _family(dtype: pl.DataType) -> object:
    """Types that mean the same whether their parts are read together or apart."""
    if isinstance(dtype, pl.Categorical | pl.Enum):
        return pl.String
    return pl.Float64 if dtype.is_numeric() else dtype.base_type()


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        reason = str(error).partition("\n")[0]
        raise InputError(f"The Parquet data cannot be read: {quoted(reason)}.") from None

"""Parquet files and folders, whole or a range of rows at a time."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import unquote

import polars as pl

from occamfit.tables import limits
from occamfit.tables.series import from_series
from occamfit.tables.source import Source, Unparsed, quoted
from occamfit.tables.table import InputError

# A part holds at most 80 MB of floats, and few enough rows for their hashes and counts.
_CELLS_AT_ONCE, _ROWS_IN_A_PART = 10_000_000, 1 << 19
_SUFFIXES = (".parquet", ".parq", ".pq")


@dataclass(frozen=True)
class RowRange:
    """Consecutive rows of one file."""

    data: Path | bytes
    partition: Mapping[str, str | None]
    """Columns that folders named like `site=Leeds` give to every row."""
    start: int = 0
    rows: int = 0

    def scan(self) -> pl.LazyFrame:
        scan = pl.scan_parquet(self.data, glob=False, hive_partitioning=False)
        stored = scan.collect_schema()
        return scan.with_columns(
            pl.lit(value, pl.String).alias(name)
            for name, value in self.partition.items()
            if name not in stored
        )

    def read(self, names: list[str]) -> pl.DataFrame:
        scan = self.scan()
        # By position, since Polars takes a name such as "*" or "^a$" for a pattern.
        position = {name: at for at, name in enumerate(scan.collect_schema())}
        chosen = scan.select(pl.nth([position[name] for name in names]))
        return chosen.slice(self.start, self.rows).collect()


@dataclass(eq=False)
class ParquetDataset(Source):
    names: Sequence[str]
    rows: int
    files: Sequence[RowRange]
    ranges: Sequence[RowRange]
    """The rows of the files that it holds."""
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
            yield from map(from_series, frame.get_columns(), names)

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


def is_parquet(start: bytes) -> bool:
    """PAR1 is also a gene, so a header may start with it; in Parquet a control byte follows."""
    return re.match(rb"PAR1[\x00-\x08\x0e-\x1f]", start) is not None


def _files_in(folder: Path) -> list[RowRange]:
    files = []
    for file in sorted(folder.rglob("*")):
        steps = file.relative_to(folder).parts
        if not any(step.startswith(("_", ".")) for step in steps) and _is_parquet_file(file):
            pairs = [map(unquote, step.split("=", 1)) for step in steps[:-1] if "=" in step]
            partition = {
                name: None if value == "__HIVE_DEFAULT_PARTITION__" else value
                for name, value in pairs
            }
            files.append(RowRange(file, partition))
    if not files:
        raise InputError(f"The folder {quoted(folder)} holds no Parquet file.")
    return files


def _is_parquet_file(file: Path) -> bool:
    if not file.is_file():
        return False
    with file.open("rb") as opened:
        return file.suffix.lower() in _SUFFIXES or is_parquet(opened.read(8))


def open_parquet(data: Path | bytes) -> ParquetDataset:
    """A file, a folder of files, or a file's content."""
    files = _files_in(data) if isinstance(data, Path) and data.is_dir() else [RowRange(data, {})]
    with _reading():
        schemas = [file.scan().collect_schema() for file in files]
        limits.check(len(schemas[0]), limits.COLUMNS, "The table", "columns")
        files = [replace(it, rows=it.scan().select(pl.len()).collect().item()) for it in files]
    names = [name for name in schemas[0] if not name.startswith("__index_level_")]
    families: dict[str, object] = {}
    for file, schema in zip(files, schemas, strict=True):
        odd = {name for name in set(schema) ^ set(names) if not name.startswith("__index_level_")}
        for name, dtype in schema.items():
            if dtype != pl.Null and families.setdefault(name, _family(dtype)) != _family(dtype):
                odd.add(name)
        if odd:
            raise InputError(
                f"The part {quoted(file.data)} differs from the others in column "
                f"{quoted(min(odd))}: each part needs the same columns, of the same types."
            )
    return ParquetDataset(names, sum(file.rows for file in files), files, files)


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

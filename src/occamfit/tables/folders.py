"""The Parquet files in a folder, in the order of their rows."""

import re
from pathlib import Path
from urllib.parse import unquote

from occamfit.tables.corrections import Corrections
from occamfit.tables.source import quoted
from occamfit.tables.table import InputError

_SUFFIXES = (".parquet", ".parq", ".pq")
# These keep deleted and replaced rows on disk, and only their logs say which files are current.
_LOGS = {
    "a Delta": "_delta_log",
    "an Iceberg": "metadata/[v0-9]*.metadata.json",
    "a Hudi": ".hoodie",
}

Partition = dict[str, str | None]
"""Columns that folders named like `site=Leeds` give to every row."""


def is_parquet(start: bytes) -> bool:
    """PAR1 is also a gene, so a header may start with it; in Parquet a control byte follows."""
    return re.match(rb"PAR1[\x00-\x08\x0e-\x1f]", start) is not None


def files_in(folder: Path, corrections: Corrections) -> dict[Path, Partition]:
    inside = [file.relative_to(folder) for file in folder.rglob("*")]
    shown = [it for it in inside if not any(step.startswith(("_", ".")) for step in it.parts)]
    files = [it for it in sorted(shown, key=_numeric_order) if _is_parquet_file(folder / it)]
    real = folder.resolve()
    below = sorted({real / parent for file in files for parent in file.parents[:-1]})
    _refuse_logged_table([real, *real.parents, *below], corrections)
    if not files:
        raise InputError(f"The folder {quoted(folder)} holds no Parquet file.")
    return {folder / file: _partition(file) for file in files}


def _numeric_order(path: Path) -> tuple[list[list[str | int]], Path]:
    """Sorts part.2 before part.10."""
    steps = (re.split("([0-9]+)", step) for step in path.parts)
    return [[int(it) if at % 2 else it for at, it in enumerate(step)] for step in steps], path


def _is_parquet_file(file: Path) -> bool:
    if not file.is_file():
        return False
    with file.open("rb") as opened:
        return file.suffix.lower() in _SUFFIXES or is_parquet(opened.read(8))


def _partition(file: Path) -> Partition:
    pairs = [map(unquote, step.split("=", 1)) for step in file.parts[:-1] if "=" in step]
    return {name: None if value == "__HIVE_DEFAULT_PARTITION__" else value for name, value in pairs}


def _refuse_logged_table(folders: list[Path], corrections: Corrections) -> None:
    for folder in folders:
        for kind, log in _LOGS.items():
            if any(folder.glob(log)):
                corrections.refuse(
                    f"The folder {quoted(folder)} is {kind} table, whose files may hold rows "
                    "that were deleted or replaced.",
                    "Export its current rows to Parquet, or read it into a frame.",
                )
                return

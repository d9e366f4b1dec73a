"""The benchmark tables, and the figures that other methods reach on them."""

from pathlib import Path

import polars as pl


def reference(folder: Path | str, file: str = "reference.csv") -> dict[str, dict[str, float]]:
    """The file's lines by table name, in its own order."""
    lines = pl.read_csv(Path(folder) / file).to_dicts()
    return {line.pop("name"): line for line in lines}


def load(folder: Path | str, name: str) -> tuple[pl.DataFrame, pl.Series, pl.DataFrame, pl.Series]:
    """X and y to fit on, then X and y to test on. The files' rows are already shuffled."""
    (path,) = (it for part in ("tables", "risk") for it in Path(folder).glob(f"{part}/{name}.csv"))
    table = pl.read_csv(path, infer_schema_length=None)
    X, y, fitting = table.drop("target"), table["target"], 3 * len(table) // 4
    return X[:fitting], y[:fitting], X[fitting:], y[fitting:]

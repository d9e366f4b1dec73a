"""Arrays, lists of rows, and frames to tables."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from occamfit.arrays import Indices
from occamfit.tables import limits
from occamfit.tables.reader import Named, read_source
from occamfit.tables.source import Factorized, Source, Unparsed, from_array, from_objects, quoted
from occamfit.tables.table import InputError, Reading, Request, Table, Target, recode
from occamfit.tables.text import plural

_EVERYTHING = Request()


def from_frame(
    X: Any, y: Any = None, *, groups: Any = None, request: Request = _EVERYTHING
) -> Table:
    """Type the columns of X. A float64 array is viewed, not copied."""
    source = _source(X)
    labels = _beside(source, y, request.target, "target")
    return read_source(source, request, labels, _beside(source, groups, request.group, "group"))


def collected(X: Any) -> Any:
    """Another library's frame, or a lazy one, as a pandas or Polars frame. Anything else as is."""
    if "dask" in sys.modules and sys.modules["dask"].is_dask_collection(X):
        return X.compute()
    if _is(X, "duckdb", "DuckDBPyRelation"):
        import polars as pl

        try:
            return pl.DataFrame(X)
        except pl.exceptions.PolarsError as error:
            raise InputError(
                f"The DuckDB relation cannot be read: {quoted(error)}. Collect it first, with df()."
            ) from None
    is_read_as_it_is = _is(X, "pandas", "DataFrame") or _is(X, "polars", "DataFrame")
    if hasattr(type(X), "schema") and not is_read_as_it_is:
        import narwhals

        frame = narwhals.from_native(X).lazy().collect().to_polars()
        return _with_order(frame, X) if _is(X, "pyarrow", "Table") else frame
    return X


def _with_order(frame: Any, arrow: Any) -> Any:
    """Polars forgets the order of an Arrow table's ordered dictionaries."""
    import polars as pl

    for at, column in enumerate(arrow.columns):
        if getattr(column.type, "ordered", False):
            levels = pl.Series(column.combine_chunks().dictionary).cast(pl.String)
            cells = frame.to_series(at).alias("").cast(pl.String).cast(pl.Enum(levels))
            frame.replace_column(at, cells.alias(frame.columns[at]))
    return frame


def read_frame(X: Any, request: Request, y: Any = None, groups: Any = None) -> Table:
    """Columns are matched by name, or by position if the model or X has no names."""
    X = collected(X)
    made_up = all(name == f"x{at}" for at, name in enumerate(request.kinds))
    if made_up and hasattr(X, "columns") and request.kinds.keys().isdisjoint(X.columns):
        X = X.to_numpy() if len(X.columns) == len(request.kinds) else X
    return from_frame(X, y, groups=groups, request=request)


def with_columns(X: Any, columns: Mapping[str, Any], names: Sequence[str] = ()) -> Source:
    """X and these arrays as one table. If X has no names, and so many columns, it takes `names`."""
    source = _source(X)
    own = source.names
    made_up = list(names) == [f"x{at}" for at in range(len(names))]
    if (source.by_position or (made_up and set(names).isdisjoint(own))) and len(names) == len(own):
        own = names
    added = [_one_column(source, values, name) for name, values in columns.items()]
    wider = _InMemory([*source.arrays, *added], [*own, *columns], source.rows, source.index)
    wider.notices, wider.indexed = source.notices, source.indexed
    return wider


def has_column_names(X: Any) -> bool:
    return hasattr(X, "columns") and all(isinstance(name, str) for name in X.columns)


def labelled_rows(y: Any, rows: int, reading: Reading) -> tuple[Indices, Target]:
    """The positions of the rows that have a label, and those labels."""
    # Halves, so that no position is mistaken for a number that marks a gap, such as 999.
    positions = np.arange(rows)[:, None] + 0.5
    request = Request(kinds={"x0": "number"}, infer_others=False, reading=reading)
    table = from_frame(positions, y, request=request)
    return table.columns[0].values.astype(np.intp), table.labels


class _InMemory(Source):
    indexed = "X"
    """Whose index it holds: that of X, or else of the first series beside it."""

    def __init__(
        self, columns: Any, labels: Sequence[object], rows: int, index: Any = None
    ) -> None:
        limits.check(len(labels), limits.COLUMNS, "The table", "columns")
        self.by_position = not any(isinstance(label, str) for label in labels)
        self.names = [f"x{at}" if self.by_position else str(it) for at, it in enumerate(labels)]
        self.rows, self.arrays, self.index = rows, columns, index

    def load(self, positions: Sequence[int], numeric: bool) -> Iterator[Unparsed]:
        return (_column(self.arrays[at], self.names[at]) for at in positions)


def _source(X: Any) -> _InMemory:
    if isinstance(X, _InMemory):
        return X
    X = collected(X)
    if _is(X, "pandas", "DataFrame"):
        return _InMemory([column for _, column in X.items()], list(X.columns), len(X), X.index)
    if _is(X, "polars", "DataFrame"):
        return _InMemory(X.get_columns(), X.columns, X.height)
    if hasattr(X, "toarray"):
        raise InputError("Sparse data is not supported. Pass a dense array, from X.toarray().")
    if isinstance(X, list | tuple) and all(isinstance(row, list | tuple) for row in X):
        for number, row in enumerate(X, start=1):
            if len(row) != len(X[0]):
                cells = plural(len(row), "cell")
                raise InputError(f"Row {number:,} has {cells}, but row 1 has {len(X[0]):,}.")
    array = _array(X)
    if array.ndim != 2:
        raise InputError(
            f"Expected a 2D array of rows and columns, got shape {array.shape}. Reshape your "
            "data with reshape(-1, 1) for one column or reshape(1, -1) for one row."
        )
    columns = (array.astype(np.float64, copy=False) if array.dtype.kind == "f" else array).T
    source = _InMemory(columns, range(len(columns)), len(array))
    # One pass in memory order, many times quicker than a strided pass for each column.
    source.finite = array.dtype.kind == "f" and not np.isinf(columns).any()
    return source


def _array(values: Any) -> NDArray[Any]:
    if isinstance(values, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(values), np.array(None), values.data.astype(object))
    # Left to itself NumPy would turn [1, "a"] into text and [2**53 + 1, 0.5] into floats.
    return np.asarray(values, dtype=object if isinstance(values, list | tuple) else None)


def _beside(source: _InMemory, values: Any, name: str | None, default: str) -> Named | None:
    """The labels or the groups, as a named column of the source's length."""
    if values is None:
        return None
    values = _one_column(source, values, default)
    own = getattr(values, "name", None)
    name = name or (own if isinstance(own, str) and own else default)
    return name, _column(values, name)


def _one_column(source: _InMemory, values: Any, noun: str) -> Any:
    """A series or a flat array, of the source's length."""
    values = collected(values)
    if _is(values, "pandas", "DataFrame") and values.shape[1] == 1:
        values = values.iloc[:, 0]
    elif _is(values, "polars", "DataFrame") and values.width == 1:
        values = values.to_series()
    if not (_is(values, "pandas", "Series") or _is(values, "polars", "Series")):
        values = _array(values)
        values = values[:, 0] if values.shape[1:] == (1,) else values
        if values.ndim != 1:
            raise InputError(f"The {noun} should be a 1d array, got shape {values.shape}.")
    if len(values) != source.rows:
        raise InputError(
            f"Found inconsistent numbers of samples: X has {source.rows:,} rows, "
            f"but the {noun} has {len(values):,}."
        )
    if source.index is None and _is(values, "pandas", "Series"):
        source.index, source.indexed = values.index, f"the {noun}"
    source.notices = (
        *source.notices,
        *_pairing_notices(source.indexed, source.index, noun, values),
    )
    return values


def pairing_notices(X: Any, noun: str, values: Any) -> list[str]:
    """A notice if pandas has the rows of X and these values in different orders."""
    return _pairing_notices("X", X.index if _is(X, "pandas", "DataFrame") else None, noun, values)


def _pairing_notices(indexed: str, index: Any, noun: str, values: Any) -> list[str]:
    is_pandas = _is(values, "pandas", "Series") or _is(values, "pandas", "DataFrame")
    if not (is_pandas and _is_reordered(index, values.index)):
        return []
    advice = f"take .loc[X.index] of the {noun}" if indexed == "X" else "sort both by it"
    return [
        f"{indexed[0].upper()}{indexed[1:]} and the {noun} have the same index in different "
        f"orders, but rows are paired by position. To pair them by index, {advice}."
    ]


def _is_reordered(index: Any, other: Any) -> bool:
    if index is None or index.nlevels != other.nlevels or index.equals(other):
        return False
    return bool(index.isin(other).all() and other.isin(index).all())


def _column(values: Any, name: str) -> Unparsed:
    if isinstance(values, np.ndarray):
        return from_array(values, name)
    if _is(values, "pandas", "Series"):
        return _pandas_column(values, name)
    from occamfit.tables.series import from_series

    return from_series(values, name)


def _pandas_column(series: Any, name: str) -> Unparsed:
    dtype = series.dtype
    if isinstance(dtype, np.dtype):
        return from_array(series.to_numpy(), name)
    if dtype.kind == "f":
        return from_array(series.to_numpy(dtype=np.float64, na_value=np.nan), name)
    if getattr(dtype, "tz", None) is not None:
        return from_array(series.dt.tz_convert(None).to_numpy(), name)
    try:
        codes, distinct = series.factorize()
    except (TypeError, NotImplementedError):  # Nested Arrow types have no hash
        return from_objects(series.tolist(), name)
    declared = dtype.name == "category"
    cells = _named_spans(distinct, name)
    return replace(
        cells,
        codes=recode(codes, cells.codes),
        declared=declared or cells.declared,
        levels=_named_spans(dtype.categories, name).distinct if declared and dtype.ordered else (),
    )


def _named_spans(values: Any, name: str) -> Factorized:
    return from_objects((str(it) if _is_span(it) else it for it in values.tolist()), name)


def _is_span(value: object) -> bool:
    """Whether this is a bin from `pandas.cut`, or a period: categories best known by name."""
    return type(value).__name__ in ("Interval", "Period")


def _is(value: object, library: str, name: str) -> bool:
    return isinstance(value, getattr(sys.modules.get(library), name, ()))

"""Every entry point, on lazy frames, on pandas indexes and on names that look like patterns."""

import io
import warnings

import dask.dataframe as dd
import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.dummy import DummyClassifier

import occamfit
from occamfit import HoldoutClassifier, Notice, OccamTreeClassifier
from occamfit.api.files import as_record
from occamfit.export.predictions import PredictionWriter
from occamfit.tables.files import read_table
from occamfit.tables.table import InputError, Request

LEVEL = np.random.default_rng(0).permutation(120)
X = pd.DataFrame({"^a$": LEVEL, "*": ["p", "q"] * 60, "a": LEVEL % 7, "^.*$": LEVEL % 3})
Y = pd.Series(np.where(LEVEL > 60, "yes", "no"), name="target")
KINDS = {
    "dask": lambda frame: dd.from_pandas(frame, npartitions=3),
    "duckdb": duckdb.from_df,
    "polars": pl.from_pandas,
    "lazy": lambda frame: pl.from_pandas(frame).lazy(),
    "arrow": pa.Table.from_pandas,
}


@pytest.fixture(scope="module")
def tree():
    return OccamTreeClassifier().fit(X, Y)


@pytest.fixture(scope="module")
def earlier():
    """Fitted on other rows, as an audit needs."""
    return OccamTreeClassifier().fit(X.assign(a=X["a"] + 0.5), Y)


@pytest.mark.filterwarnings("ignore:A column-vector y")
@pytest.mark.parametrize("kind", KINDS)
def test_frames_match_by_name_everywhere(tree, earlier, kind):
    convert = KINDS[kind]
    y = convert(Y if kind == "dask" else Y.to_frame())
    fitted = OccamTreeClassifier().fit(convert(X), y)
    assert str(fitted.model_) == str(tree.model_)
    assert list(fitted.feature_names_in_) == list(X)
    other = convert(X.iloc[:, ::-1].assign(spare=1))
    assert tree.predict(other).tolist() == tree.model_.predict(other).tolist() == Y.tolist()
    assert tree.score(other, y) == 1
    assert occamfit.verify(tree, convert(X.iloc[:, ::-1]), y)
    expected = occamfit.certify(tree, X, Y, by="*").error_bound
    assert occamfit.certify(tree, convert(X.iloc[:, ::-1]), y, by="*").error_bound == expected
    audit = occamfit.audit(other, y, model=earlier, by=["*", "^.*$"])
    assert str(audit) == str(occamfit.audit(X.assign(spare=1), Y, model=earlier, by=["*", "^.*$"]))
    assert occamfit.verify(audit, other, y)
    whole = convert(X.assign(y=Y))
    assert "q" in str(occamfit.audit(whole, "y", predictions=y, by="*", search=True))
    grouped = OccamTreeClassifier(group="^a$").fit(convert(X), y)
    assert list(grouped.feature_names_in_) == ["*", "a", "^.*$"]
    wrapped = HoldoutClassifier(DummyClassifier(), group="^a$").fit(convert(X), y)
    assert wrapped.n_features_in_ == 3
    assert len(wrapped.predict(convert(X))) == 120


def test_an_audit_of_a_polars_frames_own_columns(earlier):
    frame = pl.from_pandas(X.assign(y=Y))
    audit = occamfit.audit(frame, frame.get_column("y"), model=earlier, by=frame.get_column("*"))
    assert str(audit) == str(occamfit.audit(frame, "y", model=earlier, by="*"))


def test_a_relation_with_a_type_that_polars_lacks():
    with pytest.raises(InputError, match="Collect it first"):
        OccamTreeClassifier().fit(duckdb.sql("select interval 2 day as stay"), [1])


@pytest.mark.parametrize("write", ["write_csv", "write_parquet"])
def test_kept_columns_are_never_patterns(tree, tmp_path, write):
    getattr(pl.from_pandas(X.assign(**{"*": "=a", "=b": "c"})), write)(tmp_path / "table")
    keep = ("*", "^.*$", "^a$", "=b")
    table = read_table(str(tmp_path / "table"), Request(keep=keep))
    PredictionWriter(as_record(tree), stream := io.BytesIO()).write(table)
    assert stream.getvalue().decode().splitlines()[:2] == [
        "*,^.*$,^a$,'=b,prediction",
        f"'=a,{LEVEL[0] % 3},{LEVEL[0]},c,{Y[0]}",
    ]


@pytest.mark.parametrize(
    "call",
    [
        lambda tree, y: OccamTreeClassifier().fit(X, y),
        lambda tree, y: OccamTreeClassifier().fit(X, y.to_frame()),
        lambda tree, y: OccamTreeClassifier().fit(X, Y, groups=y.index.to_series()),
        lambda tree, y: HoldoutClassifier(DummyClassifier()).fit(X, y),
        lambda tree, y: tree.score(X, y),
        lambda tree, y: tree.score(X, Y, sample_weight=y.index.to_series()),
        lambda tree, y: occamfit.certify(tree, X, y),
        lambda tree, y: occamfit.verify(tree, X, y),
        lambda tree, y: occamfit.audit(X.assign(a=0.5), y, model=tree),
        lambda tree, y: occamfit.audit(X, Y, predictions=y.rename("p")),
        lambda tree, y: occamfit.audit(X, Y, predictions=Y.rename("p"), by=y.rename("g")),
        lambda tree, y: occamfit.audit(None, Y, predictions=y.rename("p")),
    ],
)
def test_an_index_in_another_order(tree, call):
    for y, expected in ((Y[::-1], True), (Y, False)):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("ignore")
            warnings.simplefilter("always", Notice)
            call(tree, y)
        assert any("different orders" in str(it.message) for it in caught) == expected

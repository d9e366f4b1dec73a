"""joblib's backend changes neither a model nor a count."""

import os
from functools import partial

import joblib
import numpy as np
import polars as pl
import pytest

import occamfit
from occamfit.learners.forest import bagging
from occamfit.tables.parts import map_parts
from tests.clinic import clinic
from tests.learners.making import make, names_with

BACKENDS = "multiprocessing", "loky", "threading", "sequential"
# With this limit joblib would treat every array as it does those of a large table.
configured = partial(joblib.parallel_config, n_jobs=2, max_nbytes=0)


@pytest.mark.parametrize("name", names_with("n_jobs"))
def test_every_backend_gives_the_same_model(name, monkeypatch):
    monkeypatch.setattr(bagging, "_FEWEST_ROWS_A_BATCH", 1)
    X, y = clinic(60)
    estimator = make(name, **{"objective": "accuracy"} if name == "tree" else {})
    alone = estimator.fit(X, y).certificate_
    for backend in BACKENDS:
        with configured(backend):
            assert estimator.fit(X, y).certificate_ == alone, backend


@pytest.mark.parametrize("backend", BACKENDS)
def test_parts_come_in_order_and_through_no_temporary_file(backend):
    with configured(backend):
        assert list(map_parts(str, range(5))) == list("01234")
        assert set(map_parts(type, [np.zeros(9)] * 2)) == {np.ndarray}


def test_parquet_is_not_read_in_a_forked_process(tmp_path):
    for part in range(2):
        pl.DataFrame({"y": [0, 1, 1], "p": [0, 1, 0]}).write_parquet(tmp_path / f"{part}.parquet")
    alone = occamfit.audit(tmp_path, "y", predictions="p")
    with configured("multiprocessing"):
        assert set(map_parts(lambda _: os.getpid(), range(2))) == {os.getpid()}
        assert str(occamfit.audit(tmp_path, "y", predictions="p")) == str(alone)

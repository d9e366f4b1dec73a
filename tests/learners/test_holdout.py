import numpy as np
import pytest
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_classification
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC

import occamfit
from occamfit import HoldoutClassifier, InputError
from tests.clinic import clinic


def pipeline():
    steps = (StandardScaler(), ["glucose"]), (OneHotEncoder(), ["smoker"])
    return make_pipeline(make_column_transformer(*steps), LogisticRegression())


def test_a_pipeline_gets_the_users_own_frame_and_only_the_fitting_rows():
    X, y = clinic(1000)
    y[:100] = None
    fitted = HoldoutClassifier(pipeline()).fit(X, y)
    assert fitted.estimator_[0].transformers_[0][1].n_samples_seen_ == 630
    assert (fitted.certificate_.method, fitted.certificate_.rows) == ("holdout", 270)
    assert 1 - fitted.score(*clinic(5000, seed=1)) < fitted.certificate_.error_bound < 0.25


def test_memorising_earns_nothing():
    random = np.random.default_rng(0)
    fitted = HoldoutClassifier(KNeighborsClassifier(1))
    fitted.fit(random.random((500, 3)), random.integers(0, 2, 500))
    assert fitted.certificate_.error_bound > 0.5


def test_documents_in_a_list():
    texts = [f"{'fine' if n % 2 else 'poor'} item number{n}" for n in range(200)]
    fitted = HoldoutClassifier(make_pipeline(CountVectorizer(), LogisticRegression()))
    assert fitted.fit(texts, [n % 2 for n in range(200)]).certificate_.errors == 0


def test_saving_is_refused_by_name(tmp_path):
    fitted = HoldoutClassifier(pipeline()).fit(*clinic())
    with pytest.raises(InputError, match="Pipeline"):
        occamfit.save(fitted, tmp_path / "model.json")
    assert list(tmp_path.iterdir()) == []


def test_a_model_that_is_already_fitted_needs_fresh_rows():
    X, y = make_classification(random_state=0)
    frozen = make_pipeline(FrozenEstimator(LogisticRegression().fit(X, y)))
    with pytest.raises(InputError, match="fresh=True"):
        HoldoutClassifier(frozen).fit(X, y)


def test_a_precomputed_kernel_is_refused():
    X, y = make_classification(random_state=0)
    with pytest.raises(InputError, match="precomputed"):
        HoldoutClassifier(SVC(kernel="precomputed")).fit(X @ X.T, y)


def test_what_the_estimator_learned_earlier_is_forgotten():
    random = np.random.default_rng(0)
    X, y = random.random((300, 3)), random.integers(0, 2, 300)
    warm = ExtraTreesClassifier(5, warm_start=True, random_state=0).fit(X, y)
    assert HoldoutClassifier(warm).fit(X, y).certificate_.error_bound > 0.4

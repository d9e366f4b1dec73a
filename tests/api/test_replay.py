"""A held-out fit replays exactly if it was honest, and only then."""

import json
import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from sklearn.naive_bayes import GaussianNB

import occamfit
from occamfit import HoldoutClassifier, InputError, OccamTreeClassifier, SRMClassifier, verify
from occamfit.core import fitting
from occamfit.learners.clock import Clock
from occamfit.learners.registry import LEARNERS
from occamfit.tables.frames import from_frame
from occamfit.tables.table import Reading, Request
from occamfit.verifier.document import model_digest
from tests.clinic import clinic
from tests.core.stub import Stub
from tests.learners.making import every_learner, make, names_with
from tests.verifier.cases import saved

X, Y = clinic(300)


def resealed(document):
    document["certificate"]["model_sha256"] = model_digest(document)
    return document


def why_not(document, table=X):
    """Its plain certificate must be in order, so that only the replay can tell."""
    assert verify(document, table, Y).reasons == ()
    verdict = verify(document, table, Y, replay=True)
    assert not verdict
    assert str(verdict).startswith("The fit does not replay")
    return " ".join(verdict.reasons)


@every_learner
def test_it_replays_from_another_format_with_rows_and_columns_in_another_order(name, tmp_path):
    y = np.where(Y == "yes", 10, 9)
    fitted = make(name, holdout=0.3).fit(X, y.astype(str))
    table = X.assign(target=y).sample(frac=1, random_state=0).iloc[:, ::-1]
    table.to_csv(tmp_path / "table.csv", index=False)
    verdict = verify(fitted, tmp_path / "table.csv", replay=True)
    assert verdict.reasons == ()
    assert "The fit replays" in verdict.checked[-1]
    assert fitted.certificate_.error_bound < fitted.certificate_.replay_bound < 1


@every_learner
def test_the_order_of_columns_changes_neither_the_shuffle_nor_the_model(name):
    twins = X.assign(twin=X.glucose)
    first, second = (make(name, holdout=0.3).fit(it, Y) for it in (twins, twins.iloc[:, ::-1]))
    assert replace(first.model_, header=second.model_.header) == second.model_
    assert first.certificate_.fingerprint == second.certificate_.fingerprint
    assert first.certificate_.replay == second.certificate_.replay


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("tree", {"max_depth": np.int64(2), "search": "exact", "random_state": 77}),
        ("tree", {"objective": "training_error", "leaf_penalty": 0.5, "holdout": 0.35}),
        ("tree", {"min_recall": {"YES": 0.6}, "class_weight": {"no": 2.5, "yes": 1}}),
        ("id3", {"prune": None, "gain": "gini", "keep_case": True, "confidence": 0.9}),
        ("knn", {"n_neighbors": 4, "metric": "range", "class_weight": "balanced"}),
        ("scorecard", {"group": "patient"}),
    ],
)
def test_every_setting_is_paid_for_and_replays(name, parameters):
    table = X.assign(patient=np.arange(300) // 2) if "group" in parameters else X
    fitted = make(name, holdout=0.3).set_params(**parameters).fit(table, Y)
    usual = make(name, holdout=0.3).fit(X, Y)
    assert fitted.certificate_.replay.bits > usual.certificate_.replay.bits + 5
    for model in fitted, fitted.certificate_:
        assert verify(saved(model), table, Y, replay=True).reasons == ()


@pytest.mark.parametrize("name", ["tree", "knn"])
def test_a_model_that_saw_its_held_out_rows_fails(name, monkeypatch):
    with monkeypatch.context() as patch:
        divide = fitting.divide
        patch.setattr(fitting, "divide", lambda *it: (np.ones(300, bool), divide(*it)[1]))
        unpruned = {"objective": "training_error"} if name == "tree" else {}
        document = saved(make(name, holdout=0.3, **unpruned).fit(X, Y))
    assert "gives another model" in why_not(document)


def test_settings_that_the_file_hides_fail(monkeypatch):
    with monkeypatch.context() as patch:
        usual = OccamTreeClassifier()._settings()
        patch.setattr(OccamTreeClassifier, "_settings", lambda _: usual)
        document = saved(OccamTreeClassifier(holdout=0.3, max_depth=1).fit(X, Y))
    assert "are not those that the bound pays for" in why_not(document)
    document["learner"]["parameters"]["max_depth"] = None
    assert "gives another model" in why_not(document)


@pytest.mark.parametrize(
    "change", [{"random_state": 1}, {"max_leaves": 99}, {"holdout": 0.5}, {"depth": 1}], ids=str
)
def test_a_false_account_of_the_learner_fails(change):
    document = saved(OccamTreeClassifier(holdout=0.3).fit(X, Y))
    document["learner"]["parameters"] |= change
    assert "parameter" in why_not(document)


def test_a_candidate_that_the_file_hides_fails():
    document = saved(SRMClassifier(holdout=0.3, readable=True).fit(X, Y))
    candidates = document["certificate"]["replay"]["candidates"]
    assert [it["form"] for it in candidates] == ["tree", "scorecard", "prototypes"]
    candidates.pop()
    assert "other candidates" in why_not(resealed(document))


def test_a_larger_share_of_delta_than_the_learner_gives_fails(monkeypatch):
    honest, learn = SRMClassifier(holdout=0.3, readable=True).fit(X, Y), SRMClassifier._learn

    def only_the_winner(self, task):
        learned = learn(self, task)
        winner = next(it for it in learned.candidates if it.model.form == honest.model_.form)
        return replace(learned, candidates=(replace(winner, weight=1),))

    with monkeypatch.context() as patch:
        patch.setattr(SRMClassifier, "_learn", only_the_winner)
        document = saved(SRMClassifier(holdout=0.3, readable=True).fit(X, Y))
    assert "other shares" in why_not(document)


def test_columns_that_were_dropped_or_retyped_unpaid_fail(monkeypatch):
    assert "1 column that the learner was not given" in why_not(
        saved(OccamTreeClassifier(holdout=0.3).fit(X.drop(columns="bmi"), Y))
    )
    with monkeypatch.context() as patch:
        patch.setattr(fitting, "could_be_typed", lambda *_, **__: False)
        document = saved(OccamTreeClassifier(holdout=0.3).fit(X.astype({"bmi": "category"}), Y))
    assert "read as categories" in why_not(document)


def test_another_release_is_named_and_still_verifies():
    document = saved(OccamTreeClassifier(holdout=0.3).fit(X, Y))
    assert document["certificate"]["replay"]["release"] == occamfit.__version__
    document["certificate"]["replay"]["release"] = "7.1"
    assert verify(resealed(document), X, Y)
    with pytest.raises(InputError, match=r'Install release "7\.1"'):
        verify(document, X, Y, replay=True)


@pytest.mark.parametrize("name", names_with("time_limit"))
def test_a_time_limit_matters_only_if_it_is_reached(name):
    fitted = make(name, holdout=0.3, time_limit=1e6).fit(X, Y)
    assert fitted.certificate_ == make(name, holdout=0.3).fit(X, Y).certificate_
    assert verify(fitted, X, Y, replay=True)
    hurried = make(name, holdout=0.3, time_limit=0).fit(X, Y)
    assert hurried.certificate_.replay_bound is None
    with pytest.raises(InputError, match="cut short"):
        verify(hurried, X, Y, replay=True)


@pytest.mark.parametrize("seed", range(12))
def test_a_shallow_proof_ends_alike_with_and_without_a_tree_to_fall_back_on(seed):
    random = np.random.default_rng(seed)
    table, y = random.integers(0, 4, (60, 4)), random.integers(0, 2, 60)
    tree = OccamTreeClassifier(
        "training_error", search="exact", max_depth=1 + seed % 3, holdout=0.3
    )
    assert verify(tree.set_params(time_limit=1e6).fit(table, y), table, y, replay=True)


def test_learners_from_outside_have_no_replay_bound():
    class Tuned(OccamTreeClassifier):
        pass

    for estimator in HoldoutClassifier(GaussianNB()), Stub(holdout=0.3), Tuned(holdout=0.3):
        assert estimator.fit(X[["glucose"]], Y).certificate_.replay_bound is None
    with pytest.raises(InputError, match="plain verify is enough"):
        verify(OccamTreeClassifier().fit(X, Y), X, Y, replay=True)


def test_each_bound_says_what_it_asks():
    fitted = OccamTreeClassifier(holdout=0.3).fit(X, Y)
    report = occamfit.render(fitted, "html").decode()
    for text in str(fitted.certificate_), occamfit.render(fitted, "text").decode(), report:
        words = " ".join(text.split())
        assert "trust that nobody peeked" in words
        assert "asks only that the table and its columns were fixed in advance" in words
    assert "occamfit verify MODEL DATA --replay" in report
    before, after = (" ".join(verify(fitted, X, Y, replay=it).unchecked) for it in (False, True))
    assert "That the fit replays" in before
    assert "That the fit replays" not in after
    assert "For the replay bound: only that the table" in after


def test_readable_leaves_out_forests_and_neighbours():
    def forms(readable):
        fitted = SRMClassifier(holdout=0.3, readable=readable).fit(X, Y)
        return {point.form for point in fitted.search_.frontier}

    assert forms(True) == {"tree", "scorecard", "prototypes"}
    assert forms(False) - forms(True) == {"vote", "neighbors"}
    with pytest.raises(InputError, match="readable must be"):
        SRMClassifier(readable="yes").fit(X, Y)


def test_fits_replay_on_another_processor_maths_library_and_blas(tmp_path):
    table, y = clinic(1500)
    table = pl.from_pandas(table).with_columns(noise=np.random.default_rng(0).normal(size=1500))
    table.with_columns(diabetes=y.to_numpy()).write_parquet(tmp_path / "table.parquet")
    weights = {"class_weight": {"yes": 1.7}}
    estimators = [make(name) for name in LEARNERS if name != "auto"]
    estimators += (
        make("auto", **weights),
        make("tree", min_recall={"yes": 0.8}),
        make("id3", **weights),
    )
    for at, estimator in enumerate(estimators):
        occamfit.save(estimator.set_params(holdout=0.3).fit(table, y), tmp_path / f"{at}.json")
    dispatched = np.show_config("dicts")["SIMD Extensions"].get("found", [])
    elsewhere = {
        "NUMBA_CPU_NAME": "generic",
        "NPY_DISABLE_CPU_FEATURES": " ".join(dispatched),
        "GLIBC_TUNABLES": "glibc.cpu.hwcaps=-AVX2,-FMA,-FMA4,-AVX",
        "OPENBLAS_CORETYPE": "Nehalem",
        "OPENBLAS_NUM_THREADS": "2",
    }
    script = (
        "import json, sys, occamfit; print(json.dumps([occamfit.verify(f'{at}.json', "
        "'table.parquet', replay=True).reasons for at in range(int(sys.argv[1]))]))"
    )
    command = sys.executable, "-c", script, str(len(estimators))
    printed = subprocess.check_output(command, cwd=tmp_path, env=os.environ | elsewhere)
    assert json.loads(printed) == [[]] * len(estimators)


def test_ways_to_redraw_the_shuffle_that_no_setting_pays_for_fail():
    tree = OccamTreeClassifier(holdout=0.3)
    assert "under two names" in why_not(
        saved(tree.fit(X.drop(columns="bmi").assign(BMI=X.bmi, Bmi=X.bmi), Y))
    )
    old = from_frame(X, Y, request=Request(reading=Reading(version=1)))
    assert "hashes its rows in another way" in why_not(
        saved(tree._fit_table(old, Clock()).certificate)
    )
    numbers = X[["glucose", "bmi"]]
    for fitted_on, given in (numbers, numbers.to_numpy()), (numbers.to_numpy(), numbers):
        assert verify(tree.fit(fitted_on, Y), given, Y)
        with pytest.raises(InputError, match="a replay needs the same"):
            verify(tree, given, Y, replay=True)
    codes = X.assign(ward=[f"0{row % 3}" for row in range(300)])
    assert tree.fit(codes, Y).certificate_.replay.settings.categorical == 1


def test_a_weight_for_a_class_that_is_only_held_out_replays():
    paid = set()
    for row in range(8):
        y = Y.where(Y.index != row, "rare")
        fitted = OccamTreeClassifier(holdout=0.3, class_weight={"rare": 5, "yes": 2}).fit(X, y)
        assert verify(fitted, X, y, replay=True).reasons == ()
        paid.add(len(fitted.certificate_.replay.settings.parameters["class_weight"]))
    assert paid == {1, 2}


def test_a_replay_raises_the_doubts_that_the_file_leaves_out():
    table, y = np.ones((44, 1)), np.arange(44) < 14
    document = saved(OccamTreeClassifier(holdout=0.3).fit(table, y))
    assert str(verify(document, table, y)).startswith("The certificate holds. But it may be void")
    del document["certificate"]["doubts"]
    assert "void" not in str(verify(resealed(document), table, y))
    assert "cannot be taken as random" in str(verify(document, table, y, replay=True))

"""Honest audits hold, and each kind of forgery is caught."""

import copy
import io
import json
import warnings
from contextlib import redirect_stdout
from datetime import date, timedelta
from functools import cache, partial, reduce
from operator import getitem

import numpy as np
import polars as pl
import pytest

import occamfit
from occamfit.cli import main
from occamfit.tables.frames import from_frame
from occamfit.tables.parts import file_parts
from occamfit.tables.table import InputError
from occamfit.verifier import request_for, verify_document
from occamfit.verifier.document import model_digest
from tests.verifier.cases import far_away, saved

ROWS = 1500


@cache
def table():
    """The predictions are poor at the site "west", and from July on."""
    rng = np.random.default_rng(0)
    age, days = rng.integers(18, 90, ROWS), rng.integers(0, 270, ROWS)
    site = rng.choice(["North", "south", "west", "NA"], ROWS, p=[0.4, 0.3, 0.25, 0.05])
    risk = 1 / (1 + np.exp((60 - age) / 8))
    sick = rng.random(ROWS) < risk
    wrong = rng.random(ROWS) < 0.03 + 0.4 * (site == "west") + 0.3 * (days > 181)
    day = [date(2024, 1, 1) + timedelta(int(it)) for it in days]
    X = {
        "age": age,
        "weight": np.where(rng.random(ROWS) < 0.1, np.nan, rng.normal(80, 12, ROWS).round(1)),
        "stage": rng.integers(1, 4, ROWS),
        "site": site,
        "day": day,
        "batch": [f"{it.month}/{2023 + it.day % 2} run" for it in day],
        "patient": [f"p{it}" for it in rng.integers(0, 1000, ROWS)],
        "said": np.where(sick != wrong, "yes", "no"),
        "unsure": np.where(wrong, "maybe", np.where(sick, "YES", "no")),
        "rival": np.where(age > 60, "yes", "no"),
        "risk": risk,
        "logit": (age - 60 + rng.normal(size=ROWS)).round(1),
        "points": age // 20,
    }
    return pl.DataFrame(X), np.where(sick, "yes", "no").tolist()


def verdict(document, rows=None):
    """In three parts, one of them empty, that cross a pickle."""
    X, y = rows or table()
    whole = from_frame(X, y, request=request_for(document))
    parts = [partial(whole.take, slice(*it)) for it in ((0, 400), (400, 400), (400, None))]
    return verify_document(document, parts, far_away)


def quietly(function, *arguments, **options):
    with warnings.catch_warnings(action="ignore", category=occamfit.Notice):
        return function(*arguments, **options)


def audit(**options):
    return saved(quietly(occamfit.audit, *table(), **options))


SAID, RISK = {"predictions": "said"}, {"scores": "risk", "positive": "yes"}
QUESTIONS = {
    "categories": SAID | {"by": ["site", "stage"]},
    "bands": SAID | {"by": ["age=40,65,200", "weight"]},
    "dates": SAID | {"by": ["day=quarter"], "confidence": 0.99},
    "a class that is only predicted": {"predictions": "unsure", "by": ["site"]},
    "probabilities": RISK | {"by": ["weight"]},
    "scores": {"scores": "logit", "positive": "yes", "by": ["site", "weight"]},
    "few scores": SAID | {"scores": "points", "positive": "yes"},
    "threshold": RISK | {"threshold": 0.3},
    "misses": SAID | {"search": True, "misses": "yes"},
    "weeks": SAID | {"period": "day=week", "max_error": 0.2},
    "periods of text": SAID | {"period": "batch", "max_error": 0.2},
    "periods of numbers": SAID | {"period": "age", "max_error": 0.2},
    "predictions": SAID
    | {"by": ["site"], "search": True, "against": "rival", "period": "day=quarter"}
    | {"max_error": 0.2, "min_recall": {"yes": 0.8}},
    "risks": RISK | {"by": ["age=50"]},
    "everything": SAID
    | RISK
    | {"by": ["site", "weight"], "search": True, "against": "rival", "period": "day=month"}
    | {"max_error": 0.2, "min_recall": {"yes": 0.8}},
}


@cache
def issued(name):
    return audit(**QUESTIONS[name])


@pytest.mark.parametrize("name", QUESTIONS)
def test_an_honest_audit_holds(name):
    found = verdict(issued(name))
    assert found, found.reasons


def test_parquet_in_several_parts(tmp_path):
    X, y = table()
    document = issued("everything")
    whole = X.with_columns(pl.Series(document["audit"]["target"], y)).sort("site")
    for at, piece in enumerate(whole.iter_slices(600)):
        piece.write_parquet(tmp_path / f"{at}.parquet")
    parts = file_parts(str(tmp_path), None, request_for(document))
    assert len(parts) == 3
    assert verify_document(document, parts, far_away)


def test_another_table_is_noticed():
    X, y = table()
    assert "fingerprint" in verdict(issued("categories"), (X, y[::-1])).reasons[0]
    assert "1,499" in verdict(issued("categories"), (X[1:], y[1:])).reasons[0]


def first(audit, family, metric=None):
    each = (it for it in audit["statements"] if it["family"] == family)
    return next(it for it in each if metric in (None, it["metric"]) and it["lower"] < it["upper"])


def shift(family, metric, key, by):
    return lambda audit: (it := first(audit, family, metric)).update({key: it[key] + by})


def alarm(audit):
    return next(it for it in audit["looks"] if it["alarm"])


def hide_alarm(audit):
    alarm(audit).update(bound=0.2 if alarm(audit)["limit"] == 0 else 0.8, alarm=False)


def drop_period(audit):
    audit["period"]["cells"].pop()
    del audit["looks"][-2:]


def weaken_spot(audit):
    spot = first(audit, "weak_spots")
    spot["conditions"] = [{"column": "stage", "at_most": 2, "answer": "yes"}]
    spot["lower"] = 0.1


FORGERIES = {
    "hits": (shift("overall", "error", "hits", -1), "number of hits"),
    "rows": (shift("groups", "recall", "rows", 1), "number of rows"),
    "pairs": (shift("groups", "auc", "hits", 0.5), "number of hits"),
    "sum": (shift("overall", "score", "hits", 1e-6), "number of hits"),
    "upper": (shift("overall", "error", "upper", -1e-7), "is false"),
    "lower": (shift("groups", "precision", "lower", 1e-7), "is false"),
    "loose": (shift("overall", "recall", "lower", -1e-4), "looser"),
    "risk": (shift("groups", "risk", "upper", -1e-7), "is false"),
    "mean": (shift("overall", "score", "upper", -1e-7), "is false"),
    "auc": (shift("overall", "auc", "lower", 1e-7), "is false"),
    "difference": (shift("against", None, "upper", -1e-7), "is false"),
    "discordant": (lambda it: it["discordant"].reverse(), "discordant"),
    "confidence": (lambda it: it.update(confidence=0.96), "is false"),
    "unlabelled": (lambda it: it.update(unlabelled=3), "unlabelled"),
    "left out": (lambda it: it["statements"].remove(first(it, "groups")), "left out"),
    "repeated": (lambda it: it["statements"].append(first(it, "groups")), "repeated"),
    "added": (
        lambda it: it["statements"].append(first(it, "groups") | {"group": [0, 9]}),
        "none of those",
    ),
    "no group": (lambda it: it["by"][0]["cells"].pop(0), "leave out"),
    "new group": (lambda it: it["by"][0]["cells"].insert(0, "east"), "no row with"),
    "cheaper column": (lambda it: it["by"].pop(), "none of those"),
    "new class": (lambda it: it["classes"].append("perhaps"), "no row's label"),
    "other cuts": (lambda it: it["bands"]["cuts"].append(0.95), "cuts for those"),
    "wider gap": (lambda it: it["gaps"][0].update(at_least=0.99), "is false"),
    "hidden gap": (lambda it: it["gaps"].pop(0), "not the widest"),
    "unlike gap": (lambda it: it["gaps"][0].update(lower=0), "not between"),
    "spot's bound": (shift("weak_spots", None, "lower", 1e-7), "is false"),
    "spot's rule": (weaken_spot, "not proven worse"),
    "spot twice": (lambda it: it["statements"].append(first(it, "weak_spots")), "twice"),
    "alarm": (lambda it: alarm(it).update(alarm=False), "hides an alarm"),
    "alarm's bound": (hide_alarm, "looser"),
    "false alarm": (lambda it: it["looks"][0].update(bound=0.5, alarm=True), "is false"),
    "alarms": (lambda it: it["alarms"].pop(), "The alarms are not"),
    "window": (lambda it: alarm(it).update(window=3), "no window"),
    "look's count": (lambda it: it["looks"][0].update(hits=0), "number of hits"),
    "look": (lambda it: it["looks"].pop(), "one for each period"),
    "period": (drop_period, "leave out"),
}


@pytest.mark.parametrize("name", FORGERIES)
def test_a_forgery_is_caught(name):
    of_scores = name in ("pairs", "sum", "risk", "mean", "auc", "other cuts")
    document = copy.deepcopy(issued("risks" if of_scores else "predictions"))
    forge, words = FORGERIES[name]
    forge(document["audit"])
    found = verdict(document)
    assert not found
    assert any(words in reason for reason in found.reasons), found.reasons


def test_weak_spots_pay_for_every_column():
    X, y = table()
    assert "too small" in verdict(issued("misses"), (X.with_columns(more=0), y)).reasons[0]


def test_scores_may_not_pass_chosen_cuts_off_as_given():
    document = copy.deepcopy(issued("scores"))
    document["audit"]["bands"]["split"] = "cuts"
    assert "cuts for those" in verdict(document).reasons[0]


def test_probabilities_may_not_skip_their_calibration():
    document = copy.deepcopy(issued("risks"))
    document["audit"]["bands"]["split"] = "chosen"
    assert "calibration is left out" in verdict(document).reasons[0]


def test_groups_may_differ_in_their_mean_scores():
    X = pl.DataFrame({"site": ["a", "b"] * 500, "risk": [0.31, 0.49] * 500})
    y = [0, 0, 1, 1] * 250
    result = quietly(occamfit.audit, X, y, scores="risk", by="site")
    low, high = (it for it in result.statements if (it.family, it.metric) == ("groups", "score"))
    assert low.upper < high.lower
    assert verdict(saved(result), (X, y))


def test_words_may_not_name_other_rows():
    X, y = table()
    document = copy.deepcopy(issued("dates"))
    document["audit"]["by"][0]["cells"][0] = "20240101"
    with pytest.raises(InputError, match="not the first day"):
        verdict(document)

    document = copy.deepcopy(issued("bands"))
    for column in document["audit"]["columns"]:
        column["has_gaps"] = False
    assert '"weight" has gaps' in verdict(document).reasons[0]

    document = copy.deepcopy(issued("weeks"))
    first, second, *_ = document["audit"]["looks"]
    first["period"], second["period"] = second["period"], first["period"]
    with pytest.raises(InputError, match="a look at the period"):
        occamfit.verify(document, X, y)


def test_periods_may_not_be_reordered():
    document = copy.deepcopy(issued("periods of text"))
    document["audit"]["period"]["cells"].sort()
    with pytest.raises(InputError, match="out of order"):
        verdict(document)


def paths(value, path=()):
    """Of a list, only the ends."""
    if isinstance(value, dict | list):
        keys = value if isinstance(value, dict) else sorted({0, len(value) - 1} if value else ())
        for key in keys:
            yield (*path, key)
            yield from paths(value[key], (*path, key))


def test_no_malformed_file_gives_a_traceback():
    rng, honest = np.random.default_rng(1), issued("predictions")
    odd = [None, -1, 0.5, 10**30, "", "age", [], [None], {}, True]
    for *above, key in list(paths(honest["audit"]))[::6]:
        document = copy.deepcopy(honest)
        holder = reduce(getitem, above, document["audit"])
        if (at := rng.integers(len(odd) + 2)) < len(odd):
            holder[key] = odd[at]
        else:
            del holder[key]
        try:
            found = verdict(document)
        except InputError:
            continue
        assert found.holds != bool(found.reasons)


FEATURES = ["age", "weight", "stage", "site"]
LINES = [{"column": "age", "above": 60, "points": 2}, {"column": "stage", "above": 2, "points": 1}]
SCORE = {"form": "risk", "positive": "yes", "negative": "no", "cut": 2, "lines": LINES}
NODES = [
    {"id": 0, "column": "age", "at_most": 60, "yes": 1, "no": 2},
    {"id": 1, "label": "no", "counts": [9, 1]},
    {"id": 2, "label": "yes", "counts": [1, 2]},
]
MODELS = {
    "tree": {"form": "tree", "nodes": NODES},
    "risk tree": {"form": "tree", "nodes": NODES, "positive": "yes"},
    "score": SCORE | {"calibration": {"intercept": -2, "slope": 1.5}},
    "score with no calibration": SCORE,
}


def written(name):
    return {"format_version": 2, "target": "sick", "classes": ["no", "yes"], "model": MODELS[name]}


@pytest.mark.parametrize("name", MODELS)
def test_a_model_gives_the_predictions_and_the_risks(name):
    document = audit(model=written(name), by=["site"])
    found = verdict(document)
    assert found, found.reasons
    assert ("scores" in document["audit"]) == (name != "tree")
    if name == "score":
        document["model"]["model"]["calibration"]["slope"] = 1.51
        assert "mean score" in verdict(document).reasons[0]


def run(*arguments):
    with redirect_stdout(io.TextIOWrapper(io.BytesIO())), pytest.raises(SystemExit) as stop:
        main(list(map(str, arguments)))
    assert stop.value.code == 0


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A table with unlabelled rows, and a written risk score."""
    (X, y), folder = table(), tmp_path_factory.mktemp("audit")
    labels = pl.Series("sick", y).scatter([4, 5], None)
    rows = X.select(*FEATURES, "day", "patient").fill_nan(None).with_columns(labels)
    rows[::2].write_csv(folder / "rows.csv")
    (folder / "score.json").write_text(json.dumps(written("score")))
    return folder


def fit(folder, name, *options):
    data = folder / "rows.csv"
    run("fit", data, "--target", "sick", "--ignore", "day", *options, "-o", folder / name)


def checked(folder, document):
    parts = file_parts(str(folder / "rows.csv"), None, request_for(document))
    return verify_document(document, parts, far_away)


BY = "--by", "weight", "--by", "day=year"
HELD_OUT = "--ignore", "patient", "--model", "risk", "--max-lines", "2"
ROUTES = {
    "all rows": ("--ignore", "patient", "--model", "tree", "--max-depth", "2"),
    "held out": HELD_OUT,
    "a chosen cut": (*HELD_OUT, "--positive", "yes", "--min-recall", "yes=0.8"),
    "one row of each group": ("--group", "patient", "--model", "tree", "--max-depth", "2"),
}


@pytest.mark.parametrize("route", ROUTES)
def test_a_certificate_with_groups(folder, route):
    fit(folder, "model.json", *ROUTES[route], *BY)
    document = json.loads((folder / "model.json").read_text())
    found = checked(folder, document)
    assert found, found.reasons
    assert any("each group" in it for it in found.checked)

    shift("groups", "error", "upper", -1e-7)(document["certificate"]["groups"])
    document["certificate"]["model_sha256"] = model_digest(document)
    assert "is false" in checked(folder, document).reasons[0]


@pytest.mark.parametrize("options", [(), ("--fresh",)])
def test_groups_from_certify(folder, options):
    data = folder / "rows.csv"
    run("certify", folder / "score.json", data, *options, *BY, "-o", folder / "new.json")
    document = json.loads((folder / "new.json").read_text())
    found = checked(folder, document)
    assert found, found.reasons
    assert ("scores" in document["certificate"]["groups"]) == bool(options)

    document["certificate"]["groups"]["confidence"] = 0.5
    with pytest.raises(InputError, match="not the certificate's"):
        checked(folder, document)

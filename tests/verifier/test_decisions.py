"""Cuts chosen on held-out rows, and referral: what is issued holds, and no edit of it does."""

import copy
import math
import warnings
from dataclasses import replace
from decimal import Decimal, localcontext
from functools import cache, partial, reduce
from operator import getitem

import numpy as np
import polars as pl
import pytest
from scipy.stats import beta

import occamfit
from occamfit.verifier import binomial, verify_document
from occamfit.verifier.bounds import FALSE, LOOSE
from occamfit.verifier.code import Code
from occamfit.verifier.decisions import Decision
from occamfit.verifier.document import Outline
from tests.verifier import cases, test_edits, test_risks
from tests.verifier.test_edits import changed, reasons

ROWS = 1200
LEARNERS = {
    "tree": occamfit.OccamTreeClassifier,
    "risk tree": partial(occamfit.OccamTreeClassifier, objective="risk"),
    "risk": occamfit.RiskScoreClassifier,
    "scorecard": occamfit.ScorecardClassifier,
    "vote": partial(occamfit.ForestClassifier, n_estimators=20),
    "neighbors": partial(occamfit.NeighborsClassifier, n_neighbors=15),
}
MODES = {
    "recall": {"min_recall": {"yes": 0.85}},
    "limit": {"max_error": 0.15},
    "both": {"min_recall": {"yes": 0.85}, "max_error": 0.15},
}
HOPELESS = {
    "recall": {"min_recall": {"yes": 0.9999}},
    "limit": {"max_error": 0.0001},
    "both": {"min_recall": {"yes": 0.9999}, "max_error": 0.15},
}
# With a recall alone, an ordinary tree has a search of its own and no decision.
KINDS = [(form, mode) for form in LEARNERS for mode in MODES if (form, mode) != ("tree", "recall")]
WRITTEN = {
    "tree": (test_edits.TREE | {"refer": [2]}, 2**-3),
    "risk tree": (test_risks.MODELS["tree"] | {"refer": [2, 3]}, 2**-3),
    "risk": (test_risks.MODELS["risk"] | {"refer": [1, 2]}, 1 / 22),
    "scorecard": (test_edits.SCORECARD | {"refer": [-1, 3], "possible": [0, 9]}, 3 / 84 * 3 / 40),
}
each_kind = pytest.mark.parametrize(("form", "mode"), KINDS)
# The bounds do not depend on the form, so slow edits take each mode on just some.
SOME = [("tree", "limit"), ("risk tree", "both"), ("risk", "recall"), ("scorecard", "both")]
some_kinds = pytest.mark.parametrize(
    ("form", "mode"), [*SOME, ("vote", "recall"), ("neighbors", "limit")]
)


def table(seed=0, classes=2):
    """The risk rises smoothly, so that the chosen point is neither the first nor the last."""
    rng = np.random.default_rng(seed)
    a, b = rng.integers(-8, 9, (2, ROWS))
    y = np.where(a + b / 2 + 1.7 * rng.logistic(size=ROWS) > 1, "yes", "no")
    if classes == 3:
        y = np.where(b > 5, "maybe", y)
    return pl.DataFrame({"a": a, "b": b}), y.tolist()


@cache
def _chosen(form, mode, hopeless, classes):
    levels = (HOPELESS if hopeless else MODES)[mode]
    return cases.fitted(LEARNERS[form](holdout=0.5, **levels), *table(classes=classes))


def chosen(form, mode, hopeless=False, classes=2):
    case = _chosen(form, mode, hopeless, classes)
    return replace(case, document=copy.deepcopy(case.document))


def again(case, fresh):
    """The same model on all rows, or on fresh ones, where one label is new."""
    X, y = table(int(fresh), len(case.document["classes"]))
    y = ["new", *y[1:]] if fresh else y
    with warnings.catch_warnings(action="ignore", category=occamfit.Notice):
        return cases.Case(cases.saved(occamfit.certify(case.document, X, y, fresh=fresh)), X, y)


@cache
def _written(form, route):
    rng = np.random.default_rng(1)
    X, y = cases.random_table(rng, 600, ["no", "yes"])
    groups = cases.random_groups(rng, len(y)) if "grouped" in route else None
    return test_risks.certified(WRITTEN[form][0], X, y, route, groups)


def written(form, route):
    case = _written(form, route)
    return replace(case, document=copy.deepcopy(case.document))


def bound(k, n, risk):
    return float(beta.isf(risk, k + 1, n - k)) if k < n else 1.0


def priced_bounds(certificate):
    """Each held-out bound that pays for the choice, by its path: as it is, and without a price."""
    decision, d = (
        certificate["decision"],
        (1 - certificate["confidence"]) / 2 ** certificate["bits"],
    )
    points, both = len(decision["counts"]), {"min_recall", "max_error"} <= decision.keys()

    def upper(path, it, risk):
        return path, *(bound(it["errors"], it["rows"], risk / price) for price in (points, 1))

    def lower(path, right, rows, risk, price):
        return path, *(1 - bound(rows - right, rows, risk / it) for it in (price, 1))

    if "min_recall" in decision:
        yield upper(("error_bound",), certificate, d)
        yield upper(("replay_bound",), certificate, d / 2 ** certificate["replay"]["bits"])
        at, rule = max(
            enumerate(certificate["rules"]), key=lambda it: it[1]["rows"], default=(0, 0)
        )
        if rule:
            yield upper(("rules", at, "error_bound"), rule, d / len(certificate["rules"]))
    if both:
        no = certificate["confusion"][0]
        yield lower(("recall_bounds", "no"), no[0], sum(no), d / 2, points)
    if "max_error" in decision:
        share = certificate["referral"][1]
        prices = [points, 10, *[2] * both]
        for price in prices:
            risk = d * price / math.prod(prices)
            yield lower(("referral", 1, "lower"), share["hits"], share["rows"], risk, price)


def moved(case, step):
    """The model and `chosen`, both at a neighbouring point."""
    case = changed(case, ("decision", "chosen"), lambda it: it + step)
    model, decision = case.document["model"], case.document["certificate"]["decision"]
    classes, limit = case.document["classes"], "max_error" in decision
    unsettled = [it > decision["chosen"] for it in decision["steps"]]
    labels = [
        decision["label"] if is_open and "label" in decision else classes[answer]
        for is_open, answer in zip(unsettled, decision["answers"], strict=True)
    ]
    run = np.flatnonzero(unsettled).tolist()
    if model["form"] == "tree":
        ids = [rule["leaf"] for rule in case.document["certificate"]["rules"]]
        for node in (node for node in model["nodes"] if "label" in node):
            node["label"] = labels[ids.index(node["id"])]
        model |= {"refer": [ids[at] for at in run]} if limit else {}
    elif model["form"] == "risk":  # A learned score's least total is 0.
        model["cut"] = labels.count(model["negative"])
        model |= {"refer": run[:1] + run[-1:]} if limit else {}
    elif model["form"] == "scorecard":
        edges = [None, *model["possible"], None]
        model["cutoff"] = cutoff = edges[labels.count(model["otherwise"])]
        ends = [edges[run[0]], edges[run[-1] + 1]] if run else [cutoff, cutoff]
        model |= {"refer": ends} if limit else {}
    else:
        scores = [*model["thresholds"]["possible"], None]
        least = [scores[n] for n in np.reshape(unsettled, (2, -1)).sum(axis=1)]
        cut = scores[unsettled[: len(scores) - 1].count(False)]
        model["thresholds"] |= {"decide": least} if limit else {"cut": cut}
    case.reseal()
    return case


def stronger(certificate):
    """The path of each new or changed bound that can be made stronger, and a step that does so."""
    yield ("error_bound",), -1e-6
    yield from ((("recall_bounds", label), 1e-6) for label in certificate["recall_bounds"])
    if "referral" in certificate:
        yield from ((("referral", 0, "upper"), -1e-6), (("referral", 1, "lower"), 1e-6))


def counts(certificate):
    if "decision" in certificate:
        last = len(certificate["decision"]["counts"]) - 1
        yield from (("decision", "counts", s, at) for at, s in enumerate([0, last, last // 2]))
    if "referral" in certificate:
        yield from (("referral", at, key) for at in (0, 1) for key in ("hits", "rows"))


def referral_bounds(certificate, weight, shares=(0.9, 0.1)):
    """Without a decision, at this weight of the referral."""
    (error, share), r = certificate["referral"], certificate["pointers"]
    risk = 0.05 * weight / 2 ** certificate["bits"] / (1 + r * math.log(share["rows"]))
    upper = bound(error["hits"], error["rows"] - r, risk * shares[0])
    return upper, 1 - bound(share["rows"] - share["hits"], share["rows"] - r, risk * shares[1])


def unpriced_referrals(case, weight):
    """Each bound without its share of δ, and on all rows without the referral's weight."""
    certificate = case.document["certificate"]
    weight = weight if certificate["method"] == "all_rows" else 1
    stated = certificate["referral"][0]["upper"], certificate["referral"][1]["lower"]
    assert stated == pytest.approx(referral_bounds(certificate, weight))
    cheaper = [referral_bounds(certificate, weight, shares=(1, 1))]
    for upper, lower in cheaper + [referral_bounds(certificate, 1)] * (weight < 1):
        yield changed(case, ("referral", 0, "upper"), lambda _, to=upper: to)
        yield changed(case, ("referral", 1, "lower"), lambda _, to=lower: to)


@each_kind
def test_a_chosen_point_holds_and_so_does_its_model_on_other_routes(form, mode):
    case = chosen(form, mode)
    decision, verdict = case.document["certificate"]["decision"], case.verify()
    assert 0 < decision["chosen"] < len(decision["counts"]) - 1
    assert verdict.reasons == ()
    assert case.verify(cuts=[0, 700]) == verdict
    for fresh in [True] if form in ("vote", "neighbors") else [True, False]:
        assert again(case, fresh).verify().reasons == ()


@each_kind
def test_when_nothing_passes(form, mode):
    case = chosen(form, mode, hopeless=True)
    assert case.document["certificate"]["decision"]["chosen"] == 0
    assert case.verify().reasons == ()
    assert again(case, fresh=True).verify().reasons == ()
    if mode != "recall":
        assert FALSE in reasons(changed(case, ("referral", 0, "upper"), lambda _: 0.15))
    if mode != "limit":
        assert FALSE in reasons(changed(case, ("recall_bounds", "yes"), lambda _: 0.9999))


@pytest.mark.parametrize(
    ("form", "mode"), [it for it in KINDS if it[0] in ("tree", "vote", "neighbors")]
)
def test_three_classes(form, mode):
    case = chosen(form, mode, classes=3)
    assert case.document["certificate"]["decision"]["chosen"] > 0
    assert case.verify().reasons == ()
    assert again(case, fresh=True).verify().reasons == ()


@pytest.mark.parametrize("mode", MODES)
def test_weighted_votes_and_groups(mode):
    forest = LEARNERS["vote"](class_weight={"no": 3, "maybe": 0.5}, **MODES[mode])
    groups = [row // 2 for row in range(ROWS)]
    assert cases.fitted(forest, *table(classes=3), groups).verify().reasons == ()


@some_kinds
def test_a_stronger_claim_fails(form, mode):
    case = chosen(form, mode)
    for path, step in stronger(case.document["certificate"]):
        assert FALSE in reasons(changed(case, path, lambda it, by=step: it + by)), path


@some_kinds
def test_a_dropped_price_fails(form, mode):
    case = chosen(form, mode)
    for path, due, unpriced in priced_bounds(case.document["certificate"]):
        assert reduce(getitem, path, case.document["certificate"]) == pytest.approx(due), path
        assert FALSE in reasons(changed(case, path, lambda _, to=unpriced: to)), path


@some_kinds
def test_a_moved_cut_fails(form, mode):
    case = chosen(form, mode)
    for step in -1, 1:
        edited = moved(case, step)
        assert "The held-out rows choose operating point" in reasons(edited)
        assert not any("confidence" in it for it in edited.verify().checked)
        edited = changed(edited, ("decision", "chosen"), lambda it, by=step: it - by)
        assert "The model is not operating point" in reasons(edited)
    assert moved(case, 0).verify().reasons == ()


@some_kinds
def test_an_altered_count_fails(form, mode):
    case = chosen(form, mode)
    for path in counts(case.document["certificate"]):
        assert "The number of" in reasons(changed(case, path, lambda it: it + 1)), path


def test_a_level_is_not_loose_but_less_than_it_is():
    case = chosen("risk", "both")
    certificate = case.document["certificate"]
    assert (certificate["recall_bounds"]["yes"], certificate["referral"][0]["upper"]) == (
        0.85,
        0.15,
    )
    assert LOOSE in reasons(changed(case, ("recall_bounds", "yes"), lambda _: 0.84))
    assert LOOSE in reasons(changed(case, ("referral", 0, "upper"), lambda _: 0.16))


@pytest.mark.parametrize("route", ["all_rows grouped", "holdout", "fresh"])
@pytest.mark.parametrize("form", WRITTEN)
def test_a_written_referral(form, route):
    case = written(form, route)
    assert case.verify().reasons == ()
    for edited in unpriced_referrals(case, WRITTEN[form][1]):
        assert FALSE in reasons(edited)


def test_a_referral_is_recounted_without_a_decision_too():
    case = written("scorecard", "all_rows")
    for path in counts(case.document["certificate"]):
        assert "The number of" in reasons(changed(case, path, lambda it: it + 1)), path


@pytest.mark.parametrize(
    ("form", "refer"),
    [
        *(("scorecard", it) for it in ([None, None], [None, 2], [2, None], [2, 2])),
        *(("risk", it) for it in ([], [0], [-1, 4])),
        *(("tree", it) for it in ([], [4, 2, 3])),
    ],
)
def test_referring_none_all_or_one_side(form, refer):
    case = written(form, "all_rows")
    assert (
        cases.certified(WRITTEN[form][0] | {"refer": refer}, case.X, case.y).verify().reasons == ()
    )


def choice(lines, starts, steps=None, **levels):
    """The point chosen from outcomes that all answer "no", each given by its controls and cases."""
    steps = steps or list(range(1, len(lines) + 1))
    stated = {"steps": steps, "answers": [0] * len(lines), "starts": starts, "label": "yes"}
    stated |= {"counts": [[]] * (max(steps) + 1), **levels}
    certificate = {"decision": stated, "confidence": 0.95, "method": "holdout", "bits": 1}
    outline = Outline(written("tree", "holdout").document | {"certificate": certificate})
    with localcontext(binomial.PRECISE):
        return Decision(Code(outline, np.sum(lines, axis=0).tolist(), None), lines).choose()


@pytest.mark.parametrize(
    ("starts", "levels", "risk"),
    [
        ([1], {}, 0.9 * 0.025),
        ([1, 1, 0], {}, 0.9 * 0.025 * 2 / 3),
        ([1], {"min_recall": 0.5}, 0.9 * 0.025 / 2),
    ],
)
def test_the_error_is_tested_at_just_its_share(starts, levels, risk):
    lines, edge = [[480, 20], [0, 5000]], bound(20, 500, risk)
    assert choice(lines, starts, max_error=edge + 1e-9, **levels) == 1
    assert choice(lines, starts, max_error=edge - 1e-9, **levels) == 0


def test_the_recall_is_tested_at_just_its_share():
    lines, edge = [[480, 20], [0, 300]], 1 - bound(20, 320, 0.025 / 2)
    assert [choice(lines, [], min_recall=edge + by) for by in (-1e-9, 1e-9)] == [1, 0]


def test_a_pass_hands_on_its_share_and_a_failure_loses_it():
    edge = bound(20, 1000, 0.9 * 0.025) + 1e-9
    assert choice([[500, 0], [480, 20]], [1, 2], max_error=edge) == 2
    assert choice([[5, 0], [975, 20]], [1, 2], max_error=edge) == 0
    lines = [[500, 0], [0, 100], [9000, 0]]
    assert [choice(lines, it, max_error=0.1) for it in ([1], [1, 3], [])] == [1, 3, 0]


def test_a_million_rows_at_a_thousand_points_need_few_long_series(monkeypatch):
    calls, exact = [], binomial.is_bound
    monkeypatch.setattr(binomial, "is_bound", lambda *it: calls.append(it) or exact(*it))
    lines = [[1000 - at, at] for at in range(1000)]
    assert 150 < choice(lines, list(range(1, 1001)), max_error=0.1, min_recall=0.9) < 200
    assert len(calls) <= 10


def test_the_quick_inequality_is_the_same_one():
    with localcontext(binomial.PRECISE):
        for p in map(Decimal, [0, 0.05, 0.5, 0.9, 1]):
            for k, n in [(0, 0), (0, 1), (1, 1), (1, 2), *((k, 40) for k in range(41))]:
                for risk in map(Decimal, [1e-9, 0.05, 0.49, 0.8]):
                    assert binomial.is_far_bound(p, k, n, risk) == binomial.is_bound(p, k, n, risk)


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (lambda _, it: it["decision"]["steps"].append(1), "a step and an answer for each outcome"),
        (lambda _, it: it["decision"]["answers"].pop(), "a step and an answer for each outcome"),
        (lambda _, it: it["decision"]["answers"].insert(0, 2), "answers is none of the classes"),
        (lambda _, it: it["decision"]["counts"].pop(), "counts for each operating point"),
        (lambda _, it: it["decision"].update(label="who"), '"who" is none of the classes'),
        (lambda _, it: it["decision"].update(chosen=10**6), "the file says 1,000,000"),
        (lambda _, it: it["decision"].update(starts=[]), "choose operating point 0"),
        (lambda _, it: it["decision"].pop("max_error"), "the decision has no max_error"),
        (lambda _, it: it.pop("referral"), "no statements about referral"),
        (lambda _, it: it.pop("decision"), LOOSE),
        (lambda _, it: it.update(method="fresh"), '"decision", which belongs to the method'),
        (lambda _, it: it.update(method="all_rows"), '"decision", which belongs to the method'),
        (lambda model, _: model.pop("refer"), "about referral, but the model may not refer"),
        (lambda model, it: (model.pop("refer"), it.pop("referral")), "has a max_error, but"),
    ],
)
def test_a_misshapen_certificate_fails(edit, words):
    case = chosen("risk", "both")
    edit(case.document["model"], case.document["certificate"])
    case.reseal()
    assert words in reasons(case)


@pytest.mark.parametrize(
    ("form", "fields", "words"),
    [
        ("tree", {"refer": [0]}, "none of its leaves"),
        ("tree", {"refer": [999]}, "none of its leaves"),
        ("risk", {"refer": [2, 1]}, "not in order"),
        ("risk", {"refer": [-1]}, "not in order"),
        ("risk", {"refer": [0, 9999]}, "not in order"),
        ("scorecard", {"refer": [9999, None]}, "not between"),
        ("scorecard", {"refer": [None, -9999]}, "not between"),
        ("vote", {"thresholds": {"possible": [1], "decide": [1, 1]}}, "rise from 0"),
        ("vote", {"thresholds": {"possible": [0, 2, 2], "decide": [1, 1]}}, "rise from 0"),
        ("vote", {"thresholds": {"possible": [0], "decide": [1]}}, "for each label"),
        ("vote", {"thresholds": {"possible": [0], "label": 7, "cut": 1}}, "none of its classes"),
        ("neighbors", {"labels": ["no"], "weights": [1]}, "is not listed"),
    ],
)
def test_a_senseless_model(form, fields, words):
    document = chosen(form, "both").document
    document["model"] |= fields
    with pytest.raises(occamfit.InputError, match=f"^The model makes no sense: .*{words}"):
        verify_document(document, [])


@pytest.mark.parametrize("form", LEARNERS)
def test_whole_numbers_may_be_written_as_floats(form):
    def floats(it):
        if isinstance(it, dict):
            return {key: floats(value) for key, value in it.items()}
        return (
            list(map(floats, it)) if isinstance(it, list) else float(it) if type(it) is int else it
        )

    case = chosen(form, "both")
    assert replace(case, document=floats(case.document)).verify().reasons == ()


def test_the_verdict_names_the_cut_the_referral_and_the_trust():
    case = chosen("risk", "both")
    checked, unchecked = str(case.verify()).split("Not checked:")
    assert 'a recall of 85% for "yes" and an error of 15% among decided rows' in checked
    assert "among decided rows is at most 15.0%, and the share decided at least" in checked
    assert "steps, answers and starts" in unchecked
    replayed = occamfit.verify(case.document, case.X, case.y, replay=True)
    assert replayed
    assert "steps" not in str(replayed)
    assert "in setting min_recall and max_error" in str(replayed)
    fresh = str(again(case, fresh=True).verify())
    assert ("share decided" in fresh, "The cut" in fresh, "steps" in fresh) == (True, False, False)

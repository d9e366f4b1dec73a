import numpy as np
import pandas as pd
import pytest

import occamfit
from tests.audit.building import both, erring, from_counts


def monitored(errors, seed=0, rows=500, **limits):
    labels, said = erring(np.repeat(errors, rows), seed)
    period = np.repeat(np.arange(1, len(errors) + 1), rows)
    limits = limits or {"max_error": 0.2}
    return occamfit.audit(None, labels, predictions=said, period=period, **limits)


def test_each_look_has_its_own_share_of_delta():
    wrong = {1: 10, 2: 10, 3: 30, 4: 30, 5: 30, 6: 60}
    counts = {(t, 1, 0): k for t, k in wrong.items()} | {
        (t, 1, 1): 100 - k for t, k in wrong.items()
    }
    X = from_counts(["t", "label", "said"], counts | {(t, 0, 0): 100 for t in wrong})
    result = occamfit.audit(
        X, "label", predictions="said", period="t", max_error=0.1, min_recall={1: 0.8}
    )
    errors, recalls = result.looks[::2], result.looks[1::2]
    assert [it.window for it in errors] == [1, 2, 1, 2, 2, 1]
    assert errors[0].bound == pytest.approx(both(10, 200, 2 * 1 * 2 * 1)[0])
    assert errors[4].bound == pytest.approx(both(60, 400, 2 * 5 * 6 * 3)[0])
    assert recalls[5].bound == pytest.approx(both(40, 100, 2 * 6 * 7 * 3)[1])
    assert (recalls[5].hits, recalls[5].rows, result.alarms) == (40, 100, [6])


def test_false_alarms_are_rare_over_a_long_run_at_the_limit():
    runs = [monitored([0.2] * 40, seed, 100, max_error=0.2, confidence=0.7) for seed in range(60)]
    assert 0 < sum(bool(it.alarms) for it in runs) <= 0.3 * 60


def test_a_step_and_a_drift_are_caught():
    assert monitored([0.18] * 6 + [0.26] * 6).alarms[0] in range(7, 11)
    assert monitored(0.18 + 0.03 * np.arange(8)).alarms[0] in range(2, 6)


def test_a_later_period_changes_no_verdict():
    labels, said = erring(np.repeat(np.linspace(0.15, 0.4, 12), 300), 0)
    X = pd.DataFrame({"y": labels, "said": said, "t": np.repeat(np.arange(12), 300)})
    looks = [
        occamfit.audit(X[X.t < end], "y", predictions="said", period="t", max_error=0.2).looks
        for end in (1, 5, 9, 12)
    ]
    assert any(look.alarm for look in looks[2])
    assert all(some == looks[-1][: len(some)] for some in looks)


def periods_of(cells, period="t"):
    X = pd.DataFrame({"t": cells, "y": 1, "said": 1})
    result = occamfit.audit(X, "y", predictions="said", period=period, max_error=0.2)
    return [(look.period, look.rows) for look in result.looks]


@pytest.mark.parametrize(
    ("unit", "expected"),
    [
        ("=day", [("1969-12-31", 1), ("2024-03-31", 1), ("2024-04-01", 1), ("2024-04-07", 1)]),
        ("=week", [("1969-12-29", 1), ("2024-03-25", 1), ("2024-04-01", 2)]),
        ("", [("1969-12", 1), ("2024-03", 1), ("2024-04", 2)]),
        ("=quarter", [("1969-Q4", 1), ("2024-Q1", 1), ("2024-Q2", 2)]),
        ("=year", [("1969", 1), ("2024", 3)]),
    ],
)
def test_dates_go_by_the_calendar(unit, expected):
    moments = ["2024-04-07 23:59", "1969-12-31 12:00", "2024-03-31 23:59", "2024-04-01 00:00"]
    assert periods_of(pd.to_datetime(moments), f"t{unit}") == expected


@pytest.mark.parametrize("names", [["P9", "P10", "P11"], ["Q4 2023", "Q1 2024", "Q2 2024"]])
def test_named_periods_go_by_their_numbers(names):
    assert [name for name, _ in periods_of(names[::-1])] == names


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["spring", "autumn"], "no clear order"),
        ([1, None], "needs a period"),
        (["a1", "a01"], "order"),
        (["Q3 FY24", "Q3 FY24"], "year in full"),
        (["11/24", "12/24"], "year in full"),
        ([2024.8, 2024.9], "whole numbers"),
    ],
)
def test_periods_without_an_order_are_refused(cells, message):
    with pytest.raises(occamfit.InputError, match=message):
        periods_of(cells)

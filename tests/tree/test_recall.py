"""With `min_recall` on all rows, a wider search never gives a worse result."""

from itertools import pairwise, permutations

import numpy as np
import polars as pl
import pytest

from occamfit.core.conditions import IsMissing, OneOf
from occamfit.core.forms.tree import Leaf, Split, Tree
from occamfit.learners.cuts import SortedColumn
from occamfit.learners.decisions.levels import RecallLevels
from occamfit.learners.task import Task
from occamfit.learners.tree.estimator import OccamTreeClassifier
from occamfit.tables.frames import from_frame

pytestmark = pytest.mark.filterwarnings("ignore::occamfit.core.notices.Notice")


def mixed(rows, seed, classes=2):
    """Numbers, gaps and categories, each of which tells a little."""
    random = np.random.default_rng(seed)
    X, town = random.normal(size=(rows, 4)).round(1), random.integers(0, 5, rows)
    risk = X[:, 0] + X[:, 1] * (X[:, 2] > 0) + np.abs(X[:, 3]) + (town % 2)
    risk += 0.7 * random.normal(size=rows)
    X[random.random(rows) < 0.15, 0] = np.nan
    frame = pl.DataFrame(X, list("abcd")).with_columns(
        town=pl.Series(np.array(list("vwxyz"))[town])
    )
    return frame, np.digitize(risk, np.quantile(risk, np.arange(1, classes) / classes))


def score(X, y, min_recall, **settings):
    fitted = OccamTreeClassifier(min_recall=min_recall, **settings).fit(X, y)
    assert fitted.model_.n_leaves <= (settings.get("max_leaves") or np.inf)
    assert fitted.model_.depth <= (settings.get("max_depth") or np.inf)
    levels = RecallLevels.of(min_recall, Task.of(from_frame(X, y)))
    return levels.score(1 - np.array(list(fitted.certificate_.recall_bounds.values())))


@pytest.mark.parametrize(
    ("seed", "classes", "min_recall"),
    [(0, 2, {1: 0.8}), (1, 2, {1: 0.7}), (2, 3, {0: 0.5, 2: 0.5})],
)
def test_looser_limits_are_never_worse(seed, classes, min_recall):
    X, y = mixed(900, seed, classes)
    for name, sizes in ("max_leaves", (1, 2, 3, 4, 5, 6, 8, None)), ("max_depth", (1, 2, 3, 5)):
        scores = [score(X, y, min_recall, **{name: size}) for size in sizes]
        assert all(wide <= narrow for narrow, wide in pairwise(scores)), name


@pytest.mark.parametrize("max_leaves", [4, None])
@pytest.mark.parametrize(("seed", "classes", "level"), [(6, 2, 0.8), (1, 3, 0.6)])
def test_local_search_is_never_worse_than_greedy(seed, classes, level, max_leaves):
    job = *mixed(900, seed, classes), {1: level}
    greedy = score(*job, search="greedy", max_leaves=max_leaves)
    assert score(*job, max_leaves=max_leaves) <= greedy


@pytest.mark.parametrize("settings", [{}, {"max_leaves": 2}, {"holdout": 0.5}], ids=str)
def test_a_split_that_only_serves_a_high_level_is_found_among_stronger_columns(settings):
    random = np.random.default_rng(0)
    y = random.random(3000) < 0.5
    # Eight columns flag the same 70% of the cases. The last clears 25% of the others.
    typical = y & (random.random(3000) < 0.7)
    strong = typical[:, None] ^ (random.random((3000, 8)) < 0.01)
    X = np.column_stack([strong, ~y & (random.random(3000) < 0.25)]).astype(int)
    fitted = OccamTreeClassifier(min_recall={True: 0.95}, **settings).fit(X, y)
    assert fitted.certificate_.recall_bounds[True] >= 0.95
    assert fitted.certificate_.recall_bounds[False] > 0.15


@pytest.mark.parametrize(("classes", "level"), [(2, 0.5), (2, 0.7), (2, 0.85), (3, 0.6)])
def test_no_single_split_beats_the_one_found(classes, level):
    X, y = mixed(600, 3, classes)
    task = Task.of(from_frame(X, y))
    levels = RecallLevels.of({1: level}, task)
    conditions = [
        IsMissing("a"),
        *(OneOf("town", (it,)) for it in "vwxyz"),
        OneOf("town", ("w", "y")),
    ]
    for column in task.table.columns[:4]:
        cuts = SortedColumn(column).cuts()
        conditions += [
            cuts.condition(at, gaps)
            for at in range(len(cuts))
            for gaps in {False, column.name == "a"}
        ]
    stumps = (
        Tree(task.header, (Split(condition, 1, 2), Leaf(yes), Leaf(no)))
        for condition in conditions
        for yes, no in permutations(task.header.classes, 2)
        if 1 in (yes, no)
    )
    best = min(levels.score(1 - task.recalls(task.appraise(it))) for it in stumps)
    assert score(X, y, {1: level}, max_leaves=2) <= best + 1e-9


def test_with_no_time_the_level_is_still_met():
    fitted = OccamTreeClassifier(min_recall={1: 0.8}, time_limit=0).fit(*mixed(900, 0))
    assert fitted.certificate_.recall_bounds[1] >= 0.8

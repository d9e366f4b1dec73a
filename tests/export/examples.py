"""Models and tables for the tests of the exports."""

import math
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

import numpy as np
import pandas as pd
from hypothesis import strategies as st

from occamfit.core.conditions import AtMost, Below, IsMissing, OneOf, Until
from occamfit.core.forms.calibration import Calibration
from occamfit.core.forms.criteria import Criterion
from occamfit.core.forms.prototypes import Axis, Prototype, Prototypes
from occamfit.core.forms.risk import Line, RiskScore
from occamfit.core.forms.scorecard import Bonus, Rate, Scorecard
from occamfit.core.forms.tree import Leaf, Split, Tree
from occamfit.core.header import ColumnType, Header
from occamfit.core.record import Record
from occamfit.export.formats import render
from occamfit.tables.cells import EPOCH, milliseconds
from occamfit.tables.table import Reading
from tests.core.building import ALL_ROWS, certified, table_of

AWKWARD = (
    'R&D <"x">',
    "O'Neil",
    "[bold]",
    "$x$",
    "=1+1",
    "a\\",
    "two\nlines",
    "*/ -- ;",
    '"""',
    "{x} %s ?",
    "select",
    "stored",
    "Größe",
    "a.b",
)
LABELS = (AWKWARD[:3], AWKWARD[3:7], AWKWARD[7:11], (-1, 0, 2**40), (0.0, 1.0), (False, True))
SPELLINGS = ("Yes", "yes ", "YES", "e\u0301", "É", "None", "7", "7.0", "007", *AWKWARD)
PERIODS = ("2024", "2024-02", "1969-12-31", "2024-02-29T13", "2024-02-29T13:05:59.250", "1850")


@dataclass
class Case:
    record: Record
    columns: dict[str, list]

    @property
    def kinds(self):
        return {column.name: column.kind for column in self.record.model.header.columns}

    @property
    def rows(self):
        cells = zip(*self.columns.values(), strict=True)
        return [dict(zip(self.columns, row, strict=True)) for row in cells]

    def expected(self):
        return self.record.model.predict(pd.DataFrame(self.columns, dtype=object)).tolist()


def header_of(kinds, classes=("a", "b"), spellings=SPELLINGS, **reading):
    columns = tuple(
        ColumnType(name, kind, spellings if kind == "text" else ()) for name, kind in kinds.items()
    )
    return Header(columns, "target", tuple(sorted(classes)), len(columns), Reading(**reading))


def exported_python(record):
    names = {}
    exec(render(record, "python"), names)
    return names["predict"]


@st.composite
def cases(draw, form):
    """A model, and rows on and beside its constants, with gaps and unseen categories."""
    names = draw(st.permutations(AWKWARD))[:4]
    kinds = dict(zip(names, ("number", "number", "date", "text"), strict=True))
    classes, keep_case = draw(st.sampled_from(LABELS)), draw(st.booleans())
    classes = classes[:2] if form.startswith("risk") else classes
    header = header_of(kinds, classes, keep_case=keep_case, na=("NA", "?", "-999"))
    # PostgreSQL stops where arithmetic overflows or underflows. Trees do none.
    sizes = st.floats(-1e300, 1e300) if form == "tree" else _moderate_floats()
    numbers = draw(st.lists(sizes | _short_decimals(), min_size=2, max_size=4))
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    builder = _Builder(header, numbers, random, beside_zero=form == "tree")
    columns = {name: [builder.cell(kind) for _ in range(40)] for name, kind in kinds.items()}
    return Case(Record(getattr(builder, form)()), columns)


def _short_decimals():
    return st.builds("{}e{}".format, st.integers(-999, 999), st.integers(-9, 3)).map(float)


def _moderate_floats():
    return st.floats(1e-30, 1e30) | st.integers(-3, 3).map(float)


@dataclass
class _Builder:
    header: Header
    numbers: list[float]
    random: np.random.Generator
    beside_zero: bool

    def pick(self, options):
        return options[self.random.integers(len(options))]

    def cell(self, kind):
        if self.random.random() < 0.15:
            gaps = {"number": (math.nan, -999.0), "text": ("", " ", "NA", "na", " ?", "-999")}
            return self.pick((None, *gaps.get(kind, ())))
        if kind == "text":
            return self.pick((*SPELLINGS, "unseen", "  Yes"))
        if kind == "date":
            return self.moment() + timedelta(microseconds=self.pick((-1000, -1, 0, 1, 999, 1000)))
        number = self.pick(self.numbers)
        towards = self.pick((number, math.inf, -math.inf)) if number or self.beside_zero else number
        return math.nextafter(number, towards)

    def moment(self):
        return EPOCH + timedelta(milliseconds=Until("", self.pick(PERIODS)).end)

    def condition(self):
        column, missing = self.pick(self.header.columns), self.pick((False, True))
        if self.random.random() < 0.15:
            return IsMissing(column.name)
        if column.kind == "number":
            return AtMost(column.name, self.pick(self.numbers), missing)
        if column.kind == "date":
            return Until(column.name, self.pick(PERIODS), missing)
        keys = tuple(self.header.key(self.pick(SPELLINGS)) for _ in range(self.pick((1, 3, 9))))
        return OneOf(column.name, keys, missing)

    def tree(self):
        return grown(self.header, self.pick((1, 2, 5, 12, 25)), self.condition, self.random)

    def scorecard(self):
        bonuses = tuple(
            Bonus(self.condition(), self.pick((False, True)), self.pick((1, 2, 3)))
            for _ in range(self.pick((0, 1, 4)))
        )
        rates = tuple(
            Rate(column.name, self.pick((1e-7, 0.02, 0.1, 1.0, 50.0)), self.pick((-3, 1, 7)))
            for column in self.header.columns[: self.pick((0, 1, 2))]
        )
        # A cut-off that some row may hit exactly, or miss by a rounding.
        score = sum(self.pick(self.numbers) * rate.points / rate.per for rate in rates)
        cutoff = round(score) + len(bonuses) if abs(score) < 1e14 else 0
        return Scorecard(self.header, bonuses, rates, cutoff, *self.header.classes[:2])

    def risk_tree(self):
        tree = replace(self.tree(), positive=self.pick(self.header.classes))
        return tree.with_counts(self.random.integers(9, size=(tree.n_leaves, 3)), frozen=False)

    def risk_score(self):
        lines = tuple(
            Line(
                tuple(self.criterion() for _ in range(self.pick((1, 1, 3)))), self.pick((-2, 1, 3))
            )
            for _ in range(self.pick((0, 1, 5)))
        )
        labels = self.header.classes[:: self.pick((1, -1))]
        score = RiskScore(self.header, lines, *labels, 0, (), Calibration(-1.3, 0.7))
        return replace(score, cut=self.pick([*score.totals, score.totals.stop]))

    def criterion(self):
        test = self.condition()
        if isinstance(test, AtMost) and self.pick((False, True)):
            test = Below(test.column, test.threshold, test.missing)
        return Criterion(test, self.pick((False, True)))

    def prototypes(self):
        columns = self.pick(
            [self.header.columns[at:] for at in range(4)] + [self.header.columns[:2]]
        )
        axes = tuple(Axis(it.name, 2.0 ** self.pick((-20, -1, 0, 3, 33))) for it in columns)
        prototypes = {
            Prototype(self.pick(self.header.classes), tuple(self.own(it.kind) for it in columns))
            for _ in range(self.pick((1, 2, 6)))
        }
        distance = self.pick(("manhattan", "euclidean"))
        return Prototypes(self.header, distance, axes, tuple(prototypes))

    def own(self, kind):
        if self.random.random() < 0.2:
            return None
        if kind == "text":
            return self.header.key(self.pick(SPELLINGS))
        return milliseconds(self.moment()) if kind == "date" else self.pick(self.numbers)


def grown(header, leaves, condition, random):
    """A tree of a random shape. `condition()` gives each split's."""
    nodes, ends = [None], [0]
    for _ in range(leaves - 1):
        at = ends.pop(random.integers(len(ends)))
        nodes[at] = Split(condition(), len(nodes), len(nodes) + 1)
        ends += len(nodes), len(nodes) + 1
        nodes += None, None
    for at in ends:
        nodes[at] = Leaf(header.classes[random.integers(len(header.classes))])
    return Tree(header, tuple(nodes))


def certified_record(model, table, route=ALL_ROWS, **fields):
    certificate = certified(model.seen_in(table), table, route)
    return Record(certificate.model, certificate, **fields)


def _random_table(seed, names, classes, categories):
    random = np.random.default_rng(seed)
    columns = {name: random.normal(size=400) for name in names}
    columns[names[0]] = random.choice(categories, 400)
    columns[names[1]] = [datetime(2024, 1, 1) + timedelta(days=day) for day in range(400)]
    return table_of(random.choice(classes, 400), **columns), random


def random_tree(leaves, names, classes=("a", "b"), categories=("x", "y", "z"), route=ALL_ROWS):
    """A certified tree, on columns that are categories, dates, and then all numbers."""
    table, random = _random_table(leaves, names, classes, categories)
    header = Header.of(table)

    def condition():
        at, missing = random.integers(len(names)), bool(random.integers(2))
        if at == 0:
            return OneOf(names[0], tuple(map(header.key, categories[:-1])), missing)
        if at == 1:
            return Until(names[1], f"2024-0{random.integers(1, 10)}", missing)
        return AtMost(names[at], round(random.normal(), 3), missing)

    return certified_record(grown(header, leaves, condition, random), table, route)


def risk_models(names, classes):
    """A certified risk score and risk tree, on the same columns."""
    tree = random_tree(5, names, classes, names).model
    lines = tuple(Line((Criterion(it.condition, True),), 2) for it in tree.splits.values())
    models = RiskScore(tree.header, lines, *classes, 3, (3,)), replace(tree, positive=classes[0])
    return [certified_record(model, _random_table(5, names, classes, names)[0]) for model in models]


def small_models(names, classes):
    """A certified scorecard, and certified prototypes, on a text column and two of numbers."""
    columns = dict(zip(names, (list(classes) * 20, range(40), np.arange(40) / 8), strict=False))
    table = table_of(list(classes) * 20, **columns)
    header = Header.of(table)
    first, second = map(header.key, classes)
    bonus = Bonus(OneOf(names[0], (first,)), True, 3)
    card = Scorecard(header, (bonus,), (Rate(names[1], 20.0, -1),), 0, *classes)
    axes = Axis(names[0], 1.0), Axis(names[2], 16.0)
    rows = Prototype(classes[0], (first, 0.0)), Prototype(classes[1], (second, 0.125))
    models = card, Prototypes(header, "manhattan", axes, rows)
    return [certified_record(model, table) for model in models]

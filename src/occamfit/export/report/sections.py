"""The figures behind each section of the report, as plain data for the template."""

from collections.abc import Sequence
from dataclasses import dataclass

from occamfit.core.certificate import Certificate
from occamfit.core.conditions import phrase, simplified
from occamfit.core.forms.model import Model
from occamfit.core.forms.tree import Tree
from occamfit.core.header import ColumnType, Header
from occamfit.core.record import FrontierPoint
from occamfit.core.rounding import percent_down
from occamfit.export import statements, wording
from occamfit.export.drawing.branches import MOST_LEAVES

MOST_CLASSES_IN_A_MATRIX = 30
_MOST_MISTAKES, _MOST_CATEGORIES, _MOST_COLUMNS = 20, 12, 100
_MOST_CONDITIONS = 30

SIZES = {
    "tree": ("leaf", "leaves"),
    "scorecard": ("line", "lines"),
    "prototypes": ("prototype", "prototypes"),
    "vote": ("tree", "trees"),
    "neighbors": ("stored row", "stored rows"),
}
_KINDS = {"number": "numbers", "date": "dates", "text": "categories"}
_PURPOSES = {
    "form": "The kind of model",
    "classes": "The names of the classes",
    "shape": "The model's size and shape",
    "columns": "Which columns it reads",
    "constants": "Thresholds and categories, and where missing cells go",
    "leaves": "The class of each leaf",
    "points": "The points of each line",
    "prototypes": "Which rows are the prototypes",
    "scales": "The unit of each column",
    "cutoff": "The cut-off",
    "pick": "The pick among candidate models",
    "seed": "The seed of the shuffle",
}


@dataclass(frozen=True)
class Rule:
    conditions: Sequence[str]
    label: str
    rows: int
    errors: int
    bound: str


def rules(tree: Tree, certificate: Certificate) -> list[Rule]:
    """In the tree's order. Of a tree that folds, only those with the most rows."""
    bounds = certificate.rules
    busiest = set(sorted(range(len(bounds)), key=lambda at: -bounds[at].rows)[:MOST_LEAVES])
    found = []
    for at, (path, leaf) in enumerate(
        zip(map(tree.path, range(tree.n_leaves)), tree.leaves.values(), strict=True)
    ):
        if at in busiest:
            words = [phrase(test, answer, tree.header) for test, answer in simplified(path)]
            if len(words) > _MOST_CONDITIONS:
                words[_MOST_CONDITIONS:] = [f"{len(words) - _MOST_CONDITIONS:,} more"]
            rule = bounds[at]
            bound = wording.error_bound(rule.error_bound)
            found.append(Rule(words, str(leaf.label), rule.rows, rule.errors, bound))
    return found


def recalls(certificate: Certificate) -> list[tuple[str, int, int, str, str]]:
    """For each class its name, rows, misses, and observed and certified recall."""
    lines = []
    for at, (label, bound) in enumerate(certificate.recall_bounds.items()):
        rows, found = sum(certificate.confusion[at]), certificate.confusion[at][at]
        role = statements.recall_name(certificate, label)
        name = str(label) if certificate.positive is None else f"{label} ({role})"
        observed = f"{found / rows:.1%}" if rows else "–"
        lines.append((name, rows, rows - found, observed, percent_down(bound)))
    return lines


def commonest_mistakes(certificate: Certificate) -> list[tuple[str, str, int]]:
    classes = certificate.model.header.classes
    mistakes = [
        (str(classes[true]), str(classes[given]), count)
        for true, counts in enumerate(certificate.confusion)
        for given, count in enumerate(counts)
        if count and given != true
    ]
    return sorted(mistakes, key=lambda mistake: -mistake[2])[:_MOST_MISTAKES]


def bits(certificate: Certificate) -> list[tuple[str, float]]:
    costs = sorted(certificate.bit_costs.items(), key=lambda cost: -cost[1])
    return [(_PURPOSES.get(purpose, purpose.capitalize()), cost) for purpose, cost in costs]


def fitting_rows(certificate: Certificate) -> int:
    """Of groups held out, the certificate keeps the share and not the total, so that is close."""
    route = certificate.route
    if route.method != "holdout":
        return certificate.rows
    if route.group is None:
        return certificate.fingerprint.rows - certificate.rows
    return max(1, round(certificate.rows * (1 - route.holdout) / route.holdout))


def chosen_point(points: Sequence[FrontierPoint], certificate: Certificate) -> FrontierPoint | None:
    model = certificate.model
    for point in (point for point in points if point.form == model.form):
        if certificate.method == "all_rows":
            if point.errors == certificate.errors and abs(point.bits - certificate.bits) < 0.1:
                return point
        elif isinstance(model, Tree) and point.leaves == model.n_leaves:
            return point
    return None


def columns(model: Model) -> list[tuple[str, str, bool]]:
    """Names, how they were read, and whether they are used. Columns that agree share a line."""
    uses, names = model.uses(), dict[tuple[str, bool], list[str]]()
    for column in sorted(model.header.columns, key=lambda column: column.name not in uses):
        kind = _KINDS[column.kind]
        if column.spellings:
            kind += f": {_categories(column, model.header)}"
        names.setdefault((kind, column.name in uses), []).append(column.name)
    return [(_some_of(each, _MOST_COLUMNS), *reading) for reading, each in names.items()]


def _categories(column: ColumnType, header: Header) -> str:
    keys = dict.fromkeys(map(header.key, column.spellings))
    words = _some_of([header.spelling(column.name, key) for key in keys], _MOST_CATEGORIES)
    return words if column.all_spellings else f"{words} (and others)"


def _some_of(names: Sequence[str], most: int) -> str:
    rest = f", and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest

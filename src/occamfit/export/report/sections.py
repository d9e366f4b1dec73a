"""The figures behind each section of the report, as plain data for the template."""

from collections.abc import Sequence

from occamfit.core.certificate import Certificate
from occamfit.core.forms.model import Model
from occamfit.core.phrases import category_text
from occamfit.export.statements import Wording
from occamfit.tables.text import some_of

# As much as a reviewer will read.
MOST_CLASSES_IN_A_MATRIX, MOST_CUTS, _MOST_STATEMENTS = 30, 20, 40
_MOST_MISTAKES, _MOST_CATEGORIES, _MOST_COLUMNS = 20, 12, 100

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


def busiest(family: Sequence[Wording]) -> list[Wording]:
    """The statements with the most rows, in their own order."""
    by_rows = sorted(range(len(family)), key=lambda at: -family[at].statement.rows)
    return [family[at] for at in sorted(by_rows[:_MOST_STATEMENTS])]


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


def columns(model: Model) -> list[tuple[str, str, bool]]:
    """Names, how they were read, and whether they are used. Columns that agree share a line."""
    header, uses, names = model.header, model.uses(), dict[tuple[str, bool], list[str]]()
    for column in sorted(header.columns, key=lambda column: column.name not in uses):
        kind, own = _KINDS[column.kind], header.reading.of(column.name)
        if own.levels:
            kind = f"ordered categories: {' < '.join(map(category_text, own.levels))}"
        kind += f" in {own.unit}" * bool(own.unit) + ", with a limit as its number" * own.numeric
        if keys := dict.fromkeys(map(header.key, column.spellings)):
            spelled = [category_text(header.spelling(column.name, key)) for key in keys]
            seen = some_of(spelled, _MOST_CATEGORIES)
            kind += f": {seen}" if column.all_spellings else f": {seen} (and others)"
        kind += "".join(f"; “{word}” is missing" for word in own.na)
        names.setdefault((kind, column.name in uses), []).append(column.name)
    return [(some_of(each, _MOST_COLUMNS), *reading) for reading, each in names.items()]

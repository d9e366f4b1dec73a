"""A risk score's lines as a person fills them in: one item for each column, with its grades."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from occamfit.core.conditions import AtMost, IsMissing, OneOf, Until, comparison
from occamfit.core.forms.criteria import Criterion
from occamfit.core.header import Header
from occamfit.core.phrases import category_text
from occamfit.tables.layout import aligned

FOOTNOTE = "Anything that is not listed scores 0, a missing value too."

Scored = list[tuple[Criterion, int]]


class Grade(NamedTuple):
    answer: str
    points: int


class Item(NamedTuple):
    """A row gets at most one of an item's grades."""

    name: str
    grades: list[Grade]


def card(lines: Sequence[tuple[Sequence[Criterion], int]], header: Header) -> list[Item]:
    """From each line's criteria and points, in the order in which they first come."""
    together: dict[str | int, Scored] = {}
    for at, (criteria, points) in enumerate(lines):
        key = criteria[0].column if len(criteria) == 1 else at
        together.setdefault(key, []).extend((criterion, points) for criterion in criteria)
    items = (
        Item(key, _grades(scored, header))
        if isinstance(key, str)
        else Item("any of", [Grade("; ".join(it.phrase(header) for it, _ in scored), scored[0][1])])
        for key, scored in together.items()
    )
    return [item for item in items if item.grades]


def card_rows(items: Sequence[Item]) -> list[list[str]]:
    return [
        ["" if at else item.name, grade.answer, f"{grade.points:+}"]
        for item in items
        for at, grade in enumerate(item.grades)
    ]


def card_text(items: Sequence[Item]) -> list[str]:
    if not items:
        return ["No line scores, so every total is 0."]
    return [*aligned([["item", "", "points"], *card_rows(items)], "<<>"), FOOTNOTE]


def _grades(scored: Scored, header: Header) -> list[Grade]:
    """Those that score. A gap shares the first that has its points."""
    grades = [grade for grade in _grades_of_values(scored, header) if grade.points]
    for_gaps = sum(points for criterion, points in scored if criterion.met_by_gaps)
    for at, (answer, points) in enumerate(grades):
        if points == for_gaps:
            return [*grades[:at], Grade(f"{answer}, or missing", points), *grades[at + 1 :]]
    return [*grades, Grade("missing", for_gaps)] if for_gaps else grades


def _grades_of_values(scored: Scored, header: Header) -> Iterator[Grade]:
    # What any value scores before the tests that it passes take or add theirs.
    base = sum(points for criterion, points in scored if not criterion.answer)
    steps = [(it.condition, points if it.answer else -points) for it, points in scored]
    if limits := [(test, step) for test, step in steps if isinstance(test, AtMost | Until)]:
        yield from _ranges(limits, base, header)
    elif sets := [(test, step) for test, step in steps if isinstance(test, OneOf)]:
        yield from _categories(sets, base, header)
    else:
        assert all(isinstance(test, IsMissing) for test, _ in steps)
        yield Grade("not missing", base)


def _ranges(limits: list[tuple[AtMost | Until, int]], base: int, header: Header) -> Iterator[Grade]:
    tests = sorted({test.limit: test for test, _ in limits}.values(), key=attrgetter("limit"))
    points = [base + sum(step for it, step in limits if test.limit <= it.limit) for test in tests]
    ranges = zip([None, *tests], [*tests, None], [*points, base], strict=True)
    for scored, run in groupby(ranges, key=lambda it: it[2]):
        alike = list(run)
        ends = (alike[0][0], False), (alike[-1][1], True)
        words = " and ".join(comparison(test, answer, header) for test, answer in ends if test)
        yield Grade(words or "not missing", scored)


def _categories(sets: list[tuple[OneOf, int]], base: int, header: Header) -> Iterator[Grade]:
    named: dict[str, int] = {}
    for test, step in sets:
        named |= {key: named.get(key, base) + step for key in test.categories}
    column = sets[0][0].column
    spellings = {header.spelling(column, key): points for key, points in sorted(named.items())}
    for points in sorted(set(named.values()) - {base}):
        yield Grade(_either(name for name, it in spellings.items() if it == points), points)
    others = [name for name, points in spellings.items() if points != base]
    yield Grade(f"other than {_either(others)}" if others else "not missing", base)


def _either(names: Iterable[str]) -> str:
    *others, last = map(category_text, names)
    return f"{', '.join(others)} or {last}" if others else last

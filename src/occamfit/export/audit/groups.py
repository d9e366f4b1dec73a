"""The section on each `--by` column: its groups' rates, and the gaps between them."""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from occamfit.core.audit.result import Audit, Gap
from occamfit.core.rounding import at_least
from occamfit.core.statement import Statement
from occamfit.export.audit import wording
from occamfit.export.audit.parts import Grid, Plot, Section
from occamfit.export.audit.rates import band_grid, by_rate, miscalibration
from occamfit.tables.text import plural

_FEW_GAPS = 3
_FLIPPED = {"specificity": "false positives", "sensitivity": "false negatives"}


def sections(audit: Audit, brief: bool) -> list[Section]:
    return [_section(audit, at, brief) for at in range(len(audit.question.by))]


def of_column(audit: Audit, at: int) -> list[Statement]:
    return [it for it in audit.statements if _is_in(it, at)]


def gaps_of(audit: Audit, at: int) -> list[Gap]:
    """Widest first."""
    return sorted((it for it in audit.gaps if _is_in(it.higher, at)), key=lambda it: -it.at_least)


def _is_in(statement: Statement, at: int) -> bool:
    group = wording.subgroup(statement).group if statement.family == "groups" else None
    return group is not None and group[0] == at


def _section(audit: Audit, at: int, brief: bool) -> Section:
    question, statements = audit.question, of_column(audit, at)
    column, rates = question.by[at].column, by_rate(question, statements)
    risks = [it for it in statements if it.metric == "risk"]
    gaps: dict[str, list[Gap]] = {name: [] for name in (*rates, "risk")}
    for gap in gaps_of(audit, at):
        gaps[wording.rate_name(question, gap.higher.metric, gap.higher.label)].append(gap)
    gaps = {name: found for name, found in gaps.items() if found}

    parts: list[str | Grid | Plot] = [Plot("groups", at), *_rate_grids(column, at, rates)]
    if gaps:
        parts.append(_gap_grid(at, gaps, rates | {"risk": risks}, _FEW_GAPS if brief else None))
    if "specificity" in rates and not (brief and at):
        parts.append(wording.FALSE_POSITIVES)
    elif question.predicts and len(question.header.classes) == 2 and not at:
        parts.append("Name a --positive class to see its false positives and false negatives.")

    pairs = [it for it in audit.calibration if _is_in(it.risk, at)]
    if brief:
        telling = {it.risk.subset for it in pairs if it.verdict}
        telling |= {it.subset for gap in gaps.get("risk", ()) for it in gap}
        risks = [it for it in risks if it.subset in telling]
    if risks:
        risks = sorted(risks, key=lambda it: wording.subgroup(it).band or 0)
        which = ", where a gap or miscalibration is certified" * brief
        parts += (
            f"Risk bands by {column}{which}:",
            band_grid(f"bands-{at}", risks, pairs, brief, column),
        )

    finding = _finding(len(question.by[at].cells), gaps, brief)
    finding += f" {miscalibration(pairs, ' within groups')}"
    return Section(f"By {column}", finding.strip(), parts)


def _finding(groups: int, gaps: dict[str, list[Gap]], brief: bool) -> str:
    if groups == 1:
        return "There is only one group."
    if not gaps:
        return f"No gap between the {groups:,} groups is certified. {wording.NO_EQUALITY}"
    names = ["risk within a band" if name == "risk" else name for name in gaps]
    words = f"Gaps among the {groups:,} groups are certified in {wording.listed(names)}."
    if brief:
        return words
    name, (gap, *_) = max(gaps.items(), key=lambda item: item[1][0].at_least)
    higher, lower = (f'"{wording.group_name(it)}"' for it in gap)
    if name == "risk":
        name = f"risk where {wording.band_name(gap.higher)}"
    flipped = f", so the rate of {_FLIPPED[name]} is lower by as much" if name in _FLIPPED else ""
    return (
        f"{words} The widest is in {name}, which is at least {wording.gap_size(gap)} higher for "
        f"{higher} than for {lower}{flipped}."
    )


def _rate_grids(column: str, at: int, rates: dict[str, list[Statement]]) -> Iterator[Grid]:
    """Two rates to a table, which halves its length."""
    if "specificity" in rates:  # Validators compare these counts with published ones.
        rates = rates | {other: list(map(_rest, rates[it])) for it, other in _FLIPPED.items()}
    for _, same_kind in groupby(rates, key=lambda name: name in ("error", "AUC")):
        grids = [_rate_grid(column, at, name, rates[name]) for name in same_kind]
        for left, right in zip(grids[::2], grids[1::2], strict=False):
            lines = [[*a, *b[1:]] for a, b in zip(left.lines, right.lines, strict=True)]
            headings = [*left.headings, *right.headings[1:]]
            yield Grid(left.name, headings, left.sides + right.sides[1:], lines, (left, right))
        yield from grids[len(grids) // 2 * 2 :]


def _rest(it: Statement) -> Statement:
    """The same claim, about the rows without a hit."""
    lower, upper = at_least(it.upper), math.nextafter(1 - it.lower, 1)
    return replace(it, hits=it.rows - it.hits, lower=lower, upper=upper)


def _rate_grid(column: str, at: int, name: str, statements: Sequence[Statement]) -> Grid:
    # A group's count of pairs is long, and says less than its counts of rows.
    headings = ["AUC seen", "certified"] if name == "AUC" else [name, "seen", "certified"]
    lines = [
        [wording.group_name(it), *wording.figures(it, short=True)[-len(headings) :]]
        for it in statements
    ]
    return Grid(f"groups-{at}", [column, *headings], "<" + ">" * len(headings), lines)


def _gap_grid(
    at: int, gaps: dict[str, list[Gap]], rates: dict[str, list[Statement]], most: int | None
) -> Grid:
    lines = []
    for name, found in gaps.items():
        for gap in found[:most]:
            rate = f"risk where {wording.band_name(gap.higher)}" if name == "risk" else name
            lines.append([rate, *map(wording.group_name, gap), wording.gap_size(gap)])
        if rest := _count_gaps(rates[name]) - len(found[:most]):
            lines.append([f"… and {plural(rest, 'more gap')} in {name}"])
    headings = "certified gap", "higher for", "than for", "by at least"
    return Grid(f"gaps-{at}", headings, "<<<>", lines)


def _count_gaps(statements: Sequence[Statement]) -> int:
    """All of them, where an audit lists only the widest."""
    uppers = defaultdict(list)
    for it in sorted(statements, key=lambda it: it.upper):
        uppers[wording.subgroup(it).band].append(it.upper)
    return sum(bisect_left(uppers[wording.subgroup(it).band], it.lower) for it in statements)

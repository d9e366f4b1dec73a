"""The section on each limit that is monitored: its periods, and their alarms."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from occamfit.core.audit.result import Audit, Look
from occamfit.core.rounding import percent_exact
from occamfit.export.audit import wording
from occamfit.export.audit.parts import Grid, Plot, Section
from occamfit.tables.text import plural, some_of

_MOST_PERIODS, _LATEST = 12, 4  # For a terminal.


def sections(audit: Audit, brief: bool) -> list[Section]:
    return [_section(audit, at, brief) for at in range(len(audit.question.limits)) if audit.looks]


def looks_at(audit: Audit, at: int) -> list[Look]:
    return [it for it in audit.looks if it.limit == audit.question.limits[at]]


def _section(audit: Audit, at: int, brief: bool) -> Section:
    question, looks = audit.question, looks_at(audit, at)
    limit, column = question.limits[at], question.period.column if question.period else "period"
    name = wording.rate_name(question, limit.metric, limit.label)
    beyond = f"{'above' if limit.metric == 'error' else 'below'} {percent_exact(limit.level)}"
    among = plural(len(looks), "period")
    finding = f"No alarm in {among} for {name} {beyond}. That does not prove that all is well."
    if alarms := [it for it in looks if it.alarm]:
        first = alarms[0]
        when = (
            "that period" if first.window == 1 else f"one of the {first.window:,} periods up to it"
        )
        finding = (
            f"ALARM in {len(alarms):,} of {among} for {name} {beyond}. The first is at {column} "
            f"{wording.period_name(first.period)}: the true {name} was "
            f"{wording.look_bound(first)} in {when}."
        )
    headings = column, name, "seen", "certified", "in", ""
    lines = list(_shortened(looks) if brief and len(looks) > _MOST_PERIODS else map(_line, looks))
    grid = Grid(f"periods-{at}", headings, "<>>><<", lines)
    return Section(f"Over time: {name}", finding, [Plot("periods", at), grid], bool(alarms))


def _line(look: Look) -> list[str]:
    window = "this period" if look.window == 1 else f"one of the last {look.window:,}"
    figures = wording.count(look), wording.seen(look), wording.look_bound(look)
    return [wording.period_name(look.period), *figures, window, "ALARM" * look.alarm]


def _shortened(looks: Sequence[Look]) -> Iterator[list[str]]:
    """The first and the latest periods, the first alarm with what led to it, and the last."""
    shown = {0, *range(len(looks) - _LATEST, len(looks))}
    if alarms := [at for at, it in enumerate(looks) if it.alarm]:
        shown |= {*range(alarms[0] - 2, alarms[0] + 2), alarms[-1]}
    for is_shown, places in groupby(range(len(looks)), key=shown.__contains__):
        run = [looks[at] for at in places]
        if is_shown or len(run) == 1:
            yield from map(_line, run)
        else:
            raised = [wording.period_name(it.period) for it in run if it.alarm]
            alarms_in = f"{plural(len(raised), 'alarm')}: {some_of(raised, _LATEST)}"
            yield [f"… {len(run):,} periods, {alarms_in if raised else 'no alarm'}"]

"""An audit's sections in order, with the two short ones: weak spots, and the rival."""

from occamfit.core.audit.result import Audit
from occamfit.core.rounding import percent_down, percent_up
from occamfit.export.audit import groups, periods, rates, wording
from occamfit.export.audit.parts import Grid, Section
from occamfit.tables.text import plural


def sections(audit: Audit, brief: bool) -> list[Section]:
    """`brief` is for a terminal. It shortens what is long, and repeats no table in words."""
    found = [
        rates.overall(audit, brief),
        rates.bands(audit, brief),
        *groups.sections(audit, brief),
        _weak_spots(audit, brief),
        _rival(audit),
        *periods.sections(audit, brief),
    ]
    return list(filter(None, found))


def _weak_spots(audit: Audit, brief: bool) -> Section | None:
    question, spots = audit.question, audit.weak_spots
    if not (question.search or spots):
        return None
    metric = "error" if question.misses is None else "recall"
    name = wording.rate_name(question, metric, question.misses)
    worse = f"certified to have a worse {name} than all rows"
    if not spots:
        finding = f"No subgroup is {worse}. That does not prove that there is none."
        return Section("Weak spots", finding)
    finding = f"{plural(len(spots), 'subgroup is', 'subgroups are')} {worse}."
    if not brief:
        finding += f" Where {spots[0].where}, it is {wording.certified(spots[0])}."
    lines = [[*wording.figures(it), str(it.where)] for it in spots]
    grid = Grid("weak-spots", [name, "seen", "certified", "where"], ">>><", lines)
    return Section("Weak spots", finding, [grid])


def _rival(audit: Audit) -> Section | None:
    it = next((it for it in audit.statements if it.family == "against"), None)
    if it is None or audit.discordant is None:
        return None
    rival, (ours, theirs) = f'"{audit.question.against}"', audit.discordant
    finding = "Neither is certified to be better, which proves no equality."
    if it.upper < 0:
        finding = f"The audited model is certified better, by at least {wording.margin(-it.upper)}."
    elif it.lower > 0:
        finding = f"{rival} is certified better, by at least {wording.margin(it.lower)}."
    ends = " to ".join(map(wording.points, (percent_down(it.lower), percent_up(it.upper))))
    detail = (
        f"The audited model's true error less the rival's is {ends} points; seen, "
        f"{wording.points(f'{it.rate:.1%}')}. Only the audited model is wrong on "
        f"{plural(ours, 'row')}, and only the rival on {theirs:,}."
    )
    return Section(f"Against {audit.question.against}", finding, [detail])

"""An audit's names and figures in words. Users' text in them is not yet escaped."""

from collections.abc import Callable, Sequence

from occamfit.core.audit.question import Question
from occamfit.core.audit.result import Audit, Gap, Look
from occamfit.core.audit.subgroup import Subgroup
from occamfit.core.rounding import (
    number_text,
    percent_down,
    percent_exact,
    percent_up,
    share_down,
    shortest,
)
from occamfit.core.statement import Statement, statement_name
from occamfit.tables.text import Label, plural, some_of

NO_EQUALITY = "Ranges that meet prove no equality."
FALSE_POSITIVES = (
    "The false-positive rate is one less the specificity, and the false-negative rate one less "
    "the sensitivity, so a gap in one is a gap in the other."
)
_OF_POSITIVE_AND_NEGATIVE = {"recall": ("sensitivity", "specificity"), "precision": ("PPV", "NPV")}
_MOST_PLACES, _MOST_LISTED = 6, 7


def listed(names: Sequence[str]) -> str:
    if 1 < len(names) <= _MOST_LISTED:
        return f"{', '.join(names[:-1])} and {names[-1]}"
    return some_of(names, _MOST_LISTED)


def subject(audit: Audit) -> str:
    """What was audited."""
    it = audit.question
    columns = {"outcome": it.header.target, "predictions": it.predictions, "scores": it.scores}
    named = [f'the {role} in "{name}"' for role, name in columns.items() if name is not None]
    if it.model:
        named[1:] = [f"the predictions of a {it.model.noun}"]
    words = f"{plural(audit.rows, 'row')}, with {listed(named)}."
    if audit.unlabelled:
        words += f" That leaves out {plural(audit.unlabelled, 'row')} with no label."
    if it.positive is not None:
        words += f' The positive class is "{it.positive}"'
        if it.threshold is not None:
            words += f", predicted by a score of at least {number_text(it.threshold)}"
        words += "."
    return words


def families(audit: Audit) -> str:
    """Which statements hold together."""
    question, confidence = audit.question, percent_exact(audit.confidence)
    asked = {
        "all rows": True,
        "the groups and their gaps": question.by,
        "the weak spots": question.search,
        "the rival": audit.discordant,
        "the alarms": audit.looks,
    }
    names = [name for name, is_asked in asked.items() if is_asked]
    words = f"The ranges hold together with {confidence} confidence."
    if len(names) > 1:
        words = f"Each of these is a separate claim at {confidence} confidence: {'; '.join(names)}."
    return f"{words} Seen rates are not certified.{caveat(audit)}"


def together(audit: Audit) -> str:
    """For the groups, when they are shown with a certificate."""
    return (
        f"As a separate claim, the groups' ranges and gaps hold together with "
        f"{percent_exact(audit.confidence)} confidence. Seen rates are not certified."
    )


def caveat(audit: Audit) -> str:
    return " This may be void: the rows seem to break the assumptions." * bool(audit.doubts)


def is_diagnostic(question: Question) -> bool:
    """Whether its recalls and precisions have names of their own."""
    return question.positive is not None and len(question.header.classes) == 2


def is_negative(question: Question, label: Label | None) -> bool:
    key, positive = question.header.key, question.positive
    return label is not None and positive is not None and key(label) != key(positive)


def rate_name(question: Question, metric: str, label: Label | None) -> str:
    if metric not in _OF_POSITIVE_AND_NEGATIVE:
        return "AUC" if metric == "auc" else metric
    if is_diagnostic(question):
        return _OF_POSITIVE_AND_NEGATIVE[metric][is_negative(question, label)]
    return statement_name("recall" if metric == "recall" else "precision", label)


def subgroup(statement: Statement) -> Subgroup:
    assert isinstance(statement.subset, Subgroup)
    return statement.subset


def group_name(statement: Statement) -> str:
    """Without its column's name, unless it is a band or the gaps."""
    it = subgroup(statement)
    assert it.group is not None
    partition, index = it.question.by[it.group[0]], it.group[1]
    if partition.cells[index] is None or partition.split in ("cuts", "chosen"):
        return partition.words(index)
    return str(partition.value(index))


def band_name(statement: Statement) -> str:
    it = subgroup(statement)
    assert it.question.bands is not None
    assert it.band is not None
    return it.question.bands.words(it.band)


def period_name(period: str | float | None) -> str:
    return "(missing)" if period is None else str(period)


def count(it: Statement | Look) -> str:
    return f"{int(it.hits):,}/{it.rows:,}"


def seen(it: Statement | Look) -> str:
    if not it.rows:
        return "–"
    is_auc = isinstance(it, Statement) and it.metric == "auc"
    return format(it.hits / it.rows, ".3f" if is_auc else ".1%")


def certified(it: Statement, short: bool = False) -> str:
    """The range, rounded outward."""
    if it.family == "weak_spots":
        is_error = it.metric == "error"
        return (
            f"at least {percent_down(it.lower)}" if is_error else f"at most {percent_up(it.upper)}"
        )
    lower, upper = percent_down(it.lower), percent_up(it.upper)
    if it.metric == "auc":
        lower, upper = share_down(it.lower), share_down(-it.upper).removeprefix("-")
    return f"{lower.removesuffix('%')}–{upper}" if short else f"{lower} to {upper}"


def figures(it: Statement, short: bool = False) -> list[str]:
    counted = plural(it.rows, "pair") if it.metric == "auc" else count(it)
    return [counted, seen(it), certified(it, short)]


def points(percent: str) -> str:
    """A signed difference of two percentages."""
    number = percent.removesuffix("%")
    return (
        "0.0" if not float(number) else number.replace("-", "−") if "-" in number else f"+{number}"
    )


def margin(share: float) -> str:
    """A positive difference that is certified, rounded down."""
    return f"{_apart(share, 0, percent_down).removesuffix('%')} points"


def gap_size(gap: Gap) -> str:
    return share_down(gap.at_least) if gap.higher.metric == "auc" else margin(gap.at_least)


def look_bound(look: Look) -> str:
    is_error = look.limit.metric == "error"
    rounded = percent_down if is_error else percent_up
    figure = _apart(look.bound, look.limit.level, rounded) if look.alarm else rounded(look.bound)
    return f"at {'least' if is_error else 'most'} {figure}"


def _apart(bound: float, level: float, rounded: Callable[[float, int], str]) -> str:
    """With enough places to show that the bound is beyond the level."""
    for places in range(1, _MOST_PLACES):
        figure = float(rounded(bound, places).removesuffix("%"))
        if (figure - float(shortest(level).scaleb(2))) * (bound - level) > 0:
            break
    return rounded(bound, places)

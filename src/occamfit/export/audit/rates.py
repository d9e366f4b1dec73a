"""The sections on all rows: the rates, and the risk bands."""

from collections.abc import Iterable, Sequence

from occamfit.core.audit.question import Question
from occamfit.core.audit.result import Audit, Calibration
from occamfit.core.rounding import percent_down, percent_up
from occamfit.core.statement import Statement
from occamfit.export.audit import wording
from occamfit.export.audit.parts import Grid, Plot, Section
from occamfit.tables.text import plural

_HEADLINES = "error", "AUC", "sensitivity", "specificity"


def by_rate(question: Question, statements: Iterable[Statement]) -> dict[str, list[Statement]]:
    """All but the bands, by name, and in an order that puts side by side those read together."""
    found: dict[str, list[Statement]] = {}
    is_diagnostic = wording.is_diagnostic(question)

    def order(it: Statement) -> tuple[int, ...]:
        if it.label is None or it.metric in ("error", "auc"):
            return 0, it.metric == "auc"
        if is_diagnostic:
            return 1, it.metric == "precision", wording.is_negative(question, it.label)
        return 1, question.header.class_index(it.label), it.metric == "precision"

    for it in sorted((it for it in statements if it.metric not in ("risk", "score")), key=order):
        found.setdefault(wording.rate_name(question, it.metric, it.label), []).append(it)
    return found


def overall_rates(audit: Audit) -> dict[str, Statement]:
    statements = (it for it in audit.statements if it.family == "overall")
    return {name: it for name, (it,) in by_rate(audit.question, statements).items()}


def overall(audit: Audit, brief: bool) -> Section:
    rates = overall_rates(audit)
    named = [f"{it} is {wording.certified(rates[it])}" for it in _HEADLINES if it in rates]
    lines = [[name, *wording.figures(it)] for name, it in rates.items()]
    grid = Grid("overall", ["", "count", "seen", "certified"], "<>>>", lines)
    if brief:
        return Section("All rows", "", [grid])
    return Section("All rows", f"The true {wording.listed(named)}.", [grid, _key(audit.question)])


def _key(question: Question) -> str:
    words = ""
    if question.predicts and wording.is_diagnostic(question):
        words = (
            "Sensitivity and specificity are the shares of positive and of negative rows that get "
            "the right answer. PPV and NPV are the shares of positive and of negative answers that "
            "are right."
        )
    elif question.predicts:
        words = (
            "A class's recall is the share of its rows that get the right answer. Its precision is "
            "the share that are right among the rows predicted to be of it."
        )
    auc = " The AUC is the chance that a positive row scores more than a negative one."
    return (words + auc * (question.scores is not None)).strip()


def bands(audit: Audit, brief: bool) -> Section | None:
    risks = [it for it in audit.statements if it.family == "overall" and it.metric == "risk"]
    if not risks:
        return None
    pairs = [it for it in audit.calibration if it.risk.family == "overall"]
    lowest, highest = min(it.upper for it in risks), max(it.lower for it in risks)
    finding = "No two bands are certified to differ in risk."
    if lowest < highest:
        finding = (
            f'The risk of "{audit.question.positive}" is at most {percent_up(lowest)} in one band, '
            f"and at least {percent_down(highest)} in another."
        )
    grid = band_grid("bands", risks, pairs, brief)
    if not pairs:
        finding += " The scores are not read as probabilities, so calibration is not tested."
        return Section("Risk bands", finding, [grid])
    unproven = "No miscalibration is certified, which does not prove that there is none."
    finding += f" {miscalibration(pairs) or unproven}"
    return Section("Risk bands", finding, [grid, Plot("calibration")])


def miscalibration(pairs: Sequence[Calibration], whose: str = "") -> str:
    verdicts = [it.verdict for it in pairs]
    found = [f"{it} in {verdicts.count(it):,}" for it in ("too low", "too high") if it in verdicts]
    among = plural(len(pairs), "band") + whose
    return f"The probabilities are certified {' and '.join(found)} of {among}." if found else ""


def band_grid(
    name: str,
    risks: Sequence[Statement],
    pairs: Sequence[Calibration],
    brief: bool,
    column: str | None = None,
) -> Grid:
    """With a `column`, the bands are those of its groups, and share their names."""
    paired = {it.risk.subset: it for it in pairs}
    headings, lines, last = ["cases", "seen", "certified"], [], None
    for it in risks:
        band, cells = wording.band_name(it), wording.figures(it, short=column is not None)
        if pair := paired.get(it.subset):
            cells += wording.figures(pair.score, short=column is not None)[1 : 2 if brief else 3]
            cells.append(pair.verdict or "")
        if column is None:
            lines.append([band, *cells])
        else:
            lines += [[band]] * (band != last)
            lines.append([f"  {wording.group_name(it)}", *cells])
        last = band
    if pairs:
        headings += "mean score", *["certified"] * (not brief), "scores are"
    return Grid(name, [column or "", *headings], "<" + ">" * len(headings), lines)

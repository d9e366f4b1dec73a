"""Everything that is checked of an audit, the most telling first."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal

from occamfit.tables.source import quoted
from occamfit.tables.text import plural
from occamfit.verifier.audit.alarms import look_faults
from occamfit.verifier.audit.gaps import gap_faults
from occamfit.verifier.audit.pairs import ordered_pairs
from occamfit.verifier.audit.partitions import Partition, Price
from occamfit.verifier.audit.plan import Plan
from occamfit.verifier.audit.ranges import Range
from occamfit.verifier.audit.rates import Name, name_of, rates
from occamfit.verifier.audit.rivals import difference, discordant
from occamfit.verifier.audit.sense import well_formed
from occamfit.verifier.audit.spots import spot_faults
from occamfit.verifier.audit.tally import Tally, scopes, tally
from occamfit.verifier.binomial import ONE
from occamfit.verifier.bounds import differs
from occamfit.verifier.checks import Check
from occamfit.verifier.recount import Job, MapParts

_SENTENCES = {
    "overall": "The range of each rate on all rows, and its counts.",
    "groups": "The range of each rate in each group, and its counts.",
    "against": "The range of the difference between the two models' errors, and its counts.",
}


def audit_checks(
    plan: Plan, jobs: Sequence[Job], map_parts: MapParts, paid: Price = (ONE, 0)
) -> list[Check]:
    """`paid` is the price of a model that the rows helped to choose."""
    found = tally(plan, jobs, map_parts)
    with well_formed():
        done = [(what, list(faults)) for what, faults in _of_table(plan, found)]
    if any(faults for _, faults in done):  # The counts and prices would all be off.
        return [*done]
    pairs = {
        at: ordered_pairs(plan, groups, found.counts["cases", at].sum(axis=1), jobs, map_parts)
        for at, groups in scopes(plan)
        if plan.bands and (groups or plan.whole)
    }
    with well_formed():
        rest = _of_statements(plan, found, pairs, paid)
        return [*done, *((what, list(faults)) for what, faults in rest)]


def _of_table(plan: Plan, found: Tally) -> Iterator[Check]:
    rows, columns = plural(found["rows"], "labelled row"), plural(len(plan.kinds), "column")
    same = "The table is the one that was audited" if plan.whole else "The groups' rows match"
    yield f"{same}: {rows}, compared on {columns} and the target.", _table_faults(plan, found)
    yield "The classes are those of the labels and the predictions.", _class_faults(plan, found)
    if plan.partitions:
        faults = (
            fault
            for at, it in enumerate(plan.partitions)
            for fault in it.faults(found["cells", at])
        )
        yield "The groups, bands and periods are just those that have rows.", faults
    if plan.whole and plan.form:
        yield "The predictions are those of the model in the file, and of no column.", ()
    if plan.bands:
        yield "Whether the scores are probabilities.", _score_faults(plan, plan.bands, found)


def _score_faults(plan: Plan, bands: Partition, found: Tally) -> Iterator[str]:
    outside, between = found["scores"]
    if bands.split == "cuts" and outside:
        yield "The scores are taken as probabilities, but some are not from 0 to 1."
    if bands.split != "cuts" and plan.whole and between and not outside:
        yield "The scores are probabilities, but their calibration is left out."


def _table_faults(plan: Plan, found: Tally) -> Iterator[str]:
    stated, other = plan.stated, "This is not the table that was audited"
    if stated["rows"] != found["rows"]:
        yield f"{other}: it has {plural(found['rows'], 'counted row')}, not {stated['rows']:,}."
    elif stated["fingerprint"] != f"{found.fingerprint:016x}":
        yield f"{other}: a cell or a label differs, by the fingerprint."
    elif not found["rows"]:
        yield "The number of counted rows is 0, so no bound follows."
    yield from differs("unlabelled rows", stated.get("unlabelled", 0), found["unlabelled"])
    if plan.whole and (paid := plan.stated_columns) < len(plan.kinds):
        yield f"The file lists {len(plan.kinds):,} columns, but columns_considered is {paid:,}."


def _class_faults(plan: Plan, found: Tally) -> Iterator[str]:
    yield from sorted(found.faults)
    sources = (it for it in ("seen", ("predicted", None), "rival") if it in found.counts)
    seen = (at for it in sources for at in found.counts[it].ravel().nonzero()[0].tolist())
    occur = {*seen, *plan.given, plan.positive}
    for at, label in enumerate(plan.classes):
        if at not in occur:
            yield f"The class {quoted(label)} is no row's label or prediction."


def _of_statements(
    plan: Plan, found: Tally, pairs: Mapping[int | None, Sequence[Decimal]], paid: Price
) -> Iterator[Check]:
    due = dict(rates(plan, found, pairs, paid))
    if plan.against is not None:
        due[Name("against", "difference")] = difference(plan, found)
    names = [name_of(plan, it) for it in plan.statements]
    obstacles = list(_listing_faults(plan, names, due))
    yield "No statement is left out or added.", obstacles
    if obstacles:
        return
    stated = dict(zip(names, plan.statements, strict=True))
    for family, sentence in _SENTENCES.items():
        if own := [(it, stated[name]) for name, it in due.items() if name.family == family]:
            faults = [fault for it, said in own for fault in it.miscounts(said)]
            yield sentence, faults or [fault for it, said in own for fault in it.faults(said)]
    rows = discordant(found) if plan.against is not None else []
    if (said := plan.stated.get("discordant", [])) != rows:
        yield "", [f"The discordant rows are {rows or 'none'}, but the file says {said}."]
    if plan.by or plan.stated.get("gaps"):
        yield "Each gap between groups, and that they are the widest.", gap_faults(plan, names)
    if plan.stated.get("search"):
        sentence = "Each weak spot's counts and bound, and that it is worse than all rows."
        yield sentence, spot_faults(plan, found, stated)
    if plan.limits or plan.stated.get("looks") or plan.stated.get("alarms"):
        yield "The look at each period, and that no alarm is hidden.", look_faults(plan, found)


def _listing_faults(plan: Plan, names: Sequence[Name], due: Mapping[Name, Range]) -> Iterator[str]:
    times = Counter(names)
    for name, it in due.items():
        if times[name] != 1:
            yield f"The statement on {it.words} is {'repeated' if times[name] else 'left out'}."
    for at, (name, stated) in enumerate(zip(names, plan.statements, strict=True)):
        if name.family != "weak_spots" and (name not in due or "conditions" in stated):
            yield f"Statement {at} is none of those that the rows and the questions call for."

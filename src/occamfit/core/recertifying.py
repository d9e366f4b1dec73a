"""Certifying a model that already exists: on all rows, or frozen on fresh ones."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from numbers import Integral, Real

from occamfit.core.certificate import Certificate
from occamfit.core.forms.model import Model
from occamfit.core.freshness import check_fresh
from occamfit.core.guards import guard_notices, usage_doubts
from occamfit.core.issuing import Candidate, issue
from occamfit.core.notices import new_gap_notices
from occamfit.core.parameters import check_number
from occamfit.core.record import Record
from occamfit.core.sampling import Route
from occamfit.tables.parts import Parts, map_parts
from occamfit.tables.table import InputError, Request, Table
from occamfit.tables.text import Label


@dataclass(frozen=True)
class Terms:
    """What a certificate is asked to say."""

    fresh: bool = False
    confidence: float = 0.95
    columns_considered: int | None = None
    positive: Label | None = None
    prevalence: float | None = None
    target: str | None = None
    group: str | None = None
    ungrouped: bool = False

    def __post_init__(self) -> None:
        check_number("confidence", self.confidence, Real, above=0, below=1)
        check_number(
            "columns_considered", self.columns_considered, Integral, least=1, optional=True
        )


def certify_record(before: Record, read: Callable[[Request], Parts], terms: Terms) -> Record:
    # Rows that came in groups when the model was last certified very likely still do.
    group = None if terms.ungrouped else terms.group or before.group
    target = terms.target or before.model.header.target
    parts = read(replace(before.model.request(), target=target, group=group, with_others=True))
    model, earlier = before.model, before.certificate
    notices: list[str] = []
    unmet = _Unmet(model)
    for outline in map_parts(_outline, parts):
        unmet.meet(outline)
        model = _met_with(model, outline, terms, frozen=terms.fresh and earlier is not None)
        notices += outline.notices
    notices += unmet.notices()
    if len(model.header.classes) < 2:
        raise InputError("The model and the table have only one class between them.")
    route = Route("fresh" if terms.fresh else "all_rows", group=group)
    certificate = issue(
        [Candidate(model)], parts, route, float(terms.confidence), map_parts=map_parts
    )
    notices += certificate.doubts
    notices += _reordering(model, certificate.model)
    if len(parts) == 1:
        whole = parts[0]()
        notices += guard_notices(whole, model.header)
        notices += usage_doubts(notices, whole, model.uses())
        notices += new_gap_notices(model.count_new_gaps(whole))
    if terms.fresh:
        notices += check_fresh(before, certificate, parts[0]())
    certificate = _with_history(certificate, before, terms).doubting(notices)
    if certificate.contradicts_earlier:
        notices.append("The fresh rows contradict the earlier certificate: do not rely on it.")
    said = tuple(map(str, dict.fromkeys(notices)))
    return Record(certificate.model, certificate, before.learner, before.parameters, None, said)


class _Unmet:
    """Labels and categories that only the model has, or only the table: often a typing slip."""

    def __init__(self, model: Model) -> None:
        self._header = model.header
        self._categories = {name: set(keys) for name, keys in model.uses().items()}
        self._labels: dict[str, Label] = {}

    def meet(self, table: Table) -> None:
        self._labels.update({self._header.key(label): label for label in table.labels.classes})
        for name, keys in self._categories.items():
            keys.difference_update(table.by_name[name].categories)

    def notices(self) -> Iterator[str]:
        classes = {self._header.key(label): label for label in self._header.classes}
        foreign = [label for key, label in self._labels.items() if key not in classes]
        absent = [label for key, label in classes.items() if key not in self._labels]
        if foreign and len(foreign) == len(self._labels):
            raise InputError(
                f"The table's labels, such as {foreign[0]!r}, are none of the model's classes, "
                f"such as {absent[0]!r}. Recode them to match."
            )
        if foreign:
            yield f"The model never answers {_some(foreign)}, so those rows count as errors."
        if absent:
            yield f"No row has the model's label {_some(absent)}."
        for name, keys in self._categories.items():
            if keys:
                yield f"No row has the model's category {_some(sorted(keys))} in {name!r}."


def _reordering(before: Model, after: Model) -> Iterator[str]:
    if before.ranking and after.ranking and (before.ranking.scores != after.ranking.scores).any():
        yield (
            "The leaves' risks were counted on these rows, which puts them in a new order. The AUC "
            "is that of the newly certified tree. --fresh (fresh=True) keeps the order."
        )


def _some(names: Sequence[object]) -> str:
    return f"{names[0]!r}" + f" or {len(names) - 1:,} more" * (len(names) > 1)


def _with_history(certificate: Certificate, before: Record, terms: Terms) -> Certificate:
    earlier, positive = before.certificate, terms.positive
    if earlier and positive is None and len(certificate.confusion) == 2:
        positive = earlier.positive
    if earlier and terms.fresh:
        # The model is frozen, so the two certificates have the same statements in the same order.
        ranges = tuple((it.lower, it.upper) for it in earlier.statements)
        certificate = replace(certificate, earlier_bound=earlier.error_bound, earlier_ranges=ranges)
    tables = tuple(table for table in before.seen if table != certificate.fingerprint)
    return replace(certificate, earlier_tables=tables).naming(positive, terms.prevalence)


def _outline(part: Callable[[], Table]) -> Table:
    """A part's columns, spellings and classes, without its rows. A column keeps one gap."""
    table = part()
    columns = tuple(replace(it, values=it.values[it.gaps()][:1].copy()) for it in table.columns)
    labels = replace(table.labels, codes=table.labels.codes[:0].copy())
    return Table(
        columns, 0, labels, reading=table.reading, width=table.width, notices=table.notices
    )


def _met_with(model: Model, table: Table, terms: Terms, frozen: bool) -> Model:
    """The same predictor, under a header that fits this table."""
    header = model.header.within(table)
    header = replace(
        header if frozen else header.with_classes(table.labels.classes),
        target=terms.target or header.target,
        reading=table.reading,
        columns_considered=max(
            header.columns_considered, table.width, int(terms.columns_considered or 0)
        ),
    )
    model = model.with_header(header)
    return model if frozen else model.seen_in(table)

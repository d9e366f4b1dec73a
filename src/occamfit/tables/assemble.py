"""A source and a request to a table: the one path that files and frames share."""

import difflib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from occamfit.tables import limits
from occamfit.tables.inference import Typist
from occamfit.tables.labels import read_target
from occamfit.tables.source import Raw, Source, quoted
from occamfit.tables.table import Column, InputError, Kind, Request, Table
from occamfit.tables.text import plural, text_key

_OTHER_TARGET = "If the labels have another name here, give it with --target."
_OTHER_GROUP = (
    "The model was certified on one row for each. To certify it here, name another column with "
    "--group, or pass --ungrouped if the rows are independent."
)

Named = tuple[str, Raw]
Wanted = tuple[str, int, Kind | None]


class Header:
    """Finds columns by name: exactly, or else whatever their case and surrounding spaces."""

    def __init__(self, names: Sequence[str], notices: list[str]) -> None:
        limits.check(len(names), limits.COLUMNS, "The table", "columns")
        self.names = names
        self._notices = notices
        self._exact: dict[str, int] = {}
        for position, name in enumerate(names):
            if (first := self._exact.setdefault(name, position)) != position:
                raise InputError(
                    f"Columns {first + 1} and {position + 1} are both named {quoted(name)}. "
                    "Rename one."
                )

    @cached_property
    def _by_key(self) -> dict[str, list[int]]:
        positions = defaultdict(list)
        for position, name in enumerate(self.names):
            positions[text_key(name, keep_case=False)].append(position)
        return positions

    def find(self, name: str) -> int | None:
        if name in self._exact:
            return self._exact[name]
        matches = self._by_key.get(text_key(name, keep_case=False), [])
        if len(matches) != 1:
            return None
        self._notices.append(f"Column {quoted(self.names[matches[0]])} is used for {quoted(name)}.")
        return matches[0]

    def require(self, name: str, advice: str = "") -> int:
        position = self.find(name)
        if position is not None:
            return position
        close = difflib.get_close_matches(name, self.names[:1000], n=1)
        listed = ", ".join(map(quoted, self.names[:8])) + ", ..." * (len(self.names) > 8)
        hint = f"Did you mean {quoted(close[0])}?" if close else f"The columns are {listed}."
        raise InputError(f"There is no column {quoted(name)}. {advice or hint}")


def assemble(
    source: Source, request: Request, labels: Named | None = None, groups: Named | None = None
) -> Table:
    """Type what the request names. `labels` and `groups` come from outside the source."""
    typist = Typist(source, request.reading)
    header = Header(source.names, typist.notices)
    width, for_model = len(source.names), not request.infer_others
    set_aside = {header.require(name) for name in request.ignore}
    target_at = None
    if labels is None and request.target is not None:
        target_at = header.require(request.target)
        labels = _named(source, header, request.target, set_aside, _OTHER_TARGET * for_model)
        width -= 1
    if groups is None and request.group is not None:
        groups = _named(source, header, request.group, set_aside, _OTHER_GROUP * for_model)

    target = None
    if labels is not None:
        declared = request.kinds.get(labels[0]) == "text"
        # A model's own classes may be fractions, if --categorical made them so.
        declared |= not request.infer_others
        target = read_target(typist, labels[1], labels[0], declared)
    rows = source.rows if target is None else len(target.codes)
    if target is not None and rows < source.rows:
        typist.notices.append(unlabelled_notice(source.rows - rows, target.name))

    wanted = _wanted(source, header, request, set_aside)
    columns = _columns(typist, list(_beside_target(wanted, target_at, request)))
    group = groups and _group(typist, *groups)
    carried = source.load([header.require(name) for name in request.keep], numeric=False)
    kept = dict(zip(request.keep, map(typist.as_written, carried), strict=True))
    return Table(
        columns=columns,
        rows=rows,
        target=target,
        group=group,
        reading=request.reading,
        width=width,
        unlabelled=source.rows - rows,
        notices=tuple(dict.fromkeys([*source.notices, *typist.notices])),
        kept=kept,
    )


def unlabelled_notice(rows: int, target: str) -> str:
    return f"{plural(rows, 'row has', 'rows have')} no label in {quoted(target)}: left out."


def require_labels(table: Table) -> Table:
    if table.unlabelled and not table.rows:
        raise InputError(
            f"No row has a label in {quoted(table.labels.name)}: every cell is empty, NaN "
            "or a word that marks a gap (--na lists them)."
        )
    return table


def _named(source: Source, header: Header, name: str, set_aside: set[int], advice: str) -> Named:
    position = header.require(name, advice)
    set_aside.add(position)
    return source.names[position], next(source.load([position], numeric=False))


def _wanted(
    source: Source, header: Header, request: Request, set_aside: set[int]
) -> Iterator[Wanted]:
    if request.infer_others:
        kinds = {header.find(name): kind for name, kind in request.kinds.items()}
        for name in request.kinds.keys() - request.optional:
            header.require(name)
        for position, name in enumerate(source.names):
            if position not in set_aside:
                yield name, position, kinds.get(position)
    elif source.by_position and request.kinds:
        if len(source.names) != len(request.kinds):
            raise InputError(
                f"X has {len(source.names)} features, but the model is expecting "
                f"{len(request.kinds)} features as input."
            )
        yield from ((name, at, kind) for at, (name, kind) in enumerate(request.kinds.items()))
    else:
        yield from _by_name(header, request)


def _by_name(header: Header, request: Request) -> Iterator[Wanted]:
    for name, kind in request.kinds.items():
        position = header.find(name) if name in request.optional else header.require(name)
        if position is None:
            continue
        # "Age" must not stand in for an absent "age" when the model has both.
        if header.names[position] == name or header.names[position] not in request.kinds:
            yield name, position, kind
        elif name not in request.optional:
            raise InputError(f"There is no column {quoted(name)}.")


def _beside_target(
    wanted: Iterable[Wanted], target_at: int | None, request: Request
) -> Iterator[Wanted]:
    for name, position, kind in wanted:
        if position != target_at:
            yield name, position, kind
        elif name not in request.optional:
            raise InputError(
                f"The model's column {quoted(name)} is the target itself. "
                "A model may not read the label that it predicts."
            )


def _columns(typist: Typist, wanted: list[Wanted]) -> tuple[Column, ...]:
    columns = {}
    for numeric in (True, False):
        batch = [each for each in wanted if (each[2] in (None, "number")) == numeric]
        raws = typist.source.load([position for _, position, _ in batch], numeric)
        for (name, position, kind), raw in zip(batch, raws, strict=True):
            columns[name] = typist.column(raw, name, position, kind)
    return tuple(columns[name] for name, _, _ in wanted)


def _group(typist: Typist, name: str, raw: Raw) -> Column:
    group = typist.column(raw, name, position=None, kind="text")
    gaps = group.gaps()
    if gaps.any():
        raise InputError(f"{typist.where(name, int(gaps.argmax()))}: every row needs a group.")
    return group

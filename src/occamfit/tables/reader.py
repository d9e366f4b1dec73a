"""A source and a request to a table: the one path that files and frames share."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace

from occamfit.tables import limits, suspicions
from occamfit.tables.columns import ColumnParser
from occamfit.tables.labels import gap_words_notice, read_target, unlabelled_notice
from occamfit.tables.reading import PLAINLY, ColumnReading, Reading
from occamfit.tables.schema import Field, Schema
from occamfit.tables.source import Source, Unparsed, quoted
from occamfit.tables.table import Column, InputError, Request, Table

_OTHER_GROUP = (
    "The model was certified on one row for each. To certify it here, name another column with "
    "--group, or pass --ungrouped if the rows are independent."
)

_MOST_OTHERS = 100  # Each is loaded alone, and ids come early in a table.

Named = tuple[str, Unparsed]


def read_source(
    source: Source, request: Request, labels: Named | None = None, groups: Named | None = None
) -> Table:
    """Parse what the request names. `labels` and `groups` come from outside the source."""
    limits.check(len(source.names), limits.COLUMNS, "The table", "columns")
    notices: list[str] = []
    schema, for_model = Schema(source, notices), not request.infer_others
    ignored = [schema.require(name) for name in request.ignore]
    target = target_at = group_at = None
    if labels is None and request.target is not None:
        target_at = schema.require(request.target)
        labels = source.names[target_at], source.column(target_at)
    if groups is None and request.group is not None:
        group_at = schema.require(request.group, _OTHER_GROUP * for_model)
        groups = source.names[group_at], source.column(group_at)
    if for_model:
        fields = list(schema.model_fields(request, target_at))
    else:
        fields = schema.all_fields(request, but={*ignored, target_at, group_at})
    names = {at: source.names[at] for at in (target_at, group_at) if at is not None}
    names |= {at: name for name, at, _ in fields}
    kept_at = [schema.require(name) for name in request.keep]
    schema.refuse_clashes([*names, *kept_at])
    reading = _under_names(request, schema, names)
    of_model = {name for name, _, kind in fields if kind and not request.from_flags}
    parser = ColumnParser(source, reading, of_model)

    if labels is not None:
        # A model's own classes may be fractions, if --categorical made them so.
        target = read_target(parser, *labels, for_model or request.kinds.get(labels[0]) == "text")
    rows = source.rows if target is None else len(target.codes)
    if target is not None and rows < source.rows:
        parser.notices.append(unlabelled_notice(source.rows - rows, target))
        if not source.is_part and (request.from_flags or not for_model):
            parser.notices += gap_words_notice(parser, target.name)

    columns, group = _columns(parser, fields, request.lenient), groups and _group(parser, *groups)
    if request.from_flags:
        parser.notices += parser.gaps.notices(names.values())
    if target is not None and (request.from_flags or not for_model):
        parser.notices += suspicions.sentinel_labels(target)
    unused = sorted(set(range(len(source.names))) - names.keys() - schema.copies)
    kept = source.load(kept_at, numeric=False)
    if target is not None and source.rows and not rows and not source.is_part:
        raise InputError(
            f"No row has a label in {quoted(target.name)}: every cell is empty, NaN "
            "or a word that marks a gap (--na lists them)."
        )
    table = Table(
        columns=columns,
        rows=rows,
        target=target,
        group=group,
        reading=replace(
            reading,
            columns=parser.found,
            dialect=source.dialect.over(reading.dialect),
            subheadings=source.subheadings or reading.subheadings,
        ),
        width=len(source.names) - len(schema.copies) - (target_at is not None),
        ignored=len(unused),
        others=tuple(_others(parser, unused)) if request.with_others and not source.is_part else (),
        unlabelled=source.rows - rows,
        kept=dict(zip(request.keep, map(parser.as_written, kept), strict=True)),
    )
    said = *source.notices, *notices, *parser.notices, *_header_notices(table, parser, request)
    return replace(table, notices=tuple(dict.fromkeys(said)))


def _under_names(request: Request, schema: Schema, names: Mapping[int, str]) -> Reading:
    """The reading, with each column that it lists under the name that the table gives it."""
    columns, in_table = dict[str, ColumnReading](), set(names.values())
    for name, own in request.reading.columns.items():
        at = None
        if name not in in_table:
            at = schema.require(name) if request.from_flags else schema.find(name)
        renamed = name if at is None else names.get(at, name)
        # "Age" must not stand in for an absent "age" when the model has both.
        renamed = name if renamed in request.kinds and name in request.kinds else renamed
        # Two flags may spell one name in two ways.
        other = columns.get(renamed, PLAINLY)
        columns[renamed] = replace(own, na=other.na + own.na, numeric=other.numeric or own.numeric)
    return replace(request.reading, columns=columns)


def _header_notices(table: Table, parser: ColumnParser, request: Request) -> Iterator[str]:
    source = parser.source
    if source.header_advice:
        yield source.header_advice
    is_settled = source.is_part or table.reading.dialect.header_rows is not None
    if is_settled or not (rows := suspicions.subheading_rows(table)):
        return
    found = f"The words on {parser.place(0)} are in no other row: it looks like a second header."
    if source.typed:
        yield f"{found} If it is, drop it."
        return
    found += f" --header-rows {rows + 1} skips it, and --header-rows 1 keeps it."
    if (request.infer_others or request.from_flags) and table.target and not request.lenient:
        raise InputError(found)  # It would become a class.
    yield found


def _columns(parser: ColumnParser, fields: list[Field], lenient: bool) -> tuple[Column, ...]:
    columns = {}
    for numeric in (True, False):
        batch = [it for it in fields if _may_be_plain(it, parser.reading) == numeric]
        loaded = parser.source.load([position for _, position, _ in batch], numeric)
        for (name, position, kind), cells in zip(batch, loaded, strict=True):
            try:
                columns[name] = parser.parse(cells, name, position, kind)
            except InputError as error:
                if not lenient:
                    raise
                parser.notices.append(f"{error} Until then it cannot be used.")
                columns[name] = parser.as_text(parser.source.column(position), name)
    return tuple(columns[name] for name, _, _ in fields)


def _may_be_plain(field: Field, reading: Reading) -> bool:
    """Levels and a column's own words for a gap are matched as text, even if they are numbers."""
    name, _, kind = field
    own = reading.of(name)
    return kind in (None, "number") and not (own.levels or own.na)


def _others(parser: ColumnParser, positions: list[int]) -> Iterator[Column]:
    for at in positions[:_MOST_OTHERS]:
        with suppress(InputError):  # That it cannot be read may be why it is left out.
            (cells,) = parser.source.load([at], numeric=True)
            yield parser.roughly(cells, parser.source.names[at])


def _group(parser: ColumnParser, name: str, cells: Unparsed) -> Column:
    group = parser.as_text(cells, name)
    if (gaps := group.gaps()).any():
        raise InputError(f"{parser.where(name, int(gaps.argmax()))}: every row needs a group.")
    return group

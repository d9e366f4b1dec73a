"""A source and a request to a table: the one path that files and frames share."""

from collections.abc import Iterator
from contextlib import suppress

from occamfit.tables import limits
from occamfit.tables.inference import ColumnParser
from occamfit.tables.labels import read_target, unlabelled_notice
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
    parser, for_model = ColumnParser(source, request.reading), not request.infer_others
    schema = Schema(source, parser.notices)
    ignored = [schema.require(name) for name in request.ignore]
    target = target_at = group_at = None
    if labels is None and request.target is not None:
        target_at = schema.require(request.target)
        labels = source.names[target_at], source.column(target_at)
    if groups is None and request.group is not None:
        group_at = schema.require(request.group, _OTHER_GROUP * for_model)
        groups = source.names[group_at], source.column(group_at)

    if labels is not None:
        # A model's own classes may be fractions, if --categorical made them so.
        target = read_target(parser, *labels, for_model or request.kinds.get(labels[0]) == "text")
    rows = source.rows if target is None else len(target.codes)
    if target is not None and rows < source.rows:
        parser.notices.append(unlabelled_notice(source.rows - rows, target))

    if for_model:
        fields = list(schema.model_fields(request, target_at))
    else:
        fields = schema.all_fields(request, but={*ignored, target_at, group_at})
    columns, group = _columns(parser, fields), groups and _group(parser, *groups)
    used = {target_at, group_at, *(position for _, position, _ in fields)}
    unused = [at for at in range(len(source.names)) if at not in used]
    kept = source.load([schema.require(name) for name in request.keep], numeric=False)
    if target is not None and source.rows and not rows and not source.is_part:
        raise InputError(
            f"No row has a label in {quoted(target.name)}: every cell is empty, NaN "
            "or a word that marks a gap (--na lists them)."
        )
    return Table(
        columns=columns,
        rows=rows,
        target=target,
        group=group,
        reading=request.reading,
        width=len(source.names) - (target_at is not None),
        ignored=len(unused),
        others=tuple(_others(parser, unused)) if request.with_others and not source.is_part else (),
        unlabelled=source.rows - rows,
        notices=tuple(dict.fromkeys([*source.notices, *parser.notices])),
        kept=dict(zip(request.keep, map(parser.as_written, kept), strict=True)),
    )


def _columns(parser: ColumnParser, fields: list[Field]) -> tuple[Column, ...]:
    columns = {}
    for numeric in (True, False):
        batch = [field for field in fields if (field[2] in (None, "number")) == numeric]
        loaded = parser.source.load([position for _, position, _ in batch], numeric)
        for (name, position, kind), cells in zip(batch, loaded, strict=True):
            columns[name] = parser.parse(cells, name, position, kind)
    return tuple(columns[name] for name, _, _ in fields)


def _others(parser: ColumnParser, positions: list[int]) -> Iterator[Column]:
    for at in positions[:_MOST_OTHERS]:
        with suppress(InputError):  # That it cannot be read may be why it is left out.
            (cells,) = parser.source.load([at], numeric=True)
            yield parser.roughly(cells, parser.source.names[at])


def _group(parser: ColumnParser, name: str, cells: Unparsed) -> Column:
    group = parser.parse(cells, name, position=None, kind="text")
    if (gaps := group.gaps()).any():
        raise InputError(f"{parser.where(name, int(gaps.argmax()))}: every row needs a group.")
    return group

"""The keys that describe a table, which model files and audit files share."""

from collections.abc import Mapping
from typing import Any

from occamfit.core.header import ColumnType, Header
from occamfit.tables.reading import GAPS_OF_VERSION_1, Reading
from occamfit.tables.table import InputError


def header_to_json(header: Header, version: int | None) -> dict[str, Any]:
    """The reading's version is left out if it is this one."""
    reading = header.reading.to_json()
    if header.reading.version != version:
        reading["version"] = header.reading.version
    return {
        "target": header.target,
        "classes": list(header.classes),
        "columns": [_column_to_json(column) for column in header.columns],
        "columns_considered": header.columns_considered,
        "reading": reading,
    }


def header_from_json(
    fields: Mapping[str, Any], version: int, implied: tuple[ColumnType, ...] = ()
) -> Header:
    """`implied` stands in for columns that are not listed."""
    reading = Reading() if version > 1 else Reading(GAPS_OF_VERSION_1, version=1)
    reading = Reading.from_json(fields["reading"], version) if "reading" in fields else reading
    columns = tuple(map(_column_from_json, fields["columns"])) if "columns" in fields else implied
    considered = int(fields.get("columns_considered", max(len(columns), 1)))
    classes = tuple(fields.get("classes", ()))
    if len({type(label) for label in classes}) > 1:
        raise InputError("the classes are not all of one type")
    return Header(columns, fields["target"], classes, considered, reading)


def _column_to_json(column: ColumnType) -> dict[str, Any]:
    fields: dict[str, Any] = {"name": column.name, "kind": column.kind}
    if column.spellings or not column.all_spellings:
        fields.update(spellings=list(column.spellings), all_spellings=column.all_spellings)
    return fields if column.has_gaps is None else fields | {"has_gaps": column.has_gaps}


def _column_from_json(fields: Mapping[str, Any]) -> ColumnType:
    spellings, are_all = tuple(fields.get("spellings", ())), fields.get("all_spellings", True)
    return ColumnType(fields["name"], fields["kind"], spellings, are_all, fields.get("has_gaps"))

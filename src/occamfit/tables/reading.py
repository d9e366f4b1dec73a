"""How cells become values. A model stores this, so that later tables are read as its own was."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from occamfit.tables.text import text_key

GAPS_OF_VERSION_1 = "NA", "N/A", "NULL", "NaN", "#N/A", "?"
USUAL_GAPS = (
    *GAPS_OF_VERSION_1,
    ".",
    *("#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!"),
)


@dataclass(frozen=True)
class Dialect:
    """How a file was saved. What is left as None is worked out, or refused if ambiguous."""

    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    date_format: str | None = None
    sheet: str | None = None
    header_rows: int | None = None
    years_from: int | None = None
    """The first of the hundred years that two digits stand for."""

    @property
    def stated(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value is not None}

    def over(self, other: "Dialect") -> "Dialect":
        return replace(other, **self.stated)


@dataclass(frozen=True)
class ColumnReading:
    """What is particular to one column. All but `na` are for numbers."""

    na: tuple[str, ...] = ()
    """Further words for a gap."""
    numeric: bool = False
    """Whether the user called it numbers, so that a limit such as <5 is read as 5."""
    unit: str = ""
    """What may follow a number. Any other unit is refused."""
    levels: tuple[str, ...] = ()
    """An ordered categorical's levels. A cell is read as its position among them, from 1."""
    decimal: str = ""
    """A comma if other cells showed 1.234 to be 1234. It is for exports, which see one cell."""


PLAINLY = ColumnReading()


@dataclass(frozen=True)
class Reading:
    na: tuple[str, ...] = USUAL_GAPS
    keep_case: bool = False
    version: int = 2
    """The format version whose rules read and hash the rows. A model keeps its first."""
    columns: Mapping[str, ColumnReading] = field(default_factory=dict, hash=False)
    dialect: Dialect = field(default_factory=Dialect)
    """The flags that the model's table was read with. They settle what a later file leaves open."""
    subheadings: tuple[str, ...] = ()
    """The keys of the cells in any further rows of its header, by which those are known again."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(vars(Reading(version=1)) | state)

    @classmethod
    def from_json(cls, fields: Mapping[str, Any], version: int) -> "Reading":
        """From fields that fit the schema. `version` is that of the file."""
        columns = {
            name: ColumnReading(
                tuple(own.get("na", ())),
                own.get("numeric", False),
                own.get("unit", ""),
                tuple(own.get("levels", ())),
                own.get("decimal", ""),
            )
            for name, own in fields.get("columns", {}).items()
        }
        stated = fields.get("dialect", {}).items()
        flags: dict[str, Any] = {name: int(it) if type(it) is float else it for name, it in stated}
        return cls(
            tuple(fields["na"]),
            fields["keep_case"],
            int(fields.get("version", version)),
            columns,
            Dialect(**flags),
            tuple(fields.get("subheadings", ())),
        )

    def to_json(self) -> dict[str, Any]:
        """Without the version, and without whatever is empty."""
        columns = {name: _filled(vars(own)) for name, own in sorted(self.columns.items())}
        rest = {"columns": columns, "dialect": self.dialect.stated, "subheadings": self.subheadings}
        return {"na": list(self.na), "keep_case": self.keep_case, **_filled(rest)}

    def of(self, column: str) -> ColumnReading:
        return self.columns.get(column, PLAINLY)

    def key(self, text: str) -> str:
        return text_key(text, self.keep_case, self.version)

    def gap_words(self, column: str) -> tuple[str, ...]:
        return *self.na, *self.of(column).na


def _filled(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {key: list(it) if isinstance(it, tuple) else it for key, it in fields.items() if it}

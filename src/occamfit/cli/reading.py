"""The flags that say how to read a table, declared once for every command that reads one."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import wraps
from inspect import Parameter, signature
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from occamfit.tables.reading import PLAINLY, USUAL_GAPS, ColumnReading, Dialect, Reading

if TYPE_CHECKING:
    from occamfit.tables.table import Request

Text = str | None
Texts = list[str] | None


@dataclass(frozen=True)
class CellFlags:
    """What cells mean. A model has settled this, so commands that take one lack these flags."""

    categorical: Annotated[
        Texts, Option(metavar="COLUMN", help="Read a column as categories. Repeatable.")
    ] = None
    numeric: Annotated[
        Texts, Option(metavar="COLUMN", help="Read as numbers, even 007 and <5. Repeatable.")
    ] = None
    na: Annotated[
        Texts,
        Option(metavar="WORDS", help="The words for a gap, in place of NA,N/A,NULL and so on."),
    ] = None
    also_na: Annotated[
        Texts, Option(metavar="[COLUMN=]WORD", help="A further word for a gap. Repeatable.")
    ] = None
    keep_case: Annotated[bool, Option("--keep-case", help="Tell Yes from yes.")] = False

    def reading(self) -> Reading:
        words = list(USUAL_GAPS if self.na is None else filter(None, ",".join(self.na).split(",")))
        columns = dict.fromkeys(self.numeric or (), ColumnReading(numeric=True))
        for name, _, word in (setting.rpartition("=") for setting in self.also_na or ()):
            if not word:
                raise ValueError("--also-na takes WORD or COLUMN=WORD.")
            if name:
                own = columns.get(name, PLAINLY)
                columns[name] = replace(own, na=(*own.na, word))
            elif word not in words:
                words.append(word)
        return Reading(tuple(words), self.keep_case, columns=columns)

    def request(self, **fields: Any) -> "Request":
        from occamfit.tables.table import Kind, Request  # It loads NumPy.

        categories: dict[str, Kind] = dict.fromkeys(self.categorical or (), "text")
        return Request(kinds=categories, reading=self.reading(), from_flags=True, **fields)


def _dialect(
    encoding: Annotated[Text, Option(help="The file's encoding, if it is not UTF-8.")] = None,
    separator: Annotated[Text, Option(help='The character between cells, or "tab".')] = None,
    decimal: Annotated[Text, Option(help='The decimal mark: "." or ",".')] = None,
    date_format: Annotated[Text, Option(help="The order within dates: dmy, mdy or ymd.")] = None,
    years_from: Annotated[
        int | None, Option(metavar="YEAR", help="The earliest year of two digits. Default 1969.")
    ] = None,
    sheet: Annotated[Text, Option(help="The workbook's sheet.")] = None,
    header_rows: Annotated[
        int | None, Option(metavar="N", help="The header's rows. The first names the columns.")
    ] = None,
    no_header: Annotated[bool, Option("--no-header", help="The first row is data.")] = False,
) -> Dialect:
    if no_header and header_rows:
        raise ValueError("Give either --no-header or --header-rows.")
    rows = 0 if no_header else header_rows
    return Dialect(encoding, separator, decimal, date_format, sheet, rows, years_from)


_MAKERS: dict[str, Callable[..., object]] = {"cells": CellFlags, "dialect": _dialect}
_FLAGS = {name: signature(make).parameters for name, make in _MAKERS.items()}
NAMES = " ".join(flag for flags in _FLAGS.values() for flag in flags)


def with_reading_flags(run: Callable[..., None]) -> Callable[..., None]:
    """Puts flags in place of a command's parameters `cells` and `dialect`, and makes those."""
    own = signature(run).parameters
    groups = own.keys() & _FLAGS.keys()

    @wraps(run)
    def command(**given: Any) -> None:
        made = {it: _MAKERS[it](**{flag: given.pop(flag) for flag in _FLAGS[it]}) for it in groups}
        run(**given, **made)

    flags = [it for name in own for it in _FLAGS.get(name, {name: own[name]}).values()]
    flags = [it.replace(kind=Parameter.KEYWORD_ONLY) for it in flags]
    vars(command)["__signature__"] = signature(run).replace(parameters=flags)
    command.__annotations__ = {it.name: it.annotation for it in flags}
    return command

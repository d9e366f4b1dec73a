"""What a workbook's XML says and its parser does not: size, merged cells, formulas, durations."""

import io
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from string import ascii_uppercase, digits
from xml.etree import ElementTree

import polars as pl

from occamfit.tables import limits
from occamfit.tables.archives import BLOCK_BYTES, open_member, open_zip
from occamfit.tables.source import quoted
from occamfit.tables.table import InputError

ADVICE = "Save the table as CSV or Parquet."
_SHEET = re.compile(r"xl/worksheets/[^/]+$")
_CELL, _TAG = r"<(?:\w+:)?c\b", r"<(?:\w+:)?"
_FILLED_CELL = r'[<:]c [^>]*?\br="[A-Z]{1,3}[0-9]{1,9}"(?:[^>]*[^/>])?>'
_FORMULA = rf"{_TAG}f\b(?:[^>]*/>|[^>]*>[^<]*</[^>]*>)"
_VALUE = rf"{_TAG}v(?: [^>]*)?>"
_MERGED = r'mergeCell [^>]*?\bref="[A-Z]{1,3}[0-9]{1,9}:[A-Z]{1,3}[0-9]{1,9}"'
# The parser gives up on a sheet with any error but Excel's first seven.
_NEWER_ERROR = (
    rf'( t="e"[^>]*>\s*(?:{_FORMULA}\s*)?{_VALUE})'
    r"#(?:SPILL|CALC|FIELD|BLOCKED|CONNECT|BUSY|UNKNOWN|EXTERNAL|PYTHON|TIMEOUT|GETTING_DATA)!?"
)
_BUILT_IN_DURATIONS = ("45", "46", "47")
_DURATION = re.compile(r"\[(h+|m+|s+)\]|^[^dhy]*m+:s[^dhy]*$", re.IGNORECASE)
_DECORATION = re.compile(r'"[^"]*"|\\.|\[(?![hms]+\])[^\]]*\]', re.IGNORECASE)


@dataclass
class SheetFacts:
    """Each frame has a line for a cell or a range. Rows and columns count from 0."""

    errors: int = 0
    has_newer_errors: bool = False
    merged: list[pl.DataFrame] = field(default_factory=list)
    durations: list[pl.DataFrame] = field(default_factory=list)
    uncalculated: list[pl.DataFrame] = field(default_factory=list)


@dataclass(frozen=True)
class Survey:
    data: bytes
    """The workbook, with its newer errors turned into an old one."""
    sheets: dict[str, SheetFacts]
    counts_from_1904: bool


def survey(data: bytes) -> Survey:
    """Also checks the limits, before the parser allocates anything."""
    with open_zip(data) as archive:
        _check_size(archive)
        book, styles = _tree(archive, "xl/workbook.xml"), _duration_styles(archive)
        stale = _is_set(book, "calcPr", "fullCalcOnLoad")
        members = filter(_SHEET.match, archive.namelist())
        facts = {member: _facts(archive, member, styles, stale) for member in members}
        links = _tree(archive, "xl/_rels/workbook.xml.rels")
        files = {it.get("Id"): PurePosixPath(it.get("Target", "")).name for it in links}
        sheets = {
            sheet.get("name", ""): facts.get(f"xl/worksheets/{files.get(link)}", SheetFacts())
            for sheet in book.iterfind(".//{*}sheet")
            for key, link in sheet.items()
            if key.endswith("}id")
        }
        if any(it.has_newer_errors for it in facts.values()):
            data = _with_old_errors(archive)
        return Survey(data, sheets, _is_set(book, "workbookPr", "date1904"))


def place(row: int, column: int) -> str:
    """A cell's name, such as B2."""
    letters = ""
    while column >= 0:
        column, letter = column // 26 - 1, column % 26
        letters = chr(65 + letter) + letters
    return f"{letters}{row + 1}"


def _check_size(archive: zipfile.ZipFile) -> None:
    def check(size: int) -> None:
        limits.check(size, limits.WORKBOOK_BYTES, "Unpacked, the workbook", "bytes", ADVICE)

    check(sum(member.file_size for member in archive.infolist()))
    size = 0
    for member in archive.infolist():  # The sizes that it states may be false.
        with open_member(archive, member) as file:
            while block := file.read(BLOCK_BYTES):
                check(size := size + len(block))


def _tree(archive: zipfile.ZipFile, member: str) -> ElementTree.Element:
    if member not in archive.namelist():
        return ElementTree.Element("absent")
    try:
        return ElementTree.fromstring(archive.read(member).strip())
    except (ElementTree.ParseError, LookupError) as error:
        raise InputError(f"The file is not a readable xlsx workbook: {quoted(error)}.") from None


def _is_set(book: ElementTree.Element, tag: str, attribute: str) -> bool:
    return any(it.get(attribute) in ("1", "true") for it in book.iterfind(f"{{*}}{tag}"))


def _duration_styles(archive: zipfile.ZipFile) -> list[int]:
    """Those that show elapsed time, such as [h]:mm or mm:ss."""
    styles = _tree(archive, "xl/styles.xml")
    is_duration: dict[str | None, bool] = dict.fromkeys(_BUILT_IN_DURATIONS, True)
    for it in styles.iterfind("{*}numFmts/{*}numFmt"):
        code = _DECORATION.sub("", it.get("formatCode", "")[:255])  # Excel's own limit
        is_duration[it.get("numFmtId")] = _DURATION.search(code) is not None
    used = styles.iterfind("{*}cellXfs/{*}xf")
    return [at for at, it in enumerate(used) if is_duration.get(it.get("numFmtId"))]


def _facts(archive: zipfile.ZipFile, member: str, styles: list[int], stale: bool) -> SheetFacts:
    facts, rows, columns = SheetFacts(), 0, 0
    zeros, any_result = [], False
    duration = rf'{_CELL}[^>]*\bs="(?:{"|".join(map(str, styles))})"[^>]*>\s*(?:{_FORMULA}\s*)?'
    for text in _blocks(archive, member):
        block = pl.Series([text])
        names = _find(block, _FILLED_CELL).str.extract(r'\br="([A-Z]+[0-9]+)')
        numbers = names.str.strip_chars_start(ascii_uppercase).cast(pl.Int64, strict=False)
        rows = max(rows, numbers.drop_nulls().to_numpy().max(initial=0))
        columns = max([columns, *map(_column_number, names.str.strip_chars_end(digits).unique())])
        # The parser holds the whole rectangle, however little of it is filled.
        advice = "Delete any stray cell far from the table."
        limits.check(rows * columns, limits.SHEET_CELLS, "A sheet", "cells", advice)
        if errors := text.count(' t="e"'):
            facts.errors += max(errors - text.count(">#N/A</"), 0)
            facts.has_newer_errors |= block.str.contains(_NEWER_ERROR).item()
        if "mergeCell " in text:
            ranges = _find(block, _MERGED)
            last = _places(ranges, ":").rename({"row": "last_row", "column": "last_column"})
            facts.merged.append(_places(ranges, 'ref="').hstack(last))
        if styles and len(cells := _find(block, rf"{duration}{_VALUE}[^<]+")):
            cells = cells.filter(~cells.str.contains(r'^[^>]* t="[^n]'))
            days = cells.str.extract("([^>]*)$").cast(pl.Float64, strict=False)
            facts.durations.append(_places(cells).with_columns(days=days))
        if block.str.contains(r"[<:]f[ />]").item():
            cells = _find(block, rf"{_CELL}[^>]*>\s*{_FORMULA}\s*(?:{_VALUE}[^<]*)?")
            value = cells.str.extract(rf"{_VALUE}([^<]*)$").fill_null("")
            # A formula may give empty text, and then its cell says that it is text.
            empty = (value == "") & ~cells.str.contains('^[^>]* t="(?:str|inlineStr)"')
            facts.uncalculated.append(_places(cells.filter(empty)))
            zeros.append(_places(cells.filter(value == "0")))
            any_result |= not value.is_in(["", "0"]).all()
    # Some programs store 0 for every formula, and ask for them to be calculated on opening.
    facts.uncalculated += zeros if stale and not any_result else []
    return facts


def _find(block: pl.Series, pattern: str) -> pl.Series:
    found: pl.Series = block.str.extract_all(pattern)[0]
    return found


def _places(tags: pl.Series, after: str = ' r="') -> pl.DataFrame:
    """The row and column of each tag, or nulls if it does not state them."""
    parts = tags.str.extract_groups(after + "([A-Z]{1,3})([0-9]{1,9})").struct.unnest()
    numbers = {it: _column_number(it) - 1 for it in parts["1"].drop_nulls().unique()}
    column = parts["1"].replace_strict(numbers, default=None, return_dtype=pl.Int64)
    return pl.DataFrame({"row": parts["2"].cast(pl.Int64) - 1, "column": column})


def _column_number(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def _blocks(archive: zipfile.ZipFile, member: str) -> Iterator[str]:
    """The member's text, cut between rows."""
    rest = b""
    with open_member(archive, archive.getinfo(member)) as file:
        while block := file.read(BLOCK_BYTES):
            whole, end, rest = (rest + block).rpartition(b"row>")
            yield (whole + end).decode(errors="replace")
    yield rest.decode(errors="replace")


def _with_old_errors(archive: zipfile.ZipFile) -> bytes:
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as copy:
        for member in dict.fromkeys(archive.namelist()):
            if not _SHEET.match(member):
                copy.writestr(member, archive.read(member))
                continue
            with copy.open(member, "w") as file:
                for text in _blocks(archive, member):
                    old = pl.Series([text]).str.replace_all(_NEWER_ERROR, "${1}#VALUE!")
                    file.write(old.item().encode())
    return data.getvalue()

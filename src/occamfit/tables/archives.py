"""gzip and zip files to the one table that they hold, within the limit on unpacked size."""

import copy
import gzip
import io
import re
import sys
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from occamfit.tables import limits
from occamfit.tables.source import quoted
from occamfit.tables.table import InputError
from occamfit.tables.text import some_of

BLOCK_BYTES = 1 << 23
_GZIP, _ZIP = b"\x1f\x8b", (b"PK\x03\x04", b"PK\x05\x06")
_OF_A_WORKBOOK = re.compile(r"\[Content_Types\]\.xml|xl/workbook\.(xml|bin)|content\.xml")
_LITTER = re.compile(r"(^|/)(__MACOSX/|\.[^./]|(Thumbs\.db|desktop\.ini|_SUCCESS|)$)", re.I)
_DOCUMENT = re.compile(
    r"(^|/)(read_?me|licen[cs]e|copying)(\.txt)?$|\.(pdf|md|rtf|docx?|html?|png|jpe?g|names)$", re.I
)


def is_zip(data: bytes) -> bool:
    return data.startswith(_ZIP)


def unpacked(data: bytes, notices: list[str]) -> bytes:
    """What is inside every layer of gzip and zip. A workbook stays as it is."""
    spent = layers = 0
    while data.startswith(_GZIP) or (is_zip(data) and not _is_workbook(data)):
        layers += 1
        limits.check(layers, limits.ARCHIVE_LAYERS, "The file", "archives, one inside another")
        data = _unzip(data, spent, notices) if is_zip(data) else _gunzip(data, spent)
        spent += len(data)
    return data


@contextmanager
def open_zip(data: bytes) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            yield archive
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError) as error:
        raise InputError(
            f"The file is not a readable xlsx workbook or zip file: {quoted(error)}."
        ) from None


def open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    """Every byte that it really holds, whatever size it states."""
    name = quoted(member.filename)
    if member.flag_bits & 1:
        raise InputError(f"In the zip file, {name} has a password. Unpack it first.")
    # zipfile unpacks the other methods without a bound on each read.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise InputError(f"In the zip file, {name} is not packed by Deflate. Unpack it first.")
    unsized = copy.copy(member)
    unsized.file_size = sys.maxsize
    return archive.open(unsized)


def _is_workbook(data: bytes) -> bool:
    with open_zip(data) as archive:
        return any(map(_OF_A_WORKBOOK.fullmatch, archive.namelist()))


def _gunzip(data: bytes, spent: int) -> bytes:
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(data)) as file:
            return _read(file, spent, "gzip")
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"The gzip file is damaged: {error}.") from None


def _unzip(data: bytes, spent: int, notices: list[str]) -> bytes:
    with open_zip(data) as archive:
        files = [it for it in archive.infolist() if not _LITTER.search(it.filename)]
        tables = [it for it in files if not _DOCUMENT.search(it.filename)]
        if not tables:
            raise InputError("The zip file holds no table.")
        if len(tables) > 1:
            listed = some_of([quoted(it.filename) for it in tables], 5)
            raise InputError(
                f"The zip file holds several tables: {listed}. Unpack it, and give the path of one."
            )
        if len(files) > 1:
            notices.append(f"Read {quoted(tables[0].filename)}, the one table in the zip file.")
        _check(spent + tables[0].file_size, "zip")
        with open_member(archive, tables[0]) as file:
            return _read(file, spent, "zip")


def _read(file: IO[bytes] | gzip.GzipFile, spent: int, kind: str) -> bytes:
    content = io.BytesIO()
    while content.write(file.read(BLOCK_BYTES)):
        _check(spent + content.tell(), kind)
    return content.getvalue()


def _check(size: int, kind: str) -> None:
    limits.check(size, limits.UNPACKED_BYTES, f"Unpacked, the {kind} file", "bytes")

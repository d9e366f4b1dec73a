import gzip
import io
import zipfile

import polars as pl
import pytest

from occamfit.tables import limits
from occamfit.tables.table import InputError

CSV, TABLE = b"x,y\n1,a\n", {"x": [1], "y": ["a"]}


def zipped(members, method=zipfile.ZIP_DEFLATED, **stated):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
            for key, value in stated.items():
                setattr(archive.getinfo(name), key, value)
    return file.getvalue()


def test_one_table_among_litter(read, plain):
    litter = dict.fromkeys(["d/", "__MACOSX/d/._a.csv", "d/.DS_Store", "Thumbs.db"], b"")
    table = read(zipped(litter | {"d/licenses.csv": CSV}))
    assert (plain(table), table.notices) == (TABLE, ())
    table = read(zipped({"README.txt": b"Hello", "a.csv": CSV, "codebook.pdf": b"%PDF"}))
    assert plain(table) == TABLE
    assert '"a.csv"' in table.notices[0]


@pytest.mark.parametrize("write", ["write_parquet", "write_excel", "write_csv"])
def test_any_format_in_nested_archives(read, plain, write):
    file = io.BytesIO()
    getattr(pl.DataFrame(TABLE), write)(file)
    assert plain(read(gzip.compress(zipped({"a": gzip.compress(file.getvalue())})))) == TABLE


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (zipped({"a.csv": CSV, "b.csv": CSV}), 'several tables: "a.csv", "b.csv"'),
        (zipped({}), "no table"),
        (zipped({"a.csv": CSV})[:-30], "not a readable xlsx workbook or zip file"),
        (zipped({"a.csv": CSV}, CRC=1), "CRC"),
        (zipped({"a.csv": CSV}, flag_bits=1), "password"),
        (zipped({"a.csv": CSV}, zipfile.ZIP_BZIP2), "Deflate"),
        (gzip.compress(gzip.compress(gzip.compress(gzip.compress(CSV)))), "limit of 3 archives"),
    ],
    ids=["several", "none", "cut", "changed", "password", "bzip2", "deep"],
)
def test_refusals(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_the_limit_is_on_the_bytes_really_unpacked(read, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 1000)
    monkeypatch.setattr(limits, "WORKBOOK_BYTES", 1000)
    full = b"y\n" + b"a\n" * 499
    assert read(zipped({"a": full})).rows == 499
    for content in (
        zipped({"a": full + b"a"}),
        zipped({"a": full + b"a"}, file_size=10),
        zipped({"a": gzip.compress(full)}),
        zipped({"xl/workbook.xml": b"<a/>", "xl/sharedStrings.xml": full}, file_size=10),
    ):
        with pytest.raises(InputError, match="limit of 1,000 bytes"):
            read(content)

from datetime import datetime

import pytest

from occamfit.tables import limits
from occamfit.tables.table import InputError


def arff(attributes, rows):
    declared = "".join(f"@attribute {it}\n" for it in [*attributes, "y {0,1}"])
    return f"% A comment\n\n@RELATION 'a name'\n{declared}@data\n{rows}\n"


@pytest.mark.parametrize(
    ("kind", "cells", "expected"),
    [
        ("\tREAL [0,9]", ["1.234", "?", "-1e3"], [1.234, None, -1000]),
        ("integer % Weka keeps a fraction", ["1.5"], [1.5]),
        ("{1, 2}", ["2", "?"], ["2", None]),
        ("{'it\\'s', \"a,b\", é}", ["'it\\'s'", "'a,b'", " é "], ["it's", "a,b", "é"]),
        ("string", ["'5% {a}'", "'a\\tb'", "''", "word"], ["5% {a}", "a b", None, "word"]),
        ("date", ["2024-01-02T03:04:05", "?"], [datetime(2024, 1, 2, 3, 4, 5), None]),
        ("date 'dd/MM/yyyy HH:mm'", ["'13/02/2024 03:04'"], [datetime(2024, 2, 13, 3, 4)]),
        ("date yyyy-MM", ["2024-02"], [datetime(2024, 2, 1)]),
    ],
)
def test_types(read, plain, kind, cells, expected):
    table = read(arff([f"'a b' {kind}"], "\r\n".join(f"{cell},1" for cell in cells)))
    assert plain(table) == {"a b": expected, "y": [1] * len(cells)}


def test_sparse_rows_and_comments(read, plain):
    text = arff(["n numeric", "c {p,q}"], "{0 5, 2 1}\n% skipped\n\n{}\n{0 ?,1 q}\n7,q,1")
    assert plain(read(text)) == {"n": [5, 0, None, 7], "c": list("ppqq"), "y": [1, 0, 0, 1]}


@pytest.mark.parametrize(
    ("attribute", "row", "message"),
    [
        ("x numeric", "1,1\n1,1,1", "row 2: .*Bad @DATA instance"),
        ("x numeric", "low,1", "row 1: .*Invalid numerical value"),
        ("x numeric", "1,1,{5}", "row 1"),
        ("x numeric", "{2 1}", "row 1"),
        ("x {a,b}", "c,1", "row 1: .*value c not found"),
        ("x string", "'a,1", "row 1"),
        ("x date 'dd/MM/yyyy'", "01/02/2024,1", "--date-format"),
        ("x relational", "", "line 4: .*Bad @ATTRIBUTE type"),
        ("y numeric", "1,1", "line 5: .*Bad @ATTRIBUTE name"),
        ("x", "1,1", "line 4"),
    ],
)
def test_refusals(read, attribute, row, message):
    with pytest.raises(InputError, match=message):
        read(arff([attribute], row))


def test_the_limit_counts_the_cells_that_sparse_rows_stand_for(read, monkeypatch):
    monkeypatch.setattr(limits, "ARFF_CELLS", 4)
    assert read(arff(["x real"], "{}\n{}")).rows == 2
    with pytest.raises(InputError, match="limit of 4 cells"):
        read(arff(["x real"], "{}\n{}\n{}"))

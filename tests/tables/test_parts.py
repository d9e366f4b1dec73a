import subprocess
import sys

from occamfit.tables.parts import job, map_parts


def test_parts_come_back_in_order():
    assert list(map_parts(str, range(3))) == ["0", "1", "2"]


def test_a_job_keeps_its_arguments_inside_its_function():
    function, arguments, keywords = job(divmod, 7, 2)
    assert (function(), arguments, keywords) == ((3, 1), (), {})


def test_an_array_needs_neither_joblib_nor_polars():
    script = """
import sys
sys.modules["joblib"] = sys.modules["polars"] = None
from occamfit.tables.parts import data_parts, map_parts
from occamfit.tables.table import Request
print(*map_parts(lambda part: part().rows, data_parts([[1], [2]], [0, 1], None, Request())))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["2"]

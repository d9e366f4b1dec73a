"""A model as a Python module that needs only the standard library."""

import textwrap
from collections.abc import Callable, Iterable

from occamfit.core.record import Record
from occamfit.export.code import row_reader
from occamfit.export.code.bundle import bundle
from occamfit.export.code.writer import Cases, CodeWriter, notes
from occamfit.tables.source import gap_keys
from occamfit.tables.text import Label

_MODULE = '''\
"""An occamfit {noun}. It needs Python 3.11 or later, and nothing else.

{notes}
"""

{imports}


def predict(row: dict):
    """The class of one row, given as its cells by column name. Cells may be typed, or text."""
    read = Reader(
        missing={missing!r},
        missing_numbers={missing_numbers!r},
        keep_case={keep_case!r},
        decimal=None,  # "." or ",", for text such as 1,234
        date_order=None,  # "dmy", "mdy" or "ymd", for text such as 01/02/2024
    )
    {body}


# The rest is how occamfit reads a cell.


{definitions}
'''


class PythonWriter(CodeWriter):
    """The user's text enters the code only through `repr`."""

    def literal(self, value: Label) -> str:
        return repr(value)

    def number(self, value: float) -> str:
        return repr(float(value))

    def cell(self, name: str) -> str:
        return f"cell[{name!r}]"

    def among(self, name: str, keys: Iterable[str], answer: bool) -> str:
        return f"{'in' if answer else 'not in'} {list(keys)!r}"

    def branch(self, cell: str, test: str, with_gaps: bool, remark: str) -> str:
        gap, joint = ("is None", "or") if with_gaps else ("is not None", "and")
        line = f"if {cell} {gap} {joint} {cell} {test}:" if test else f"if {cell} {gap}:"
        return f"{line}  # {remark}" if remark else line

    def first_of(self, cases: Cases, otherwise: Label) -> list[str]:
        lines: list[str] = []
        for when, body in cases:
            lines += when, *(f"    {line}" for line in body)
        return [*lines, f"return {self.label(otherwise)}"]


def module(record: Record, predict: Callable[[PythonWriter], list[str]]) -> str:
    model, header = record.model, record.model.header
    writer = PythonWriter(header)
    cells = (f"    {it!r}: read.{header.by_name[it].kind}(row, {it!r})," for it in model.uses())
    imports, definitions = bundle((row_reader.__name__, "Reader"))
    return _MODULE.format(
        noun=model.noun,
        notes=textwrap.fill(" ".join(notes(record)), 100),
        imports=imports,
        missing=sorted(gap_keys(header.reading)),
        missing_numbers=writer.gap_numbers,
        keep_case=header.reading.keep_case,
        body="\n    ".join(["cell = {", *cells, "}", *predict(writer)]),
        definitions=definitions,
    )

"""A model as a Python module that needs only the standard library."""

import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence

from occamfit.core.header import Header
from occamfit.core.record import Record
from occamfit.export.code import row_reader
from occamfit.export.code.bundle import bundle
from occamfit.export.code.gap_words import gap_values
from occamfit.export.code.writer import Cases, CodeWriter, OutcomeCode, Sum, notes
from occamfit.tables.cells import YEARS_FROM, date_order
from occamfit.tables.reading import Reading
from occamfit.tables.text import Label

READ_CELLS = "cell = cells(row)"
"""The first line of any code that uses `PythonWriter.cell`."""

_MODULE = '''\
"""An occamfit {noun}. It needs Python 3.11 or later, and nothing else.

{notes}
"""

{imports}


def predict(row: dict):
    """The class of one row, given as its cells by column name. Cells may be typed, or text."""
    {predict}
{further}

def cells(row: dict) -> dict:
    """The cells that the model uses, as occamfit reads them."""
    read = Reader(
        gaps={gaps},
        own_gaps={{{own_gaps}}},
        keep_case={reading.keep_case!r},
        version={reading.version!r},
        years_from={years_from!r},  # The first of the hundred years that two digits stand for
        decimal={reading.dialect.decimal!r},  # "." or ",", for text such as 1,234
        date_order={date_order!r},  # "dmy", "mdy" or "ymd", for text such as 01/02/2024
    )
    {cells}


# The rest is how occamfit reads a cell.


{definitions}
'''
_RISKS = '''

def risk(row: dict) -> float:
    """The estimated probability of the positive class. Unlike the bands, it is not certified."""
    return RISKS[{name}(row)]


RISKS = {{
    {risks}
}}
'''
_DECIDES = '''

def decides(row: dict) -> bool:
    """False if the row is to be referred."""
    number = {name}(row)
    {code}
'''
_OUTCOME = """

def {name}(row: dict):
    cell = cells(row)
    {code}
"""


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

    def branch_on(self, test: str) -> str:
        return f"if {test}:"

    def first_of(self, cases: Cases, otherwise: str) -> list[str]:
        lines: list[str] = []
        for when, body in cases:
            lines += when, *(f"    {line}" for line in body)
        return [*lines, f"return {otherwise}"]

    def total_of(self, lines: Sum) -> list[str]:
        code = ["points = 0"]
        for whens, points in lines:
            for at, when in enumerate(whens):
                code += f"{'el' * bool(at)}{when}", f"    points += {points}"
        return [*code, "return points"]


def module(
    record: Record, predict: Callable[[PythonWriter], list[str]], outcome: OutcomeCode | None
) -> str:
    model, header = record.model, record.model.header
    writer = PythonWriter(header)
    reading, flags = header.reading, header.reading.dialect
    cells = (f"    {it!r}: read.{_call(header, it)}," for it in model.uses())
    with_own = (it for it in model.uses() if reading.of(it).na)
    imports, definitions = bundle((row_reader.__name__, "Reader"))
    return _MODULE.format(
        noun=model.noun,
        notes=textwrap.fill(" ".join(notes(record)), 100),
        imports=imports,
        gaps=_gaps(reading, reading.na),
        own_gaps=", ".join(f"{it!r}: {_gaps(reading, reading.gap_words(it))}" for it in with_own),
        reading=reading,
        years_from=flags.years_from or YEARS_FROM,
        date_order=flags.date_format and date_order(flags.date_format),
        cells="\n    ".join(["return {", *cells, "}"]),
        predict="\n    ".join(predict(writer)),
        further="" if outcome is None else "".join(_further_functions(outcome, writer)),
        definitions=definitions,
    )


def _call(header: Header, name: str) -> str:
    """Of the reader's method for this column."""
    kind, own = header.by_name[name].kind, header.reading.of(name)
    if own.levels:
        return f"level(row, {name!r}, {list(map(header.reading.key, own.levels))!r})"
    options = f", unit={own.unit!r}" * bool(own.unit) + ", limits=True" * own.numeric
    options += f", decimal={own.decimal!r}" * bool(own.decimal)
    return f"{kind}(row, {name!r}{options * (kind == 'number')})"


def _gaps(reading: Reading, words: Sequence[str]) -> str:
    keys = sorted({"", *map(reading.key, words)})
    numbers, dates = gap_values(reading, words, "number"), gap_values(reading, words, "date")
    values = f", numbers={numbers!r}" * bool(numbers) + f", dates={dates!r}" * bool(dates)
    return f"Gaps({keys!r}{values})"


def _further_functions(outcome: OutcomeCode, writer: PythonWriter) -> Iterator[str]:
    name, indented = outcome.name, "\n    ".join
    if outcome.referred:
        decided = {value: not referred for value, referred in outcome.referred.items()}
        yield _DECIDES.format(name=name, code=indented(writer.look_up("number", decided)))
    if outcome.risks:
        table = (f"{value}: {risk!r}," for value, risk in outcome.risks.items())
        yield _RISKS.format(name=name, risks=indented(table))
    yield _OUTCOME.format(name=name, code=indented(outcome.code(writer)))

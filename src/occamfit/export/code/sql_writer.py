"""The parts of a prediction in SQL."""

from collections import defaultdict
from collections.abc import Iterable

from occamfit.core.conditions import AtMost, Condition
from occamfit.core.header import Header
from occamfit.export.code.dialects import SqlDialect, identifier
from occamfit.export.code.writer import Cases, CodeWriter, Sum
from occamfit.tables.text import Label


class SqlWriter(CodeWriter):
    """It notes what is asked of each column, so that the query reads no more than it must."""

    def __init__(self, header: Header, dialect: SqlDialect) -> None:
        super().__init__(header)
        self.dialect = dialect
        self.thresholds: defaultdict[str, list[AtMost]] = defaultdict(list)
        self.sets: defaultdict[str, list[tuple[str, ...]]] = defaultdict(list)
        self.in_arithmetic: set[str] = set()

    def literal(self, value: Label) -> str:
        return self.dialect.literal(value)

    def number(self, value: float) -> str:
        return self.dialect.double(value)

    def cell(self, name: str) -> str:
        self.in_arithmetic.add(name)
        return _as_read(name)

    def tested(self, condition: Condition) -> str:
        if isinstance(condition, AtMost):
            self.thresholds[condition.column].append(condition)
        return _as_read(condition.column)

    def among(self, name: str, keys: Iterable[str], answer: bool) -> str:
        self.sets[name].append(named := tuple(keys))
        return f"{'IN' if answer else 'NOT IN'} {self.dialect.listed(named)}"

    def branch(self, cell: str, test: str, with_gaps: bool, remark: str) -> str:
        if not test:
            return f"WHEN {cell} {'IS NULL' if with_gaps else 'IS NOT NULL'} THEN"
        test += f" /* {remark} */" if remark else ""
        test += f" OR {cell} IS NULL" if with_gaps else ""
        return f"WHEN {cell} {test} THEN"

    def branch_on(self, test: str) -> str:
        return f"WHEN {test} THEN"

    def first_of(self, cases: Cases, otherwise: str) -> list[str]:
        lines: list[str] = []
        for when, (first, *rest) in cases:
            lines += f"  {when} {first}", *(f"  {line}" for line in rest)
        return ["CASE", *lines, f"  ELSE {otherwise}", "END"] if cases else [otherwise]

    def total_of(self, lines: Sum) -> list[str]:
        cases = (" ".join(f"{when} {points}" for when in whens) for whens, points in lines)
        return ["0", *(f"+ CASE {case} ELSE 0 END" for case in cases)]


def _as_read(name: str) -> str:
    return f"as_read.{identifier(name)}"

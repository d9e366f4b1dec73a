"""How each database names the steps in reading a row, so that each is worked out only once."""

from collections.abc import Mapping
from typing import NamedTuple

EVERY_COLUMN = "stored.*"
Steps = Mapping[str, Mapping[str, str]]
"""For each step in order, an expression for each quoted column name. It may use earlier steps."""


class Select(NamedTuple):
    result: str
    name: str
    own: str
    """The table's columns that go beside the result."""
    result_first: bool
    steps: Steps
    constants: Mapping[str, str]
    """For the last step alone."""
    table: str

    def columns(self, result: str, own: str) -> str:
        named = f"{result} AS {self.name}"
        return f"{named}, {own}" if self.result_first else f" {own},{named}"


def sqlite(select: Select) -> str:
    """The steps are not nested, since its parser's stack is small and a tree needs that."""
    tables = [f"{name} AS ({it})" for name, it in select.constants.items()]
    for at, (step, cells) in enumerate(select.steps.items()):
        # The OFFSET stops the planner from reading a cell again at each of its uses.
        source = f"FROM {', '.join(list(select.steps)[:at])} LIMIT 1 OFFSET 0" * bool(at)
        tables.append(f"{step} AS (SELECT\n    {_cells(cells, '{value} AS {name}')}\n  {source})")
    steps = ",\n  ".join(tables)
    result = f" (\n  WITH {steps}\n  SELECT {select.result}\n  FROM as_read\n)"
    return f"SELECT{select.columns(result, select.own)}\nFROM {select.table} AS stored"


def duckdb(select: Select) -> str:
    """Each step is a struct. A pattern is compiled only once if it is named in the same SELECT."""
    source = f"{select.table} AS stored"
    for at, (step, cells) in enumerate(select.steps.items(), start=1):
        constants = select.constants.items() if at == len(select.steps) else ()
        named = "".join(f"\n  {it} AS {name}," for name, it in constants)
        struct = f"STRUCT_PACK(\n    {_cells(cells, '{name} := {value}')}\n  ) AS {step}"
        source = f"(SELECT *,{named}\n  {struct}\nFROM {source}) AS stored"
    helpers = ", ".join([*select.steps, *select.constants])
    own = f"* EXCLUDE ({helpers})" if select.own == EVERY_COLUMN else select.own
    result = f"\n  {select.result}"
    return f"SELECT{select.columns(result, own)}\nFROM {source}"


def postgresql(select: Select) -> str:
    result = f"\n  {select.result}"
    lines = [f"SELECT{select.columns(result, select.own)}", f"FROM {select.table} AS stored"]
    if select.constants:
        named = {name.removeprefix("occamfit."): it for name, it in select.constants.items()}
        lines.append(f"CROSS JOIN (SELECT\n    {_cells(named, '{value} AS {name}')}\n) AS occamfit")
    for step, cells in select.steps.items():
        # OFFSET 0 stops the planner from reading a cell again at each of its uses.
        listed = _cells(cells, "{value} AS {name}")
        lines.append(f"CROSS JOIN LATERAL (SELECT\n    {listed}\nOFFSET 0) AS {step}")
    return "\n".join(lines)


def _cells(cells: Mapping[str, str], form: str) -> str:
    return ",\n    ".join(form.format(name=name, value=it) for name, it in cells.items())

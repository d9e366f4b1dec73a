"""`occamfit inspect`."""

import json
from dataclasses import asdict
from typing import Annotated

from typer import Option

from occamfit.cli import options
from occamfit.cli.reading import CellFlags, with_reading_flags
from occamfit.cli.terminal import progress_bar
from occamfit.tables.reading import Dialect


@with_reading_flags
def run(
    data: options.Data,
    target: Annotated[
        str | None, Option(metavar="COLUMN", help="The column to predict, to check it too.")
    ] = None,
    ignore: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="Leave out a column. Repeatable.")
    ] = None,
    as_json: options.Json = False,
    *,
    cells: CellFlags,
    dialect: Dialect,
) -> None:
    """Show how a table is read: each column's type, gaps and values, and anything suspicious.

    It takes the same flags for reading as fit does, and goes on past a column that fit refuses.
    """
    from occamfit.export.inspection import Inspection
    from occamfit.tables.files import read_table

    with progress_bar("Reading"):
        request = cells.request(target=target, ignore=tuple(ignore or ()), lenient=True)
        inspection = Inspection.of(read_table(data, request, dialect))
    print(json.dumps(asdict(inspection), allow_nan=False) if as_json else inspection)

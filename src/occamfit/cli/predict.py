"""`occamfit predict`."""

import sys
from collections import Counter
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Option

from occamfit.cli import options
from occamfit.cli.reading import with_reading_flags
from occamfit.cli.terminal import progress_bar, tell
from occamfit.tables.reading import Dialect


@with_reading_flags
def run(
    model: options.ModelFile,
    data: options.Data,
    output: options.Output = None,
    keep: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="Carry a column through. Repeatable.")
    ] = None,
    proba: Annotated[
        bool, Option("--proba", help="Add each class's probability, and a score's total.")
    ] = False,
    explain: Annotated[
        bool, Option("--explain", help="Add each row's rule or lines, and what is certified of it.")
    ] = False,
    raw: Annotated[
        bool, Option("--raw", help="Write text exactly, even if a spreadsheet would run it.")
    ] = False,
    *,
    dialect: Dialect,
) -> None:
    """Apply a model to a table. Prints CSV with a column "prediction", a line for each row.

    A model that was fitted with --max-error adds a column "refer", true where it does not decide.

    Rows with nothing in any cell are skipped. To match lines to rows, --keep an id column.
    """
    from occamfit.core.atomic import replacing
    from occamfit.core.model_file import read_record
    from occamfit.core.notices import new_gap_notices, unlisted_notices
    from occamfit.export.predictions import PredictionWriter
    from occamfit.tables.files import part_readers

    options.refuse_overwrite(output, model, data)
    if output is not None and Path(output).suffix.lower() in (".parquet", ".xlsx", ".gz"):
        raise ValueError(f"predict writes plain CSV, so {output} would be misnamed.")
    record = read_record(model)
    request = record.model.request()
    # Columns that the model does not use are not even read, so nothing in them can go wrong.
    used = {name: kind for name, kind in request.kinds.items() if name not in request.optional}
    request = replace(request, kinds=used, optional=frozenset(), keep=tuple(keep or ()))
    parts = part_readers(data, request, dialect)
    notices = dict.fromkeys(record.notices if record.certificate is None else ())
    unlisted, new_gaps = Counter[str](), Counter[str]()
    destination = nullcontext(sys.stdout.buffer) if output is None else replacing(output)
    # A bar would garble predictions that go to the same terminal.
    shared_screen = output is None and sys.stdout.isatty()
    with destination as stream, progress_bar("Predicting", hidden=shared_screen) as show:
        writer = PredictionWriter(record, stream, proba=proba, explain=explain, raw=raw)
        for done, part in enumerate(parts):
            show("Predicting", done / len(parts))
            table = part()
            writer.write(table)
            notices.update(dict.fromkeys(table.notices))
            unlisted.update(record.model.count_unlisted(table))
            new_gaps.update(record.model.count_new_gaps(table))
    tell([*notices, *unlisted_notices(unlisted), *new_gap_notices(new_gaps), *writer.notices])

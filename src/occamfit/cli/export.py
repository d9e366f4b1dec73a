"""`occamfit export`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from occamfit.cli import options
from occamfit.cli.terminal import tell

_FORMAT_OF_SUFFIX = {"txt": "text", "py": "python", "htm": "html"}


def run(
    model: options.ModelFile,
    format: Annotated[
        str | None, Option(metavar="NAME", help="text, sql, python, check, svg, png, pdf or html.")
    ] = None,
    dialect: Annotated[
        str, Option(metavar="NAME", help="For SQL: sqlite, duckdb or postgresql.")
    ] = "sqlite",
    table: Annotated[
        str, Option(metavar="NAME", help="For SQL: the table, as NAME or SCHEMA.NAME.")
    ] = "data",
    recount: Annotated[
        bool, Option("--recount", help="For SQL: count the errors on the table's labelled rows.")
    ] = False,
    output: options.Output = None,
) -> None:
    """Write a model as text, SQL, Python, a checker, a figure or a report.

    Without --format, the output's suffix decides. Without --output, it prints text.
    """
    from occamfit.core.atomic import replacing
    from occamfit.core.model_file import read_record
    from occamfit.export.formats import FORMATS, render

    options.refuse_overwrite(output, model)
    if not format and output is not None:
        suffix = Path(output).suffix.lower().removeprefix(".")
        if (format := _FORMAT_OF_SUFFIX.get(suffix, suffix)) not in FORMATS:
            raise ValueError(f"The name {output} does not say which format to write. Add --format.")
    format = format or ("sql" if recount else "text")
    if output is None and format in ("png", "pdf") and sys.stdout.isatty():
        raise ValueError(f"A terminal cannot show {format.upper()}. Add -o figure.{format}.")
    record = read_record(model)
    replay = record.certificate is not None and record.certificate.replay is not None
    command = options.recheck_command(model, "DATA", replay)
    data = render(record, format, dialect=dialect, table=table, recount=recount, command=command)
    if output is None:
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
    else:
        with replacing(output) as stream:
            stream.write(data)
    tell(record.notices if record.certificate is None else record.certificate.doubts)

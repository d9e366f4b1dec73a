"""Arguments and flags that several commands share."""

import os
import re
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from occamfit.tables.text import Label

Data = Annotated[
    str,
    Argument(
        metavar="DATA", help="CSV, xlsx, Parquet, SPSS, Stata, SAS, ARFF, zip, or - for stdin."
    ),
]
ModelFile = Annotated[str, Argument(metavar="MODEL", help="A model file.")]
ModelOutput = Annotated[
    str | None, Option("--output", "-o", metavar="MODEL", help="Write the model file here.")
]
Output = Annotated[str | None, Option("--output", "-o", metavar="FILE", help="Write to this file.")]
Report = Annotated[str | None, Option(metavar="FILE", help="Write an HTML report here.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object.")]
OtherTarget = Annotated[
    str | None, Option(metavar="COLUMN", help="The labels' column, if it has another name here.")
]
Confidence = Annotated[float, Option(help="The probability with which the bounds hold.")]
Group = Annotated[
    str | None,
    Option(metavar="COLUMN", help="Count one row for each patient or customer in this column."),
]
ColumnsConsidered = Annotated[
    int | None, Option(help="The number of columns before any were dropped from the file.")
]
Positive = Annotated[
    str | None,
    Option(metavar="LABEL", help="The event: the class for risks, sensitivity and specificity."),
]
Prevalence = Annotated[
    float | None, Option(help="The positive class's share in use, to bound predictive values.")
]
By = Annotated[
    list[str] | None,
    Option(metavar="COLUMN[=CUTS]", help="Certify each subgroup, as sex or age=40,65. Repeatable."),
]
Dask = Annotated[str | None, Option(metavar="ADDRESS", help="Work on this Dask cluster.")]


def by_label(flag: str, settings: list[str] | None) -> dict[Label, float] | None:
    numbers: dict[Label, float] = {}
    for setting in settings or ():
        label, _, number = setting.rpartition("=")
        try:
            numbers[label] = float(number if label else "")
        except ValueError:
            raise ValueError(f"{flag} takes LABEL=NUMBER, not {setting!r}.") from None
    return numbers or None


def refuse_stdin_with_groups(data: str, by: list[str] | None) -> None:
    if by and data == "-":
        raise ValueError("--by reads the table again, so give it as a file and not as -.")


def refuse_overwrite(output: str | os.PathLike[str] | None, *inputs: object) -> None:
    """Refuse, before any work is done, an output that would destroy an input or cannot be made."""
    from occamfit.core.atomic import check_writable

    if output is None:
        return
    # Path.resolve raises RuntimeError on a loop of links.
    written = Path(os.path.realpath(output))
    for given in inputs:
        if not isinstance(given, str | os.PathLike) or given == "-":
            continue
        read = Path(os.path.realpath(given))
        if written == read or (written.exists() and read.exists() and written.samefile(read)):
            raise ValueError(f"{output} is also used as another file here. Choose another output.")
        if read in written.parents and written.exists():
            raise ValueError(f"{output} is inside the input folder. Choose another output.")
    if written.is_dir() or os.fspath(output).endswith(("/", os.sep)):
        raise ValueError(f"{output} is a folder. Give the output a file name.")
    if not written.parent.is_dir():
        raise ValueError(f"Cannot write {output}: its folder does not exist.")
    try:
        check_writable(output)
    except OSError as error:
        raise ValueError(f"Cannot write {output}: {error.strerror}.") from None


def command(*arguments: str, **flags: object) -> str:
    """For the user to run. A flag is left out if it is None or False, and repeated for a list.

    The arguments are the command, its files, and then any pairs of a flag and its value.
    """
    from occamfit.cli.shell import join

    words = ["occamfit", *arguments]
    for at, word in enumerate(arguments[1:], start=2):
        if 2 < at < len(arguments) and re.fullmatch("--[a-z-]+", word):
            break
        if word.startswith("-") and word != "-":
            words[at] = f"./{word}"  # Or it would be taken for a flag.
    for name, given in flags.items():
        flag = f"--{name.replace('_', '-')}"
        for value in given if isinstance(given, list) else [given]:
            if value is not None and value is not False:
                words.append(flag if value is True else f"{flag}={value}")
    return join(words)


def recheck_command(
    model: str | None, data: str, replay: bool = False, **dialect: str | None
) -> str:
    return command("verify", model or "MODEL", data, replay=replay, **dialect)

"""`occamfit shatter`."""

import json
import re
from collections.abc import Callable
from typing import Annotated, Any

import numpy as np
from typer import Argument, Option

from occamfit import theory
from occamfit.cli import options
from occamfit.cli.reading import with_reading_flags
from occamfit.cli.terminal import tell
from occamfit.tables.files import read_table
from occamfit.tables.reading import Dialect
from occamfit.tables.table import Request
from occamfit.tables.text import printable

# Each class, from the points' dimensions and the value of its own flag.
CLASSES: dict[str, Callable[[int, Any], theory.HypothesisClass]] = {
    "halfspaces": lambda dimensions, _: theory.Halfspaces(dimensions),
    "rectangles": lambda dimensions, _: theory.Rectangles(dimensions),
    "intervals": lambda *_: theory.Rectangles(1),
    "stumps": lambda dimensions, _: theory.Stumps(dimensions),
    "polynomials": lambda _, degree: theory.Polynomials(degree),
    "trees": theory.BinaryTrees,
    "1nn": lambda dimensions, _: theory.NearestNeighbors(dimensions),
}


@with_reading_flags
def run(
    name: Annotated[str, Argument(metavar="CLASS", help=f"One of: {', '.join(CLASSES)}.")],
    data: Annotated[
        str, Argument(metavar="POINTS", help="A table with a header, and a row for each point.")
    ],
    output: Annotated[
        str | None, Option("--output", "-o", metavar="FILE", help="Draw to a PNG, SVG or PDF.")
    ] = None,
    degree: Annotated[int | None, Option(help="The degree, for polynomials.")] = None,
    max_leaves: Annotated[int | None, Option(help="The most leaves, for trees.")] = None,
    as_json: options.Json = False,
    *,
    dialect: Dialect,
) -> None:
    """Check whether a class shatters your points: print each labelling and a hypothesis for it.

    It takes up to 12 points, and draws up to 6.
    """
    if name not in CLASSES:
        raise ValueError(f"There is no class {name!r}. Choose from: {', '.join(CLASSES)}.")
    if (degree is None) == (name == "polynomials"):
        raise ValueError("polynomials needs --degree, and no other class takes it.")
    if max_leaves is not None and name != "trees":
        raise ValueError("Only trees takes --max-leaves.")
    options.refuse_overwrite(output, data)
    table = read_table(data, Request(), dialect)
    tell(table.notices)
    for column in table.columns:
        if column.kind != "number" or column.gaps().any():
            raise ValueError(f"The column {column.name!r} must hold a number in every row.")
    if all(re.fullmatch(r"[-+−.,]?\d[-+−.,\deE]*", column.name) for column in table.columns):
        raise ValueError("The first line looks like a point. It must name the columns, as in x,y.")
    points = np.column_stack([column.values for column in table.columns])
    hypotheses = CLASSES[name](points.shape[1], max_leaves if degree is None else degree)
    if output is not None:
        from occamfit.theory.figures import shattering_grid, style  # Matplotlib is slow to load.

        style.save(lambda: shattering_grid(hypotheses, points), output)
    result = theory.shatter(hypotheses, points)
    if as_json:
        labellings = [
            {"labels": labelling, "hypothesis": None if witness is None else str(witness)}
            for labelling, witness in result.witnesses.items()
        ]
        found = {"shattered": result.shattered, "points": result.points.tolist()}
        print(json.dumps(found | {"labellings": labellings}))
    elif output is not None:
        print(f"{result.verdict}\nWrote {printable(output)}.")
    else:
        names = (f"x{at} is {printable(column.name)}" for at, column in enumerate(table.columns))
        print(f"Labels follow the order of the rows; {', '.join(names)}.\n{result}")

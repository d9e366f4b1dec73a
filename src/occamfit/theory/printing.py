"""How the toolbox prints its numbers and tables."""

from collections.abc import Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal

from occamfit.core.rounding import round_up
from occamfit.tables.text import plural


def rounded_up(value: float) -> str:
    """Four significant digits, never below `value`, so that a printed bound still holds."""
    return f"{round_up(value, 4):g}"


def count(number: int, up: bool = True) -> str:
    """Every digit of a count that can be read, and four digits of one that cannot."""
    context = Context(prec=4, rounding=ROUND_CEILING if up else ROUND_FLOOR)
    return f"{number:,}" if number < 10**18 else f"{context.plus(Decimal(number)):.3e}"


def counted(number: int, noun: str, up: bool = True) -> str:
    return plural(number, noun).replace(f"{number:,}", count(number, up))


def table(lines: Sequence[Sequence[str]]) -> str:
    """Columns of text: the first and last aligned left, the numbers between them right."""
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join(
        "  ".join([first.ljust(widths[0]), *map(str.rjust, middle, widths[1:]), last]).rstrip()
        for first, *middle, last in lines
    )

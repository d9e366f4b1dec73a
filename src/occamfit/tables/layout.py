"""Text in columns, for a terminal."""

from collections.abc import Sequence

from rich.cells import cell_len

from occamfit.tables.text import printable

# A wider cell pushes out only its own line, and not the whole table.
_WIDEST_ALIGNED_CELL = 76


def aligned(lines: Sequence[Sequence[str]], sides: str) -> list[str]:
    """A table that is safe to print. `sides` has "<" or ">" for each column of the full lines."""
    lines = [list(map(printable, line)) for line in lines]
    full = [line for line in lines if len(line) == len(sides)]
    widths = [
        max((cell_len(cell) for cell in cells if cell_len(cell) <= _WIDEST_ALIGNED_CELL), default=0)
        for cells in zip(*full, strict=True)
    ]

    def padded(cell: str, width: int, side: str) -> str:
        padding = " " * (width - cell_len(cell))
        return cell + padding if side == "<" else padding + cell

    return ["   ".join(map(padded, line, widths, sides)).rstrip() for line in lines]

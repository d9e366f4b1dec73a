"""What a section is made of, whether it goes to a terminal or to a page."""

from collections.abc import Sequence
from typing import Literal, NamedTuple


class Grid(NamedTuple):
    """A table. A line with one cell stands for lines that are left out."""

    name: str
    headings: Sequence[str]
    sides: str
    """For each column, "<" or ">"."""
    lines: Sequence[Sequence[str]]
    halves: Sequence["Grid"] = ()
    """The same in narrower tables."""


class Plot(NamedTuple):
    """The place of a figure. A terminal leaves it out."""

    kind: Literal["groups", "calibration", "periods"]
    at: int = 0
    """A position among the question's `by`, or its `limits`."""


class Section(NamedTuple):
    title: str
    finding: str
    """What it comes to, in a sentence or two that can stand alone."""
    parts: Sequence[str | Grid | Plot] = ()
    is_alarming: bool = False

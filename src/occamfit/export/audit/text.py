"""An audit, for a terminal."""

import textwrap
from collections.abc import Iterable

from rich.cells import cell_len

from occamfit.core.audit.result import Audit
from occamfit.export.audit import wording
from occamfit.export.audit.groups import sections as group_sections
from occamfit.export.audit.parts import Grid, Section
from occamfit.export.audit.sections import sections
from occamfit.tables.layout import aligned
from occamfit.tables.text import printable

_WIDTH, _INDENT, _NARROWEST_WRAPPED_CELL = 100, "  ", 30


def summary(audit: Audit) -> str:
    opening = [f"Doubt: {doubt}" for doubt in audit.doubts]
    opening += wording.subject(audit), wording.families(audit)
    assumptions = (_wrapped(it, f"{_INDENT}- ") for it in audit.assumptions)
    closing = "\n".join(["Assumptions, which no program can check:", *assumptions])
    body = _sections(sections(audit, brief=True))
    return "\n\n".join(["\n".join(map(_wrapped, opening)), body, closing])


def groups(audit: Audit) -> str:
    """Only the groups and their gaps, to go with a certificate."""
    body = _sections(group_sections(audit, brief=True))
    return f"{body}\n\n{_wrapped(wording.together(audit))}"


def _sections(found: Iterable[Section]) -> str:
    texts = []
    for title, finding, parts, _ in found:
        blocks = [
            _grid(it) if isinstance(it, Grid) else _wrapped(it, _INDENT)
            for it in parts
            if isinstance(it, Grid | str)
        ]
        text = _wrapped(f"{title}. {finding}" if finding else title)
        for before, block in zip([":", *blocks], blocks, strict=False):
            text += ("\n" if before.endswith(":") else "\n\n") + block
        texts.append(text)
    return "\n\n".join(texts)


def _grid(grid: Grid) -> str:
    lines = _aligned(grid)
    if (excess := max(map(cell_len, lines)) - _WIDTH) > 0:
        if grid.halves:
            return "\n\n".join(map(_grid, grid.halves))
        lines = _aligned(_narrowed(grid, excess))
    return "\n".join(lines)


def _aligned(grid: Grid) -> list[str]:
    return [_INDENT + line for line in aligned([grid.headings, *grid.lines], grid.sides)]


def _narrowed(grid: Grid, excess: int) -> Grid:
    """With its widest column of text wrapped."""
    full = [list(map(printable, line)) for line in grid.lines if len(line) > 1]
    widths = [max(map(cell_len, cells)) for cells in zip(*full, strict=True)]
    width, at = max((it, at) for at, it in enumerate(widths) if grid.sides[at] == "<")
    width, lines = max(width - excess, _NARROWEST_WRAPPED_CELL), []
    for line in grid.lines:
        if len(line) == 1:
            lines.append([*line])
            continue
        first, *rest = textwrap.wrap(printable(line[at]), width, subsequent_indent=_INDENT) or [""]
        lines.append([*line[:at], first, *line[at + 1 :]])
        lines += ([""] * at + [it] + [""] * (len(line) - at - 1) for it in rest)
    return grid._replace(lines=lines)


def _wrapped(text: str, opening: str = "") -> str:
    return textwrap.fill(
        printable(text),
        _WIDTH,
        initial_indent=opening,
        subsequent_indent=" " * len(opening),
        break_long_words=False,
        break_on_hyphens=False,
    )

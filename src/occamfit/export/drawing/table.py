"""A ruled table, whose first column can be the outline of a tree."""

from collections.abc import Sequence
from dataclasses import dataclass

from occamfit.export.drawing.canvas import PAGE_WIDTH, Canvas
from occamfit.export.drawing.fonts import BOLD, MUTED, PLAIN, Font, TextBlock, text_width

# In points. A long table gives up its padding, and a deep one narrows its indents, to fit a page.
_GAP, _PADDING, _MOST_PADDED_ROWS = 12.0, 1.5, 40
_INDENT, _ALL_INDENTS = 10.0, 170.0
# Cells wrap at the first of these widths with which the table fits across a page.
_CELL_WIDTHS = 180.0, 110.0, 70.0
# For the first column, and for the most indented of its cells.
_LEAST_ROOM, _NARROWEST = 190.0, 100.0


@dataclass(frozen=True)
class Row:
    cells: Sequence[str]
    """A first cell on its own may run across the page."""
    depth: int = 0
    """A row hangs from the last one before it that is less deep."""
    font: Font = PLAIN
    ruled: bool = False
    """Whether a line sets it apart from the rows above."""


class _TableColumn:
    def __init__(self, rows: Sequence[Row], at: int, widest: float, sides: str) -> None:
        self.cells = [
            TextBlock([(it, r.font) for it in r.cells[at : at + 1]], widest) for r in rows
        ]
        self.width = _GAP + max(cell.width for cell in self.cells)
        self.align = "left" if sides[at : at + 1] == "<" else "right"


def draw_table(
    headings: Sequence[str],
    rows: Sequence[Row],
    sides: str = "<",
    close: bool = False,
    under: Canvas | None = None,
) -> Canvas:
    """`sides` has "<" for each column that is flush left. Those that do not fit go on below.

    It can go `under` what a canvas already has, and then keeps to that one's width. Spare room
    follows the first column, or the second if the two are to stay `close`.
    """
    page = PAGE_WIDTH if under is None else under.width
    rows = [Row(headings, font=BOLD), *rows]
    indent = min(_INDENT, _ALL_INDENTS / max(1, *(row.depth for row in rows)))
    wanted = max(row.depth * indent + text_width(row.cells[0], row.font) for row in rows)
    panels = _panels(rows, sides, page - min(wanted, _LEAST_ROOM))
    others = max(sum(column.width for column in panel) for panel in panels)
    firsts, width = [], 0.0
    for row in rows:
        taken = row.depth * indent + (others if len(row.cells) > 1 else 0)
        firsts.append(TextBlock([(row.cells[0], row.font)], max(page - taken, _NARROWEST)))
        width = max(width, taken + firsts[-1].width)
    canvas = under or Canvas(width)
    if close:
        panels[0][0].width += max(canvas.width - width, 0)
    for panel in panels:
        canvas.height += _GAP / 2 if canvas.height else 0
        _draw_panel(canvas, rows, firsts, panel, indent, leaders=not close)
    return canvas


def _panels(rows: Sequence[Row], sides: str, room: float) -> list[list[_TableColumn]]:
    """All but the first column, in groups that fit across the room."""
    for widest in _CELL_WIDTHS:
        columns = [_TableColumn(rows, at, widest, sides) for at in range(1, len(rows[0].cells))]
        if sum(column.width for column in columns) <= room:
            break
    count = len(_packed(columns, room))
    # In the least room that takes no more panels, so that the last is not left with one column.
    while count > 1 and len(_packed(columns, room - 1)) == count:
        room -= 1
    return _packed(columns, room)


def _packed(columns: Sequence[_TableColumn], room: float) -> list[list[_TableColumn]]:
    panels: list[list[_TableColumn]] = [[]]
    for column in columns:
        if sum(each.width for each in (*panels[-1], column)) > room:
            panels.append([])
        panels[-1].append(column)
    return panels


def _draw_panel(
    canvas: Canvas,
    rows: Sequence[Row],
    firsts: Sequence[TextBlock],
    columns: Sequence[_TableColumn],
    indent: float,
    leaders: bool,
) -> None:
    padding = _PADDING if len(rows) <= _MOST_PADDED_ROWS else 0
    bottoms: dict[int, float] = {}
    for number, (row, first) in enumerate(zip(rows, firsts, strict=True)):
        if number < 2 or row.ruled:
            _rule(canvas, 0.5 if number else 0.9)
        left, top = row.depth * indent, canvas.height + padding
        middle, x = top + PLAIN.leading / 2, canvas.width - sum(it.width for it in columns)
        canvas.write(first, left, top)
        bottoms[row.depth] = top + first.height + 1
        if row.depth:
            stem, tip = left - 0.8 * indent, (left - 0.2 * indent, middle)
            canvas.line((stem, bottoms[row.depth - 1]), (stem, middle), tip, color=MUTED, width=0.5)
        if leaders and number and len(row.cells) > 1 and columns[0].align == "left":
            # A faint line carries the eye from a rule to its figures.
            ends = (left + first.width + 3, middle), (x + _GAP - 3, middle)
            canvas.line(*ends, color="#cccccc", width=0.4)
        for it in columns:
            anchor = x + (_GAP if it.align == "left" else it.width)
            canvas.write(it.cells[number], anchor, top, it.align)
            x += it.width
        tallest = max(first.height, *(column.cells[number].height for column in columns))
        canvas.height = top + tallest + padding
    _rule(canvas, 0.9)


def _rule(canvas: Canvas, width: float) -> None:
    y = canvas.height + _PADDING
    canvas.line((0, y), (canvas.width, y), width=width)
    canvas.height = y + _PADDING

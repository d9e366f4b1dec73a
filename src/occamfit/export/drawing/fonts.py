"""The fonts of the figures, and text measured and wrapped in them. Sizes are in points."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache

from occamfit.tables.text import printable

INK, MUTED = "#111111", "#555555"
FAMILY = "DejaVu Sans"
"""Matplotlib's own. It is wider than the usual others, so what fits in it fits in them."""

_PIECES = re.compile(r"[≤<>≥=≠] [^ ]+ *|[^ ]*?(?:_+ *|(?<=[^\W\d])-(?=[^\W\d])| +|$)")
_NUMBER = re.compile(r"([≤<>≥=≠] )?[-+0-9.,e]{1,25} *")


@dataclass(frozen=True)
class Font:
    size: float = 8
    weight: str = "normal"
    color: str = INK

    @property
    def leading(self) -> float:
        return 1.3 * self.size


PLAIN, BOLD, SMALL = Font(), Font(weight="bold"), Font(7, color=MUTED)
Lines = Sequence[tuple[str, Font]]


class TextBlock:
    """Lines of text, one under another, wrapped to a width. Empty ones take no room."""

    def __init__(self, lines: Lines, width: float) -> None:
        self.lines = [(it, font) for text, font in lines for it in _wrap(text, font, width)]
        self.width = max((text_width(*line) for line in self.lines), default=0)
        self.height = sum(font.leading for _, font in self.lines)


def _wrap(text: str, font: Font, width: float) -> Iterator[str]:
    """Break between words, and inside one that is too wide, unless it is a number."""
    line = ""
    for word in _PIECES.findall(printable(text)):
        whole = text_width(word.rstrip(), font) <= width or _NUMBER.fullmatch(word)
        for piece in [word] if whole else word:
            if line and text_width((line + piece).rstrip(), font) > width:
                yield line.rstrip()
                line = ""
            line += piece
    if line:
        yield line.rstrip()


@lru_cache(maxsize=4096)
def text_width(text: str, font: Font) -> float:
    from matplotlib.font_manager import FontProperties
    from matplotlib.textpath import text_to_path

    # What the font lacks, an SVG's viewer supplies. It gets the room of "‰", as wide as an emoji.
    text = "".join(it if has_glyph(it, font.weight) else "‰" for it in text)
    properties = FontProperties(family=FAMILY, weight=font.weight, size=font.size)
    return text_to_path.get_text_width_height_descent(text, properties, ismath=False)[0]


@cache
def has_glyph(character: str, weight: str | int) -> bool:
    from matplotlib.font_manager import FontProperties, findfont, get_font

    font = get_font(findfont(FontProperties(family=FAMILY, weight=weight)))
    return font.get_char_index(ord(character)) != 0

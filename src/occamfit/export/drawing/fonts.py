"""The fonts of the figures, and text measured and wrapped in them. Sizes are in points."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import lru_cache

from occamfit.export.drawing.fallback import families_with, has_glyph
from occamfit.tables.text import printable

INK, MUTED = "#111111", "#555555"
FAMILY = "DejaVu Sans"
"""Matplotlib's own. It is wider than the usual others, so what fits in it fits in them."""

_USES_INSTALLED = ContextVar("uses_installed_fonts", default=False)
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


@contextmanager
def fonts_for(format: str) -> Iterator[None]:
    """Draw under this. An SVG leaves fonts to its viewer, and so is the same on any machine."""
    token = _USES_INSTALLED.set(format != "svg")
    try:
        yield
    finally:
        _USES_INSTALLED.reset(token)


def families(text: str, weight: str | int) -> tuple[str, ...]:
    """Those that draw the text. Each character is in the first that has it."""
    lacking = lacking_from(text, [FAMILY], weight) if _USES_INSTALLED.get() else ""
    return FAMILY, *families_with(lacking, weight)


def lacking_from(text: str, families: Sequence[str], weight: str | int) -> list[str]:
    return [it for it in text if not any(has_glyph(it, family, weight) for family in families)]


def text_width(text: str, font: Font) -> float:
    return _text_width(text, font, families(text, font.weight))


@lru_cache(maxsize=4096)
def _text_width(text: str, font: Font, families: tuple[str, ...]) -> float:
    from matplotlib.font_manager import FontProperties
    from matplotlib.textpath import text_to_path

    # What the fonts lack, an SVG's viewer supplies. It gets the room of "‰", as wide as an emoji.
    text = text.translate(dict.fromkeys(map(ord, lacking_from(text, families, font.weight)), "‰"))
    properties = FontProperties(family=list(families), weight=font.weight, size=font.size)
    return text_to_path.get_text_width_height_descent(text, properties, ismath=False)[0]

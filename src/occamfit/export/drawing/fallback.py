"""Installed fonts for the characters that Matplotlib's own lacks, as in Chinese."""

import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path

# Those that have Chinese, Japanese and Korean come first, so that a figure keeps to one of them.
_PREFERRED = (
    *("Noto Sans CJK", "Source Han Sans", "WenQuanYi", "Arial Unicode"),
    *("Microsoft YaHei", "Yu Gothic", "Malgun Gothic", "PingFang", "Hiragino Sans", "Noto Sans"),
)
# The first words of these characters' names in Unicode.
_EAST_ASIAN = (
    *("CJK", "HIRAGANA", "KATAKANA", "HANGUL", "BOPOMOFO"),
    *("IDEOGRAPHIC", "FULLWIDTH", "HALFWIDTH"),
)


@cache
def has_glyph(character: str, family: str, weight: str | int) -> bool:
    from matplotlib.font_manager import get_font

    return get_font(_file(family, weight)).get_char_index(ord(character)) != 0


def has_postscript_outlines(family: str, weight: str | int) -> bool:
    from matplotlib.font_manager import get_font

    # Only a font with TrueType's outlines has version 1 of this table.
    profile = get_font(_file(family, weight)).get_sfnt_table("maxp")
    return profile is None or profile["version"][0] != 1


def _file(family: str, weight: str | int) -> str:
    from matplotlib.font_manager import FontProperties, findfont

    return findfont(FontProperties(family=[family], weight=weight))


def families_with(characters: Iterable[str], weight: str | int) -> tuple[str, ...]:
    """A few families that have all of these between them, as far as any has."""
    left = {it: _families_with(it, weight) for it in characters}
    chosen: list[str] = []
    while offers := [family for families in left.values() for family in families]:
        chosen.append(min(set(offers), key=lambda it: (-offers.count(it), _rank(it))))
        left = {it: families for it, families in left.items() if chosen[-1] not in families}
    return tuple(chosen)


def needed_font(character: str) -> str:
    """What to install, in words."""
    name = unicodedata.name(character, "")
    if name.startswith(_EAST_ASIAN):
        return "Noto Sans CJK (fonts-noto-cjk on Debian and Ubuntu)"
    if unicodedata.category(character) == "So":
        return "a black and white font of symbols, such as Noto Emoji or Symbola"
    return "the Noto Sans font for its script (fonts-noto-core on Debian and Ubuntu)"


def _rank(family: str) -> tuple[int, bool, str]:
    places = (at for at, it in enumerate(_PREFERRED) if family.startswith(it))
    return next(places, len(_PREFERRED)), "Sans" not in family and "Gothic" not in family, family


@lru_cache(maxsize=4096)
def _families_with(character: str, weight: str | int) -> tuple[str, ...]:
    # Matplotlib may pick another file of the family for this weight.
    listed = (family for family, codes in _installed().items() if ord(character) in codes)
    return tuple(family for family in listed if has_glyph(character, family, weight))


@cache
def _installed() -> dict[str, frozenset[int]]:
    """Each family's characters."""
    from matplotlib import font_manager
    from matplotlib.ft2font import FT2Font

    manager = font_manager.fontManager
    if not all(Path(it.fname).exists() for it in manager.ttflist):
        # On meeting one of these, Matplotlib would list the fonts again and forget those below.
        manager.ttflist = [it for it in manager.ttflist if Path(it.fname).exists()]
    # It keeps its list between runs, and so misses a font that was installed on our advice.
    for path in sorted(set(font_manager.findSystemFonts()) - {it.fname for it in manager.ttflist}):
        with suppress(Exception):  # As Matplotlib does: a damaged font can raise anything.
            manager.addfont(path)
    families: dict[str, frozenset[int]] = {}
    for entry in manager.ttflist:
        # Only a collection's first face, which is all that older versions can draw.
        # Last Resort claims every character, and draws a box.
        first = not getattr(entry, "index", 0)
        if first and entry.name not in families and "LastResort" not in entry.name.replace(" ", ""):
            with suppress(OSError, RuntimeError):
                font = FT2Font(entry.fname)
                # Fonts in colour hold pictures or layers, which Matplotlib does not draw.
                if font.scalable and "color" not in entry.name.lower():
                    families[entry.name] = frozenset(font.get_charmap())
    return families

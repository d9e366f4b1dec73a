"""Matplotlib's settings for every figure, and a figure's bytes."""

import logging
import re
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from typing import TYPE_CHECKING, Any

from occamfit.export.drawing.fallback import has_postscript_outlines, needed_font
from occamfit.export.drawing.fonts import FAMILY, PLAIN, families, fonts_for, lacking_from
from occamfit.tables.table import InputError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SETTINGS = {
    "font.sans-serif": [FAMILY, "Helvetica", "Arial"],
    "font.size": PLAIN.size,
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "occamfit",  # Without one, ids are random.
    "pdf.fonttype": 42,  # Some journals refuse the default, Type 3.
}
_SETTINGS_LOCK = threading.RLock()
_UNDATED: dict[str, Any] = {
    "pdf": {"CreationDate": None},
    "svg": dict.fromkeys(["Creator", "Date", "Format", "Type"]),
}
# A prologue, a style sheet and numbered ids would clash with a page or with its other figures.
# The ids that stay are hashes of what they name.
_CLASHES = re.compile(rb'\A.*?(?=<svg)|<style.*?</style>|(?<=<g) id="[^"]*"', re.DOTALL)
_PRINT_DPI, _MOST_PIXELS_A_SIDE = 300, 16_000


@contextmanager
def styled() -> Iterator[None]:
    """Draw and save under this. The user's own settings neither show nor change."""
    import matplotlib.style

    def wanted(record: logging.LogRecord) -> bool:
        return "font weight" not in str(record.msg)  # Many fonts for Chinese have no bold.

    log = logging.getLogger("matplotlib.font_manager")
    with _SETTINGS_LOCK, matplotlib.style.context(["default", _SETTINGS]):
        log.addFilter(wanted)
        try:
            yield
        finally:
            log.removeFilter(wanted)


@styled()
def save(figure: "Figure", format: str) -> bytes:
    if format != "svg":
        with fonts_for(format):
            _choose_fonts(figure, format)
    stream, dpi = BytesIO(), min(_PRINT_DPI, _MOST_PIXELS_A_SIDE / max(figure.get_size_inches()))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure.savefig(stream, format=format, dpi=dpi, metadata=_UNDATED.get(format))
    return _CLASHES.sub(b"", stream.getvalue()) if format == "svg" else stream.getvalue()


def _choose_fonts(figure: "Figure", format: str) -> None:
    from matplotlib import rcParams
    from matplotlib.text import Text

    for text in figure.findobj(Text):
        words, weight = text.get_text(), text.get_fontweight()
        chosen = families(words, weight)
        if lacking := lacking_from(words, chosen, weight):
            raise InputError(
                f"No installed font has {lacking[0]!r} (U+{ord(lacking[0]):04X}) for a "
                f"{format.upper()} figure. Install {needed_font(lacking[0])}, or use --format svg, "
                "which takes its fonts from the viewer."
            )
        text.set_fontfamily(list(chosen))
        if any(has_postscript_outlines(family, weight) for family in chosen[1:]):
            # Matplotlib would label them TrueType, which makes the PDF invalid.
            rcParams["pdf.fonttype"] = 3

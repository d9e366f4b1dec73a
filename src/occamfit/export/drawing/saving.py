"""Matplotlib's settings for every figure, and a figure's bytes."""

import re
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from typing import TYPE_CHECKING, Any

from occamfit.export.drawing.fonts import FAMILY, PLAIN, has_glyph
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

    with _SETTINGS_LOCK, matplotlib.style.context(["default", _SETTINGS]):
        yield


@styled()
def save(figure: "Figure", format: str) -> bytes:
    from matplotlib.text import Text

    for text in figure.findobj(Text) if format != "svg" else ():
        for character in text.get_text():
            if not has_glyph(character, text.get_fontweight()):
                raise InputError(
                    f"The font of {format.upper()} figures has no {character!r}. "
                    "Use --format svg, which takes its fonts from the viewer."
                )
    stream, dpi = BytesIO(), min(_PRINT_DPI, _MOST_PIXELS_A_SIDE / max(figure.get_size_inches()))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure.savefig(stream, format=format, dpi=dpi, metadata=_UNDATED.get(format))
    return _CLASHES.sub(b"", stream.getvalue()) if format == "svg" else stream.getvalue()

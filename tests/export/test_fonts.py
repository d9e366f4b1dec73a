"""Characters that Matplotlib's own font lacks. The only installed fonts are made here."""

from io import BytesIO
from pathlib import Path

import matplotlib
import numpy as np
import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.t2CharStringPen import T2CharStringPen
from fontTools.pens.ttGlyphPen import TTGlyphPen
from matplotlib import font_manager
from PIL import Image

from occamfit.core.conditions import AtMost
from occamfit.core.header import ColumnType, Header
from occamfit.core.record import Record
from occamfit.export.drawing import fallback
from occamfit.export.drawing.fonts import FAMILY, PLAIN, families, fonts_for, text_width
from occamfit.export.formats import render
from occamfit.tables.table import InputError
from tests.core.building import stump

pytestmark = pytest.mark.filterwarnings("error:Glyph")
HEADER = Header((ColumnType("年", "number"),), "y", ("a", "病"), 1)
RECORD = Record(stump(HEADER, AtMost("年", 1.0), "a", "病"))


def write_font(path, family, characters, truetype):
    """Each character is a black square of one em, in a space of two."""
    pen = TTGlyphPen(None) if truetype else T2CharStringPen(2000, None)
    pen.moveTo((0, -200))
    for corner in (0, 800), (1000, 800), (1000, -200):
        pen.lineTo(corner)
    pen.closePath()
    names = {ord(it): f"uni{ord(it):04X}" for it in characters}
    order = [".notdef", *names.values()]
    font = FontBuilder(1000, isTTF=truetype)
    font.setupGlyphOrder(order)
    font.setupCharacterMap(names)
    if truetype:
        font.setupGlyf(dict.fromkeys(order, pen.glyph()))
    else:
        font.setupCFF(family, {}, dict.fromkeys(order, pen.getCharString()), {})
    font.setupHorizontalMetrics(dict.fromkeys(order, (2000, 0)))
    font.setupHorizontalHeader(ascent=800, descent=-200)
    font.setupNameTable({"familyName": family, "styleName": "Regular", "psName": family})
    font.setupOS2()
    font.setupPost()
    font.save(path)


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Install a font that Matplotlib has not listed yet."""

    def forget():
        for cached in fallback._installed, fallback._families_with, fallback.has_glyph:
            cached.cache_clear()

    def install(family, characters, truetype=True):
        write_font(tmp_path / f"{family}.otf", family, characters, truetype)
        forget()

    manager, own = font_manager.fontManager, matplotlib.get_data_path()
    bundled = [it for it in manager.ttflist if Path(it.fname).is_relative_to(own)]
    monkeypatch.setattr(manager, "ttflist", bundled)
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: list(map(str, tmp_path.iterdir())))
    forget()
    yield install
    forget()


@pytest.mark.parametrize("format", ["png", "pdf"])
def test_without_a_font_it_says_which_is_needed(install, tmp_path, format):
    (tmp_path / "damaged.ttf").write_text("not a font")
    with pytest.raises(InputError, match=r"'年' \(U\+5E74\).*Noto Sans CJK.*--format svg"):
        render(RECORD, format)


def test_an_installed_font_draws_and_measures(install, caplog):
    svg = render(RECORD, "svg")
    install("Squares", "年病")
    ink = np.asarray(Image.open(BytesIO(render(RECORD, "png"))).convert("L")) < 64
    # The squares are 33 pixels wide, and nothing else is so thick.
    for axis in 0, 1:
        ink = np.lib.stride_tricks.sliding_window_view(ink, 30, axis).all(axis=-1)
    assert 2 * 3**2 <= ink.sum() <= 2 * 5**2
    with fonts_for("png"):
        wider = text_width("a年病a", PLAIN) - text_width("aa", PLAIN)
    assert wider == pytest.approx(4 * PLAIN.size, abs=0.1)
    assert render(RECORD, "svg") == svg
    assert not caplog.records


@pytest.mark.parametrize(("truetype", "kind"), [(True, b"/CIDFontType2"), (False, b"/Type3")])
def test_a_pdf_embeds_it_as_what_it_is(install, truetype, kind):
    install("Squares", "年病", truetype)
    pdf = render(RECORD, "pdf")
    assert b"+Squares" in pdf
    assert [it for it in (b"/CIDFontType2", b"/Type3") if it in pdf] == [kind]


def test_a_line_takes_as_few_fonts_as_it_can(install):
    for family, characters in ("Half", "年"), ("Whole", "年病"), ("Korean", "건"):
        install(family, characters)
    with fonts_for("png"):
        assert families("age", "normal") == (FAMILY,)
        assert families("年病 건", "normal") == (FAMILY, "Whole", "Korean")

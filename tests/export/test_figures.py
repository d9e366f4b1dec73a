"""What figures say, and that it can be read."""

import re
import subprocess
import sys
from dataclasses import replace
from io import BytesIO
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.text import Text
from matplotlib.transforms import Bbox
from PIL import Image

from occamfit.core.conditions import AtMost
from occamfit.core.forms.prototypes import Axis, Prototype, Prototypes
from occamfit.core.record import Record
from occamfit.core.sampling import Route
from occamfit.export import notebook
from occamfit.export.drawing.figures import figure
from occamfit.export.drawing.paint import figure_of
from occamfit.export.drawing.scene import PAGE_WIDTH
from occamfit.export.formats import render
from occamfit.tables.table import InputError
from tests.core.building import chain, stump
from tests.export.examples import AWKWARD, header_of, random_tree, small_models

SHORT = ("kind", "day", "age", "bmi")
LONG = (
    "Primary reason for the first admission, as coded at discharge",
    "date_of_most_recent_outpatient_appointment_before_admission",
    "Estimated glomerular filtration rate (mL/min/1.73 m²) at baseline",
    "W" * 70,
)
LONG_CLASSES = ("readmitted within thirty days of discharge", "not readmitted")


def many_prototypes():
    names = [f"band-{at}-mean" for at in range(14)]
    rows = tuple(Prototype("a", (at + 0.123456,) * len(names)) for at in range(15))
    axes = tuple(Axis(name, 1.0) for name in names)
    return Record(Prototypes(header_of(dict.fromkeys(names, "number")), "euclidean", axes, rows))


def words_of(record):
    root = ElementTree.fromstring(render(record, "svg"))
    return [text.text for text in root.iterfind(".//{*}text")]


@pytest.mark.parametrize(
    "build",
    [
        lambda: random_tree(1, SHORT),
        lambda: random_tree(7, SHORT),
        lambda: random_tree(4, LONG, LONG_CLASSES, LONG),
        lambda: random_tree(40, LONG, LONG_CLASSES, LONG),
        lambda: random_tree(200, SHORT),
        many_prototypes,
        lambda: Record(chain(header_of({"x": "number"}), [AtMost("x", 0.5)] * 39, "ab" * 20)),
        lambda: small_models(LONG, LONG_CLASSES)[0],
        lambda: small_models(LONG, LONG_CLASSES)[1],
    ],
)
def test_nothing_overlaps_and_it_fits_the_width_of_a_page(build):
    scene = figure(build())
    assert scene.width <= PAGE_WIDTH + 1e-6
    painted = figure_of(scene)
    painted.set_dpi(200)
    renderer = FigureCanvasAgg(painted).get_renderer()

    def extents(kind):
        return [it.get_window_extent(renderer) for it in painted.artists if isinstance(it, kind)]

    texts, boxes = [it.padded(-1) for it in extents(Text)], extents(Patch)
    strokes = [
        Bbox([points[at : at + 2].min(axis=0), points[at : at + 2].max(axis=0)])
        for line in painted.artists
        if isinstance(line, Line2D)
        for points in [line.get_transform().transform(line.get_xydata())]
        for at in range(len(points) - 1)
    ]
    for group in texts, boxes:
        assert all(one.count_overlaps(group) == 1 for one in group)
    for text in texts:
        assert text.count_overlaps(strokes) == 0
        for box in [painted.bbox, *filter(text.overlaps, boxes)]:
            assert box.count_contains(text.corners()) == 4


@pytest.mark.parametrize("leaves", [3, 40])
def test_every_leaf_and_the_model_show_their_bounds_rounded_up(leaves):
    record = random_tree(leaves, SHORT)
    bounds = [0.10001 + at / 100 for at in range(leaves)]
    overall, a, b, *rules = record.certificate.statements
    rules = [replace(it, upper=bound) for it, bound in zip(rules, bounds, strict=True)]
    statements = replace(overall, upper=0.70001), a, b, *rules
    certificate = replace(record.certificate, statements=statements)
    words = " ".join(words_of(replace(record, certificate=certificate)))
    assert sorted(re.findall(r"≤ ([0-9.]+)%", words)) == [f"{10 + at}.1" for at in range(leaves)]
    assert "at most 70.1%" in words
    assert words.count("or missing") == leaves - 1
    assert "folded" not in words


@pytest.mark.parametrize("missing", [False, True])
def test_an_edge_shows_the_exact_threshold_and_where_gaps_go(missing):
    condition = AtMost("x", 0.1 + 0.2, missing)
    texts = figure(Record(stump(header_of({"x": "number"}), condition, "a", "b"))).texts
    across = {text.text: text.x for text in texts}
    assert across["a"] == across["≤ 0.30000000000000004"] != across["> 0.30000000000000004"]
    assert across["or missing"] == across["a" if missing else "b"]


def test_a_large_tree_folds_says_so_and_accounts_for_every_leaf():
    words = " ".join(words_of(random_tree(200, SHORT)))
    assert "200 leaves, so it is folded" in words
    hidden = sum(map(int, re.findall(r"\[\+ (\d+) leaves\]", words)))
    assert hidden + len(re.findall(r"≤ [0-9.]+%|no bound", words)) == 200


def test_a_tall_outline_shortens_long_names_and_lists_them_in_full():
    words = words_of(random_tree(40, LONG))
    (entry,) = (line for line in words if line.endswith(LONG[2]))
    assert any(line.startswith(f"{entry[:3]} Estimated glom… ≤") for line in words)


def test_a_very_deep_tree_folds():
    conditions = [AtMost("x", float(limit)) for limit in range(3000)]
    tree = chain(header_of({"x": "number"}), conditions, "ab" * 1501)
    assert "3,001 leaves, so it is folded" in " ".join(words_of(Record(tree)))


def test_held_out_counts_are_called_so():
    record = random_tree(2, SHORT, route=Route("holdout", 0.25))
    words = " ".join(words_of(record))
    assert "100 held-out rows" in words
    assert sum(map(int, re.findall(r"of (\d+) wrong", words))) == 100


@pytest.mark.parametrize("leaves", [3, 30, 60])
def test_without_a_certificate_there_is_no_bound_and_no_stale_count(leaves):
    words = " ".join(words_of(replace(random_tree(leaves, SHORT), certificate=None)))
    assert "no certificate" in words
    assert not re.search("%|[Ww]rong|bound", words)


def test_scorecards_and_prototypes_are_tables():
    card, prototypes = map(words_of, small_models(SHORT, ("ill", "well")))
    assert card[:10] == [
        *("Add up", "Points", "kind = ill", "+3", "day", "-1 per 20"),
        *("If the total is above 0", "ill", "Otherwise", "well"),
    ]
    assert prototypes[:12] == [
        *("Prototype", "age", "kind", "1: ill", "0", "ill"),
        *("2: well", "0.125", "well", "Scale", "16", "1"),
    ]


def test_names_stay_text():
    names = ("$x$", r"$\nosuch$", 'R&D <"x">', "a\x1bb")
    record = random_tree(25, names, ("$a^b^c$", "<b>"))
    words = " ".join(words_of(record))
    assert all(name in words for name in (*names[:3], "a\\x1bb", "<b>"))
    with matplotlib.rc_context({"text.usetex": True, "text.parse_math": True}):
        assert render(record, "png").startswith(b"\x89PNG")


@pytest.mark.parametrize("format", ["svg", "png", "pdf"])
def test_the_same_model_gives_the_same_bytes(format):
    record = random_tree(2, AWKWARD)
    assert render(record, format) == render(record, format)
    assert b"CreationDate" not in render(record, format)


def test_it_is_grey_and_fine_enough_to_print():
    image = Image.open(BytesIO(render(random_tree(3, SHORT), "png")))
    assert image.info["dpi"][0] == pytest.approx(300, abs=0.1)
    assert not np.ptp(np.asarray(image.convert("RGB")), axis=2).any()


def test_a_character_that_would_print_as_a_box_is_refused_except_in_svg():
    record = random_tree(2, SHORT, ("糖尿病", "健康"))
    assert {"糖尿病", "健康"} & set(words_of(record))
    with pytest.raises(InputError, match="--format svg"):
        render(record, "pdf")


def test_notebooks_show_the_same_figure():
    record = random_tree(4, AWKWARD)
    shown = ElementTree.fromstring(notebook.html(record))
    assert [text.text for text in shown.iterfind(".//{*}text")] == words_of(record)


def test_matplotlib_is_left_as_it_was():
    script = """
import sys, matplotlib
from occamfit.core.forms.tree import Leaf, Tree
from occamfit.core.header import Header
from occamfit.core.record import Record
from occamfit.export.formats import render
before = repr(dict.items(matplotlib.rcParams))
for format in "svg", "png", "pdf":
    render(Record(Tree(Header((), "y", ("a", "b"), 1), (Leaf("a"),))), format)
assert repr(dict.items(matplotlib.rcParams)) == before
assert not {"matplotlib.pyplot", "numba", "sklearn"} & sys.modules.keys()
"""
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0

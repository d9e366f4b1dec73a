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
from matplotlib.transforms import Bbox
from PIL import Image

from occamfit.core.conditions import AtMost
from occamfit.core.forms.prototypes import Axis, Prototype, Prototypes
from occamfit.core.forms.tree import Split
from occamfit.core.header import Header
from occamfit.core.record import Record
from occamfit.core.sampling import Route
from occamfit.export import notebook
from occamfit.export.drawing.fonts import PLAIN, text_width
from occamfit.export.figure import figure
from occamfit.export.formats import render
from occamfit.export.forms import export_of
from tests.core.building import chain, stump, table_of
from tests.export.examples import AWKWARD, certified_record, header_of, random_tree, small_models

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
    painted = figure(export_of(build()))
    assert painted.get_figwidth() * 25.4 <= 180
    painted.set_dpi(200)
    renderer, (axes,) = FigureCanvasAgg(painted).get_renderer(), painted.axes
    texts = [it.get_window_extent(renderer).padded(-1) for it in axes.texts]
    boxes = [it.get_window_extent(renderer) for it in axes.patches]
    strokes = [
        Bbox([points[at : at + 2].min(axis=0), points[at : at + 2].max(axis=0)])
        for line in axes.lines
        for points in [line.get_transform().transform(line.get_xydata())]
        for at in range(len(points) - 1)
    ]
    assert texts
    assert strokes or boxes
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
    # The table has no gaps, so only the splits that break the footnote's rule mention them.
    splits = [it for it in record.model.nodes if isinstance(it, Split)]
    assert words.count("or missing") == sum(it.condition.missing for it in splits)
    assert "folded" not in words


@pytest.mark.parametrize("missing", [False, True])
def test_an_edge_shows_the_exact_threshold_and_where_gaps_go(missing):
    condition = AtMost("x", 0.1 + 0.2, missing)
    picture = render(Record(stump(header_of({"x": "number"}), condition, "a", "b")), "svg")
    across = {it.text: it.get("x") for it in ElementTree.fromstring(picture).iterfind(".//{*}text")}
    assert across["a"] == across["≤ 0.30000000000000004"] != across["> 0.30000000000000004"]
    assert across["or missing"] == across["a" if missing else "b"]


def test_a_large_tree_folds_says_so_and_accounts_for_every_leaf():
    words = " ".join(cells := words_of(random_tree(200, SHORT)))
    assert "200 leaves, so it is folded" in words
    hidden = sum(map(int, re.findall(r"\[\+ (\d+) leaves\]", words)))
    assert hidden + len(re.findall(r"≤ [0-9.]+%", words)) + cells.count("–") == 200


def test_a_folded_tree_opens_its_busiest_splits_and_accounts_for_every_row():
    x = np.arange(1000.0)
    table = table_of(np.where(x % 2, "odd", "even"), x=x)
    # No row reaches the "yes" side of the root, and each side has 30 leaves.
    side = chain(Header.of(table), [AtMost("x", 10.0 * at) for at in range(29)], ["odd"] * 30)

    def moved(by):
        for it in side.nodes:
            yield Split(it.condition, it.yes + by, it.no + by) if isinstance(it, Split) else it

    tree = replace(side, nodes=(Split(AtMost("x", -1.0), 1, 60), *moved(1), *moved(60)))
    words = words_of(certified_record(tree, table))
    folds = [word for word in words if word.endswith("leaves]")]
    assert folds == ["x ≤ -1  [+ 30 leaves]", "x > 210  [+ 8 leaves]"]
    ends = [at for at, word in enumerate(words) if word == "odd"]
    assert [sum(int(words[at + step]) for at in ends) for step in (1, 2)] == [1000, 500]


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


@pytest.mark.parametrize("format", ["svg", "png"])
def test_the_users_settings_do_not_show(format):
    record = random_tree(7, SHORT, ("$a^b^c$", r"$\nosuch$"))
    usual = render(record, format)
    settings = {"text.usetex": True, "svg.fonttype": "path", "lines.linestyle": ":"}
    with matplotlib.rc_context(settings | {"savefig.facecolor": "red", "savefig.bbox": "tight"}):
        assert render(record, format) == usual


def test_an_svg_has_nothing_that_could_clash_in_a_page():
    classes = '<g id="x">', "<style>a</style>"
    record = random_tree(7, SHORT, classes)
    elements = list(ElementTree.fromstring(render(record, "svg")).iter())
    assert not [it for it in elements if "id" in it.attrib or it.tag.endswith("style")]
    assert set(classes) <= set(words_of(record))


@pytest.mark.parametrize("format", ["svg", "png", "pdf"])
def test_the_same_model_gives_the_same_bytes(format):
    record = random_tree(2, AWKWARD)
    first = render(record, format)
    assert render(record, format) == first
    assert not re.search(b"CreationDate|dc:date", first)


def test_it_is_grey_and_fine_enough_to_print():
    image = Image.open(BytesIO(render(random_tree(3, SHORT), "png")))
    assert image.info["dpi"][0] == pytest.approx(300, abs=0.1)
    assert not np.ptp(np.asarray(image.convert("RGB")), axis=2).any()


@pytest.mark.filterwarnings("error:Glyph")
def test_an_svg_leaves_room_for_any_script():
    record = random_tree(2, SHORT, ("糖尿病", "健康"))
    assert {leaf.label for leaf in record.model.leaves.values()} <= set(words_of(record))
    assert text_width("糖尿病", PLAIN) >= 3 * PLAIN.size


def test_notebooks_show_the_same_figure():
    record = random_tree(4, AWKWARD)
    shown = ElementTree.fromstring(notebook.html(record))
    assert [text.text for text in shown.iterfind(".//{*}text")] == words_of(record)


def test_matplotlib_is_loaded_only_to_draw_and_is_left_as_it_was():
    script = """
import sys
from occamfit.core.forms.tree import Leaf, Tree
from occamfit.core.header import Header
from occamfit.core.record import Record
from occamfit.export.formats import render
record = Record(Tree(Header((), "y", ("a", "b"), 1), (Leaf("a"),)))
for format in "text", "sql", "python":
    render(record, format)
assert "matplotlib" not in sys.modules
import matplotlib
before = repr(dict.items(matplotlib.rcParams))
for format in "svg", "png", "pdf":
    render(record, format)
assert repr(dict.items(matplotlib.rcParams)) == before
assert not {"matplotlib.pyplot", "numba", "sklearn"} & sys.modules.keys()
"""
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0

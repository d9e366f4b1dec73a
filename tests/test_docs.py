"""The manual's examples run, its links lead somewhere, and every public name is documented."""

import dataclasses
import doctest
import inspect
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from matplotlib import pyplot

import occamfit
from occamfit import Certificate, Statement, theory
from occamfit.cli import COMMANDS
from occamfit.theory import figures

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
# Blocks marked python or bash run, in order. One marked output quotes, line by line, from what the
# last of those printed. Those marked sh or text are only shown.
BLOCK = re.compile(r"^```(python|bash|output)\n(.*?)^```", re.DOTALL | re.MULTILINE)

NAMES = {
    f"{package.__name__}.{name}": getattr(package, name)
    for package in (occamfit, theory, figures)
    for name in package.__all__
}
METHODS = {
    getattr(estimator, name).__qualname__: getattr(estimator, name)
    for estimator in NAMES.values()
    if estimator.__name__.endswith("Classifier")
    for name in ("fit", "predict", "predict_proba", "score")
}
PUBLIC = NAMES | METHODS
DOCTESTS = {
    test.name: test
    for name, public in PUBLIC.items()
    for test in doctest.DocTestFinder().find(public, name)
    if test.examples
}


def text_of(page):
    return page.read_text(encoding="utf-8")


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def single_spaced(text):
    return " ".join(text.split())


def documented_under(heading, docstring):
    """The names that have an entry in one section of a numpydoc docstring."""
    _, *parts = re.split(r"^(\w[\w ]*)\n-{3,}$", docstring, flags=re.MULTILINE)
    section = dict(zip(parts[::2], parts[1::2], strict=True)).get(heading, "")
    entries = re.findall(r"^([\w*][\w*, ]*?)(?: :|$)", section, re.MULTILINE)
    return {name.strip(" *") for entry in entries for name in entry.split(",")}


@pytest.fixture
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("MPLBACKEND", "agg")
    pyplot.switch_backend("agg")
    yield
    pyplot.close("all")


@pytest.mark.usefixtures("empty_folder")
@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(text_of(page))], ids=name_of
)
def test_examples_run_and_print_what_the_page_quotes(page, capsys):
    names, printed = {}, ""
    for language, block in BLOCK.findall(text_of(page)):
        if language == "python":
            exec(compile(block, page.name, "exec"), names)
            printed = capsys.readouterr().out
        elif language == "bash":
            result = subprocess.run(["bash", "-euc", block], capture_output=True, text=True)
            assert result.returncode == 0, result.stderr
            printed = result.stdout + result.stderr
        else:
            for line in block.splitlines():
                assert single_spaced(line) in single_spaced(printed), f"It printed:\n{printed}"


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", text_of(page), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", text_of(target).lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", it).replace(" ", "-") for it in headings]


def test_the_reference_covers_every_public_name_command_and_flag():
    reference = text_of(ROOT / "docs/reference.md")
    assert [name for name in occamfit.__all__ if name not in reference] == []
    manual = "".join(map(text_of, PAGES))
    for command in COMMANDS:
        arguments = sys.executable, "-m", "occamfit", command, "--help"
        flags = re.findall(
            r"^  .*?(--[a-z0-9-]+)", subprocess.check_output(arguments, text=True), re.M
        )
        assert f"occamfit {command}" in reference
        assert [flag for flag in flags if flag not in manual] == []


@pytest.mark.parametrize("name", PUBLIC)
def test_every_public_name_has_a_numpydoc_docstring(name):
    public = PUBLIC[name]
    docstring = inspect.cleandoc(public.__doc__ or "")
    assert docstring
    # A dataclass without a docstring is given its signature as one.
    assert not docstring.startswith(f"{public.__name__}(")
    if public in (Certificate, Statement):
        # Only the core makes these, so users need their attributes and not their parameters.
        attributes = documented_under("Attributes", docstring)
        assert attributes
        assert attributes <= {*dir(public), *(field.name for field in dataclasses.fields(public))}
    elif not inspect.ismodule(public) and Exception not in getattr(public, "__mro__", ()):
        parameters = inspect.signature(public).parameters.keys() - {"self"}
        assert parameters - documented_under("Parameters", docstring) == set()


@pytest.mark.usefixtures("empty_folder")
@pytest.mark.parametrize("name", DOCTESTS)
def test_docstring_examples_run(name):
    report = []
    results = doctest.DocTestRunner(verbose=False).run(DOCTESTS[name], out=report.append)
    assert results.failed == 0, "".join(report)

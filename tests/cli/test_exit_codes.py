"""Only a verdict exits with 1."""

import io
import subprocess
import sys
from pathlib import Path

import pytest
import typer
from polars.exceptions import PanicException

from occamfit.cli import main, verify

VERIFY = "verify", "model.json", "data.csv"


def failing(monkeypatch, error):
    def run(model: str, data: str):
        raise error

    monkeypatch.setattr(verify, "run", run)


def test_a_verdict(occamfit, tmp_path, monkeypatch):
    saved = Path(__file__).parents[1] / "fixtures" / "version_1"
    model, table, fewer = saved / "tree.model.json", saved / "clinic.csv", tmp_path / "fewer.csv"
    fewer.write_text("\n".join(table.read_text().splitlines()[:-1]))
    result = occamfit("verify", model, table)
    assert ("holds" in result.out, result.err) == (True, "")
    monkeypatch.setenv("FORCE_COLOR", "1")  # So that the progress bar is drawn.
    assert "does not hold" in occamfit("verify", model, fewer, status=1).out


@pytest.mark.parametrize(
    "error", [KeyError, RecursionError, ImportError, PanicException, SystemExit, BaseException]
)
def test_an_unexpected_error_has_its_own_code(occamfit, monkeypatch, error):
    failing(monkeypatch, error("a\x1b[2Jb"))
    result = occamfit(*VERIFY, status=70)
    assert result.err.startswith("Traceback")
    assert "a\\x1b[2Jb" in result.err
    assert result.err.splitlines()[-1].startswith("occamfit: Unexpected error")


@pytest.mark.parametrize(
    ("error", "status"),
    [(typer.Abort(), 130), (KeyboardInterrupt(), 130), (MemoryError(), 2), (typer.Exit(1), 1)],
)
def test_expected_ends(occamfit, monkeypatch, error, status):
    failing(monkeypatch, error)
    assert "Traceback" not in occamfit(*VERIFY, status=status).err


def test_a_command_that_cannot_be_imported(occamfit, monkeypatch):
    monkeypatch.setitem(sys.modules, "occamfit.cli.verify", None)
    assert "ModuleNotFoundError" in occamfit(*VERIFY, status=70).err


def test_python_m_without_any_library():
    code = "import sys, runpy; sys.path[:0] = sys.argv[1:]; runpy.run_module('occamfit')"
    source = verify.__file__.rpartition("occamfit")[0]
    result = subprocess.run([sys.executable, "-S", "-c", code, source], capture_output=True)
    assert result.returncode == 70
    assert b"No module named 'typer'" in result.stderr


@pytest.mark.parametrize(("error", "status"), [(ValueError, 2), (KeyError, 70), (typer.Exit, 0)])
def test_closed_streams_do_not_change_the_code(monkeypatch, error, status):
    failing(monkeypatch, error)
    closed = io.StringIO()
    closed.close()
    with monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", None)
        patch.setattr(sys, "stderr", closed)
        with pytest.raises(SystemExit) as stop:
            main(list(VERIFY))
    assert stop.value.code == status

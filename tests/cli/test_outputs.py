"""An output that cannot be written is refused before anything is read."""

import ctypes
from pathlib import Path

import pytest

# The inputs do not exist, so a command that began its work would name them instead.
WITH_REPORTS = [
    ("fit", "absent.csv", "--target=y"),
    ("certify", "absent.json", "absent.csv"),
    ("audit", "absent.csv", "--target=y", "--predictions=p"),
]
OTHERS = [
    ("predict", "absent.json", "absent.csv"),
    ("export", "absent.json"),
    ("shatter", "halfspaces", "absent.csv"),
    ("figure", "srm"),
    ("demo",),
]
COMMANDS = [(*it, "-o") for it in WITH_REPORTS + OTHERS] + [
    (*it, "--report") for it in WITH_REPORTS
]
CAUSES = {
    "locked/new.png": "Cannot write locked/new.png: Permission denied.",
    "locked/old.png": "Cannot write locked/old.png: Permission denied.",
    "locked.png": "Cannot write locked.png: Permission denied.",
    "n" * 300: f"{'n' * 300}: File name too long.",
    "loop.png": "Cannot write loop.png: Too many levels of symbolic links.",
    "locked.png/new.png": "its folder does not exist.",
    "new/": "new/ is a folder. Give the output a file name.",
}


@pytest.fixture
def _bound_by_modes():
    """Root gives up its right to ignore a file's mode, in this thread and for this test."""
    libc = ctypes.CDLL(None)
    header, sets = (ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)()  # See capget(2).
    assert libc.capget(header, sets) == 0
    effective = sets[0]
    sets[0] &= ~0b10  # CAP_DAC_OVERRIDE
    assert libc.capset(header, sets) == 0
    yield
    sets[0] = effective
    assert libc.capset(header, sets) == 0


@pytest.mark.usefixtures("_bound_by_modes")
@pytest.mark.parametrize("command", COMMANDS, ids=lambda it: f"{it[0]} {it[-1]}")
def test_an_unwritable_output_is_refused_first(occamfit, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    Path("locked").mkdir()
    Path("locked/old.png").touch()
    Path("locked").chmod(0o555)
    Path("locked.png").touch(0o444)
    Path("loop.png").symlink_to("loop.png")
    before = sorted(tmp_path.rglob("*"))
    for output, cause in CAUSES.items():
        result = occamfit(*command, output, status=2)
        assert (result.out, result.err.count("\n")) == ("", 1)
        assert result.err.endswith(f"{cause}\n")
    assert sorted(tmp_path.rglob("*")) == before

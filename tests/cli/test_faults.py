"""Real processes, and what can go wrong around them."""

import os
import resource
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from occamfit import load

COMMAND = sys.executable, "-m", "occamfit"
FIT = "fit", "clinic.csv", "--target", "diabetes"
KERNEL = """
from occamfit.learners.jit import kernel

@kernel
def double(x):
    return 2 * x

print(double(21))
"""


def run(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, timeout=300, **options)


def python(code, *arguments, **options):
    return run(sys.executable, "-c", code, *arguments, **options)


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], {"numpy", "numba", "sklearn"}),
        (["fit", "--help"], {"numpy", "numba", "sklearn"}),
        (["predict", "model.json", "clinic.csv"], {"numba", "sklearn"}),
        (["verify", "model.json", "clinic.csv"], {"numba", "sklearn"}),
        (["export", "model.json"], {"matplotlib", "numba", "sklearn"}),
    ],
)
def test_light_commands_stay_light(folder, arguments, unwanted):
    result = run(sys.executable, "-X", "importtime", "-m", "occamfit", *arguments, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "typer" in loaded
    assert not loaded & unwanted


def test_a_full_disk_leaves_the_earlier_file_whole(folder):
    before = {path: path.read_bytes() for path in folder.iterdir()}
    result = run(
        *COMMAND,
        *FIT,
        "--output=model.json",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500)),
    )
    assert (result.returncode, result.stderr) == (2, "occamfit: model.json: File too large.\n")
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_a_kill_while_writing_leaves_the_earlier_file_whole(folder):
    before = Path("model.json").read_bytes()
    code = "import os; os.fsync = lambda _: os.kill(os.getpid(), 9); import occamfit.__main__"
    result = python(code, *FIT, "--max-depth=1", "--output=model.json")
    assert result.returncode == -signal.SIGKILL
    assert Path("model.json").read_bytes() == before


@pytest.mark.parametrize("command", ["predict", "verify"])
def test_a_closed_pipe_is_quiet(folder, command):
    reading, writing = os.pipe()
    os.close(reading)
    arguments = *COMMAND, command, "model.json", "clinic.csv"
    result = subprocess.run(arguments, stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (result.returncode, result.stderr) == (141, b"")


def test_standard_output_on_a_full_disk_gets_one_line(folder):
    with Path("out.txt").open("wb") as stream:
        result = subprocess.run(
            (*COMMAND, "verify", "model.json", "clinic.csv"),
            stdout=stream,
            stderr=subprocess.PIPE,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10)),
        )
    assert result.returncode == 2
    assert result.stderr == b"occamfit: Cannot write the output: File too large.\n"


def test_standard_input(folder):
    result = run(*COMMAND, "verify", "model.json", "-", input=Path("clinic.csv").read_text())
    assert "holds" in result.stdout


def test_ctrl_c_keeps_the_best_tree_so_far(folder):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.random((3000, 12))).add_prefix("x")
    table.assign(y=random.integers(0, 2, 3000)).to_csv("noise.csv", index=False)
    # The signal goes once the command is ready for it. Left alone, this search would run for years.
    code = """
import os, signal, threading, time
def interrupt():
    while signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        time.sleep(0.05)
    time.sleep(1)
    os.kill(os.getpid(), signal.SIGINT)
signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Thread(target=interrupt, daemon=True).start()
import occamfit.__main__
"""
    search = "--objective=training_error", "--search=exact", "--max-depth=6"
    result = python(code, "fit", "noise.csv", "--target=y", *search, "--output=best.json")
    assert (result.returncode, "Ctrl-C" in result.stderr) == (0, True)
    assert not load("best.json").search_.optimal
    assert run(*COMMAND, "verify", "best.json", "noise.csv").returncode == 0


@pytest.fixture
def first_run(tmp_path, monkeypatch):
    """Start a script with one small kernel, which has never been compiled."""
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    (tmp_path / "script.py").write_text(KERNEL)
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return lambda: subprocess.Popen([sys.executable, tmp_path / "script.py"], **options)


def compiled(process):
    out, err = process.communicate(timeout=300)
    assert out == "42\n", err
    return "Compiling" in err


def test_compilation_is_announced_shared_and_redone_after_damage(first_run, tmp_path):
    assert True in [compiled(process) for process in [first_run() for _ in range(3)]]
    assert not compiled(first_run())
    (cached,) = tmp_path.rglob("*.nbc")
    content = bytearray(cached.read_bytes())
    content[len(content) // 2] ^= 0xFF
    cached.write_bytes(content)
    assert compiled(first_run())
    assert not compiled(first_run())


def test_nowhere_to_keep_compiled_code(first_run, tmp_path, monkeypatch):
    # A file where each folder should be stops even root from writing.
    (tmp_path / "__pycache__").touch()
    for variable in "HOME", "XDG_CACHE_HOME":
        monkeypatch.setenv(variable, str(tmp_path / "__pycache__"))
    assert compiled(first_run())
    assert list(tmp_path.rglob("*.nbc")) == []

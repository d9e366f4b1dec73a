"""A write that fails leaves the folder as it was."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from occamfit.core import atomic
from occamfit.core.atomic import check_writable, replacing

KILLED = """
import signal, sys
from occamfit.core import atomic
if sys.argv[3] == "named":
    atomic._unnamed_file = lambda folder: None
signal.signal(signal.SIGHUP, signal.SIG_DFL)
with atomic.replacing(sys.argv[1]) as stream:
    stream.write(b"new")
    signal.raise_signal(int(sys.argv[2]))
"""


@pytest.fixture(params=["unnamed", "named"])
def path(request, tmp_path, monkeypatch):
    """An earlier file, on a system with or without unnamed files."""
    if request.param == "named":
        monkeypatch.setattr(atomic, "_unnamed_file", lambda folder: None)
    (tmp_path / "file").write_bytes(b"old")
    return tmp_path / "file"


def contents(folder):
    return {it.name: it.read_bytes() for it in folder.iterdir()}


def write(path, error=None):
    with replacing(path) as stream:
        stream.write(b"new")
        if error:
            raise error


@pytest.mark.parametrize("error", [ValueError, KeyboardInterrupt, BrokenPipeError, SystemExit])
def test_an_error_leaves_nothing(path, error):
    with pytest.raises(error):
        write(path, error)
    assert contents(path.parent) == {"file": b"old"}


@pytest.mark.parametrize(
    ("number", "draft"),
    [(signal.SIGTERM, "named"), (signal.SIGHUP, "named"), (signal.SIGKILL, "unnamed")],
)
def test_a_signal_still_kills_and_leaves_nothing(tmp_path, number, draft):
    (tmp_path / "file").write_bytes(b"old")
    arguments = sys.executable, "-c", KILLED, tmp_path / "file", str(int(number)), draft
    assert subprocess.run(arguments).returncode == -number
    assert contents(tmp_path) == {"file": b"old"}


def test_a_programs_own_handlers_stay(path):
    before = signal.signal(signal.SIGHUP, signal.SIG_IGN), signal.getsignal(signal.SIGTERM)
    try:
        with replacing(path):
            assert signal.getsignal(signal.SIGHUP) is signal.SIG_IGN
        assert signal.getsignal(signal.SIGTERM) is before[1]
    finally:
        signal.signal(signal.SIGHUP, before[0])


def test_any_thread_can_write_and_modes_and_links_are_kept(path):
    path.chmod(0o640)
    path.with_name("link").symlink_to(path)
    path.with_name("plain").touch()
    with ThreadPoolExecutor() as pool:
        list(pool.map(write, [path.with_name("link"), path.with_name("fresh")]))
    assert contents(path.parent) == {"file": b"new", "link": b"new", "fresh": b"new", "plain": b""}
    assert path.stat().st_mode & 0o777 == 0o640
    assert path.with_name("fresh").stat().st_mode == path.with_name("plain").stat().st_mode


def test_checking_changes_nothing_and_does_not_wait_for_a_pipes_reader(tmp_path):
    (tmp_path / "file").write_bytes(b"old")
    before = (tmp_path / "file").stat().st_mtime_ns
    os.mkfifo(tmp_path / "pipe")
    for name in "file", "pipe", "n" * 255, os.devnull:
        check_writable(tmp_path / name)
    assert sorted(it.name for it in tmp_path.iterdir()) == ["file", "pipe"]
    assert (tmp_path / "file").stat().st_mtime_ns == before


def test_another_users_file_in_a_shared_folder_cannot_be_replaced(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    tmp_path.chmod(0o1777)
    monkeypatch.setattr(os, "geteuid", lambda: os.getuid() + 1)
    with pytest.raises(PermissionError):
        check_writable(tmp_path / "file")

"""Printed commands can be pasted."""

import os
import subprocess
import sys

import pytest
import shellingham

from occamfit.cli import shell
from occamfit.cli.options import command, recheck_command
from occamfit.tables.text import printable

AWKWARD = [
    *("", "a b", "it's", 'say "hi"', "$HOME", "`id`", "%PATH%", "a&b|c;d", "*", "~", "=ls", "#a"),
    *("a\\", "a b\\", 'a\\"b', "it’s", "糖尿病.csv", "a\nb'\tc", "\x1b[2J1", "a\u202eb", "\udcff"),
]


@pytest.fixture
def running_in(monkeypatch):
    return lambda name: monkeypatch.setattr(shellingham, "detect_shell", lambda: (name, name))


def test_bash_gives_back_every_word(running_in):
    running_in("bash")
    line = shell.join(["printf", "%s\\0", *AWKWARD])
    assert printable(line) == line
    words = subprocess.check_output(["bash", "-c", line]).split(b"\0")[:-1]
    assert list(map(os.fsdecode, words)) == AWKWARD


@pytest.mark.parametrize(
    ("name", "word", "quoted"),
    [
        ("zsh", "=ls", "'=ls'"),
        ("fish", "it's\\\n", r"'it\'s\\'\x0a"),
        ("cmd", r"C:\data\a.csv", r"C:\data\a.csv"),
        ("cmd", r"C:\my data\it's.csv", '"C:\\my data\\it\'s.csv"'),
        ("cmd", "my parts\\", r'"my parts\\"'),
        ("cmd", "R&D.csv", '"R&D.csv"'),
        ("cmd", 'a"&b', '"a""&b"'),
        ("cmd", "%PATH%.csv", '^%"PATH"^%".csv"'),
        ("cmd", "", '""'),
        ("pwsh", r"C:\data\a.csv", r"C:\data\a.csv"),
        ("pwsh", "--separator=;", "'--separator=;'"),
        ("pwsh", "--decimal=,", "'--decimal=,'"),
        ("pwsh", "$a's b’s", "'$a''s b’’s'"),
        ("pwsh", "@a", "'@a'"),
        ("pwsh", "-a.b", "'-a.b'"),
        ("pwsh", "$a\tb", '"`$a$([char]9)b"'),
        ("powershell", "my parts\\", r"'my parts\\'"),
        ("powershell", 'a"b', "'a\\\"b'"),
        ("powershell", 'a "b"', '\'a ""b""\''),
    ],
)
def test_each_shell_has_its_own_quotes(running_in, name, word, quoted):
    running_in(name)
    assert shell.join(["occamfit", word]) == f"occamfit {quoted}"


def test_the_shell_is_the_one_that_started_the_process():
    code = "from occamfit.cli.shell import _shell; print(_shell())"
    found = subprocess.check_output(["sh", "-c", '"$0" -c "$1"; true', sys.executable, code])
    assert found == b"sh\n"


@pytest.mark.parametrize(("system", "quoted"), [("nt", '"a b"'), ("posix", "'a b'")])
def test_an_unknown_shell_is_the_systems_usual_one(monkeypatch, system, quoted):
    def fail():
        raise shellingham.ShellDetectionFailure

    with monkeypatch.context() as patch:
        patch.setattr(shellingham, "detect_shell", fail)
        patch.setattr(os, "name", system)
        line = shell.join(["a b"])
    assert line == quoted


def test_a_path_is_never_taken_for_a_flag(running_in):
    running_in("bash")
    assert recheck_command("--json", "--replay") == "occamfit verify ./--json ./--replay"
    assert (
        recheck_command("-m", "-", True, sheet="-1") == "occamfit verify ./-m - --replay --sheet=-1"
    )
    assert command("fit", "-a", "--target", "-y") == "occamfit fit ./-a --target -y"

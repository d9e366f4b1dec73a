"""Words quoted so that the user's shell hands them to a program unchanged."""

import os
import re
import shlex
from collections.abc import Callable, Sequence
from itertools import groupby

from occamfit.tables.text import printable

_PLAIN_ANYWHERE = re.compile(r"-|(--)?\w[\w./=-]*", re.ASCII)
# PowerShell splits a word such as -a.b in two, so one dash may not begin it.
_PLAIN_ON_WINDOWS = re.compile(r"-|(--)?[\w./\\][\w./\\:=+-]*")


def join(words: Sequence[str]) -> str:
    if all(map(_PLAIN_ANYWHERE.fullmatch, words)):
        return " ".join(words)
    return " ".join(map(_QUOTING.get(_shell(), _posix), words))


def _shell() -> str:
    """The nearest among this process's ancestors. No variable tells cmd from PowerShell."""
    import shellingham

    try:
        return str(shellingham.detect_shell()[0])
    except Exception:  # It reads other processes' records, and a hint is not worth a failure.
        return "cmd" if os.name == "nt" else "sh"


def _posix(word: str) -> str:
    def quote(text: str) -> str:
        # zsh expands =name to a program's path.
        return f"'{text}'" if text == shlex.quote(text) and text[0] == "=" else shlex.quote(text)

    return _in_runs(word, quote, lambda hidden: f"$'{_as_bytes(hidden)}'")


def _fish(word: str) -> str:
    if _PLAIN_ANYWHERE.fullmatch(word):
        return word
    return _in_runs(word, lambda text: "'" + re.sub(r"['\\]", r"\\\g<0>", text) + "'", _as_bytes)


def _in_runs(word: str, quote: Callable[[str], str], escape: Callable[[str], str]) -> str:
    """Control characters cannot be printed, so they are spelled out."""
    runs = groupby(word, key=lambda it: printable(it) == it)
    return "".join((quote if shown else escape)("".join(run)) for shown, run in runs) or "''"


def _as_bytes(text: str) -> str:
    return "".join(f"\\x{byte:02x}" for byte in os.fsencode(text))


def _cmd(word: str) -> str:
    if _PLAIN_ON_WINDOWS.fullmatch(word):
        return word
    # It expands %NAME% even between quotes.
    return "^%".join(it and f'"{_between_quotes(it)}"' for it in word.split("%")) or '""'


def _between_quotes(text: str) -> str:
    """As a Windows program splits its command line. A \\" would end cmd's own quoting."""
    return re.sub(r'\\+(?="|\Z)', r"\g<0>\g<0>", text).replace('"', '""')


def _powershell(word: str) -> str:
    if _PLAIN_ON_WINDOWS.fullmatch(word):
        return word
    # It takes typographic quotes for plain ones.
    if printable(word) == word:
        return "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", word) + "'"
    escaped = re.sub('[`$"“”„]', r"`\g<0>", word)
    return (
        '"' + "".join(it if printable(it) == it else f"$([char]{ord(it)})" for it in escaped) + '"'
    )


def _windows_powershell(word: str) -> str:
    """Version 5 puts quotes round a word that has spaces, but escapes nothing in it."""
    if re.search(r"\s", word):
        return _powershell(_between_quotes(word))
    return _powershell(re.sub(r'(\\*)"', r'\1\1\\"', word) or '""')


_QUOTING = {"cmd": _cmd, "fish": _fish, "powershell": _windows_powershell, "pwsh": _powershell}

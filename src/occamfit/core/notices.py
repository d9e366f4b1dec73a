"""Things that a user should know, though nothing has failed."""

import warnings
from collections.abc import Iterable, Mapping

from occamfit.tables.text import plural


class Notice(UserWarning):
    """The category of every warning that occamfit gives.

    Examples
    --------
    >>> import warnings, occamfit
    >>> warnings.simplefilter("ignore", occamfit.Notice)
    """


class Doubt(str):
    """A notice that the certificate may be void. It goes wherever the certificate goes."""


def unlisted_notices(counts: Mapping[str, int], exact: bool = True) -> list[str]:
    return [
        f"Column {name!r} has a category that the model does not list, in {rows}. "
        "It is treated as none of the model's categories."
        for name, rows in _rows(counts, exact)
    ]


def new_gap_notices(counts: Mapping[str, int], exact: bool = True) -> list[str]:
    return [
        f"Column {name!r} has a gap in {rows}, but had none when the model was made, so the "
        "model's answer for a gap there is untested."
        for name, rows in _rows(counts, exact)
    ]


def _rows(counts: Mapping[str, int], exact: bool) -> list[tuple[str, str]]:
    return [(name, "at least " * (not exact) + plural(n, "row")) for name, n in counts.items() if n]


def warn(notices: Iterable[str], stacklevel: int = 1) -> None:
    """At the default level, the warning points at the line that called our caller."""
    for notice in notices:
        warnings.warn(notice, Notice, stacklevel=stacklevel + 2)

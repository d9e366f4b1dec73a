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


def unlisted_notices(counts: Mapping[str, int]) -> list[str]:
    return [
        f"Column {name!r} has a category that the model does not list, in "
        f"{plural(count, 'row')}. It is treated as none of the model's categories."
        for name, count in counts.items()
        if count
    ]


def new_gap_notices(counts: Mapping[str, int]) -> list[str]:
    return [
        f"Column {name!r} has a gap in {plural(count, 'row')}, but had none when the model was "
        "made. No row has shown that the model's answer for a gap is a good one."
        for name, count in counts.items()
        if count
    ]


def warn(notices: Iterable[str], stacklevel: int = 1) -> None:
    """At the default level, the warning points at the line that called our caller."""
    for notice in notices:
        warnings.warn(notice, Notice, stacklevel=stacklevel + 2)

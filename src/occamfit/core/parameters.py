"""Checks on parameters, with messages that name the fault."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

from occamfit.tables.table import InputError


def check_choice(name: str, value: Any, choices: Collection[str | None]) -> None:
    if not isinstance(value, str | None) or value not in choices:
        raise InputError(f"{name} must be one of {', '.join(map(repr, choices))}; got {value!r}.")


def check_number(
    name: str,
    value: Any,
    kind: type[Integral] | type[Real],
    *,
    least: float = -math.inf,
    above: float = -math.inf,
    most: float = math.inf,
    below: float = math.inf,
    optional: bool = False,
) -> None:
    if value is None and optional:
        return
    is_number = isinstance(value, kind) and not isinstance(value, bool)
    if not (is_number and least <= value and above < value < below):
        limits = {"at least": least, "above": above, "below": below}
        stated = [f"{words} {limit}" for words, limit in limits.items() if math.isfinite(limit)]
        wanted = ["a whole number" if kind is Integral else "a number", " and ".join(stated)]
        raise InputError(f"{name} must be {', '.join(filter(None, wanted))}; got {value!r}.")
    if value > most:
        raise InputError(f"{name} is limited to {most:,.12g}.")

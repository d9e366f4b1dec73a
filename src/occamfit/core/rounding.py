"""Rounding with a stated direction: thresholds go up, and printed bounds go outward."""

import math
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from functools import lru_cache

_EXACT = Context(prec=400)


def shortest(value: float) -> Decimal:
    """The shortest decimal that reads back as this float, without trailing zeros."""
    return Decimal(repr(float(value) + 0.0)).normalize(_EXACT)


@lru_cache(maxsize=4096)
def significant_digits(value: float) -> int:
    return len(shortest(value).as_tuple().digits)


def round_up(value: float, digits: int) -> float:
    """The least decimal of so many significant digits at or above the value's shortest form.

    It is infinite beyond the largest float, which no condition accepts.
    """
    return float(Context(prec=digits, rounding=ROUND_CEILING).plus(shortest(value)))


def round_below(threshold: float) -> float:
    """The next decimal down with as many digits. Values above it round up to the threshold."""
    return float(Context(prec=significant_digits(threshold)).next_minus(shortest(threshold)))


def at_least(rest: float) -> float:
    """A lower bound on a share, from an upper bound on the rest."""
    return math.nextafter(1 - rest, 0)


def number_text(value: float) -> str:
    """Text that reads back as exactly this float."""
    return repr(float(value) + 0.0).removesuffix(".0")


def percent_up(share: float, places: int = 1) -> str:
    return _percent(share, places, ROUND_CEILING)


def percent_down(share: float, places: int = 1) -> str:
    return _percent(share, places, ROUND_FLOOR)


def share_down(share: float) -> str:
    """To three decimals, as an AUC is written."""
    return f"{shortest(share).quantize(Decimal('0.001'), ROUND_FLOOR):f}"


def risk_text(risk: float) -> str:
    """An estimate, as finely as a reader needs it. It never reads as certain."""
    if not 0.001 <= risk <= 0.99:
        return "<0.1%" if risk < 0.5 else ">99%"
    return f"{risk:.1%}" if risk < 0.0995 else f"{risk:.0%}"


def percent_exact(share: float) -> str:
    return f"{shortest(share).scaleb(2):f}%"


def _percent(share: float, places: int, rounding: str) -> str:
    return f"{shortest(share).scaleb(2).quantize(Decimal(1).scaleb(-places), rounding):f}%"

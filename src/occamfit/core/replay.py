"""What a held-out certificate keeps, so that a reviewer can run its fit again."""

from dataclasses import dataclass
from typing import NamedTuple

from occamfit.core.settings import Settings


class Trial(NamedTuple):
    """One candidate: log2(1/w) for its share w of δ, and its errors on the held-out rows."""

    form: str
    size: int
    bits: float
    errors: int


@dataclass(frozen=True)
class Replay:
    bound: float
    """On the true error, whatever settings were tried, if the fit replays."""
    bits: float
    """The price of the settings."""
    release: str
    settings: Settings
    candidates: tuple[Trial, ...]

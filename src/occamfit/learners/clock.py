"""How a search learns that it must stop, and says how far it has come."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from threading import Event


def _silent(stage: str, done: float) -> None:
    pass


@dataclass(frozen=True)
class Clock:
    """A deadline, a Ctrl-C and a progress bar. Searches consult it several times a second.

    Without a deadline or an interruption it never expires, so results depend on work alone.
    """

    deadline: float = math.inf
    interrupted: Event = field(default_factory=Event)
    report: Callable[[str, float], None] = _silent
    """Takes a few words on the current stage, and the share of it that is done."""
    cut_short: Event = field(default_factory=Event)
    """Set once the time has had a say in a search. Such a fit cannot be replayed."""

    def expired(self) -> bool:
        if expired := self.interrupted.is_set() or time.monotonic() >= self.deadline:
            self.cut_short.set()
        return expired

    def seconds_left(self) -> float:
        return 0.0 if self.expired() else self.deadline - time.monotonic()

    def limited(self, seconds: float | None) -> "Clock":
        """A clock that also expires `seconds` from now."""
        if seconds is None:
            return self
        return replace(self, deadline=min(self.deadline, time.monotonic() + seconds))

    def share(self, share: float) -> "Clock":
        """A clock that expires once this share of the time that is left has passed."""
        return self.limited(self.seconds_left() * share)

    def __reduce__(self) -> tuple[Callable[..., "Clock"], tuple[float]]:
        # A worker on another machine shares neither the events, the bar nor the monotonic time.
        if self.deadline < math.inf:
            self.cut_short.set()  # We would not hear if it expired there.
        return _started_with, (self.seconds_left(),)


def _started_with(seconds: float) -> Clock:
    return Clock().limited(seconds)

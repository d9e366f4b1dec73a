"""How a search unwinds when it may not go on."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

from occamfit.learners.clock import Clock

_Item = TypeVar("_Item")


class Stopped(Exception):
    """The clock or the work has run out."""


def in_time(items: Iterable[_Item], clock: Clock) -> Iterator[_Item]:
    for item in items:
        if clock.expired():
            raise Stopped
        yield item

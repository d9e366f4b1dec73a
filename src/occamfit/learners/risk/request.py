"""What a user asks of any model of risks: which event, which directions, and where to cut."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from occamfit.core.forms.model import check_two_classes
from occamfit.learners.task import Task
from occamfit.tables.table import InputError
from occamfit.tables.text import Label, some_of

# With more cases than this share, users may not know which class is the rarer.
_NEARLY_EVEN = 1 / 3


def check_monotone(monotone: Any) -> None:
    if not isinstance(monotone, Mapping | None):
        raise InputError(
            f"monotone must map columns to 1 or -1, such as {{'age': 1}}; got {monotone!r}."
        )
    for column, direction in (monotone or {}).items():
        if direction not in (1, -1, 0):
            raise InputError(f"monotone must give {column!r} 1, -1 or 0; got {direction!r}.")


@dataclass(frozen=True)
class RiskRequest:
    positive: Label
    negative: Label
    event: int
    """The position of `positive` among the task's classes."""
    monotone: Mapping[str, int]
    threshold: float
    """Above this risk, answering `positive` costs less than the other answer."""
    notices: tuple[str, ...]

    @classmethod
    def of(
        cls, task: Task, noun: str, positive: Label | None, monotone: Mapping[str, int] | None
    ) -> Self:
        header, sizes, notices = task.header, task.class_rows, []
        check_two_classes(header, noun)
        for name in monotone or ():
            if name not in header.by_name:
                known = some_of(list(map(repr, header.by_name)), 8)
                raise InputError(f"monotone names {name!r}, which is none of the columns {known}.")
            if header.by_name[name].kind == "text":
                raise InputError(f"monotone names {name!r}, whose categories have no order.")
        is_nearly_even = sizes.min() > _NEARLY_EVEN * sizes.sum()
        if positive is None and is_nearly_even and task.requirement:
            positive = task.requirement.label
        if positive is None:
            positive = header.classes[max(0, 1, key=lambda at: (-sizes[at], _key(task, at)))]
            if is_nearly_even:
                notices.append(
                    f"These are the risks of {positive!r}, the rarer class. For the other's, "
                    "name it with --positive (positive=)."
                )
        event = header.class_index(positive)
        labels = header.classes[event], header.classes[1 - event]
        threshold = task.class_weights[1 - event] / sum(task.class_weights)
        directions = {name: int(direction) for name, direction in (monotone or {}).items()}
        return cls(*labels, event, directions, threshold, tuple(notices))


def _key(task: Task, at: int) -> str:
    return task.header.key(task.header.classes[at])

"""The one problem behind every objective: minimise weighted errors plus the price of the tree."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Costs:
    """What a tree costs, in errors. Its bits and pointers are those of `core.codes`."""

    class_weights: tuple[float, ...]
    """For each class, the cost of getting one of its rows wrong."""
    per_leaf: float = 0.0
    per_bit: float = 0.0
    per_pointer: float = 0.0

    def scaled(self, scale: float) -> "Costs":
        """With the message dearer or cheaper."""
        return replace(self, per_bit=self.per_bit * scale, per_pointer=self.per_pointer * scale)


@dataclass(frozen=True)
class Limits:
    max_depth: int | None = None
    max_leaves: int | None = None

"""The language of programs: its prefix code, its meaning, and how it prints.

The code depends on the number of columns and on nothing else in the data. Programs are trees of
the operators below, so no text is ever evaluated.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from occamfit.theory.samples import Labels, Points, as_points

# Two prefix codes, one for where a truth value is due and one for where a number is.
TRUTH_WORDS = {
    "nonzero": "00",
    ">": "01",
    "and": "100",
    "or": "101",
    "^": "110",
    "not": "1110",
    "==": "11110",
    "False": "111110",
    "True": "111111",
}
NUMBER_WORDS = {"column": "0", "constant": "10", "*": "110", "+": "1110", "-": "1111"}
WORDS = TRUTH_WORDS | NUMBER_WORDS
ARITHMETIC, COMPARISONS, LOGIC = ("*", "+", "-"), (">", "=="), ("and", "or", "^")
ORDERED = ("-", ">")

# The logical ones are bitwise, so that they serve rows packed into words as well.
APPLY: dict[str, Callable[..., NDArray[Any]]] = {
    ">": np.greater,
    "==": np.equal,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "^": np.bitwise_xor,
    "not": np.invert,
    "*": np.multiply,
    "+": np.add,
    "-": np.subtract,
}

# Python's own order, loosest first.
_BINDING = {"or": 1, "and": 2, "not": 3, ">": 4, "==": 4, "^": 5, "+": 6, "-": 6, "*": 7}
_ATOM = 8


class Node(NamedTuple):
    symbol: str
    operands: tuple["Node", ...] = ()
    value: int = 0
    """The column's position, or the constant."""


def constant_word(value: int) -> str:
    """An exponential Golomb code: 4 bits for 0 to 7, 6 bits for 8 to 23, and so on."""
    digits = f"{value + 8:b}"
    return "0" * (len(digits) - 4) + digits


def encode(node: Node, columns: int) -> str:
    word = WORDS[node.symbol]
    if node.symbol == "constant":
        return word + constant_word(node.value)
    if node.symbol in ("column", "nonzero") and columns > 1:
        return word + f"{node.value:0{(columns - 1).bit_length()}b}"
    return word + "".join(encode(operand, columns) for operand in node.operands)


def atoms(symbol: str, bits: int, columns: int) -> range:
    """The values that give a node without operands this length: the inverse of `encode`."""
    spare = bits - len(encode(Node(symbol), columns))
    if symbol == "constant" and spare > 0 and spare % 2 == 0:
        return range((8 << spare // 2) - 8, (16 << spare // 2) - 8)
    return range(0 if spare else {"constant": 8, "False": 1, "True": 1}.get(symbol, columns))


def evaluate(node: Node, points: Points) -> NDArray[Any]:
    """Every program has a value on every row: arithmetic is in floats, and nothing divides."""
    if node.operands:
        with np.errstate(all="ignore"):
            return APPLY[node.symbol](*(evaluate(operand, points) for operand in node.operands))
    if node.symbol == "column":
        return points[:, node.value]
    if node.symbol == "nonzero":
        return np.asarray(points[:, node.value] != 0)
    constant = float(node.value) if node.symbol == "constant" else node.symbol == "True"
    return np.full(len(points), constant)


@dataclass(frozen=True)
class Program:
    """A hypothesis that prints as a Python expression over the columns.

    A column used as a truth value is true when it is not zero. It prints bare if it is among
    `flags`, the columns that held only 0 and 1; that affects neither its meaning nor its code.
    """

    root: Node
    names: tuple[str, ...]
    flags: frozenset[int]

    @property
    def code(self) -> str:
        """Its word in the prefix code."""
        return encode(self.root, len(self.names))

    def __call__(self, points: ArrayLike) -> Labels:
        return evaluate(self.root, as_points(points, len(self.names)))

    def __str__(self) -> str:
        return self._text(self.root, 0)

    def _text(self, node: Node, least_binding: int) -> str:
        text, binding = self._unbracketed(node)
        return text if binding >= least_binding else f"({text})"

    def _unbracketed(self, node: Node) -> tuple[str, int]:
        symbol, operands = node.symbol, node.operands
        if symbol == "nonzero" and node.value not in self.flags:
            return f"{self.names[node.value]} != 0", _BINDING["=="]
        if symbol in ("column", "nonzero"):
            return self.names[node.value], _ATOM
        if not operands:
            return str(node.value) if symbol == "constant" else symbol, _ATOM
        binding = _BINDING[symbol]
        if symbol == "not":
            return f"not {self._text(operands[0], binding)}", binding
        if symbol in ("and", "or", "^"):
            chain = sorted(_chain(node, symbol), key=lambda link: (bool(link.operands), link.value))
            return f" {symbol} ".join(self._text(link, binding) for link in chain), binding
        left, right = operands
        if symbol in (">", "==") and left.symbol == "constant":
            left, right, symbol = right, left, symbol.replace(">", "<")
        return f"{self._text(left, binding)} {symbol} {self._text(right, binding + 1)}", binding


def _chain(node: Node, symbol: str) -> list[Node]:
    """The operands of a run of one associative operator."""
    if node.symbol != symbol:
        return [node]
    return [link for operand in node.operands for link in _chain(operand, symbol)]

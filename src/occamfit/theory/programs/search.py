"""Enumerating programs by length.

Programs are built bottom-up from shorter ones. Of those that agree on every row only the shortest
is built upon, which loses nothing: swapping it in changes no answer and adds no bit.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from hashlib import blake2b
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from occamfit.theory.programs import language
from occamfit.theory.programs.language import ARITHMETIC, COMPARISONS, LOGIC, ORDERED, WORDS, Node
from occamfit.theory.samples import Labels, Points

_Symbols = tuple[str, ...]
_NUMBER_ATOMS, _TRUTH_ATOMS = ("column", "constant"), ("False", "True", "nonzero")
_NOT = len(WORDS["not"])
# Limits on programs × rows: those tried, and the arithmetic ones, whose values stay in memory.
_MOST_ANSWERS, _MOST_STORED = 10_000_000_000, 40_000_000
# A program has a fixed cost of about this many rows.
_ROWS_OF_OVERHEAD = 200


def longest_affordable(rows: int, columns: int) -> int:
    """Found by counting programs as if none were merged, so that a refusal takes no search."""
    numbers: Counter[int] = Counter()
    truths: Counter[int] = Counter()
    bits, stored, cost = 0, 0, rows + _ROWS_OF_OVERHEAD
    while truths.total() * cost <= _MOST_ANSWERS and stored * cost <= _MOST_STORED:
        bits += 1
        numbers[bits] = sum(len(language.atoms(it, bits, columns)) for it in _NUMBER_ATOMS)
        numbers[bits] += _pairs(ARITHMETIC, bits, numbers)
        truths[bits] = sum(len(language.atoms(it, bits, columns)) for it in _TRUTH_ATOMS)
        truths[bits] += _pairs(COMPARISONS, bits, numbers) + _pairs(LOGIC, bits, truths)
        truths[bits] += truths[bits - _NOT]
        stored += numbers[_longest_operand(">", _NUMBER_ATOMS, bits, columns)]
    return bits - 1


def _pairs(symbols: _Symbols, bits: int, counts: Counter[int]) -> int:
    return sum(
        math.comb(counts[left] + 1, 2)
        if left == right and symbol not in ORDERED
        else counts[left] * counts[right]
        for symbol, left, right in _operand_lengths(symbols, bits)
    )


def _operand_lengths(symbols: _Symbols, bits: int) -> Iterator[tuple[str, int, int]]:
    """Each operator and the lengths of its operands, in one order where order does not matter."""
    for symbol in symbols:
        rest = bits - len(WORDS[symbol])
        for left in range(1, rest if symbol in ORDERED else rest // 2 + 1):
            yield symbol, left, rest - left


def _longest_operand(symbol: str, atoms: _Symbols, bits: int, columns: int) -> int:
    """The bits left for one operand, when the other is the shortest of these atoms."""
    return bits - min(len(WORDS[symbol] + language.encode(Node(it), columns)) for it in atoms)


class _Batch(NamedTuple):
    """The values of some programs, one to a row. Most are never wanted, so few nodes get built."""

    values: NDArray[Any]
    node_at: Callable[[int], Node]


class _Bank:
    """Programs of one type that differ on the rows, by length."""

    def __init__(self) -> None:
        self.nodes: dict[int, list[Node]] = {}
        self.values: dict[int, NDArray[Any]] = {}
        self._seen: set[bytes] = set()

    def add(self, bits: int, batches: Iterable[_Batch]) -> None:
        nodes: list[Node] = []
        values = []
        for batch in batches:
            new = [at for at, row in enumerate(batch.values) if self._is_new(row)]
            nodes += map(batch.node_at, new)
            values.append(batch.values[new])
        if nodes:
            self.nodes[bits], self.values[bits] = nodes, np.concatenate(values)

    def combined(self, symbols: _Symbols, bits: int) -> Iterator[_Batch]:
        """Every program of this length that joins two from the bank by one of the symbols."""
        for symbol, left, right in _operand_lengths(symbols, bits):
            if left not in self.nodes or right not in self.nodes:
                continue
            # Loop over the shorter operands, which are fewer, and leave the others to NumPy.
            few, many, order = (left, right, 1) if left <= right else (right, left, -1)
            for at, node in enumerate(self.nodes[few]):
                start = at if few == many and symbol not in ORDERED else 0
                operands = self.values[few][at], self.values[many][start:]
                with np.errstate(all="ignore"):
                    values = language.APPLY[symbol](*operands[::order])
                yield _Batch(values, partial(self._joined, symbol, node, many, start, order))

    def _joined(self, symbol: str, node: Node, many: int, start: int, order: int, at: int) -> Node:
        return Node(symbol, (node, self.nodes[many][start + at])[::order])

    def _is_new(self, row: NDArray[Any]) -> bool:
        before = len(self._seen)
        self._seen.add(blake2b(row.tobytes(), digest_size=16).digest())
        return len(self._seen) > before


class Enumerator:
    """Call `best_of_length` with 1, 2, … bits, up to `max_bits`."""

    def __init__(self, points: Points, labels: Labels, max_bits: int) -> None:
        self._points, self._rows, self._columns = points, *points.shape
        self._labels, self._everywhere = np.packbits(labels), np.packbits(np.ones_like(labels))
        self._numbers, self._truths = _Bank(), _Bank()
        # Longer programs than these are too long to be an operand of a binary operator.
        self._longest_number = _longest_operand(">", _NUMBER_ATOMS, max_bits, self._columns)
        self._longest_truth = _longest_operand("and", ("nonzero",), max_bits, self._columns)
        # The best program that starts with "not" negates the worst one, so it needs no bank.
        self._negated: dict[int, tuple[int, Node]] = {}

    def best_of_length(self, bits: int) -> tuple[int, Node | None]:
        """The fewest errors at this length and a program that makes them, if there is one."""
        if bits <= self._longest_number:
            self._numbers.add(bits, self._batches(_NUMBER_ATOMS, ARITHMETIC, bits))
        batches: Iterable[_Batch] = self._truth_batches(bits)
        if bits <= self._longest_truth:
            batches = list(batches)
            self._truths.add(bits, batches)
        best: tuple[int, Node | None] = self._rows + 1, None
        most = -1
        for values, node_at in batches:
            errors = np.bitwise_count(values ^ self._labels).sum(axis=1, dtype=np.int32)
            if errors.min() < best[0]:
                best = int(errors.min()), node_at(int(errors.argmin()))
            if errors.max() > most:
                most, worst = int(errors.max()), node_at(int(errors.argmax()))
                self._negated[bits + _NOT] = self._rows - most, Node("not", (worst,))
        return min(best, self._negated.get(bits, best), key=lambda found: found[0])

    def _batches(self, atoms: _Symbols, operators: _Symbols, bits: int) -> Iterator[_Batch]:
        """The programs of this length that are such an atom, or such an operator on numbers."""
        columns = self._columns
        if nodes := [Node(it, (), at) for it in atoms for at in language.atoms(it, bits, columns)]:
            values = np.array([language.evaluate(node, self._points) for node in nodes])
            yield _Batch(values, nodes.__getitem__)
        yield from self._numbers.combined(operators, bits)

    def _truth_batches(self, bits: int) -> Iterator[_Batch]:
        """Truth values are packed, eight rows to a byte."""
        for values, node_at in self._batches(_TRUTH_ATOMS, COMPARISONS, bits):
            yield _Batch(np.packbits(values, axis=1), node_at)
        yield from self._truths.combined(LOGIC, bits)
        if operands := self._truths.nodes.get(bits - _NOT):
            flipped = self._truths.values[bits - _NOT] ^ self._everywhere
            yield _Batch(flipped, lambda at: Node("not", (operands[at],)))

"""The program with the least bound, and its certificate."""

import keyword
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from occamfit.core.binomial import binomial_bound
from occamfit.tables.table import InputError
from occamfit.tables.text import plural
from occamfit.theory.parameters import check, documented, whole
from occamfit.theory.printing import rounded_up
from occamfit.theory.programs.language import WORDS, Node, Program
from occamfit.theory.programs.search import Enumerator, longest_affordable
from occamfit.theory.samples import as_sample, count_errors


@dataclass(frozen=True)
class ProgramFit:
    """A program and its certificate: true error ≤ `error_bound`, with probability 1 − `delta`.

    No program of up to `complete_to` bits has a lower bound. If `optimal`, none at all has.
    """

    program: Program
    bits: int
    errors: int
    rows: int
    delta: float
    error_bound: float
    complete_to: int
    optimal: bool

    def __str__(self) -> str:
        reach = "of any length" if self.optimal else f"of up to {self.complete_to} bits"
        return (
            f"{self.program}\n{self.bits} bits, wrong on {self.errors:,} of {self.rows:,} rows. "
            f"With probability at least 1 − {self.delta}, its true error is at most "
            f"{rounded_up(self.error_bound)}.\nNo program {reach} has a lower bound."
        )


@documented("ProgramFit", "The `program`, its `bits`, `errors` and `error_bound`.")
def learn_program(
    points: ArrayLike,
    labels: ArrayLike,
    *,
    names: Sequence[str] | None = None,
    delta: float = 0.05,
    max_bits: int | None = None,
) -> ProgramFit:
    """The expression over the columns with the least binomial bound at weight 2^−length.

    The columns must have been chosen without looking at the labels.
    """
    points, labels = as_sample(points, labels)
    check(delta=delta)
    rows, columns = points.shape
    names, max_bits = _checked_names(names, columns), _checked_length(max_bits, rows, columns)

    def bound(errors: int, bits: int) -> float:
        return binomial_bound(errors, rows, bits * math.log(2) - math.log(delta))

    search, least, best, bits = Enumerator(points, labels, max_bits), math.inf, Node("False"), 0
    while bits < max_bits and bound(0, bits + 1) < least:
        bits += 1
        errors, root = search.best_of_length(bits)
        if root is not None and bound(errors, bits) < least:
            least, best = bound(errors, bits), root
    flags = np.flatnonzero(((points == 0) | (points == 1)).all(axis=0))
    program = Program(best, names, frozenset(flags.tolist()))
    # The certificate rests on the program's own code and answers, not on the search's records.
    errors, length = count_errors(program, points, labels), len(program.code)
    optimal = bound(0, bits + 1) >= least
    return ProgramFit(program, length, errors, rows, delta, bound(errors, length), bits, optimal)


def _checked_names(names: Sequence[str] | None, columns: int) -> tuple[str, ...]:
    names = tuple(f"x{column}" for column in range(columns)) if names is None else tuple(names)
    if len(names) != columns or len(set(names)) != columns:
        raise InputError(f"Give {plural(columns, 'different name')}, one for each column.")
    for name in names:
        if not isinstance(name, str) or not name.isidentifier() or keyword.iskeyword(name):
            raise InputError(f"{name!r} cannot name a column in a Python expression.")
    return names


def _checked_length(max_bits: int | None, rows: int, columns: int) -> int:
    shortest, longest = len(WORDS["False"]), longest_affordable(rows, columns)
    wanted = max(shortest, longest) if max_bits is None else whole("max_bits", max_bits, shortest)
    if wanted > longest:
        raise InputError(
            f"Programs of {wanted} bits are too many to try. The limit for {plural(rows, 'row')} "
            f"and {plural(columns, 'column')} is {longest} bits."
        )
    return wanted

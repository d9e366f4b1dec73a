"""Which rows a certificate counts: all, one of each group, or a held-out share."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import gammaln

from occamfit.arrays import Indices, Mask
from occamfit.core.hashing import GOLDEN, Hashes, group_hashes, mix, row_hashes
from occamfit.core.header import Header
from occamfit.core.notices import Doubt
from occamfit.tables.table import InputError, Table

Method = Literal["all_rows", "holdout", "fresh"]

GROUP_STREAM, HOLDOUT_STREAM, LEARNER_STREAM = 1, 2, 3
SEEDS = range(2**32)
# docs/certificate.md shows how a bound can fail too often when one table is likelier than this.
_LIKELIEST_TABLE = 1e-4


@dataclass(frozen=True)
class Route:
    """How the certificate comes by rows that it may count."""

    method: Method = "all_rows"
    holdout: float = 0.0
    """The share of rows held out."""
    seed: int = 0
    group: str | None = None

    def __post_init__(self) -> None:
        if self.seed not in SEEDS:
            raise InputError(f"random_state must be from 0 to {SEEDS[-1]}, got {self.seed}.")

    @property
    def shuffles(self) -> bool:
        return self.method == "holdout" or self.group is not None


def shuffle_keys(header: Header, table: Table, wider: Header | None = None) -> Hashes:
    """For each row its hash, and its group's hash or zero.

    If statements read the `wider` columns, a hash of those follows. Otherwise the order of the
    file would choose among rows that differ only there.
    """
    hashes = row_hashes(header, table)
    groups = np.zeros_like(hashes) if table.group is None else group_hashes(table.group)
    return np.stack([hashes, groups, *([row_hashes(wider, table)] if wider else [])])


def shuffle(keys: Hashes, seed: int, stream: int) -> Indices:
    """An order that ignores the order given, and is drawn afresh for every table.

    A seed that did not depend on the table would pick fixed ranks, not independent rows.
    """
    hashes, canonical = keys[0], np.lexsort(keys[::-1])
    start = mix(mix(hashes.sum(keepdims=True)) + np.uint64(4 * seed + stream))
    draws = mix(start + GOLDEN * np.arange(1, len(hashes) + 1, dtype=np.uint64))
    return canonical[np.argsort(draws)]


def divide(keys: Hashes, route: Route) -> tuple[Mask, Mask]:
    """The rows that a learner may see, and the rows that the certificate counts."""
    kept = np.arange(keys.shape[1])
    if route.group is not None:
        order = shuffle(keys, route.seed, GROUP_STREAM)
        kept = order[np.unique(keys[1, order], return_index=True)[1]]
    fitting = np.zeros(keys.shape[1], dtype=np.bool_)
    fitting[kept] = True
    if route.method != "holdout":
        return fitting, fitting
    held_out = round(route.holdout * len(kept))
    if not 0 < held_out < len(kept):
        side = "certify on" if held_out == 0 else "learn from"
        raise InputError(f"holdout={route.holdout} of {len(kept)} rows leaves none to {side}.")
    # A second shuffle, because large groups come early in the first.
    order = kept[shuffle(keys[:, kept], route.seed, HOLDOUT_STREAM)]
    counted = np.zeros_like(fitting)
    counted[order[:held_out]] = True
    return fitting & ~counted, counted


def shuffle_doubts(hashes: Hashes) -> Iterator[str]:
    """A seed taken from the table acts as a random one only if no table is likely to recur.

    The likeliest is about the one in hand, were its rows' shares those of the population.
    """
    rows, counts = len(hashes), np.unique(hashes, return_counts=True)[1]
    if not len(repeated := counts[counts > 1]):
        return
    log_chance = math.lgamma(rows + 1) - rows * math.log(rows)
    log_chance += (repeated * np.log(repeated) - gammaln(repeated + 1)).sum()
    if log_chance > math.log(_LIKELIEST_TABLE):
        yield Doubt(
            f"These {rows:,} rows are of only {len(counts):,} different kinds, so the same table "
            "could well be drawn again. The shuffle that picks the counted rows is seeded by the "
            "table, and so cannot be taken as random. Use the all-rows bound, with no holdout "
            "and one row of each group."
        )

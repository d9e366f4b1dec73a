"""Signs that a table breaks the certificate's assumptions. Each notice names its remedy."""

import numpy as np

from occamfit.core.guards.copies import copy_doubts
from occamfit.core.guards.ids import id_notices
from occamfit.core.guards.labels import drift_notices, leak_notices
from occamfit.core.guards.sample import FEWEST_ROWS, SAMPLE_ROWS, lowest
from occamfit.core.guards.synthetic import synthetic_doubts
from occamfit.core.hashing import row_hashes
from occamfit.core.header import Header
from occamfit.tables.table import Table


def guard_notices(table: Table, header: Header) -> tuple[str, ...]:
    hashes = row_hashes(header, table)
    if len(rows := lowest(hashes, SAMPLE_ROWS)) < FEWEST_ROWS:
        return ()
    _, firsts, times = np.unique(hashes[rows], return_index=True, return_counts=True)
    distinct = table.take(rows[firsts])
    return (
        *(copy_doubts(distinct, times) if table.group is None else ()),
        *synthetic_doubts(table, hashes),
        *id_notices(table, hashes, rows[firsts]),
        *leak_notices(distinct),
        *drift_notices(distinct),
    )

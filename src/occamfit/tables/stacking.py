"""Joining tables that have the same columns, such as samples from each part of one."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from occamfit.tables.reading import Reading
from occamfit.tables.table import Column, Table, Target, recode
from occamfit.tables.text import label_key


def stacked(tables: Sequence[Table]) -> Table:
    """They must have labels. Their groups are left out, and the notices are the first one's."""
    if len(tables) == 1:
        return tables[0]
    return replace(
        tables[0],
        columns=tuple(map(_column, zip(*(table.columns for table in tables), strict=True))),
        rows=sum(table.rows for table in tables),
        target=_target([table.labels for table in tables], tables[0].reading),
        group=None,
        unlabelled=sum(table.unlabelled for table in tables),
    )


def _column(pieces: Sequence[Column]) -> Column:
    if pieces[0].kind != "text":
        return replace(pieces[0], values=np.concatenate([piece.values for piece in pieces]))
    spellings: dict[str, tuple[str, ...]] = {}
    for piece in pieces:
        for key, cells in zip(piece.categories, piece.spellings, strict=True):
            spellings[key] = tuple(dict.fromkeys((*spellings.get(key, ()), *cells)))
    code_of = {key: code for code, key in enumerate(sorted(spellings))}
    codes = [recode(it.values, [code_of[key] for key in it.categories]) for it in pieces]
    ordered = tuple(spellings[key] for key in code_of)
    return Column(pieces[0].name, "text", np.concatenate(codes), tuple(code_of), ordered)


def _target(pieces: Sequence[Target], reading: Reading) -> Target:
    key_of = partial(label_key, keep_case=reading.keep_case, version=reading.version)
    label_of = {key_of(label): label for it in pieces for label in it.classes}
    if len(set(map(type, label_of.values()))) > 1:
        label_of = {key: str(label) for key, label in label_of.items()}
    keys = sorted(label_of, key=lambda key: label_of[key])
    code_of = {key: code for code, key in enumerate(keys)}
    codes = [recode(it.codes, [code_of[key_of(label)] for label in it.classes]) for it in pieces]
    return Target(pieces[0].name, np.concatenate(codes), tuple(label_of[key] for key in keys))

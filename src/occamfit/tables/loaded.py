"""A source whose columns another program's format has already typed."""

from collections.abc import Iterator, Mapping, Sequence

from occamfit.tables.source import Source, Unparsed
from occamfit.tables.table import InputError, Request
from occamfit.tables.text import text_key


class Loaded(Source):
    # These formats store a class 1 as "1" or as 1.0, and it comes back as from a text file.
    typed = False

    def __init__(self, columns: Mapping[str, Unparsed], rows: int) -> None:
        if not columns:
            raise InputError("The file has no columns.")
        self.names, self.rows, self._columns = list(columns), rows, list(columns.values())

    def load(self, positions: Sequence[int], numeric: bool) -> Iterator[Unparsed]:
        return (self._columns[at] for at in positions)


class Wanted:
    """The columns that a request reads, for faults that matter only in those."""

    def __init__(self, request: Request) -> None:
        named = (request.target, request.group, *request.kinds, *request.keep)
        self._named = {name_key(name) for name in named if name is not None}
        self._ignored = set(map(name_key, request.ignore))
        self._others = request.infer_others

    def __contains__(self, name: str) -> bool:
        key = name_key(name)
        return key in self._named or (self._others and key not in self._ignored)


def name_key(name: str) -> str:
    return text_key(name, keep_case=False)

"""pyreadstat in a process of its own, because some damaged files crash it."""

import io
import json
import os
import pickle
import subprocess
import sys
from typing import Any, NamedTuple

import numpy as np

from occamfit.tables import limits
from occamfit.tables.source import Unparsed, from_objects


class Parsed(NamedTuple):
    meta: Any
    """pyreadstat's own account of the file."""
    rows: int
    row_bytes: int
    columns: dict[str, Unparsed]
    """Incomplete if the file is over a limit."""


def parse(data: bytes, reader: str, encoding: str | None) -> Parsed | str:
    """The content, or why it cannot be read. `reader` names one of pyreadstat's functions."""
    task = [reader, encoding, limits.COLUMNS, limits.STATISTICAL_CELLS, limits.UNPACKED_BYTES]
    child = subprocess.run(
        [sys.executable, "-P", "-m", __name__, json.dumps(task)],
        input=data,
        capture_output=True,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
    )
    if child.returncode:
        said = child.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        return said.split(": ", 1)[-1] or "it is damaged, or too large for memory"
    return Parsed(*pickle.loads(child.stdout))


def _parse(reader: str, encoding: str | None, columns: int, cells: int, size: int) -> Parsed:
    import pyreadstat

    data = sys.stdin.buffer.read()

    def read(**options: Any) -> Any:
        """Values that the file declares missing, such as Stata's .a, come as None."""
        options |= {"output_format": "dict", "disable_datetime_conversion": True}
        return getattr(pyreadstat, reader)(io.BytesIO(data), encoding=encoding, **options)

    _, meta = read(metadataonly=True)
    row_bytes = sum(meta.variable_storage_width.values())
    most = min(cells // max(meta.number_columns, 1), size // max(row_bytes, 1))
    least = meta.number_rows or 0
    if reader == "read_xport":  # Its rows follow the last header, with under 80 bytes of padding.
        least = (len(data) - data.find(b"HEADER RECORD*******OBS") - 160) // max(row_bytes, 1) + 1
    if meta.number_columns > columns or least > most:
        return Parsed(meta, least, row_bytes, {})
    # Some files do not state their rows, so reading stops at the first that is over a limit.
    lists, meta = read(row_limit=most + 1)
    rows = max(map(len, lists.values()), default=0)
    loaded: dict[str, Unparsed] = {}
    for name, kind in meta.readstat_variable_types.items():
        values = lists.pop(name)
        loaded[name] = from_objects(values, name) if kind == "string" else np.array(values, float)
    return Parsed(meta, rows, row_bytes, loaded)


if __name__ == "__main__":
    pickle.dump(tuple(_parse(*json.loads(sys.argv[1]))), sys.stdout.buffer)

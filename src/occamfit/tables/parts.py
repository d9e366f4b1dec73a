"""A table, in memory or on disk, as parts that can be counted anywhere."""

import os
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from occamfit.tables.frames import read_frame
from occamfit.tables.table import InputError, Request, Table

if TYPE_CHECKING:
    from occamfit.tables.files import Dialect

Part = Callable[[], Table]
Parts = Sequence[Part]


def read_part(part: Table | Part) -> Table:
    return part if isinstance(part, Table) else part()


def file_parts(path: str, dialect: "Dialect | None", request: Request) -> Parts:
    from occamfit.tables.files import Dialect, part_readers  # A fit on arrays needs no Polars.

    readers = part_readers(path, request, dialect or Dialect())
    # A single part is read once and kept, since counting may pass over it more than once.
    return readers if len(readers) > 1 else [partial(read_part, readers[0]())]


def data_parts(X: Any, y: Any, groups: Any, request: Request) -> Parts:
    """X is an array or a frame beside y, or the path of a file that holds the labels too."""
    if isinstance(X, str | os.PathLike):
        return file_parts(os.fspath(X), None, request)
    if y is None:
        raise InputError("The labels y are needed, unless X is the path of a file that has them.")
    if request.group not in getattr(X, "columns", ()):
        require_groups(request, groups)
    return [partial(read_part, read_frame(X, request, y, groups))]


def require_groups(request: Request, groups: Any) -> None:
    if request.group is not None and groups is None:
        raise InputError(
            f"The model was certified on one row for each {request.group!r}, so pass groups. "
            "If every row is now of a group of its own, pass the rows' numbers."
        )


def map_parts(function: Callable[[Any], Any], parts: Iterable[Any]) -> Iterable[Any]:
    """One part at a time, to bound memory, unless joblib has been configured otherwise."""
    parts = list(parts)
    if len(parts) == 1:
        return map(function, parts)
    return in_turn(job(function, part) for part in parts)


def in_turn(jobs: Iterable[Any], n_jobs: int | None = None) -> Iterable[Any]:
    """The results of joblib's jobs in order, each as soon as it is ready.

    Threads stand in for a backend that cannot do that. The usual one is "multiprocessing", which
    also forks, and Polars hangs in a forked process.
    """
    from joblib import effective_n_jobs
    from joblib.parallel import get_active_backend

    backend = None
    if not get_active_backend(prefer="threads")[0].supports_return_generator:
        backend, n_jobs = "threading", effective_n_jobs(n_jobs)
    results: Iterable[Any] = workers(n_jobs, backend=backend, return_as="generator")(jobs)
    return results


def workers(n_jobs: int | None, **options: Any) -> Any:
    """joblib's `Parallel`: threads, unless the user has chosen a backend."""
    from joblib import Parallel

    # Or processes would get large arrays in temporary files, read-only, which kernels cannot take.
    return Parallel(n_jobs, prefer="threads", max_nbytes=None, **options)


def job(function: Callable[..., Any], *arguments: Any) -> Any:
    """joblib's `delayed(function)(*arguments)`, in a form that survives a Dask worker's death.

    joblib sends a large argument to one worker, and it is lost if that worker dies. Inside the
    function it stays with the scheduler, which can run the job again.
    """
    from joblib import delayed

    return delayed(partial(function, *arguments))()

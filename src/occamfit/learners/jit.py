"""The decorators behind every compiled kernel, and the cache that keeps them between runs.

Numba's `cache=True` fails on a damaged file or a full disk, and misses a change to a kernel that
another file's kernel calls. This cache rests on private parts of Numba, so its version is pinned.
"""

import hashlib
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, ParamSpec, TypeVar, cast

import numba
from numba.core.caching import CompileResultCacheImpl
from numba.core.serialize import dumps

from occamfit.core.atomic import replacing

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


def kernel(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """Compile on first use, without the GIL, and keep the result for later runs."""
    return _compiled(function)


def inline_kernel(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """For kernels that call each other on a few rows at a time, with many arrays as arguments.

    Counting references to those would take longer than the work, so these kernels do not, and
    may neither allocate nor return an array.
    """
    return _compiled(function, _nrt=False, error_model="numpy", forceinline=True)


def _compiled(
    function: Callable[_Arguments, _Result], **options: Any
) -> Callable[_Arguments, _Result]:
    compiled = numba.njit(function, nogil=True, **options)
    compiled._cache = _KernelCache(function)
    return cast("Callable[_Arguments, _Result]", compiled)


class _KernelCache:
    """One checksummed file for each signature. Whatever goes wrong means compiling again."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        with suppress(OSError, RuntimeError):
            codec, path = self._locate(signature, context.codegen())
            checksum, _, data = path.read_bytes().partition(b"\n")
            if checksum == _checksum(data):
                return codec.rebuild(context, pickle.loads(data))
        _announce_compilation()
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        with suppress(OSError, RuntimeError):
            codec, path = self._locate(signature, result.codegen)
            if codec.check_cachable(result):
                data = dumps(codec.reduce(result))
                with replacing(path) as stream:
                    stream.write(_checksum(data) + b"\n" + data)

    def _locate(self, signature: Any, codegen: Any) -> tuple[Any, Path]:
        """Numba raises RuntimeError if no folder can be written to."""
        codec = CompileResultCacheImpl(self._function)
        key = self._function.__module__, signature, codegen.magic_tuple(), sys.version_info[:2]
        name = f"{self._function.__name__}.{hashlib.sha256(repr(key).encode()).hexdigest()[:16]}"
        return codec, Path(codec.locator.get_cache_path(), f"{name}.nbc")


def _checksum(data: bytes) -> bytes:
    return hashlib.sha256(numba.__version__.encode() + _sources() + data).hexdigest().encode()


@cache
def _sources() -> bytes:
    """Compiled code holds the kernels and constants of other files too, so any edit outdates it."""
    files = sorted(Path(__file__).parent.rglob("*.py"))
    return hashlib.sha256(b"".join(map(Path.read_bytes, files))).digest()


@cache
def _announce_compilation() -> None:
    print("Compiling the search for this machine. Later runs skip this step.", file=sys.stderr)

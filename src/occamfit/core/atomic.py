"""Writing a file so that a kill or a full disk leaves the earlier one whole, and nothing else."""

import errno
import os
import shutil
import signal
import stat
import sys
import threading
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from types import FrameType
from typing import BinaryIO

_OPEN_FILES = Path("/proc/self/fd")
# These end Python at once, without running any `finally`.
_FATAL_SIGNALS = [it for it in signal.Signals if it.name in ("SIGTERM", "SIGHUP", "SIGBREAK")]


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A stream whose bytes take the place of `path` only if the block ends without an error."""
    if Path(path).exists() and not Path(path).is_file():
        # A pipe or a device has no earlier content to protect, and must not be replaced.
        with Path(path).open("wb") as stream:
            yield stream
        return
    with _drafting(path) as (draft, final):
        unnamed = _unnamed_file(final.parent)
        with unnamed or draft.open("xb") as stream:
            source = _OPEN_FILES / str(stream.fileno()) if unnamed else draft
            if final.exists():
                shutil.copymode(final, source)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
            if unnamed:
                # The descriptor is unused, but without one Python calls link(), which would not
                # follow the symbolic link.
                os.link(source, draft, src_dir_fd=stream.fileno())
        draft.replace(final)


def check_writable(path: str | os.PathLike[str]) -> None:
    """Raise OSError if the file is read-only or `replacing` could not write it. Nothing changes.

    It tries what it can, since modes say nothing of quotas, mounts or access control lists.
    """
    try:
        found = Path(path).stat()
    except FileNotFoundError:
        found = None
    if found and not stat.S_ISREG(found.st_mode):
        # To open a pipe would wait for its reader, and to close it would end the reading.
        if not os.access(path, os.W_OK):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), os.fspath(path))
        return
    with _drafting(path) as (draft, final):
        if found:
            os.close(os.open(path, os.O_WRONLY))
            folder = final.parent.stat()
            # In a folder such as /tmp, only an owner may replace a file.
            owners = 0, found.st_uid, folder.st_uid
            if folder.st_mode & stat.S_ISVTX and os.geteuid() not in owners:
                raise PermissionError(errno.EPERM, os.strerror(errno.EPERM))
        with draft.open("xb") as stream:
            stream.write(b"\n")


def _unnamed_file(folder: Path) -> BinaryIO | None:
    """A file that vanishes with the process, even after SIGKILL, if the system has such files."""
    if sys.platform == "linux" and _OPEN_FILES.is_dir():
        with suppress(OSError, AttributeError):  # Some builds of Python lack the flag.
            return os.fdopen(os.open(folder, os.O_TMPFILE | os.O_WRONLY, 0o666), "wb")
    return None


@contextmanager
def _drafting(path: str | os.PathLike[str]) -> Iterator[tuple[Path, Path]]:
    """A name for a draft, which does not outlive the block, and the file that it is beside."""
    final = Path(os.path.realpath(path))
    draft = final.with_name(f".occamfit-{uuid.uuid4().hex}.tmp")

    def discard() -> None:
        with suppress(OSError):
            draft.unlink()

    def die(number: int, _: FrameType | None) -> None:
        discard()
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)
        sys.exit(128 + number)  # A container's first process ignores the signal.

    may_set_handlers = threading.current_thread() is threading.main_thread()
    with ExitStack() as cleanup:
        for number in _FATAL_SIGNALS if may_set_handlers else ():
            if signal.getsignal(number) is signal.SIG_DFL:
                cleanup.callback(signal.signal, number, signal.signal(number, die))
        cleanup.callback(discard)
        try:
            yield draft, final
        except OSError as error:
            if error.filename is None or str(draft) in (error.filename, error.filename2):
                error.filename = os.fspath(path)
            raise

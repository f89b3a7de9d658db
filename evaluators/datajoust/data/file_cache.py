"""This machine's copies of files that are kept elsewhere, by their hash. Processes share the folder.

A path may be linked to, or opened long after it was asked for. So each process lists the files that its running jobs
and requests may have asked for, and those are never evicted. Evicting a file that is merely open or mapped is harmless.
"""

import fcntl
import logging
import os
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from datajoust.data.files import file_sha256

logger = logging.getLogger(__name__)
DEFAULT_MEGABYTES = 20_480
# A verified copy has this modification time, which any write to it changes. Its access time is its last use.
_VERIFIED_NS = 10**18
# The file's size, and a function that appends to a path whatever that still lacks of the file.
Source = tuple[int, Callable[[Path], None]]


def _made(folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    return folder


@contextmanager
def _locked(folder: Path, name: str = "all") -> Iterator[None]:
    with (_made(folder / "locks") / name).open("a") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


class _Claims:
    """This process's list. The lock on it ends with the process, which tells the others to disregard it."""

    def __init__(self) -> None:
        self.forget()

    def forget(self) -> None:
        self._mutex = threading.Lock()
        self._asked_at: dict[str, int] = {}
        self._working_since: dict[int, int] = {}  # by thread
        self._list: tuple[Path, int] | None = None

    def add(self, folder: Path, sha256: str) -> None:
        with self._mutex:
            if sha256 not in self._asked_at:
                with _locked(folder):
                    self._list = self._list or self._new_list(folder)
                    with self._list[0].open("a") as file:
                        file.write(f"{sha256}\n")
            self._asked_at[sha256] = time.monotonic_ns()

    @staticmethod
    def _new_list(folder: Path) -> tuple[Path, int]:
        descriptor = os.open(path := _made(folder / "claims") / uuid.uuid4().hex, os.O_CREAT | os.O_RDWR, 0o600)
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        return path, descriptor

    def begin_work(self, **_: object) -> None:
        with self._mutex:
            self._working_since[threading.get_ident()] = time.monotonic_ns()

    def end_work(self, **_: object) -> None:
        """Work may use threads of its own, so all that was asked for since the oldest running work began is kept."""
        with self._mutex:
            self._working_since.pop(threading.get_ident(), None)
            oldest = min(self._working_since.values(), default=float("inf"))
            kept = {sha256: at for sha256, at in self._asked_at.items() if at >= oldest}
            if self._list is None or kept == self._asked_at:
                return
            path, descriptor = self._list
            with _locked(path.parents[1]):
                # In place and never longer, so that a full disk cannot lose the rest.
                os.ftruncate(descriptor, os.pwrite(descriptor, "".join(f"{one}\n" for one in kept).encode(), 0))
                self._asked_at = kept
                if not kept:
                    self._list = None
                    os.close(descriptor)
                    path.unlink(missing_ok=True)


_claims = _Claims()
os.register_at_fork(after_in_child=_claims.forget)
begin_work, end_work = _claims.begin_work, _claims.end_work  # receivers, for a request or a job


def _claimed_by_anyone(folder: Path) -> set[str]:
    claimed: set[str] = set()
    for path in _made(folder / "claims").iterdir():
        with path.open() as file:
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                claimed.update(file.read().split())
            else:
                path.unlink()
    return claimed


def _is_sound(path: Path, *, may_read: bool) -> bool:
    try:
        if path.stat().st_mtime_ns != _VERIFIED_NS and not (may_read and file_sha256(path) == path.name):
            return False
    except FileNotFoundError:
        return False
    os.utime(path, ns=(time.time_ns(), _VERIFIED_NS))
    return True


def _room_for(path: Path) -> int:
    """An unfinished copy has its full size as its suffix, and others count it at that."""
    return int(path.suffix[1:]) if path.suffix[1:].isdecimal() else path.stat().st_size


def _complete(unfinished: Path, append: Callable[[Path], None]) -> None:
    """What an earlier try left is kept, unless the whole then turns out to be damaged."""
    is_resumed = unfinished.stat().st_size > 0
    append(unfinished)
    if file_sha256(unfinished) == unfinished.stem:
        return
    if not is_resumed:
        raise OSError(f"The stored file {unfinished.stem} is damaged.")
    os.truncate(unfinished, 0)
    _complete(unfinished, append)


@dataclass(frozen=True)
class FileCache:
    folder: Path
    megabytes: int

    def copy_of(self, sha256: str, source: Callable[[], Source]) -> Path:
        """It stays until the job or request ends. Of all who ask at once, one calls `source`."""
        _claims.add(self.folder, sha256)
        if not _is_sound(path := self.folder / sha256, may_read=False):
            with _locked(self.folder, sha256[:2]):
                if not _is_sound(path, may_read=True):
                    self._fill(path, *source())
        return path

    def _fill(self, path: Path, size: int, append: Callable[[Path], None]) -> None:
        unfinished = path.with_suffix(f".{size}")
        try:
            with _locked(self.folder):
                path.unlink(missing_ok=True)
                unfinished.touch()
                self._make_room()
            _complete(unfinished, append)
            with unfinished.open("rb") as file:
                os.fsync(file.fileno())
            os.utime(unfinished, ns=(time.time_ns(), _VERIFIED_NS))
            with _locked(self.folder):
                unfinished.rename(path)
        except OSError:  # such as a full disk. After any other break, the next try goes on from there.
            with _locked(self.folder):
                unfinished.unlink(missing_ok=True)
            raise

    def _make_room(self) -> None:
        claimed = _claimed_by_anyone(self.folder)
        sizes = {path: _room_for(path) for path in self.folder.iterdir() if path.is_file()}
        excess = sum(sizes.values()) - self.megabytes * 2**20
        # What was left unfinished goes first.
        for path in sorted(sizes, key=lambda path: (not path.suffix, path.stat().st_atime_ns)):
            if excess > 0 and path.stem not in claimed:
                path.unlink()
                excess -= sizes[path]
        if excess > 0:
            logger.warning("The files in use pass DATAJOUST_CACHE_MB by %s MB", -(-excess // 2**20))

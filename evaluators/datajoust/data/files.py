"""Where a track's files come from: a folder, a worker's cache, or the visible part of either."""

import hashlib
import time
from abc import ABC, abstractmethod
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

from datajoust.core.errors import InvalidChallenge, Problem

_REMEMBERED_FROM_BYTES = 2**20
_SETTLED_SECONDS = 2  # A file system's clock may be this coarse, so a newer file could change and keep its times.


class Files(ABC):
    @abstractmethod
    def has(self, name: str) -> bool: ...

    @abstractmethod
    def path(self, name: str) -> Path:
        """A local copy to read."""

    @abstractmethod
    def sha256(self, name: str) -> str: ...


def _absent(name: str) -> InvalidChallenge:
    return InvalidChallenge(Problem("missing-file", "there is no such file in the challenge folder", name))


class FolderFiles(Files):
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def has(self, name: str) -> bool:
        with suppress(OSError):  # a name too long for the file system
            return (self.folder / name).is_file()
        return False

    def path(self, name: str) -> Path:
        if not self.has(name):
            raise _absent(name)
        return self.folder / name

    def sha256(self, name: str) -> str:
        """A large file's hash is remembered until the file changes, so that scoring need not read it."""
        path = self.path(name).resolve()
        status = path.stat()
        if status.st_size < _REMEMBERED_FROM_BYTES or time.time() - status.st_ctime < _SETTLED_SECONDS:
            return file_sha256(path)
        note = user_cache_path("datajoust") / "sha256" / hashlib.sha256(bytes(path)).hexdigest()
        stamp = f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} "
        with suppress(OSError):
            if len(digest := note.read_text().removeprefix(stamp)) == 64 and " " not in digest:
                return digest
        digest = file_sha256(path)
        with suppress(OSError):  # A read-only home only costs time.
            note.parent.mkdir(parents=True, exist_ok=True)
            note.write_text(stamp + digest)
        return digest


class OnlyFiles(Files):
    """An allow-list over other files: `allowed` maps each name here to its name there."""

    def __init__(self, files: Files, allowed: Mapping[str, str]) -> None:
        self._files, self._allowed = files, allowed

    def has(self, name: str) -> bool:
        return name in self._allowed and self._files.has(self._allowed[name])

    def path(self, name: str) -> Path:
        return self._files.path(self._origin(name))

    def sha256(self, name: str) -> str:
        return self._files.sha256(self._origin(name))

    def _origin(self, name: str) -> str:
        if name not in self._allowed:
            raise _absent(name)
        return self._allowed[name]


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()

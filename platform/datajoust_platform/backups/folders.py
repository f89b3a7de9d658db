"""Writing a backup's folder, and restoring a site from one."""

import fcntl
import gzip
import hashlib
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path, PurePosixPath
from typing import Literal

from django.conf import settings
from django.utils import timezone
from pydantic import BaseModel, ValidationError
from rich.console import Console
from rich.progress import track

import datajoust
from datajoust import Refused
from datajoust.data.files import file_sha256
from datajoust_challenges.base.blobs import chunks, store
from datajoust_platform import environment as env
from datajoust_platform.backups import rows
from datajoust_platform.backups.hold import HOLD, holding_deleted_files
from datajoust_platform.home import DATABASE_FILE, SECRET_KEY_FILE, keep_secret

MANIFEST = "backup.json"
_PARTIAL = ".partial"
_FILES = "files/"


class TableInfo(BaseModel):
    columns: list[str]
    rows: int


class Manifest(BaseModel):
    format: Literal[1] = 1
    version: str = datajoust.__version__
    taken_at: datetime
    migrations: list[rows.Migration]
    tables: dict[str, TableInfo] = {}
    sha256: dict[str, str] = {}  # of every other file in the folder, by its path

    @property
    def stored(self) -> list[str]:
        return [path.removeprefix(_FILES) for path in self.sha256 if path.startswith(_FILES)]

    @property
    def damaged(self) -> list[str]:
        """Files that were already damaged in the store: each is named for another hash than it has."""
        named = ((name, re.search(r"/([0-9a-f]{64})$", name)) for name in self.stored)
        return [name for name, found in named if found and found[1] != self.sha256[_FILES + name]]

    @property
    def lacks_files(self) -> bool:
        """As when the settings name the site's database, but not its store."""
        return not self.stored and self.tables["submissions.submission"].rows > 0

    def __str__(self) -> str:
        count = sum(table.rows for table in self.tables.values())
        return f"{count:,} rows and {len(self.stored):,} files, as of {self.taken_at:%Y-%m-%d %H:%M:%S} UTC"


def _shown(names: Iterable[str], doing: str) -> Iterable[str]:
    return track(list(names), doing, console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty())


def _rows_path(table: str) -> str:
    return f"rows/{table}.jsonl.gz"


def _within(folder: Path, path: str) -> Path:
    if PurePosixPath(path).is_absolute() or ".." in PurePosixPath(path).parts:
        raise Refused(f"A backup cannot hold the path {path!r}.")
    return folder / path


def back_up(folder: Path) -> Manifest:
    """The folder appears once it is whole."""
    if folder.exists():
        raise Refused(f"{folder} exists. Name a new folder, so that no backup is overwritten.")
    if not rows.applied_migrations():
        raise Refused("There is no site here to back up. Check DATAJOUST_HOME or DATAJOUST_DATABASE_URL.")
    folder.parent.mkdir(parents=True, exist_ok=True)
    _remove_abandoned(folder.parent)
    partial = Path(tempfile.mkdtemp(prefix=f"{folder.name}.", suffix=_PARTIAL, dir=folder.parent))
    try:
        with _locking(partial):
            with holding_deleted_files():
                manifest = _write_rows(partial)
                manifest.sha256 |= dict(_write_files(partial))
            (partial / SECRET_KEY_FILE).write_text(settings.SECRET_KEY)
            manifest.sha256[SECRET_KEY_FILE] = file_sha256(partial / SECRET_KEY_FILE)
            (partial / MANIFEST).write_text(manifest.model_dump_json(indent=1))
            os.sync()
            partial.rename(folder)
    finally:
        shutil.rmtree(partial, ignore_errors=True)
    return manifest


@contextmanager
def _locking(folder: Path) -> Iterator[bool]:
    """Whether this process has the folder to itself. It never has on a file system without such locks."""
    descriptor, is_locked = os.open(folder, os.O_RDONLY), False
    try:
        with suppress(OSError):
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            is_locked = True
        yield is_locked
    finally:
        os.close(descriptor)


def _remove_abandoned(parent: Path) -> None:
    """What killed backups left. One that runs, even of another site, has locked its folder before it made `rows`."""
    for partial in (rows_folder.parent for rows_folder in list(parent.glob(f"*.????????{_PARTIAL}/rows"))):
        with suppress(OSError), _locking(partial) as is_abandoned:
            if is_abandoned:
                shutil.rmtree(partial)


def _write_rows(folder: Path) -> Manifest:
    (folder / "rows").mkdir()
    with rows.snapshot():
        manifest = Manifest(taken_at=timezone.now(), migrations=rows.applied_migrations())
        for name, table in sorted(rows.tables_at(manifest.migrations).items()):
            with gzip.open(path := folder / _rows_path(name), "wt", compresslevel=3) as file:
                manifest.tables[name] = TableInfo(columns=rows.columns(table), rows=rows.dump(table, file))
            manifest.sha256[_rows_path(name)] = file_sha256(path)
    return manifest


def _write_files(folder: Path) -> Iterator[tuple[str, str]]:
    """A file that the rows name is in its place or, once deleted, in the hold. So the hold is read last."""
    for name in _shown((name for name in store.names() if not name.startswith(f"{HOLD}/")), "Copying files"):
        with suppress(FileNotFoundError):
            yield _FILES + name, _copy(name, _within(folder, _FILES + name))
    for held in store.names(HOLD):
        if not (target := _within(folder, path := _FILES + held.removeprefix(f"{HOLD}/"))).exists():
            yield path, _copy(held, target)


def _copy(name: str, target: Path) -> str:
    target.parent.mkdir(parents=True, exist_ok=True)
    digest = hashlib.sha256()
    try:
        with target.open("wb") as file:
            for chunk in chunks(name):
                digest.update(chunk)
                file.write(chunk)
    except Exception:
        target.unlink(missing_ok=True)
        if not store.exists(name):  # Some stores break off a file that is deleted while it is read.
            raise FileNotFoundError(name) from None
        raise
    return digest.hexdigest()


def verified(folder: Path) -> Manifest:
    try:
        manifest = Manifest.model_validate_json((folder / MANIFEST).read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        raise Refused(f"{folder} is no backup: it has no {MANIFEST}.") from None
    except ValidationError:
        raise Refused(f"{folder / MANIFEST} is damaged, or from a newer Datajoust.") from None
    for name in manifest.stored:  # Without its prefix, `files//a` is absolute.
        _within(folder, name)
    for path in _shown({SECRET_KEY_FILE, *map(_rows_path, manifest.tables), *manifest.sha256}, "Verifying"):
        if not (file := _within(folder, path)).is_file() or file_sha256(file) != manifest.sha256.get(path):
            raise Refused(f"The backup is damaged: {file} is missing, or does not match its hash.")
    return manifest


def _home_has_another_site() -> bool:
    embedded: Path = settings.HOME / DATABASE_FILE
    return embedded.exists() and Path(settings.DATABASES["default"]["NAME"]).resolve() != embedded


def restore(folder: Path, manifest: Manifest, *, with_new_key: bool) -> None:
    """Into a site that has no data yet. The rows come last and all at once, so a failure can be tried again."""
    key, tables = (folder / SECRET_KEY_FILE).read_text(), rows.tables_at(manifest.migrations)
    if tables.keys() != manifest.tables.keys():
        raise Refused(f"{folder / MANIFEST} is damaged: its tables are not those of its migrations.")
    if env.text("SECRET_KEY") not in ("", key) and not with_new_key:
        raise Refused(
            f"DATAJOUST_SECRET_KEY is not the backup's. Set it to the text of {folder / SECRET_KEY_FILE}. Or pass "
            "--new-key: everyone is signed out, pseudonyms change, and deleted accounts' quotas and bans are forgotten."
        )
    if name := rows.table_in_use():
        raise Refused(f"This site already has data, in {name}. Restore into a new DATAJOUST_HOME or database.")
    takes_key = not env.text("SECRET_KEY") and not with_new_key
    if takes_key and key != settings.SECRET_KEY and _home_has_another_site():
        raise Refused(f"{settings.HOME} holds another site, which would lose its secret key. Set a new DATAJOUST_HOME.")
    rows.rebuild_at(manifest.migrations)
    for name in _shown(manifest.stored, "Copying files"):
        with (folder / _FILES / name).open("rb") as file:
            store.save(name, file)
    if takes_key:
        keep_secret(SECRET_KEY_FILE, key)
    with rows.replacing(tables.values()):
        for name, table in tables.items():
            with gzip.open(folder / _rows_path(name), "rt") as lines:
                rows.load(table, manifest.tables[name].columns, lines)

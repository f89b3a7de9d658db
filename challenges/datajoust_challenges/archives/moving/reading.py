"""Reading an export that nobody vouches for. Nothing here writes to the database or the store."""

import hashlib
import io
import math
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import IO, Any

import pydantic
from django.contrib.auth import get_user_model
from django.core.exceptions import ValidationError
from django.db import models
from pydantic_core import from_json

from datajoust import Refused
from datajoust.core.errors import printable, quoted
from datajoust.data.archives import DAMAGE, safe_members
from datajoust.data.text import Malformed
from datajoust.scoring.matching import parse_needs
from datajoust_challenges.archives.moving.manifest import FORMAT, MANIFEST, PEOPLE, Manifest, fields_of, rows_path
from datajoust_challenges.archives.moving.tables import tables
from datajoust_challenges.base.tables import Files, Model, Row, Table, hashed_path, require

MAX_FILES, MAX_ROWS, MAX_PEOPLE = 500_000, 5_000_000, 100_000
MAX_BYTES, MAX_ROW_BYTES = 64 * 2**30, 32 * 2**20
_MAX_LISTING = 2**26  # bytes, of the zip's list of files, which is read whole
_MAX_EXPANSION, _ALWAYS_ALLOWED = 100, 2**28  # times the zip's size, and in bytes
_NUL = re.compile(rb"(?<!\\)(\\\\)*\\u0000")
_FAULTS = (ValueError, TypeError, LookupError, ArithmeticError, ValidationError, Refused, Malformed, *DAMAGE)


class Unusable(Refused):
    def __init__(self, fault: str) -> None:
        super().__init__(f"Nothing was imported: {printable(fault, 400).rstrip('.')}.")


class _Person(pydantic.BaseModel, extra="forbid", strict=True):
    id: int
    username: str = pydantic.Field(max_length=150, pattern=r"^[^\x00-\x1f]+$")


class _BoundedReader(io.BufferedReader):
    def read(self, size: int | None = -1, /) -> bytes:
        if size is not None and size > _MAX_LISTING:
            raise Unusable(f"the zip has more than {MAX_FILES:,} files")
        return super().read(size)


class ExportReader:
    def __init__(self, file: _BoundedReader) -> None:
        room = min(MAX_BYTES, max(_ALWAYS_ALLOWED, _MAX_EXPANSION * file.seek(0, io.SEEK_END)))
        try:
            self._zip = zipfile.ZipFile(file)
            self._members = safe_members(self._zip, MAX_FILES, room)
            self.manifest = self._manifest()
        except Malformed as fault:
            raise Unusable(str(fault)) from None
        except DAMAGE:
            raise Unusable("this is not a zip, or it is damaged or incomplete") from None
        self.notes: dict[Any, Any] = {}
        self.files: Files = {}  # all that the rows name
        self._ids: dict[Model, set[int]] = defaultdict(set)
        self._wanted: dict[tuple[Model, int], str] = {}  # rows that were referred to before they came, and by which

    def _manifest(self) -> Manifest:
        if MANIFEST not in self._members:
            is_folder = any(path.endswith("challenge.yaml") for path in self._members)
            hint = "a challenge folder, which you can publish" if is_folder else f"a zip without {MANIFEST}"
            raise Unusable(f"this is not an export, but {hint}")
        try:
            with self.open(MANIFEST) as file:
                document = from_json(file.read(2**20))
            if (number := document["format"]) != FORMAT:
                raise Unusable(f"this Datajoust reads exports of format {FORMAT}, not {number}; upgrade it")
            manifest = Manifest.model_validate(document)
        except (ValueError, TypeError, LookupError):
            raise Unusable(f"its {MANIFEST} is damaged") from None
        if unknown := sorted(manifest.rows.keys() - {PEOPLE, *(table.name for table in tables())}):
            raise Unusable(f"it has the table {unknown[0]}, of a newer Datajoust or of a feature that this site lacks")
        if sum(manifest.rows.values()) > MAX_ROWS or manifest.rows.get(PEOPLE, 0) > MAX_PEOPLE:
            raise Unusable(f"it has more than {MAX_ROWS:,} rows, or more than {MAX_PEOPLE:,} people")
        return manifest

    def open(self, path: str) -> IO[bytes]:
        self.size(path)
        return self._zip.open(self._members[path])

    def size(self, path: str) -> int:
        """It never looks in the store, so knowing the hash of another challenge's file is not enough to get it."""
        if path not in self._members:
            raise Unusable(f"the export lacks {path}")
        return self._members[path].file_size

    def _each(self, name: str, check: Any) -> Iterator[Any]:
        """What `check` makes of each of that table's rows."""
        path, number = rows_path(name), 0
        try:
            with self.open(path) if path in self._members else io.BytesIO() as file:
                for number, line in enumerate(iter(partial(file.readline, MAX_ROW_BYTES + 1), b""), 1):
                    require(number <= self.manifest.rows.get(name, 0), f"{MANIFEST} counts fewer rows")
                    require(len(line) <= MAX_ROW_BYTES, f"it is larger than {MAX_ROW_BYTES // 2**20} MB")
                    require(b"\\u0000" not in line or not _NUL.search(line), "it holds a NUL")
                    yield check(from_json(line, allow_inf_nan=False))
            require(number == self.manifest.rows.get(name, 0), f"{MANIFEST} counts more rows")
        except Unusable:
            raise
        except _FAULTS as fault:
            raise Unusable(f"{path}, line {number}: {_in_words(fault)}") from None

    def people(self) -> dict[int, str]:
        found = {one.id: one.username for one in self._each(PEOPLE, _Person.model_validate)}
        self._ids[get_user_model()] = set(found)
        return found

    def rows(self, table: Table) -> Iterator[Row]:
        """Call it for each table in turn, after `people`."""
        fields, ids = fields_of(table), self._ids[table.model]
        shapes = {column: pydantic.TypeAdapter(shape) for column, shape in table.shapes.items()}
        targets, last = references(table), 0

        def check(given: Any) -> Row:
            nonlocal last
            require(isinstance(given, dict), "it is not a JSON object")
            for column in given.keys() - fields.keys():
                raise ValueError(f"this Datajoust does not know the column {quoted(column)}")
            row = {column: _value(field, given) for column, field in fields.items()}
            require(row["id"] > last, "its id is not above the one before")
            ids.add(last := row["id"])
            for column, shape in shapes.items():
                shape.validate_python(row[column])
            parse_needs(row.get("needs", ""))
            for column, model in targets.items():
                for one in ids_in(row[column]):
                    if one not in self._ids[model]:
                        self._wanted[model, one] = f"{table.name} {last}"
            self.files |= table.incoming(row, self)
            return row

        return self._each(table.name, check)

    def finish(self) -> None:
        """After the last table."""
        for (model, number), holder in self._wanted.items():
            if number not in self._ids[model]:
                raise Unusable(f"{holder} refers to {model._meta.label_lower} {number}, which the export lacks")
        for path in self.files:
            try:
                with self.open(path) as file:
                    sha256 = hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload]
            except DAMAGE:
                raise Unusable(f"{path} is damaged") from None
            if path.startswith(hashed_path("")) and path != hashed_path(sha256):
                raise Unusable(f"{path} does not match its hash")


@contextmanager
def opened_export(path: Path) -> Iterator[ExportReader]:
    with _BoundedReader(io.FileIO(path)) as file:
        yield ExportReader(file)


def references(table: Table) -> dict[str, Model]:
    """The table to which each column of ids refers."""
    keys: dict[str, Any] = {column: field.related_model for column, field in fields_of(table).items()}
    return {column: model for column, model in keys.items() if model} | dict(table.holds_ids)


def ids_in(value: int | list[int] | None) -> list[int]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _value(field: "models.Field[Any, Any]", row: Row) -> Any:
    """A column that an earlier release did not have gets its default."""
    name = field.attname
    value = row[name] if name in row else field.get_default()
    if value is None:
        require(field.null, f"{name} is missing")
        return None
    if isinstance(field, models.CharField | models.TextField | models.BinaryField):
        require(isinstance(value, str | bytes), f"{name} must be text")
    value = field.to_python(value)
    if isinstance(field, models.URLField):  # Django's own check refuses some addresses that a folder may give.
        require(re.fullmatch(r"(?i)(https?://\S+)?", value), f"{name} must be a web address")
        require(len(value) <= (field.max_length or 0), f"{name} is too long")
    else:
        field.run_validators(value)
    if field.choices and not (field.blank and value == ""):
        require(value in dict(field.flatchoices), f"{name} cannot be {quoted(str(value))}")
    if isinstance(value, datetime):
        require(value.tzinfo and 1900 < value.year < 9999, f"{name} must be a time with its zone")
    require(not isinstance(value, float) or math.isfinite(value), f"{name} must be finite")
    return bytes(value) if isinstance(value, memoryview) else value


def _in_words(fault: Exception) -> str:
    match fault:
        case pydantic.ValidationError():
            first = fault.errors()[0]
            return " ".join([*map(str, first["loc"][:3]), first["msg"]])
        case ValidationError():
            return fault.messages[0]
        case KeyError():
            return "it refers to something that the export lacks"
    return str(fault)

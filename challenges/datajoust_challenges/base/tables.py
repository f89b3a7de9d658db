"""How a table of a challenge goes into an export, and what an import must check of its rows."""

import re
from collections.abc import Mapping, Sequence
from typing import IO, Any, ClassVar, Protocol

from django.db import models

from datajoust_challenges.base.blobs import key_of

Row = dict[str, Any]  # by column
Files = dict[str, str]  # from a path in the export to a name in the store
Model = type[models.Model]


class Source(Protocol):
    """The export that a row comes from."""

    notes: dict[Any, Any]  # for a table to remember what a later one needs

    def open(self, path: str) -> IO[bytes]: ...

    def size(self, path: str) -> int: ...


class Table:
    """Every column is exported unless it is named in `without`. An import gives those their defaults."""

    without: ClassVar[Sequence[str]] = ()
    shapes: ClassVar[Mapping[str, Any]] = {}  # the type that a column must have, where its field says too little
    holds_ids: ClassVar[Mapping[str, Model]] = {}  # columns with an id, or a list of them, that are no foreign keys
    holds_hashes: ClassVar[Sequence[str]] = ()  # columns that name a stored file, or are empty
    is_named_by_id: ClassVar[bool] = False  # in the audit log, as in "Submission 12"

    def __init__(self, model: Model, path_to_challenge: str) -> None:
        self.model, self.path_to_challenge = model, path_to_challenge
        self.name = model._meta.label_lower

    def outgoing(self, row: Row) -> Files:
        """The files that go with the row, which it may change."""
        return self._named_files(row)

    def incoming(self, row: Row, source: Source) -> Files:
        """Likewise, once each column has its type. Ids are still the export's. Raises ValueError for a fault."""
        return self._named_files(row)

    def _named_files(self, row: Row) -> Files:
        return hashed_files([row[column] for column in self.holds_hashes if row[column]])


def hashed_files(hashes: Sequence[str], **where: str) -> Files:
    require(all(re.fullmatch("[0-9a-f]{64}", one) for one in hashes), "it names a file by something that is no hash")
    return {hashed_path(one): key_of(one, **where) for one in hashes}


def hashed_path(sha256: str) -> str:
    """An import takes such a file only if it has that hash."""
    return f"files/{sha256}"


def require(condition: object, fault: str) -> None:
    if not condition:
        raise ValueError(fault)

"""Writing an export."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator

from django.contrib.auth import get_user_model
from django.utils import timezone

import datajoust
from datajoust.arrays import blocks
from datajoust_challenges.archives.moving.manifest import FORMAT, MANIFEST, PEOPLE, Manifest, fields_of, rows_path
from datajoust_challenges.archives.moving.tables import tables
from datajoust_challenges.archives.zips import ZipWriter
from datajoust_challenges.base.snapshots import as_text, snapshot
from datajoust_challenges.base.tables import Files, Row, Table
from datajoust_challenges.hosting.models import Challenge


def write_export(archive: ZipWriter, challenge: Challenge, site: str) -> None:
    files: Files = {}
    people: set[int] = set()
    counts = Counter[str]()

    def write(name: str, rows: Iterable[Row]) -> None:
        def line(row: Row) -> bytes:
            counts[name] += 1
            return json.dumps(row, default=as_text, separators=(",", ":")).encode() + b"\n"

        archive.add_parts(rows_path(name), map(line, rows))

    def rows_of(table: Table) -> Iterator[Row]:
        fields = fields_of(table)
        of_people = [column for column, field in fields.items() if field.related_model is get_user_model()]
        found = table.model._base_manager.filter(**{table.path_to_challenge: challenge.pk}).order_by("pk")
        for row in found.values(*fields).iterator(100):
            files.update(table.outgoing(row))
            people.update(filter(None, (row[column] for column in of_people)))
            yield row

    with snapshot():
        now = timezone.now()
        for table in tables():
            write(table.name, rows_of(table))
        write(PEOPLE, _usernames(sorted(people)))
    # A file that is erased from now on fails this attempt, and the next one starts from the rows again.
    for path, name in sorted(files.items()):
        archive.add_stored(path, name)
    about = {"made_by": datajoust.__version__, "made_at": now, "name": challenge.name, "site": site}
    archive.add(MANIFEST, Manifest(format=FORMAT, rows=counts, **about).model_dump_json(indent=1))


def _usernames(ids: list[int]) -> Iterator[Row]:
    for part in blocks(len(ids), 900):  # SQLite limits the values in one query.
        yield from map(dict, get_user_model().objects.filter(pk__in=ids[part]).order_by("pk").values("id", "username"))

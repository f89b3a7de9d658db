"""Every table as JSON lines, through the models that the migrations describe.

Those have no methods, signals or automatic times, and fit the database even when the code is newer.
"""

import json
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import IO, Any, cast

from django.conf import settings
from django.core.management.color import no_style
from django.db import DataError, connection, models, transaction
from django.db.migrations.executor import MigrationExecutor

from datajoust import Refused
from datajoust_challenges.base import snapshots

Migration = tuple[str, str]
Table = type[models.Model]
_BATCH = 500
_PATIENCE_SECONDS = 600
# A site that nobody has used yet may have rows in these.
_INCIDENTAL = {"auth.permission", "contenttypes.contenttype", "jobs.worker", "sessions.session"}


def applied_migrations() -> list[Migration]:
    return sorted(MigrationExecutor(connection).loader.applied_migrations)


def tables_at(migrations: Collection[Migration]) -> dict[str, Table]:
    loader = MigrationExecutor(connection).loader
    if unknown := [".".join(one) for one in migrations if one not in loader.graph.nodes]:
        raise Refused(f"This data is from a newer Datajoust, with the migration {unknown[0]}. Install that version.")
    found = loader.project_state(list(migrations)).apps.get_models(include_auto_created=True)
    return {table._meta.label_lower: table for table in found if table._meta.managed and not table._meta.proxy}


def columns(table: Table) -> list[str]:
    return [field.attname for field in table._meta.local_concrete_fields]


def _wait_for_earlier_writers() -> None:
    """One of them may have deleted a file before the backup began, and not yet the row that names it."""
    if connection.vendor == "sqlite":
        with transaction.atomic():  # which waits for the one write lock
            return
    writing = (
        "SELECT backend_xid::text FROM pg_stat_activity WHERE datname = current_database() AND backend_xid IS NOT NULL"
    )
    deadline = time.monotonic() + _PATIENCE_SECONDS
    with connection.cursor() as cursor:
        earlier = set(cursor.execute(writing).fetchall())
        while earlier := earlier.intersection(cursor.execute(writing).fetchall()):
            if time.monotonic() > deadline:
                raise Refused(f"A transaction has been open for {_PATIENCE_SECONDS} seconds. End it, and try again.")
            time.sleep(0.1)


@contextmanager
def snapshot() -> Iterator[None]:
    """All reads within see one moment, and hold up no writer."""
    _wait_for_earlier_writers()
    with snapshots.snapshot():
        yield


def dump(table: Table, file: IO[str]) -> int:
    count = 0
    for row in models.QuerySet(table).order_by("pk").values_list(*columns(table)).iterator(_BATCH):
        file.write(json.dumps(row, default=snapshots.as_text, separators=(",", ":")) + "\n")
        count += 1
    return count


def _for_database(field: "models.Field[Any, Any]", value: object) -> object:
    if value is None and not field.null:  # JSON's own null
        return field.get_db_prep_value(None, connection)
    return field.get_db_prep_save(field.to_python(value), connection)


def load(table: Table, names: list[str], file: IO[str]) -> None:
    by_name = {field.attname: field for field in table._meta.local_concrete_fields}
    fields, quoted = [by_name[name] for name in names], connection.ops.quote_name
    into = f"{quoted(table._meta.db_table)} ({', '.join(quoted(str(field.column)) for field in fields)})"
    with connection.cursor() as cursor:
        while lines := list(islice(file, _BATCH)):
            rows = [[_for_database(*pair) for pair in zip(fields, json.loads(line), strict=True)] for line in lines]
            try:
                cursor.executemany(f"INSERT INTO {into} VALUES ({', '.join(['%s'] * len(fields))})", rows)  # type: ignore[arg-type]
            except DataError as error:
                raise Refused(f"This database cannot hold a row of {table._meta.label_lower}: {error}") from None


def table_in_use() -> str | None:
    tables = tables_at(applied_migrations())
    return next((name for name in sorted(tables.keys() - _INCIDENTAL) if models.QuerySet(tables[name]).exists()), None)


def rebuild_at(migrations: list[Migration]) -> None:
    """Give a database that is not in use the tables of these migrations."""
    if (applied := applied_migrations()) and not set(applied) <= set(migrations):
        names = {table._meta.db_table for table in tables_at(applied).values()}
        names |= {"django_migrations", cast(dict[str, str], settings.CACHES["default"])["LOCATION"]}
        with connection.schema_editor() as editor:
            for name in names.intersection(connection.introspection.table_names()):
                editor.execute(editor.sql_delete_table % {"table": editor.quote_name(name)})
    executor = MigrationExecutor(connection)
    graph, done = executor.loader.graph, executor.loader.applied_migrations
    order = dict.fromkeys(step for target in migrations for step in graph.forwards_plan(target))
    executor.migrate(migrations, plan=[(graph.nodes[step], False) for step in order if step not in done])


@contextmanager
def replacing(tables: Collection[Table]) -> Iterator[None]:
    """One transaction, in which references are checked at the end. New rows are then numbered after those loaded."""
    with transaction.atomic(), connection.cursor() as cursor:
        for table in tables:
            cursor.execute(f"DELETE FROM {connection.ops.quote_name(table._meta.db_table)}")
        yield
        for statement in connection.ops.sequence_reset_sql(no_style(), list(tables)):
            cursor.execute(statement)

"""A new site skips the migrations, and must end up as one that ran them."""

import os
import sqlite3
import subprocess
from contextlib import closing

import pytest
from django.db import connection

from tests.support.deployments import DATAJOUST


def described(path):
    """Columns by name, since their order differs. Indexes by what they do, since their names may."""
    with closing(sqlite3.connect(path)) as database:

        def rows(query, *values):
            return database.execute(query, values).fetchall()

        def index(name, is_unique):
            [(sql,)] = rows("SELECT sql FROM sqlite_master WHERE name = ?", name) or [(None,)]
            columns = rows("SELECT name, desc FROM pragma_index_xinfo(?) WHERE key", name)
            return repr((columns, is_unique, (sql or "").partition(" WHERE ")[2]))

        return {
            table: {
                "columns": set(rows('SELECT name, type, "notnull", dflt_value, pk FROM pragma_table_info(?)', table)),
                "keys": set(rows('SELECT "table", "from", "to" FROM pragma_foreign_key_list(?)', table)),
                "indexes": {index(*one) for one in rows('SELECT name, "unique" FROM pragma_index_list(?)', table)},
                "checks": sql.count("CHECK"),
                "rows": rows(f'SELECT count(*) FROM "{table}"'),
            }
            for table, sql in rows("SELECT name, sql FROM sqlite_master WHERE type = 'table'")
            if table != "sqlite_sequence"
        }


@pytest.mark.skipif(connection.vendor != "sqlite", reason="only SQLite skips the migrations")
@pytest.mark.django_db
def test_the_tables_and_rows_are_those_that_the_migrations_make(tmp_path):
    subprocess.run([*DATAJOUST, "migrate"], env=os.environ | {"DATAJOUST_HOME": str(tmp_path)}, check=True)
    assert described(tmp_path / "datajoust.sqlite3") == described(connection.settings_dict["NAME"])

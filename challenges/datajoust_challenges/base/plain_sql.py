"""For the few lookups that every page or upload makes. Use the ORM for all else.

The ORM takes twice as long to write such a query as the database and its driver take to answer it. Values go in as
parameters, and should be numbers or text, which SQLite and PostgreSQL store alike.
"""

from typing import Any, TypeVar

from django.db import connection
from django.db.models import Model

ModelT = TypeVar("ModelT", bound=Model)


def rows_where(model: type[ModelT], condition: str, *values: int | str | None) -> list[ModelT]:
    return list(model._default_manager.raw(f"SELECT * FROM {model._meta.db_table} WHERE {condition}", values))


def row_where(model: type[ModelT], condition: str, *values: int | str | None) -> ModelT | None:
    """The first of them."""
    return next(iter(rows_where(model, f"{condition} LIMIT 1", *values)), None)


def answer_to(query: str, *values: int | str | None) -> list[tuple[Any, ...]]:
    with connection.cursor() as cursor:
        cursor.execute(query, values)
        return list(cursor.fetchall())

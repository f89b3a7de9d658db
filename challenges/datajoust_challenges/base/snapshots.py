"""Reading many tables as of one moment, and writing their values as text."""

import base64
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, time, timedelta

from django.db import connection, transaction
from django.utils.duration import duration_iso_string


@contextmanager
def snapshot() -> Iterator[None]:
    """All reads within see one moment, and hold up no writer. Inside a transaction, they see what that does."""
    if connection.in_atomic_block:
        yield
        return
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("BEGIN DEFERRED")  # Django's own transactions take the write lock.
            try:
                yield
            finally:
                cursor.execute("ROLLBACK")
        else:
            with transaction.atomic():
                cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
                yield


def as_text(value: object) -> str:
    """In a form that its field's `to_python` reads. Django's encoder would drop microseconds."""
    match value:
        case bytes() | memoryview():
            return base64.b64encode(value).decode()
        case date() | time():
            return value.isoformat()
        case timedelta():
            return duration_iso_string(value)
    return str(value)

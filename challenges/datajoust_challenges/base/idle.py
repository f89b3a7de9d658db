"""Having PostgreSQL end a transaction that falls silent, so that a frozen process does not keep its locks."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from typing import Any


@dataclass(frozen=True)
class IdleLimit:
    """An execute wrapper. It limits each transaction, since a pooler hands a session's setting to its next client."""

    length: timedelta

    def __call__(self, execute: Callable[..., Any], sql: str, values: Any, many: bool, context: dict[str, Any]) -> Any:
        connection = context["connection"]
        is_atomic = connection.vendor == "postgresql" and connection.in_atomic_block
        if is_atomic and connection.connection.info.transaction_status.name == "IDLE":  # It is about to begin.
            milliseconds = self.length // timedelta(milliseconds=1)
            with connection.wrap_database_errors:
                connection.connection.execute(f"SET LOCAL idle_in_transaction_session_timeout = {milliseconds}")
        return execute(sql, values, many, context)

import gc
import os

import pyarrow
from celery import current_app
from django.core.wsgi import get_wsgi_application
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.signals import connection_created
from django.template.loader import get_template
from django.urls import get_resolver, reverse

_IDLE_TIMEOUT, _IDLE_SECONDS = "idle_in_transaction_session_timeout", 120


def _limit_idle_transactions(connection: BaseDatabaseWrapper, **signal: object) -> None:
    """So that a web process which freezes inside a transaction does not keep its locks. An operator's limit stands."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            values = [_IDLE_TIMEOUT, f"{_IDLE_SECONDS}s", _IDLE_TIMEOUT]
            cursor.execute("SELECT set_config(%s, %s, false) WHERE current_setting(%s) = '0'", values)


def _warm_up() -> None:
    """Before the server forks, and not in each process while its first requests wait. It must open no connection."""
    get_resolver().check()  # which imports every view
    reverse("home")
    get_template("base.html")
    current_app.connection_for_write().get_transport_cls()
    pyarrow.array([])  # The first array imports pandas, where that is installed.


os.environ.setdefault("DJANGO_SETTINGS_MODULE", "datajoust_platform.settings")
application = get_wsgi_application()
connection_created.connect(_limit_idle_transactions)
_warm_up()
gc.freeze()  # Or each full collection would walk all of that again, with every request waiting.

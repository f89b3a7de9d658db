import gc
import os
from datetime import timedelta
from importlib import import_module

import pyarrow
from celery import current_app
from django.core.wsgi import get_wsgi_application
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.signals import connection_created
from django.template.loader import get_template
from django.urls import get_resolver, reverse

from datajoust_challenges.base.idle import IdleLimit

_IDLE_LIMIT = IdleLimit(timedelta(minutes=2))


def _limit_idle_transactions(connection: BaseDatabaseWrapper, **signal: object) -> None:
    if _IDLE_LIMIT not in connection.execute_wrappers:
        connection.execute_wrappers.insert(0, _IDLE_LIMIT)  # Others are taken off the end.


def _warm_up() -> None:
    """Before the server forks, and not in each process while its first requests wait. It must open no connection."""
    get_resolver().check()  # which imports every view
    reverse("home")
    of_boards = (f"leaderboards/{name}.html" for name in ("base", "board", "_live", "_table", "_heading", "_rows"))
    for name in ("base.html", "hosting/challenge.html", *of_boards):
        get_template(name)
    current_app.connection_for_write().get_transport_cls()
    import_module("numpy.ma")  # which the first quantile would
    pyarrow.array([])  # The first array imports pandas, where a plug-in may need that.


os.environ.setdefault("DJANGO_SETTINGS_MODULE", "datajoust_platform.settings")
application = get_wsgi_application()
connection_created.connect(_limit_idle_transactions)
_warm_up()
gc.freeze()  # Or each full collection would walk all of that again, with every request waiting.

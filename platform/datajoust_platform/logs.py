"""Log lines that say which request, job and submission they are about, as text or as JSON."""

import json
import logging
import time
import uuid
from collections.abc import Mapping
from contextlib import suppress
from contextvars import ContextVar
from datetime import UTC, datetime
from types import MappingProxyType
from typing import Any

from celery.signals import setup_logging, task_postrun, task_prerun
from django.apps import apps
from django.db import Error, transaction
from django.db.models.signals import post_init, post_save
from django.http import HttpRequest, HttpResponse
from django.urls import is_valid_path

logger = logging.getLogger(__name__)
_about: ContextVar[Mapping[str, object]] = ContextVar("about", default=MappingProxyType({}))
_EVALUATE, _EVALUATION = "datajoust.evaluate", "submissions.Evaluation"


def _evaluation(number: object, *names: str) -> Mapping[str, object]:
    with suppress(Error):  # A line with less in it is still worth writing.
        return apps.get_model(_EVALUATION).objects.filter(pk=number).values(*names).first() or {}
    return {}


def _fields(record: logging.LogRecord) -> dict[str, object]:
    # Django logs a failed request after the middleware has returned, and so passes the request.
    of_request = getattr(getattr(record, "request", None), "logged_as", {})
    fields = {**of_request, **_about.get(), **getattr(record, "fields", {})}
    match record.args:  # as the sweeper names a job
        case ("Evaluation", int(number), *_) if "submission" not in fields:
            may_ask = not record.exc_info  # which may well be the database's
            fields |= {"evaluation": number, **(_evaluation(number, "submission") if may_ask else {})}
    return fields


def _without_key(record: logging.LogRecord, text: str) -> str:
    """Django names the path of a request that failed, which may hold the key that resets a password."""
    path = getattr(getattr(record, "request", None), "path_info", None)
    match = is_valid_path(path) if path else None
    return text.replace(f"{key}/", "KEY/") if match and (key := match.kwargs.get("key")) else text


class TextFormatter(logging.Formatter):
    def __init__(self) -> None:
        super().__init__("{asctime} {levelname} {name}: {message}", style="{")

    def formatMessage(self, record: logging.LogRecord) -> str:
        line = _without_key(record, super().formatMessage(record))
        return line + "".join(f" {name}={value}" for name, value in _fields(record).items())


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        at = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        message = _without_key(record, record.getMessage())
        line = {"time": at, "level": record.levelname, "logger": record.name, "message": message}
        trace = {"traceback": self.formatException(record.exc_info)} if record.exc_info else {}
        return json.dumps(line | _fields(record) | trace, default=str)


class RequestLog:
    """It names the route and not the path, which may hold a key that resets a password."""

    def __init__(self, view: Any) -> None:
        self._view = view

    def __call__(self, request: HttpRequest) -> HttpResponse:
        started, outer = time.monotonic(), _about.set({"request": uuid.uuid4().hex[:12]})
        try:
            response: HttpResponse = self._view(request)
            route = request.resolver_match.view_name if request.resolver_match else None
            took = {"status": response.status_code, "seconds": round(time.monotonic() - started, 3)}
            logger.info("Answered", extra={"fields": {"method": request.method, "route": route, **took}})
            return response
        finally:
            vars(request)["logged_as"] = _about.get()
            _about.reset(outer)

    def process_view(self, request: HttpRequest, view: object, arguments: object, named: Mapping[str, Any]) -> None:
        if (number := str(named.get("submission_id", ""))).isdecimal() and len(number) < 20:
            _about.set({**_about.get(), "submission": int(number)})


def _received(instance: Any, created: bool, **_: object) -> None:
    if created:
        if "request" in _about.get():
            _about.set({**_about.get(), "submission": instance.pk})
        fields = {"submission": instance.pk, "team": instance.team_id, "bytes": instance.size}
        transaction.on_commit(lambda: logger.info("Stored a submission", extra={"fields": fields}))


def _begin_task(task: Any, **_: object) -> None:
    _about.set({"task": task.name.removeprefix("datajoust.")})
    if task.name == _EVALUATE:
        post_init.connect(_loaded, _EVALUATION)


def _loaded(instance: Any, **_: object) -> None:
    """Teams take turns, so a message does not say which evaluation is scored. It is the first that the task loads."""
    post_init.disconnect(_loaded, _EVALUATION)
    _about.set({**_about.get(), "evaluation": instance.pk, "submission": instance.submission_id})
    logger.info("Began an evaluation", extra={"fields": {"attempt": instance.attempts}})


def _end_task(**_: object) -> None:
    post_init.disconnect(_loaded, _EVALUATION)
    if "evaluation" in _about.get() and logger.isEnabledFor(logging.INFO):
        logger.info("Left an evaluation", extra={"fields": _evaluation(_about.get()["evaluation"], "state")})
    _about.set({})


def _keep_our_configuration(**_: object) -> None:
    """Celery would otherwise set a level of its own."""


def follow_submissions() -> None:
    setup_logging.connect(_keep_our_configuration)
    post_save.connect(_received, "submissions.Submission")
    task_prerun.connect(_begin_task)
    task_postrun.connect(_end_task)

"""What `datajoust demo`, `serve` and `worker` do."""

import http.client
import os
import re
import socket
from ipaddress import ip_address

import django
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.db import OperationalError, connections
from filelock import FileLock

from datajoust import Refused
from datajoust_platform.commands import DEFAULT_QUEUES
from datajoust_platform.demo.generator import offer_local_generator
from datajoust_platform.storage import ensure_bucket

_EVERY_ADDRESS = {"0.0.0.0": "127.0.0.1", "::": "::1"}


def run_site(host: str, port: int, *, with_worker: bool, with_demo: bool) -> None:
    with _listen(host, port) as listener:
        if with_demo:
            offer_local_generator()
        _set_up_django()
        from datajoust_platform.demo.installing import install_demo
        from datajoust_platform.server import services

        with FileLock(settings.HOME / "start.lock"):
            _prepare_stores()
            details = install_demo() if with_demo else []
        connections.close_all()
        if not settings.SITE_URL and not ip_address(listener.getsockname()[0]).is_loopback:
            details.append("Only 127.0.0.1 and localhost are served until DATAJOUST_SITE_URL names the site's address.")
        host, port = _EVERY_ADDRESS.get(host, host), listener.getsockname()[1]
        with services.supervised(
            [services.web_server(listener)], _queue_names(DEFAULT_QUEUES) if with_worker else []
        ) as supervisor:
            supervisor.run_until(lambda: _is_healthy(host, port), interval=0.05)
            if not supervisor.stopping:
                address = settings.SITE_URL or f"http://{f'[{host}]' if ':' in host else host}:{port}"
                lines = [*details, f"Data is kept in {settings.HOME}. Press Ctrl-C to stop."]
                print(f"Datajoust is running at {address}/", *lines, sep="\n", flush=True)
            supervisor.run_until(lambda: False, interval=0.25)


def run_worker(queues: str) -> None:
    _set_up_django()
    from datajoust_challenges.containers.running import engine_answers
    from datajoust_platform.server import services

    with services.supervised([], names := _queue_names(queues)) as supervisor:
        if any(map(services.is_for_containers, names)) and not engine_answers():
            print("No Docker engine answers, so containers are not run until one does.")
        print(f"The worker serves: {', '.join(names)}. Press Ctrl-C to stop.", flush=True)
        supervisor.run_until(lambda: False, interval=0.25)


def _queue_names(text: str) -> list[str]:
    from datajoust_challenges.jobs import policy

    generating = [policy.generation_queue(name) for name in settings.GENERATORS]
    names = [
        name
        for word in re.findall(r"[^\s,]+", text.lower())
        for name in (generating if word == policy.GENERATION else [word])
    ]
    if unknown := [name for name in names if "." in name and name not in generating]:
        raise Refused(f"The queue {unknown[0]} is for no generator in DATAJOUST_GENERATORS.")
    if not names:
        raise Refused(f"There is no queue to serve. Set DATAJOUST_GENERATORS, or name others, as in {DEFAULT_QUEUES}.")
    return list(dict.fromkeys(names))


def open_site() -> None:
    """For a command that works on the database, whether or not the site is running."""
    _set_up_django()
    with FileLock(settings.HOME / "start.lock"):
        _prepare_stores()


def _set_up_django() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "datajoust_platform.settings"
    try:
        django.setup()
    except ImproperlyConfigured as error:
        raise Refused(str(error)) from None


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        raise Refused(f"Cannot listen on {host}, port {port}: {reason}. Choose another with --port.") from None


def _prepare_stores() -> None:
    try:
        call_command("migrate", interactive=False, verbosity=0)
    except OperationalError as error:
        raise Refused(f"Cannot use the database: {error}") from None
    if settings.S3_BUCKET:
        from botocore.exceptions import BotoCoreError, ClientError

        try:
            ensure_bucket(default_storage)
        except (BotoCoreError, ClientError) as error:
            raise Refused(f"Cannot use the S3 bucket {settings.S3_BUCKET}: {error}") from None


def _is_healthy(host: str, port: int) -> bool:
    connection = http.client.HTTPConnection(host, port, timeout=1)
    try:
        connection.request("GET", "/healthz", headers={"Host": "localhost"})
        return connection.getresponse().status == 200
    except (OSError, http.client.HTTPException):
        return False
    finally:
        connection.close()

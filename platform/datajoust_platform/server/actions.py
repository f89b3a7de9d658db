"""What the server's commands do. Each begins with valid settings, and most with a migrated database and a bucket."""

import os
import socket
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection, HTTPException
from ipaddress import ip_address
from pathlib import Path

import django
from django.conf import settings
from django.core.checks import run_checks
from django.core.exceptions import ImproperlyConfigured
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.db import OperationalError, connection, connections
from filelock import FileLock

from datajoust import Refused
from datajoust_platform.backups.hold import clear_up
from datajoust_platform.checks import TAG
from datajoust_platform.demo.generator import offer_local_generator
from datajoust_platform.storage import ensure_bucket

_EVERY_ADDRESS = {"0.0.0.0": "127.0.0.1", "::": "::1"}
_TRY_START_LOCK = f"SELECT pg_try_advisory_xact_lock({int.from_bytes(b'datajous')})"


def set_up_django() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "datajoust_platform.settings"
    try:
        django.setup()
    except ImproperlyConfigured as error:
        raise Refused(str(error)) from None
    for doubt in run_checks(tags=[TAG]):
        print(f"Warning: {doubt.msg} {doubt.hint}", file=sys.stderr)


@contextmanager
def _naming_what_fails() -> Iterator[None]:
    store_errors: tuple[type[Exception], ...] = ()
    if settings.S3_BUCKET:
        from botocore.exceptions import BotoCoreError, ClientError

        store_errors = (BotoCoreError, ClientError)
    try:
        yield
    except OperationalError as error:
        raise Refused(f"Cannot use the database: {error}") from None
    except store_errors as error:
        hint = "Check DATAJOUST_S3_ENDPOINT_URL, AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."
        raise Refused(f"Cannot use the S3 bucket {settings.S3_BUCKET}: {error}\n{hint}") from None


@contextmanager
def _alone() -> Iterator[None]:
    """Of the commands that start at once, on any machines, one prepares the site while the others wait."""
    with _naming_what_fails(), FileLock(settings.HOME / "start.lock"):
        if connection.vendor != "postgresql":
            yield
            return
        with closing(connections.create_connection("default")) as holder:
            # The lock is a transaction's. A pooler would hand a session's to its next client, who never frees it.
            holder.set_autocommit(False)
            with holder.cursor() as cursor:
                while cursor.execute(_TRY_START_LOCK).fetchone() != (True,):
                    holder.rollback()  # Those who wait must leave the pooler's connections to the one who works.
                    time.sleep(0.2)
                cursor.execute("SET LOCAL idle_in_transaction_session_timeout = 0")
            try:
                yield
            finally:
                holder.rollback()


def _prepare_bucket() -> None:
    if settings.S3_BUCKET:
        ensure_bucket(default_storage)


def _prepare_stores(*, migrate: bool = True) -> None:
    from datajoust_platform.server.new_database import create_tables_if_new

    if migrate:
        create_tables_if_new()
    try:
        call_command("migrate", interactive=False, verbosity=0, check_unapplied=not migrate)
    except SystemExit:
        raise Refused("The database is behind this version of Datajoust. Run `datajoust migrate` first.") from None
    _prepare_bucket()
    clear_up()


def run_site(host: str, port: int, *, queues: str, with_demo: bool, migrate: bool = True) -> None:
    with _listen(host, port) as listener:
        if with_demo:
            offer_local_generator()
        set_up_django()
        from datajoust_platform.demo.services import Demo
        from datajoust_platform.server import services

        with _alone():
            _prepare_stores(migrate=migrate)
        details = []
        if not settings.SITE_URL and not ip_address(listener.getsockname()[0]).is_loopback:
            details.append("Only 127.0.0.1 and localhost are served until DATAJOUST_SITE_URL names the site's address.")
        host, port = _EVERY_ADDRESS.get(host, host), listener.getsockname()[1]
        served = services.queue_names(queues) if queues else []
        with services.supervised([services.web_server(listener)], served, first_alone=with_demo) as supervisor:
            demo = Demo() if with_demo else None
            if demo:  # while the web server starts
                with _alone():
                    details = [*demo.add_accounts(), *details]
            supervisor.run_until(lambda: _is_healthy(host, port), interval=0.05)
            supervisor.first_alone = False
            if not supervisor.stopping:
                address = settings.SITE_URL or f"http://{f'[{host}]' if ':' in host else host}:{port}"
                lines = [*details, f"Data is kept in {settings.HOME}. Press Ctrl-C to stop."]
                print(f"Datajoust is running at {address}/", *lines, sep="\n", flush=True)
            if demo:  # One at a time, so that Ctrl-C and other commands get their turn.
                supervisor.run_until(_alone()(demo.add_next_challenge), interval=0.05)
            connections.close_all()
            supervisor.run_until()


def run_worker(queues: str, heartbeat: Path | None = None) -> None:
    set_up_django()
    from datajoust.sandbox.engine import engine_answers
    from datajoust_platform.server import services

    with services.supervised([], names := services.queue_names(queues), heartbeat) as supervisor:
        if any(map(services.is_for_containers, names)) and not engine_answers():
            print("No Docker engine answers, so containers are not run until one does.")
        print(f"The worker serves: {', '.join(names)}. Press Ctrl-C to stop.", flush=True)
        supervisor.run_until()


def open_site() -> None:
    """For a command that works on the database, whether or not the site is running."""
    set_up_django()
    with _alone():
        _prepare_stores()


def back_up(folder: Path) -> None:
    """It migrates nothing, so that a newer version can take the backup before an upgrade."""
    set_up_django()
    from datajoust_platform.backups import folders

    with _naming_what_fails():
        manifest = folders.back_up(folder)
    print(f"Backed up {manifest}, to {folder}. It holds hidden data and the secret key.")
    if manifest.lacks_files:
        raise Refused(
            "The site has submissions, but its store has no file. Check DATAJOUST_HOME and DATAJOUST_S3_BUCKET."
        )
    if manifest.damaged:
        raise Refused(f"These files were already damaged in the site's store: {', '.join(manifest.damaged)}.")


def restore(folder: Path, *, with_new_key: bool) -> None:
    set_up_django()
    from datajoust_challenges.jobs.models import Worker
    from datajoust_challenges.jobs.workers import report_stopped
    from datajoust_platform.backups import folders

    manifest = folders.verified(folder)
    with _alone():
        _prepare_bucket()
        folders.restore(folder, manifest, with_new_key=with_new_key)
        _prepare_stores()
        for name in list(Worker.objects.values_list("name", flat=True)):  # Their jobs are queued again at no cost.
            report_stopped(name)
    print(f"Restored {manifest}.")


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        raise Refused(f"Cannot listen on {host}, port {port}: {reason}. Choose another with --port.") from None


def _is_healthy(host: str, port: int) -> bool:
    with suppress(OSError, HTTPException), closing(HTTPConnection(host, port, timeout=1)) as site:
        site.request("GET", "/healthz", headers={"Host": "localhost"})
        return site.getresponse().status == 200
    return False

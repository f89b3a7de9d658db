"""Fixtures for tests that use the database."""

import hashlib
import io
import itertools
import os
import re
import shutil
from datetime import timedelta
from pathlib import Path

import django
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.urls import reverse
from django.utils import timezone
from filelock import FileLock

from datajoust.data.archives import pack
from datajoust.data.submission import Submission
from datajoust_challenges.base.rules import NeedsConfirmation
from datajoust_challenges.hosting.signals import note_change
from tests.support import editing, id_list, require, selection_folder


@pytest.fixture(scope="session")
def django_db_setup(kept_folder, django_test_environment, django_db_blocker, django_db_modify_db_settings):
    """Migrating takes as long as a hundred tests, so SQLite's file is kept between runs until a migration changes."""
    from django.db import connection

    with django_db_blocker.unblock():
        if connection.vendor != "sqlite":
            connection.creation.create_test_db(verbosity=0, serialize=False)
            return
        kept = kept_folder / f"{_hash_of_migrations()}.sqlite3"
        connection.close()
        connection.settings_dict["NAME"] = own = connection.settings_dict["TEST"]["NAME"]
        with FileLock(kept.with_suffix(".lock")):
            if kept.exists():
                shutil.copy(kept, own)
            else:
                connection.creation.create_test_db(verbosity=0, autoclobber=True, serialize=False)
                connection.close()
                shutil.copy(own, kept.with_suffix(".partial")).replace(kept)


def _hash_of_migrations():
    from django.apps import apps

    files = (path for app in apps.get_app_configs() for path in sorted(Path(app.path).glob("migrations/*.py")))
    return hashlib.sha256(b"".join([django.__version__.encode(), *map(Path.read_bytes, files)])).hexdigest()[:16]


@pytest.fixture
def s3_url():
    require(os.environ.get("TEST_S3_URL"), "S3; start it with .ci/services")
    return os.environ["TEST_S3_URL"]


@pytest.fixture
def sent(monkeypatch):
    """The messages that would have woken a worker. Tests deliver, drop or double them."""
    from datajoust_worker.app import app

    messages = []
    monkeypatch.setattr(app, "send_task", lambda name, args, **options: messages.append((name, *args)))
    return messages


@pytest.fixture
def folder(tmp_path):
    with editing(folder := selection_folder(tmp_path / "pets")) as document:
        document["rounds"][0]["quota"] = "none"
    return folder


@pytest.fixture
def board(db, folder, sent):
    """A published challenge's one board. Its baselines are requested but have not run."""
    from datajoust_challenges.hosting.folders import publish_folder

    return publish_folder(folder).challenge.current_round().boards.get()


@pytest.fixture
def person(django_user_model):
    return lambda name: django_user_model.objects.get_or_create(username=name)[0]


@pytest.fixture
def challenge(board):
    return board.round.challenge


@pytest.fixture
def olga(challenge, person):
    """The challenge's organizer."""
    from datajoust_challenges.hosting.services import set_organizer_role

    challenge.organizers.add(person("olga"))
    set_organizer_role(person("olga"))
    return person("olga")


@pytest.fixture
def console(challenge, olga):
    """Open or, given data, send one of the console's pages as its organizer."""
    (client := Client()).force_login(olga)

    def visit(route, *arguments, query=None, **data):
        address = reverse(route, args=[challenge.name, *arguments])
        return client.post(address, data, follow=True) if data else client.get(address, query)

    visit.client = client
    return visit


@pytest.fixture
def with_mail(settings, person):
    """Gives a person a verified address, on a site that sends mail."""
    from allauth.account.models import EmailAddress

    settings.MAIL_IS_CONFIGURED, settings.SITE_URL = True, "https://joust.example"
    return lambda name, domain="example.org", verified=True: (
        EmailAddress.objects.create(
            user=person(name), email=f"{name}@{domain}", verified=verified, primary=verified
        ).user
    )


@pytest.fixture
def team_up(challenge, person):
    from datajoust_challenges.teams import members

    def join(inviter, invitee):
        members.invite(person(inviter), challenge, person(invitee))
        members.accept(person(invitee), challenge, person(invitee).invitations.latest("pk").pk)
        return person(invitee).memberships.get().team

    return join


@pytest.fixture
def submit(board, person):
    """Submit pool rows as someone, and return the evaluation."""
    from datajoust_challenges.hosting.models import Board

    counter = itertools.count()

    def send(name, rows=range(12), *, score=False, repeat=False, on=None, **options):
        # Blank lines make each upload's bytes new, unless a test wants a repeat.
        upload = Submission("entry.csv", id_list(rows) + b"\n" * (0 if repeat else next(counter)))
        target = Board.objects.get(pk=(on or board).pk)
        evaluation = send_upload(person(name), target, upload, **options).evaluations.get(is_current=True)
        return worked(evaluation) if score else evaluation

    return send


def send_upload(person, board, upload, received_at=None):
    """As the page and the API do, with a submission of the scorer's."""
    from datajoust_challenges.submissions.services import intake
    from datajoust_challenges.submissions.sources import source_of
    from datajoust_challenges.submissions.uploads import About

    incoming = source_of(board.version).take(upload.name, io.BytesIO(upload.content))
    return intake.receive(person, board, incoming, About(), received_at or timezone.now()).submission


def worked(job):
    """Deliver the job's message to a worker in this process."""
    from datajoust_worker import tasks

    tasks.work_on(type(job), job.pk)
    job.refresh_from_db()
    return job


def ago(**length):
    return timezone.now() - timedelta(**length)


def change(row, **fields):
    type(row).objects.filter(pk=row.pk).update(**fields)
    row.refresh_from_db()
    return row


def set_scores(evaluation, **values):

    for split, value in values.items():
        evaluation.scores.filter(split=split).update(value=value)
    note_change([evaluation.submission.board], evaluation.submission.team_id)
    return evaluation


def zipped(folder, top="challenge"):
    files = {f"{top}/{path.relative_to(folder)}": path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    return SimpleUploadedFile("challenge.zip", pack(files))


def confirmation_in(page):
    return re.search(r'name="confirmed" value="(\w+)"', page.text)[1]


def confirming(service, *arguments, **options):
    """Call it, and go ahead despite any warning."""
    try:
        return service(*arguments, confirmed="", **options)
    except NeedsConfirmation as asked:
        return service(*arguments, confirmed=asked.token, **options)

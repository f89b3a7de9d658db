"""Fixtures for tests that use the database."""

from datetime import timedelta

import pytest
from django.utils import timezone

from datajoust.submission import Submission
from tests.support import id_list, selection_folder


@pytest.fixture
def sent(monkeypatch):
    """The messages that would have woken a worker. Tests deliver, drop or double them."""
    from datajoust_worker.app import app

    messages = []
    monkeypatch.setattr(app, "send_task", lambda name, args, **options: messages.append((name, *args)))
    return messages


@pytest.fixture
def folder(tmp_path):
    return selection_folder(tmp_path / "pets")


@pytest.fixture
def board(db, folder, sent):
    """A published challenge's one board. Its baselines are requested but have not run."""
    from datajoust_challenges.hosting.publishing import publish_folder

    return publish_folder(folder).challenge.current_round().boards.get()


@pytest.fixture
def person(django_user_model):
    return lambda name: django_user_model.objects.get_or_create(username=name)[0]


@pytest.fixture
def submit(board, person):
    """Submit pool rows as someone, and return the evaluation."""
    from datajoust_challenges.submissions import intake

    def send(name, rows=range(12), *, score=False, **options):
        evaluation = intake.submit(
            person(name), board, Submission("entry.csv", id_list(rows)), **options
        ).evaluations.get()
        return worked(evaluation) if score else evaluation

    return send


def worked(job):
    """Deliver the job's message to a worker in this process."""
    from datajoust_worker import tasks

    tasks.app.tasks[job.task_name](job.pk)
    job.refresh_from_db()
    return job


def ago(**length):
    return timezone.now() - timedelta(**length)


def change(row, **fields):
    type(row).objects.filter(pk=row.pk).update(**fields)
    row.refresh_from_db()
    return row

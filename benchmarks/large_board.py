"""Fills a site's one board. It runs in the site's shell, of any revision."""

from datetime import timedelta
from typing import Any

import numpy as np
from django.db import connection, transaction
from django.utils import timezone

from datajoust_challenges.hosting.models import Board
from datajoust_challenges.submissions.models import Evaluation, Resamples, Score, Submission
from datajoust_challenges.teams.models import Team

EACH = 20  # submissions of a team
_APART = 10**6  # the ids of a row and of its next copy


def _copy(model: Any, first_id: int, **changed: str) -> None:
    """Every row from that one on, for each further submission. Django would take minutes to write them."""
    names = [field.column for field in model._meta.concrete_fields]
    table, changed = model._meta.db_table, {"id": "id + {0}", **changed}
    columns, values = (", ".join(changes.get(name, f'"{name}"') for name in names) for changes in ({}, changed))
    with connection.cursor() as cursor:
        for turn in range(1, EACH):
            rows = f"SELECT {values.format(turn * _APART)} FROM {table} WHERE id >= {first_id} AND id < {_APART}"
            cursor.execute(f"INSERT INTO {table} ({columns}) {rows}")


@transaction.atomic
def fill(count: int) -> None:
    """Every score has a real result's size. Only each team's best has resamples, since no other's are read."""
    board, result = Board.objects.order_by("pk")[0], Score.objects.filter(split="public")[0].result
    rng, then = np.random.default_rng(0), timezone.now() - timedelta(hours=1)
    teams = Team.objects.bulk_create(Team(challenge=board.round.challenge, name=f"entrant {n}") for n in range(count))
    sent = Submission.objects.bulk_create(Submission(board=board, team=one, size=1, received_at=then) for one in teams)
    ending = {"version": board.version, "state": "scored", "due_at": None, "finished_at": then}
    scored = Evaluation.objects.bulk_create(Evaluation(submission=one, **ending) for one in sent)
    scores = Score.objects.bulk_create(
        Score(evaluation=one, split=split, value=rng.uniform(0.4, 0.7), result=result)
        for one in scored
        for split in ("public", "private")
    )
    Resamples.objects.bulk_create(
        (Resamples(score=one, values=rng.normal(one.value, 0.02, 1000).astype("<f4").tobytes()) for one in scores), 500
    )
    _copy(Submission, sent[0].pk)
    _copy(Evaluation, scored[0].pk, submission_id="submission_id + {0}")
    _copy(Score, scores[0].pk, evaluation_id="evaluation_id + {0}", value="value / 2")
    with connection.cursor() as cursor:
        cursor.execute("ANALYZE")

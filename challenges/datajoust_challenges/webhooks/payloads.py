"""What a webhook is told. It ends up in chat rooms, so every row is read as a signed-out visitor would read it."""

import html
import json
from datetime import datetime
from typing import Any

from django.conf import settings
from django.contrib.auth.models import AnonymousUser
from django.urls import reverse
from django.utils import timezone

from datajoust_challenges.hosting.models import Board, Challenge, Round
from datajoust_challenges.jobs.models import Job
from datajoust_challenges.leaderboards.exports import as_record
from datajoust_challenges.leaderboards.services import BoardView, Leaderboard
from datajoust_challenges.submissions.ranking.entries import Standing
from datajoust_challenges.teams.viewer import Viewer
from datajoust_challenges.webhooks.models import TEST_EVENT, Delivery, Event

_OF_A_ROW = {"team", "rank", "score", "score_text", "interval", "rank_range"}


class _Spectator(Viewer):
    may_see_challenge = True  # also one by invitation, whose organizers chose the receiver


def public_board(board: Board, *, waits: bool = True) -> Leaderboard | None:
    if "public" not in board.version.ranked_splits:
        return None
    return Leaderboard(_Spectator(AnonymousUser(), board.round.challenge), board, BoardView("public"), waits=waits)


def _body(event: str, challenge: Challenge, text: str, path: str, at: datetime | None = None, **data: Any) -> str:
    """Chat servers show `text` as it is."""
    about = {"challenge": challenge.name, **data, "url": settings.SITE_URL + path}
    moment = (at or timezone.now()).isoformat()
    return json.dumps({"type": event, "timestamp": moment, "text": f"{_inert(challenge)}: {text}", "data": about})


def _inert(name: object) -> str:
    """As code, so that a team's name can neither be a link nor call everyone in the room."""
    return "`{}`".format(html.escape(" ".join(str(name).replace("`", "'").split()), quote=False))


def _of_row(event: Event, rows: Leaderboard, row: Standing, text: str, at: datetime | None = None) -> str:
    board, shown = rows.board, as_record(rows, row).model_dump(mode="json", include=_OF_A_ROW)
    text = text.format(team=_inert(row.team), board=_inert(board), rank=row.rank, score=shown["score_text"])
    where = {"round": board.round.name, "track": board.track.name}
    return _body(event, board.round.challenge, text, board.get_absolute_url(), at, **where, **shown)


def of_score(delivery: Delivery) -> str:
    """The team's row, since the board shows no other score of theirs. Empty where it has no such row."""
    rows = public_board(delivery.board) if delivery.board else None
    if rows is None or delivery.team_id not in (teams := rows.teams()):
        return ""
    place = teams.index(delivery.team_id)
    text = "{team} had a submission scored on {board}. Its rank is {rank}, and its best score is {score}."
    return _of_row(Event.SCORED, rows, rows[place : place + 1][0], text, delivery.created_at)


def of_leader(rows: Leaderboard, row: Standing) -> str:
    return _of_row(Event.NEW_LEADER, rows, row, "{team} now leads {board}, with {score}.")


def of_reveal(round_: Round) -> str:
    path = f"{reverse('leaderboard', args=[round_.challenge.name])}?round={round_.name}"
    text = f"the final results of {_inert(round_)} are out."
    return _body(Event.REVEALED, round_.challenge, text, path, round_.revealed_at, round=round_.name)


def of_failure(job: Job, challenge: Challenge) -> str:
    """Neither whose it was nor why: a log may quote hidden data."""
    kind, path = str(job._meta.verbose_name), reverse(job.failures_route, args=[challenge.name])
    return _body(Event.JOB_FAILED, challenge, f"a job ({kind}) has failed. The console says why.", path, job=kind)


def of_test(challenge: Challenge) -> str:
    return _body(TEST_EVENT, challenge, "this is a test.", challenge.get_absolute_url())

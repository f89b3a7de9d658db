"""Noticing what has happened. Here deliveries are only queued, so no receiver can hold anything up."""

from datetime import timedelta
from typing import Any

from django.db import transaction
from django.utils import timezone

from datajoust_challenges.hosting.models import Board, Challenge
from datajoust_challenges.jobs.models import Job, OutgoingJob
from datajoust_challenges.leaderboards.placings import catch_up
from datajoust_challenges.teams.models import Team
from datajoust_challenges.webhooks import payloads
from datajoust_challenges.webhooks.models import Delivery, Event, Webhook

KEPT_FOR = timedelta(days=14)
_ROWS_READ = 30  # to find the first that is no baseline


def _wanting(challenge_id: int, event: Event) -> list[Webhook]:
    return [one for one in Webhook.objects.filter(challenge=challenge_id) if event in one.events]


def note_score(board: Board, team_id: int, **_: object) -> None:
    if not (webhooks := _wanting(board.round.challenge_id, Event.SCORED)):
        return
    # What is scored during a review would tell who the finalists are.
    if not board.round.is_under_review and Team.objects.filter(pk=team_id, is_baseline=False, is_trial=False).exists():
        about = {"event": Event.SCORED, "board": board, "team_id": team_id}
        Delivery.objects.bulk_create(Delivery(webhook=one, **about) for one in webhooks)


def note_failure(job: Job, **_: object) -> None:
    """Not of a delivery, which would cause the next, nor of each of a thousand letters."""
    version = getattr(job, "version", None)
    challenge = version.track.challenge if version else getattr(job, "challenge", None)
    if challenge and not isinstance(job, OutgoingJob):
        for webhook in _wanting(challenge.pk, Event.JOB_FAILED):
            webhook.deliveries.create(event=Event.JOB_FAILED, body=payloads.of_failure(job, challenge))


def look_for_news() -> None:
    """A reveal comes with the clock, and a new leader in many ways. So both are found by comparing two looks."""
    for webhook in Webhook.objects.select_related("challenge"):
        seen, news = look_at(webhook.challenge, webhook.seen)
        if seen != webhook.seen:
            with transaction.atomic():
                # Of several processes that look at once, one tells.
                stored = Webhook.objects.select_for_update(no_key=True).filter(pk=webhook.pk)
                if stored.values_list("seen", flat=True).first() == webhook.seen:
                    stored.update(seen=seen)
                    for event, body in news:
                        if event in webhook.events:
                            webhook.deliveries.create(event=event, body=body)


def look_at(challenge: Challenge, before: dict[str, Any]) -> tuple[dict[str, Any], list[tuple[Event, str]]]:
    """How things stand, and each event since `before` with its payload."""
    rounds = list(challenge.rounds.prefetch_related("boards"))
    revealed = [one for one in rounds if one.is_revealed]
    news = [(Event.REVEALED, payloads.of_reveal(one)) for one in revealed if one.pk not in before.get("revealed", [])]
    boards = {}
    for board in (board for one in rounds if one.has_opened for board in one.boards.all()):
        catch_up(board, waits=False)
        placed_at, leader_id = before.get("boards", {}).get(str(board.pk), ("", None))
        now = board.placed_at.isoformat()
        if placed_at != now and (rows := payloads.public_board(board, waits=False)) is not None:
            leader = next((row for row in rows[:_ROWS_READ] if not row.is_baseline), None)
            if leader and leader.team_id != leader_id:
                news.append((Event.NEW_LEADER, payloads.of_leader(rows, leader)))
            leader_id = leader.team_id if leader else None
        boards[str(board.pk)] = [now, leader_id]
    return {"revealed": [one.pk for one in revealed], "boards": boards}, news


def discard_old_deliveries() -> None:
    if (old := Delivery.objects.filter(finished_at__lt=timezone.now() - KEPT_FOR)).exists():
        old.delete()

"""Adding, changing and removing rounds, from a form or from a folder."""

from datetime import datetime, timedelta
from itertools import count
from typing import Any

from django.utils import timezone

from datajoust.folder.hosting_spec import Quota, RoundSpec
from datajoust_challenges.audit.log import Action, differences, record
from datajoust_challenges.base.rules import NotAccepted
from datajoust_challenges.base.web import Person
from datajoust_challenges.hosting.locks import organizing
from datajoust_challenges.hosting.models import Board, Challenge, Round, Track
from datajoust_challenges.hosting.reveals import guarding_reveals
from datajoust_challenges.hosting.signals import note_change, reveal_held_up, round_saved

FIXED_BY_A_REVEAL = {"opens", "closes", "reveal", "final_picks", "tracks", "review.finalists"}


class ClosesTooEarly(NotAccepted):
    def __init__(self, round_: Round) -> None:
        super().__init__(f"{round_.title} cannot close before submissions that it has already accepted.")


def save_round(by: Person, challenge: Challenge, spec: RoundSpec, *, is_new: bool, confirmed: str = "") -> Round:
    with organizing(by, challenge), guarding_reveals(by, challenge, confirmed):
        if is_new and challenge.rounds.filter(name=spec.name).exists():
            raise NotAccepted(f"There is already a round named {spec.name}.")
        return apply_round(by, challenge, spec)


def close_now(by: Person, round_: Round, confirmed: str = "") -> None:
    with organizing(by, round_.challenge), guarding_reveals(by, round_.challenge, confirmed):
        if not (round_ := Round.objects.get(pk=round_.pk)).is_open:
            raise NotAccepted(f"{round_.title} is not open.")
        apply_round(by, round_.challenge, round_.as_spec().model_copy(update={"closes": timezone.now()}))


def reveal_now(by: Person, round_: Round, confirmed: str = "") -> None:
    with organizing(by, round_.challenge), guarding_reveals(by, round_.challenge, confirmed):
        if not (round_ := Round.objects.get(pk=round_.pk)).has_closed:
            extension = " A team's extension is still running." if round_.is_past_deadline else ""
            raise NotAccepted(f"{round_.title} must close first.{extension}")
        if round_.is_revealed:
            raise NotAccepted(f"{round_.title} has been revealed already.")
        apply_round(by, round_.challenge, round_.as_spec().model_copy(update={"reveal": timezone.now()}))
        round_.refresh_from_db()
        if round_.is_under_review:
            reveal_held_up.send(Round, round_=round_)


def remove_round(by: Person, round_: Round, confirmed: str = "") -> None:
    with organizing(by, challenge := round_.challenge), guarding_reveals(by, challenge, confirmed):
        if any(board.has_entries() for board in round_.boards.all()):
            raise NotAccepted(f"{round_.title} has submissions, so it stays.")
        if challenge.rounds.count() == 1:
            raise NotAccepted("A challenge needs at least one round.")
        record(by, challenge, Action.ROUND_REMOVED, round_.title)
        round_.delete()


def following(last: Round, opens: datetime) -> RoundSpec:
    """The last round's rules, for a round of the same length in days."""
    taken = {one.name for one in last.challenge.rounds.all()}
    number = next(n for n in count(len(taken) + 1) if f"round-{n}" not in taken)
    closes = reveal = None
    if last.closes_at:
        days = min(365, max(1, round((last.closes_at - last.opens_at) / timedelta(days=1))))
        closes = opens + timedelta(days=days, microseconds=-1)
        reveal = last.reveal_at and closes + min(last.reveal_at - last.closes_at, timedelta(days=365))
    times = {"opens": opens, "closes": closes, "reveal": reveal}
    spec = last.as_spec().model_copy(update=times | {"name": f"round-{number}", "title": f"Round {number}"})
    return spec.model_copy(update={"quota": Quota(running=last.running)}) if _is_unlimited_as_hosted(last) else spec


def apply_round(by: Person | None, challenge: Challenge, spec: RoundSpec) -> Round:
    """Make the round of this name so. The caller holds the lock and guards the reveals."""
    tracks = [track for track in challenge.tracks.all() if spec.tracks is None or track.name in spec.tracks]
    existing = challenge.rounds.filter(name=spec.name).first()
    before, was_revealed = _described(existing), existing is not None and existing.is_revealed
    had_closed = existing is not None and existing.is_past_deadline
    if spec.quota.is_default and existing and _is_unlimited_as_hosted(existing):
        spec = spec.model_copy(update={"quota": spec.quota.model_copy(update={"per_day": None})})
    round_, _ = Round.objects.update_or_create(challenge=challenge, name=spec.name, defaults=Round.fields_from(spec))
    _set_boards(round_, tracks)
    changes = differences(before, _described(round_))
    changed = {key for key, *_ in changes}
    if was_revealed and changed & FIXED_BY_A_REVEAL:
        raise NotAccepted(f"{round_.title} has been revealed, so its times, tracks and final picks cannot change.")
    round_saved.send(Round, round_=round_, changed=changed, has_reopened=had_closed and not round_.is_past_deadline)
    if {"final_picks", "closes"}.intersection(changed) and existing:  # The close decides which ratings count.
        note_change(round_.boards.all())
    if changes:
        challenge.carry_again()
        record(by, challenge, Action.ROUND_CHANGED if existing else Action.ROUND_ADDED, round_.title, changes=changes)
    return round_


def _is_unlimited_as_hosted(round_: Round) -> bool:
    """Nobody chose that: it is from before rounds had a quota by default."""
    return round_.predates_default_quota and not (round_.per_day or round_.per_round)


def _described(round_: Round | None) -> dict[str, Any]:
    return round_.as_spec().model_dump(mode="json") if round_ else {}


def _set_boards(round_: Round, tracks: list[Track]) -> None:
    for board in round_.boards.exclude(track__in=tracks):
        if board.has_entries():
            raise NotAccepted(f"{board.track.title} has submissions in {round_.title}, so it stays in that round.")
        board.delete()
    for track in tracks:
        assert track.latest is not None
        Board.objects.get_or_create(round=round_, track=track, defaults={"version": track.latest})

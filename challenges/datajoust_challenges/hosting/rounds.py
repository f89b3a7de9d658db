"""Adding, changing and removing rounds, from a form or from a folder."""

from datetime import datetime, timedelta
from itertools import count
from typing import Any

from django.db.models import Q, QuerySet
from django.utils import timezone

from datajoust.folder.hosting_spec import Quota, RoundSpec
from datajoust_challenges.audit.log import Action, differences, record
from datajoust_challenges.base.rules import Invalid, NotAccepted
from datajoust_challenges.base.web import Person
from datajoust_challenges.hosting.consequences import in_words
from datajoust_challenges.hosting.locks import organizing
from datajoust_challenges.hosting.models import Board, Challenge, Round, Track
from datajoust_challenges.hosting.reveals import guarding_reveals
from datajoust_challenges.hosting.signals import note_change, reopening, reveal_held_up, round_saved

FIXED_BY_A_REVEAL = {"opens", "closes", "reveal", "final_picks", "tracks", "review.finalists"}
# A reveal needs no lock, so it could come between a check and its commit.
REVEAL_MARGIN = timedelta(seconds=10)


class ClosesTooEarly(NotAccepted):
    def __init__(self, round_: Round) -> None:
        super().__init__(f"{round_.title} cannot close before submissions that it has already accepted.")


def save_round(by: Person, challenge: Challenge, spec: RoundSpec, *, is_new: bool, confirmed: str = "") -> Round:
    with organizing(by, challenge), guarding_reveals(by, challenge, confirmed):
        if is_new and challenge.rounds.filter(name=spec.name).exists():
            raise NotAccepted(f"There is already a round named {spec.name}.")
        if unknown := set(spec.tracks or []).difference(one.name for one in tracks_for(challenge, spec.name)):
            raise Invalid(f"There is no track {min(unknown)}, or it is retired.")
        return apply_round(by, challenge, spec)


def close_now(by: Person, round_: Round, confirmed: str = "") -> None:
    with organizing(by, round_.challenge), guarding_reveals(by, round_.challenge, confirmed):
        if not (round_ := Round.objects.get(pk=round_.pk)).is_open:
            raise NotAccepted(f"{round_.title} is not open.")
        _change_times(by, round_, Action.ROUND_CLOSED, closes=timezone.now())


def reopen(by: Person, round_: Round, until: datetime | None, confirmed: str = "") -> None:
    """Its reveal stays where it is if that is still after the close, and otherwise follows it by as long as before."""
    with organizing(by, round_.challenge), guarding_reveals(by, round_.challenge, confirmed) as warnings:
        if not (round_ := Round.objects.get(pk=round_.pk)).is_past_deadline:
            raise NotAccepted(f"{round_.title} has not closed. To move its deadline, edit it.")
        if _is_final(round_):
            raise NotAccepted(f"The private scores of {round_.title} have been shown, so it stays closed. Add a round.")
        if until and until <= timezone.now():
            raise Invalid(f"{in_words(until, round_.zone)} has passed. Give a deadline that is still to come.")
        warnings += [text for _, said in reopening.send(Round, by=by, round_=round_) for text in said or ()]
        reveal = round_.reveal_at if until else None
        if until and reveal and round_.closes_at and reveal <= until:
            reveal = until + min(reveal - round_.closes_at, timedelta(days=365))
        _change_times(by, round_, Action.ROUND_REOPENED, closes=until, reveal=reveal)


def _is_final(round_: Round) -> bool:
    """Without entries, it had no team's private score to show."""
    return round_.is_revealed and round_.has_entries()


def as_a_reveal_allows(existing: Round | None, spec: RoundSpec) -> tuple[RoundSpec, list[str]]:
    """With what a reveal has fixed left as it is, and those keys. A folder knows of no close or reveal by command."""
    if existing is None or not _is_final(existing):
        return spec, []
    stored, keys = existing.as_spec(), {key.partition(".")[0] for key in FIXED_BY_A_REVEAL}
    if set(spec.tracks or ()) == set(stored.tracks or ()):
        keys.remove("tracks")
    kept = {key: getattr(stored, key) for key in sorted(keys) if getattr(stored, key) != getattr(spec, key)}
    return spec.model_copy(update=kept), list(kept)


def _change_times(by: Person, round_: Round, action: Action, **times: datetime | None) -> None:
    apply_round(by, round_.challenge, round_.as_spec().model_copy(update=times), action)


def reveal_now(by: Person, round_: Round, confirmed: str = "") -> None:
    with organizing(by, round_.challenge), guarding_reveals(by, round_.challenge, confirmed):
        if not (round_ := Round.objects.get(pk=round_.pk)).has_closed:
            extension = " A team's extension is still running." if round_.is_past_deadline else ""
            raise NotAccepted(f"{round_.title} must close first.{extension}")
        if round_.is_revealed:
            raise NotAccepted(f"{round_.title} has been revealed already.")
        _change_times(by, round_, Action.ROUND_REVEALED, reveal=timezone.now())
        round_.refresh_from_db()
        if round_.is_under_review:
            reveal_held_up.send(Round, round_=round_)


def remove_round(by: Person, round_: Round, confirmed: str = "") -> None:
    with organizing(by, challenge := round_.challenge), guarding_reveals(by, challenge, confirmed) as warnings:
        if not Round.objects.get(pk=round_.pk).may_be_removed():
            raise NotAccepted(f"{round_.title} has submissions, so it stays.")
        if Round.objects.filter(challenge=challenge).count() == 1:
            raise NotAccepted("A challenge needs at least one round.")
        warnings.append(f"This deletes {round_.title} for good, with its baselines, trials, grants and extensions.")
        if round_.has_entries():
            warnings.append("The picks that were carried into it go too. Those of the round before stay.")
        delete_round(by, round_)


def delete_round(by: Person | None, round_: Round) -> None:
    """Under the lock. The log keeps its rules, for whoever wants it back."""
    record(by, round_.challenge, Action.ROUND_REMOVED, round_.title, changes=differences(_described(round_), {}))
    Round.objects.filter(pk=round_.pk).delete()
    round_.challenge.carry_again()


def tracks_for(challenge: Challenge, round_name: str) -> QuerySet[Track]:
    """Those that the round of this name may have. It keeps a retired one, and gains none."""
    held = Board.objects.filter(round__challenge=challenge, round__name=round_name).values("track")
    return challenge.tracks.filter(Q(is_retired=False) | Q(pk__in=held))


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
    tracks = list(last.boards.filter(track__is_retired=False).values_list("track__name", flat=True)) or None
    names = {"name": f"round-{number}", "title": f"Round {number}", "tracks": tracks}
    spec = last.as_spec().model_copy(update=times | names)
    return spec.model_copy(update={"quota": Quota(running=last.running)}) if _is_unlimited_as_hosted(last) else spec


def apply_round(
    by: Person | None, challenge: Challenge, spec: RoundSpec, action: Action = Action.ROUND_CHANGED
) -> Round:
    """Make the round of this name so. The caller holds the lock and guards the reveals."""
    tracks = [one for one in tracks_for(challenge, spec.name) if spec.tracks is None or one.name in spec.tracks]
    if not tracks:
        raise NotAccepted(f"The round {spec.name} needs a track that is not retired.")
    existing = challenge.rounds.filter(name=spec.name).first()
    before, was_revealed = _described(existing), existing is not None and _is_final(existing)
    had_closed = existing is not None and existing.is_past_deadline
    if spec.quota.is_default and existing and _is_unlimited_as_hosted(existing):
        spec = spec.model_copy(update={"quota": spec.quota.model_copy(update={"per_day": None})})
    round_, _ = Round.objects.update_or_create(challenge=challenge, name=spec.name, defaults=Round.fields_from(spec))
    _set_boards(round_, tracks)
    changes = differences(before, _described(round_))
    changed = {key for key, *_ in changes}
    if was_revealed and changed & FIXED_BY_A_REVEAL:
        raise NotAccepted(f"{round_.title} has been revealed, so its times, tracks and final picks cannot change.")
    has_reopened = had_closed and not round_.is_past_deadline
    if has_reopened and existing and is_about_to_be_revealed(existing):
        raise NotAccepted(f"The private scores of {round_.title} are about to be shown, so it stays closed.")
    round_saved.send(Round, round_=round_, changed=changed, has_reopened=has_reopened)
    if {"final_picks", "closes"}.intersection(changed) and existing:  # The close decides which ratings count.
        note_change(round_.boards.all())
    if changes:
        challenge.carry_again()
        record(by, challenge, action if existing else Action.ROUND_ADDED, round_.title, changes=changes)
    return round_


def is_about_to_be_revealed(round_: Round) -> bool:
    moment = round_.revealed_at
    return moment is not None and moment <= timezone.now() + REVEAL_MARGIN and round_.has_entries()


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

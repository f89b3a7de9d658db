"""A track's history: which of its versions is current, and whether it is retired."""

import re
from dataclasses import dataclass

from django.db.models import Q
from django.http import Http404
from django.utils import timezone

from datajoust.client.records.tracks import VersionState
from datajoust.core.errors import quoted
from datajoust_challenges.audit.log import Action, differences, record
from datajoust_challenges.base.rules import NotAccepted
from datajoust_challenges.base.web import Person
from datajoust_challenges.hosting.locks import organizing
from datajoust_challenges.hosting.models import Board, Round, Track, TrackVersion, unclosed
from datajoust_challenges.hosting.reveals import guarding_reveals
from datajoust_challenges.hosting.signals import note_change, round_saved


@dataclass(frozen=True)
class VersionEntry:
    number: int
    version: TrackVersion
    state: VersionState
    shown_in: list[Round]
    rescoring_in: list[Round]
    changes: list[list[str]]  # from the version before it
    may_be_discarded: bool


def history(track: Track) -> list[VersionEntry]:
    """Newest first."""
    boards, versions = list(track.boards.select_related("round")), list(track.versions.order_by("pk"))
    played = {board.version_id for board in boards if board.has_entries()}
    entries = []
    for number, (earlier, version) in enumerate(zip([None, *versions], versions, strict=False), 1):
        state: VersionState
        if version.pk == track.latest_id:
            state = "pending" if played and version.pk not in played else "current"
        else:
            state = "discarded" if version.is_discarded and version.pk not in played else "earlier"
        shown_in = [board.round for board in boards if board.version_id == version.pk]
        rescoring_in = [board.round for board in boards if board.pending_version_id == version.pk]
        changes = differences(earlier.described(), version.described()) if earlier else []
        is_unplayed = version.pk not in played and (version.pk == track.latest_id or bool(rescoring_in))
        may_be_discarded = is_unplayed and fallback_for(version) is not None
        entries.append(VersionEntry(number, version, state, shown_in, rescoring_in, changes, may_be_discarded))
    return entries[::-1]


def find_version(track: Track, name: str) -> TrackVersion:
    """By its number in the history, or by the start of its hash."""
    versions, name = list(track.versions.order_by("pk")), name.lower()
    if re.fullmatch(r"[0-9]{1,5}", name):
        found = [one for number, one in enumerate(versions, 1) if number == int(name)]
    else:
        found = [one for one in versions if len(name) >= 6 and one.sha256.startswith(name)]
    if len(found) != 1:
        advice = f"Give a number from 1 to {len(versions)}, or at least six characters of a version's hash."
        raise Http404(f"{track} has no version {quoted(name)}. {advice}")
    return found[0]


def make_current(track: Track, version: TrackVersion) -> None:
    track.versions.filter(pk=version.pk).update(chosen_at=timezone.now(), is_discarded=False)
    track.latest = version
    track.save(update_fields=["latest"])


def fallback_for(version: TrackVersion) -> TrackVersion | None:
    """What is current once this one is discarded."""
    others = TrackVersion.objects.filter(track=version.track_id).exclude(pk=version.pk)
    return others.filter(Q(is_discarded=False) | Q(boards__isnull=False)).order_by("chosen_at", "pk").last()


def mark_discarded(by: Person | None, track: Track, version: TrackVersion) -> None:
    """The caller holds the lock, and moves any board that shows it."""
    if track.latest == version:
        if (fallback := fallback_for(version)) is None:
            raise NotAccepted(f"{track} has no other version that is not discarded. Publish one, or roll back to one.")
        make_current(track, fallback)
    track.versions.filter(pk=version.pk).update(is_discarded=True)
    subject = f"version {version} of the track {track}, whose current version is {track.latest}"
    record(by, track.challenge, Action.VERSION_DISCARDED, subject)


def retire(by: Person, track: Track, confirmed: str = "") -> None:
    """It takes no more entries, and no new round gets it. Its boards with entries stay, to be read."""
    with organizing(by, challenge := track.challenge), guarding_reveals(by, challenge, confirmed) as warnings:
        track.refresh_from_db()
        if track.is_retired:
            return
        if not challenge.tracks.filter(is_retired=False).exclude(pk=track.pk).exists():
            raise NotAccepted(f"{track} is the only track in use. Add another first, or archive the challenge.")
        for board in track.boards.filter(unclosed("round__")):
            if not board.round.boards.filter(track__is_retired=False).exclude(pk=board.pk).exists():
                raise NotAccepted(f"{track} is the only track of {board.round}. Add another, or remove that round.")
            if board.has_entries():
                warnings.append(f"{track} takes no more submissions in {board.round}. Its leaderboard stays as it is.")
            else:
                warnings.append(f"{track} leaves {board.round}.")
                track.left_rounds.append(board.round.name)
                board.delete()
        track.is_retired = True
        track.save(update_fields=["is_retired", "left_rounds"])
        note_change(track.boards.all())
        record(by, challenge, Action.TRACK_RETIRED, track)


def restore(by: Person, track: Track, confirmed: str = "") -> None:
    """It goes back into the rounds that it left, unless they have closed since."""
    with organizing(by, challenge := track.challenge), guarding_reveals(by, challenge, confirmed):
        track.refresh_from_db()
        if not track.is_retired:
            return
        assert track.latest is not None
        for round_ in challenge.rounds.filter(unclosed(), name__in=track.left_rounds):
            Board.objects.get_or_create(round=round_, track=track, defaults={"version": track.latest})
            round_saved.send(Round, round_=round_, changed={"tracks"}, has_reopened=False)
        track.is_retired, track.left_rounds = False, []
        track.save(update_fields=["is_retired", "left_rounds"])
        challenge.carry_again()
        note_change(track.boards.all())
        record(by, challenge, Action.TRACK_RESTORED, track)

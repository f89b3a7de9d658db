"""A reveal spends its private data. Files are known by hash, so a new name or a new challenge hides nothing."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from django.db.models import F, Q, QuerySet
from django.utils import timezone
from django.utils.text import capfirst

from datajoust_challenges.audit.log import Action, record
from datajoust_challenges.base.rules import NeedsConfirmation
from datajoust_challenges.base.web import Person
from datajoust_challenges.hosting.consequences import deadline_warnings, opening_warnings, removal_warnings
from datajoust_challenges.hosting.models import Board, Challenge, Round, SpentFile, TrackVersion, unclosed

_REUSES = "Results on hidden data that {1} uses were revealed in {0}."
_EXPOSES = "The reveal of {0} will expose private data that {1} still depends on."
_SHOWS = "This shows the private scores of {0} to everyone at once, and cannot be undone."
_GIVES = "{0} gives participants data that {1} keeps hidden."
_SCORES = "{0} shows public scores on the private data of {1}, which has not been revealed."


def is_in_play(version: TrackVersion) -> bool:
    """Whether a round of its challenge that has not ended still hides any of this version's files."""
    takes_fixes = Q(round__finalists__isnull=False, round__reviewed_at=None)
    boards = Board.objects.filter(unclosed("round__") | takes_fixes, round__challenge__tracks=version.track_id)
    return any(set(hidden) & set(version.hidden) for hidden in boards.values_list("version__hidden", flat=True))


def note_spent() -> None:
    """Remember what has been shown, since rounds and versions can change afterwards."""
    now = timezone.now()
    unnoted = Board.objects.exclude(round__extended_to__gte=now).select_related("round__challenge", "version")
    is_out = Q(round__reveal_at__lte=now, round__finalists=None) | Q(round__reviewed_at__lte=now)
    for board in filter(_has_readers, unnoted.filter(is_out).exclude(revealed_version=F("version"))):
        _spend(board, board.version.private, "revealed_version")
    # Sealed details show which hidden labels were wrong, and open when their data leaves play.
    ended = unnoted.filter(round__closes_at__lt=now, version__seals_details=True)
    for board in filter(_has_readers, ended.exclude(unsealed_version=F("version"))):
        if not is_in_play(board.version):
            _spend(board, list(set(board.version.hidden) - set(board.version.private)), "unsealed_version")


def _has_readers(board: Board) -> bool:
    """A draft in which nobody has competed has shown its results to organizers alone."""
    return board.round.challenge.state != Challenge.State.DRAFT or board.has_entries()


def _spend(board: Board, hashes: list[str], mark: str) -> None:
    where = {"challenge_id": board.round.challenge_id, "round_title": board.round.title}
    SpentFile.objects.bulk_create([SpentFile(sha256=one, **where) for one in hashes], ignore_conflicts=True)
    Board.objects.filter(pk=board.pk).update(**{mark: board.version})


@contextmanager
def guarding_reveals(by: Person | None, challenge: Challenge, confirmed: str) -> Iterator[list[str]]:
    """Around any change to rounds or boards, in its transaction: what it newly puts at risk must be confirmed.

    So must any warning that the change adds to the list yielded.
    """
    note_spent()
    before, deadlines = _risks(challenge), {one.pk: one for one in Round.objects.filter(challenge=challenge)}
    at_stake = removal_warnings(challenge)
    warnings: list[str] = []
    yield warnings
    note_spent()
    for round_ in Round.objects.filter(challenge=challenge) if deadlines else []:  # A new challenge loses nothing.
        earlier = deadlines.get(round_.pk)
        warnings += deadline_warnings(earlier, round_) + opening_warnings(earlier, round_)
        warnings += [text for one, text in at_stake.items() if one.round == round_ and one not in round_.boards.all()]
    risks = [risk for key, risk in _risks(challenge).items() if key not in before]
    if warnings or risks:
        if (asked := NeedsConfirmation(warnings + _worded(risks, challenge, _known_to(by)))).token != confirmed:
            raise asked
        # Every organizer reads the log, and not all of them may know of what this one does.
        for warning in warnings + _worded(risks, challenge, _public()):
            record(by, challenge, Action.WARNING_CONFIRMED, warning)


def standing_warnings(challenge: Challenge, reader: Person) -> list[str]:
    risks = (risk for risk in _risks(challenge).values() if risk.wording != _SHOWS)
    return _worded(risks, challenge, _known_to(reader))


class _Place(NamedTuple):
    round_title: str
    challenge_id: int


class _Risk(NamedTuple):
    wording: str
    places: tuple[_Place, ...]


def _public() -> QuerySet[Challenge]:
    return Challenge.objects.filter(state=Challenge.State.PUBLIC)


def _known_to(reader: Person | None) -> QuerySet[Challenge]:
    """The operator knows of all. To anyone else, the name of an unlisted challenge would be its key."""
    return _public() | Challenge.objects.filter(organizers=reader.pk) if reader else Challenge.objects.all()


def _worded(risks: Iterable[_Risk], challenge: Challenge, known: QuerySet[Challenge]) -> list[str]:
    def named(place: _Place) -> str:
        if place.challenge_id == challenge.pk:
            return place.round_title
        if (other := known.filter(pk=place.challenge_id).first()) is None:
            return "a round of another challenge"
        return f"{place.round_title} of the {'draft' if other.state == other.State.DRAFT else 'challenge'} {other.name}"

    distinct = set(risks)  # Many files share one.
    return sorted({capfirst(risk.wording.format(*map(named, risk.places))) for risk in distinct})


def _risks(challenge: Challenge) -> dict[tuple[object, ...], _Risk]:
    """Keyed by what is at risk, so that a risk once confirmed is not asked about again."""
    found = Board.objects.exclude(round__challenge__is_archived=True, round__challenge__state=Challenge.State.DRAFT)
    found = found.select_related("round", "version").defer("version__definition", "version__files")
    boards = list(found.annotate(is_archived=F("round__challenge__is_archived")))
    keepers: dict[str, list[Board]] = defaultdict(list)
    for board in boards:
        for sha256 in () if board.is_archived else board.version.hidden:  # It takes no entry that a leak could help.
            keepers[sha256].append(board)
    risks: dict[tuple[object, ...], _Risk] = {}

    def note(wording: str, sha256: str, round_id: int | None, place: _Place, keeper: Round) -> None:
        if challenge.pk in (place.challenge_id, keeper.challenge_id):
            places = (place, _Place(keeper.title, keeper.challenge_id))
            risks.setdefault((wording, sha256, round_id, keeper.pk), _Risk(wording, places))

    for spent in SpentFile.objects.order_by("pk"):
        for keeper in keepers.get(spent.sha256, []):
            if not keeper.round.has_closed:
                note(_REUSES, spent.sha256, None, _Place(spent.round_title, spent.challenge_id), keeper.round)
    for board in boards:
        round_, version = board.round, board.version
        place = _Place(round_.title, round_.challenge_id)
        # Even if a review holds it up.
        is_due = round_.reveal_due_at is not None and round_.reveal_due_at <= timezone.now()
        if is_due and round_.challenge_id == challenge.pk and version.private and board.has_entries():
            risks["shown", board.pk, version.pk] = _Risk(_SHOWS, (place,))
        for sha256 in (*version.visible, *version.hidden):
            for keeper in keepers.get(sha256, []):
                if wording := _exposure(sha256, board, keeper):
                    note(wording, sha256, round_.pk, place, keeper.round)
    return risks


def _exposure(sha256: str, board: Board, keeper: Board) -> str | None:
    """What `board` does with a file that `keeper` hides."""
    awaits_reveal = sha256 in keeper.version.private and not keeper.round.is_revealed
    if sha256 not in board.version.hidden:
        return _GIVES if awaits_reveal or not keeper.round.has_closed else None
    if sha256 not in board.version.private:
        return _SCORES if awaits_reveal else None
    reveal, closes = board.round.reveal_due_at, keeper.round.ends_at
    return _EXPOSES if reveal and not board.round.is_revealed and (closes is None or closes > reveal) else None

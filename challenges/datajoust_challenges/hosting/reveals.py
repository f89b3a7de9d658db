"""A reveal spends its private data. Files are known by hash, so a new name or a new challenge hides nothing."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

from django.db.models import F, Q
from django.utils import timezone
from django.utils.text import capfirst

from datajoust_challenges.audit.log import Action, record
from datajoust_challenges.base.rules import NeedsConfirmation
from datajoust_challenges.base.web import Person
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
    unnoted = Board.objects.exclude(round__extended_to__gte=now).select_related("round", "version")
    is_out = Q(round__reveal_at__lte=now, round__finalists=None) | Q(round__reviewed_at__lte=now)
    for board in unnoted.filter(is_out).exclude(revealed_version=F("version")):
        _spend(board, board.version.private, "revealed_version")
    # Sealed details show which hidden labels were wrong, and open when their data leaves play.
    ended = unnoted.filter(round__closes_at__lt=now, version__seals_details=True)
    for board in ended.exclude(unsealed_version=F("version")):
        if not is_in_play(board.version):
            _spend(board, list(set(board.version.hidden) - set(board.version.private)), "unsealed_version")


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
    before = _risks(challenge)
    closed = {one.pk for one in Round.objects.filter(challenge=challenge) if one.is_past_deadline}
    warnings: list[str] = []
    yield warnings
    note_spent()
    warnings += sorted({text for key, text in _risks(challenge).items() if key not in before})
    reopened = (one for one in Round.objects.filter(pk__in=closed) if not one.is_past_deadline)
    warnings += [f"{one} has closed, and this opens it again." for one in reopened]
    if warnings and (asked := NeedsConfirmation(warnings)).token != confirmed:
        raise asked
    for warning in warnings:
        record(by, challenge, Action.WARNING_CONFIRMED, warning)


def standing_warnings(challenge: Challenge) -> list[str]:
    return sorted({text for key, text in _risks(challenge).items() if key[0] != "shown"})


def _risks(challenge: Challenge) -> dict[tuple[object, ...], str]:
    """Keyed by what is at risk, so that a risk once confirmed is not asked about again."""
    boards = list(Board.objects.select_related("round", "version").defer("version__definition", "version__files"))
    keepers: dict[str, list[Board]] = defaultdict(list)
    for board in boards:
        for sha256 in board.version.hidden:
            keepers[sha256].append(board)
    risks: dict[tuple[object, ...], str] = {}

    def note(wording: str, sha256: str, round_id: int | None, title: str, challenge_id: int, keeper: Round) -> None:
        if challenge.pk in (challenge_id, keeper.challenge_id):
            sides = [(title, challenge_id), (keeper.title, keeper.challenge_id)]
            titles = (name if owner == challenge.pk else "a round of another challenge" for name, owner in sides)
            risks[wording, sha256, round_id, keeper.pk] = capfirst(wording.format(*titles))

    for spent in SpentFile.objects.all():
        for keeper in keepers.get(spent.sha256, []):
            if not keeper.round.has_closed:
                note(_REUSES, spent.sha256, None, spent.round_title, spent.challenge_id, keeper.round)
    for board in boards:
        round_, version = board.round, board.version
        # Even if a review holds it up.
        is_due = round_.reveal_due_at is not None and round_.reveal_due_at <= timezone.now()
        if is_due and round_.challenge_id == challenge.pk and version.private and board.has_entries():
            risks["shown", board.pk, version.pk] = _SHOWS.format(round_)
        for sha256 in (*version.visible, *version.hidden):
            for keeper in keepers.get(sha256, []):
                if wording := _exposure(sha256, board, keeper):
                    note(wording, sha256, round_.pk, round_.title, round_.challenge_id, keeper.round)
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

"""A reveal spends its private data. Files are known by hash, so a new name or a new challenge hides nothing."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

from django.db.models import F, Q, QuerySet
from django.utils import timezone

from datajoust_challenges.audit.log import Action, record
from datajoust_challenges.hosting.models import Board, Challenge, Round, SpentFile, TrackVersion
from datajoust_challenges.rules import NeedsConfirmation
from datajoust_challenges.web import Person


def _unended() -> QuerySet[Board]:
    return Board.objects.filter(Q(round__closes_at=None) | Q(round__closes_at__gte=timezone.now()))


def is_in_play(version: TrackVersion) -> bool:
    """Whether a round of its challenge that has not ended still hides any of this version's files."""
    boards = _unended().filter(round__challenge__tracks=version.track_id)
    return any(set(hidden) & set(version.hidden) for hidden in boards.values_list("version__hidden", flat=True))


def note_spent() -> None:
    """Remember what has been shown, since rounds and versions can change afterwards."""
    now = timezone.now()
    unnoted = Board.objects.select_related("round", "version")
    for board in unnoted.filter(round__reveal_at__lte=now).exclude(revealed_version=F("version")):
        _spend(board, board.version.private, "revealed_version")
    # Sealed details show which hidden labels were wrong, and open when their data leaves play.
    ended = unnoted.filter(round__closes_at__lt=now, version__seals_details=True)
    for board in ended.exclude(unsealed_version=F("version")):
        if not is_in_play(board.version):
            _spend(board, list(set(board.version.hidden) - set(board.version.private)), "unsealed_version")


def _spend(board: Board, hashes: list[str], mark: str) -> None:
    files = [
        SpentFile(sha256=one, challenge_id=board.round.challenge_id, round_title=board.round.title) for one in hashes
    ]
    SpentFile.objects.bulk_create(files, ignore_conflicts=True)
    Board.objects.filter(pk=board.pk).update(**{mark: board.version})


@contextmanager
def guarding_reveals(by: Person | None, challenge: Challenge, confirmed: str) -> Iterator[None]:
    """Around any change to rounds or boards, in its transaction: what it newly puts at risk must be confirmed."""
    note_spent()
    before = _risks(challenge)
    yield
    note_spent()
    warnings = sorted({text for key, text in _risks(challenge).items() if key not in before})
    if warnings and (asked := NeedsConfirmation(warnings)).token != confirmed:
        raise asked
    for warning in warnings:
        record(by, challenge, Action.WARNING_CONFIRMED, warning)


def standing_warnings(challenge: Challenge) -> list[str]:
    return sorted({text for key, text in _risks(challenge).items() if key[0] != "shown"})


def _risks(challenge: Challenge) -> dict[tuple[object, ...], str]:
    def named(title: str, challenge_id: int) -> str:
        return title if challenge_id == challenge.pk else "a round of another challenge"

    dependants: dict[str, set[Round]] = defaultdict(set)
    for board in _unended().select_related("round", "version").defer("version__definition", "version__files"):
        for sha256 in board.version.hidden:
            dependants[sha256].add(board.round)
    risks: dict[tuple[object, ...], str] = {}
    for spent in SpentFile.objects.all():
        for user in dependants[spent.sha256]:
            if challenge.pk in (user.challenge_id, spent.challenge_id):
                source, title = named(spent.round_title, spent.challenge_id), named(user.title, user.challenge_id)
                risks["use", spent.sha256, user.pk] = (
                    f"Results on hidden data that {title} uses were revealed in {source}."
                )
    for board in Board.objects.filter(round__reveal_at__isnull=False).select_related("round", "version"):
        source_round = board.round
        assert source_round.reveal_at is not None
        source = named(source_round.title, source_round.challenge_id)
        if source_round.is_revealed:
            if source_round.challenge_id == challenge.pk and board.version.private and board.has_entries():
                text = f"This shows the private scores of {source} to everyone at once, and cannot be undone."
                risks["shown", board.pk, board.version_id] = text
            continue
        for sha256 in board.version.private:
            for user in dependants[sha256]:
                still_open = user.closes_at is None or user.closes_at > source_round.reveal_at
                if still_open and challenge.pk in (user.challenge_id, source_round.challenge_id):
                    title = named(user.title, user.challenge_id)
                    text = f"The reveal of {source} will expose private data that {title} still depends on."
                    risks["expose", sha256, source_round.pk, user.pk] = text
    return risks

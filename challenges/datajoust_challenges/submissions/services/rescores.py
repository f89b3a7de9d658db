"""Moving a board to a new track version: scored in the background, previewed, and switched all at once."""

from dataclasses import dataclass

from django.db.models import Count, F, Q, QuerySet

from datajoust_challenges.audit.log import Action, record
from datajoust_challenges.base.rules import NotAccepted
from datajoust_challenges.base.web import Person
from datajoust_challenges.hosting.locks import organizing
from datajoust_challenges.hosting.models import Board
from datajoust_challenges.hosting.reveals import guarding_reveals
from datajoust_challenges.hosting.signals import note_change
from datajoust_challenges.hosting.tracks import mark_discarded
from datajoust_challenges.jobs import dispatch
from datajoust_challenges.jobs.models import UNFINISHED, State
from datajoust_challenges.submissions.models import Evaluation
from datajoust_challenges.submissions.ranking.entries import accepted
from datajoust_challenges.submissions.services.baselines import drop_unfinished_baselines, request_baselines
from datajoust_challenges.submissions.sources import source_of


def _pending(board: Board) -> QuerySet[Evaluation]:
    return Evaluation.objects.filter(submission__in=accepted(board), version=board.pending_version_id or 0)


def start(by: Person | None, board: Board) -> None:
    with organizing(by, board.round.challenge):
        board.refresh_from_db()
        if (version := board.track.latest) is None or version in (board.version, board.pending_version):
            raise NotAccepted("This board already uses the track's current version, or is being rescored on it.")
        source_of(board.version).require_fit(board, version)
        dispatch.cancel(_pending(board), forget_start=True)
        board.pending_version = version
        board.save(update_fields=["pending_version"])
        dispatch.requeue(_pending(board), [State.CANCELLED, State.FAILED], background=True)
        unscored = accepted(board).exclude(evaluations__version=version).only("container").order_by("pk")
        dispatch.enqueue_in_background([source_of(version).evaluation(one, is_current=False) for one in unscored])
        request_baselines(board, version)
        record(by, board.round.challenge, Action.RESCORING_STARTED, board, changes=_change(board))


def abandon(by: Person, board: Board) -> None:
    """The version is discarded with it, unless another board uses that."""
    with organizing(by, board.round.challenge):
        board.refresh_from_db()
        if version := board.pending_version:
            stop(by, board)
            if not board.track.boards.filter(Q(version=version) | Q(pending_version=version)).exists():
                mark_discarded(by, board.track, version)


def stop(by: Person, board: Board) -> None:
    """The caller holds the lock. The scores that are in stay, for when the version comes back."""
    record(by, board.round.challenge, Action.RESCORING_ABANDONED, board)
    dispatch.cancel(_pending(board), forget_start=True)
    drop_unfinished_baselines(board, board.pending_version)
    board.pending_version = None
    board.save(update_fields=["pending_version"])


def _change(board: Board) -> list[list[str]]:
    return [["version", str(board.version), str(board.pending_version)]]


@dataclass(frozen=True)
class Progress:
    total: int
    waiting: int
    holding: int  # scored on the old version and not yet on the new, so a switch would take them off the board
    failed: int
    rejected: int

    @property
    def done(self) -> int:
        return self.total - self.waiting

    @property
    def can_switch(self) -> bool:
        return not self.holding


def progress(board: Board) -> Progress:
    ranked = accepted(board).filter(disqualification="", evaluations__is_current=True, evaluations__state=State.SCORED)
    settled = _pending(board).filter(state__in=[State.SCORED, State.REJECTED]).values("submission")
    counts = _pending(board).aggregate(
        total=Count("pk"),
        waiting=Count("pk", filter=Q(state__in=UNFINISHED)),
        failed=Count("pk", filter=Q(state=State.FAILED)),
        rejected=Count("pk", filter=Q(state=State.REJECTED)),
    )
    return Progress(holding=ranked.exclude(pk__in=settled).count(), **counts)


def switch(by: Person, board: Board, version_sha256: str, confirmed: str = "") -> None:
    """`version_sha256` is the version that the organizer previewed."""
    with organizing(by, challenge := board.round.challenge), guarding_reveals(by, challenge, confirmed):
        board.refresh_from_db()
        if board.pending_version is None or board.pending_version.sha256 != version_sha256:
            raise NotAccepted("This board is no longer being rescored on the version that you previewed.")
        if not progress(board).can_switch:
            advice = "Wait for them, or retry those that failed."
            raise NotAccepted(f"Some ranked submissions have no new score yet. {advice}")
        _switch(by, board)


def move_without_preview(by: Person | None, board: Board, **_: object) -> None:
    """To the track's current version: at once, unless teams' entries need scores first. The caller holds the lock."""
    if board.pending_version != board.track.latest:
        start(by, board)
    if not board.has_entries() or progress(board).can_switch:
        _switch(by, board)


def _switch(by: Person | None, board: Board) -> None:
    record(by, board.round.challenge, Action.VERSION_SWITCHED, board, changes=_change(board))
    rescored = Evaluation.objects.filter(submission__board=board, version=board.pending_version_id or 0)
    moving = list(_pending(board).values_list("submission", flat=True))
    for first in range(0, len(moving), 10_000):  # SQLite limits the values in one query.
        part = moving[first : first + 10_000]
        replaced = Evaluation.objects.filter(submission__in=part, is_current=True)
        dispatch.cancel(replaced, forget_start=True)
        replaced.update(is_current=False)
        rescored.filter(submission__in=part).update(is_current=True, in_background=False)
    drop_unfinished_baselines(board, board.version)
    Board.objects.filter(pk=board.pk).update(version=F("pending_version"), pending_version=None)
    board.refresh_from_db()
    board.round.challenge.carry_again()
    note_change([board])

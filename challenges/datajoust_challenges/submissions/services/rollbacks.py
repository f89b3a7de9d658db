"""Going back to an earlier track version. No score is ever deleted, so only what came since is scored again."""

from datajoust_challenges.audit.log import Action, record
from datajoust_challenges.base.rules import NotAccepted
from datajoust_challenges.base.web import Person
from datajoust_challenges.hosting import tracks
from datajoust_challenges.hosting.locks import organizing
from datajoust_challenges.hosting.models import Board, Track, TrackVersion
from datajoust_challenges.hosting.reveals import guarding_reveals
from datajoust_challenges.submissions.services import rescores


def discard(by: Person, track: Track, version: TrackVersion, confirmed: str = "") -> None:
    """For a version on which no team is ranked yet. Boards without entries leave it too."""
    with organizing(by, track.challenge), guarding_reveals(by, track.challenge, confirmed):
        track.refresh_from_db()
        version.refresh_from_db()
        showing = list(track.boards.filter(version=version))
        if played := next((board for board in showing if board.has_entries()), None):
            raise NotAccepted(f"Teams are ranked on version {version} in {played.round}. Roll back to another instead.")
        for board in track.boards.filter(pending_version=version):
            rescores.stop(by, board)
        if not version.is_discarded:
            tracks.mark_discarded(by, track, version)
        for board in showing:
            rescores.move_without_preview(by, board)


def roll_back(by: Person, track: Track, version: TrackVersion, confirmed: str = "") -> list[Board]:
    """Make it current, and move the boards to it.

    Returns the boards that stay as they are while their newer entries are scored. Calling this again then moves them.
    """
    with organizing(by, challenge := track.challenge), guarding_reveals(by, challenge, confirmed) as warnings:
        track.refresh_from_db()
        moving = [board for board in track.boards.exclude(version=version) if _follows(board, version)]
        left = {track.latest_id or version.pk, *(board.version_id for board in moving)} - {version.pk}
        if track.latest != version:
            changes = [["version", str(track.latest), str(version)]]
            record(by, challenge, Action.TRACK_ROLLED_BACK, track, changes=changes)
            tracks.make_current(track, version)
        track.versions.filter(pk__in=left).update(is_discarded=True)
        for board in track.boards.exclude(pending_version=None).exclude(pending_version=version):
            rescores.stop(by, board)
        for board in moving:
            board.refresh_from_db()
            if board.has_entries():
                warnings.append(f"{board} goes from version {board.version} to {version}, and its ranks may change.")
            rescores.move_without_preview(by, board)
        return [board for board in moving if board.pending_version_id]


def _follows(board: Board, version: TrackVersion) -> bool:
    """A round that was played on other data, and is over, has nothing to go back to."""
    if not board.round.has_closed or not board.has_entries():
        return True
    shown = version.evaluations.filter(in_background=False)  # and not those of a rescoring that never took effect
    return shown.filter(submission__board=board, submission__team__is_baseline=False).exists()

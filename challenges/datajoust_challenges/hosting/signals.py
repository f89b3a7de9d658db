"""What services announce to the apps above them, inside their transaction. A receiver may refuse, by raising."""

from collections.abc import Iterable

from django.dispatch import Signal

from datajoust_challenges.hosting.models import Board

# With the scorer's `tracks` of a folder, before they are published. A receiver returns notes for the organizer.
tracks_offered = Signal()
# With `round_`, the keys of its rules that have `changed`, and whether it `has_reopened`.
round_saved = Signal()
# With `by` and `round_`, before it is reopened. A receiver undoes what followed the close, and returns warnings.
reopening = Signal()
# With `challenge`, just before it is deleted. Its rows go by themselves, but not its files.
deleting = Signal()
# With `challenge`. A receiver names something that is deleted with its board, and gives the ids of boards that have it.
boards_inspected = Signal()
# With `round_`, whose review holds up the reveal that an organizer has just asked for.
reveal_held_up = Signal()
# With `by` and `board`, which has no entries and whose track has a newer version.
empty_board_outdated = Signal()
# With `board`, `team` and `submission_id`, which is None where the whole team is back from a ban.
reinstated = Signal()
# With `boards` and `team_ids`. Without any team, it concerns all.
standings_changed = Signal()


def note_change(boards: Iterable[Board], *team_ids: int) -> None:
    """Call it in the transaction that changes who is ranked, or with what."""
    standings_changed.send(Board, boards=boards, team_ids=team_ids)

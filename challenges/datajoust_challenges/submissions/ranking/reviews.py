"""What a review can change about who is ranked, and with which submission."""

from collections.abc import Container

from django.db.models import QuerySet

from datajoust_challenges.hosting.models import Board, Round
from datajoust_challenges.submissions.models import Submission


class Outcomes:
    """Of one board. These are the answers where there is no review."""

    def __init__(self, board: Board) -> None:
        self.board = board

    @property
    def finalists(self) -> Container[int]:
        """The teams whose final picks the review has fixed: as those that are `standing`."""
        return ()

    @property
    def standing(self) -> Container[int]:
        return ()

    def is_on_public_board(self, team_id: int, submission_id: int = 0) -> bool:
        return True

    def marks(self, team_id: int, submission_id: int) -> list[str]:
        return []

    def disclosure(self, team_id: int, submission_id: int) -> str:
        """What its team said of its method."""
        return ""

    def original(self, team_id: int, submission_id: int) -> Submission | None:
        """What the team sent by its deadline, if this submission is a fix."""
        return None

    @staticmethod
    def has_begun(round_: Round) -> bool:
        return False

    @staticmethod
    def entered() -> QuerySet[Submission]:
        """In any review."""
        return Submission.objects.none()

    @staticmethod
    def fixes(of: Submission | None = None) -> QuerySet[Submission]:
        """Sent after the deadline, in the place of that submission or of any."""
        return Submission.objects.none()


outcomes = Outcomes  # The review app puts its subclass here.

"""Who may see which split of which evaluation. Everything that shows a score asks here."""

from dataclasses import dataclass
from functools import cached_property

from django.db.models import Q
from django.utils import timezone

from datajoust.results import Result, Split
from datajoust_challenges.hosting.models import Challenge, Round, TrackVersion
from datajoust_challenges.submissions.models import Evaluation, Submission
from datajoust_challenges.teams.models import Team
from datajoust_challenges.teams.services import team_of
from datajoust_challenges.web import Visitor


@dataclass
class Viewer:
    """A visitor's standing in one challenge."""

    visitor: Visitor
    challenge: Challenge

    @cached_property
    def team(self) -> Team | None:
        return team_of(self.visitor, self.challenge)

    @cached_property
    def is_organizer(self) -> bool:
        return self.visitor.is_authenticated and self.challenge.organizers.filter(pk=self.visitor.pk).exists()

    def may_open(self, submission: Submission) -> bool:
        """Whether they may see the submission's page and its file."""
        if submission.team.is_baseline and submission.board.round.has_opened:
            return True
        return submission.team == self.team or self.is_organizer

    def splits(self, round_: Round, submission: Submission | None = None) -> list[Split]:
        """The splits whose scores they may see: of one submission in full, or else on the leaderboard."""
        if submission and not self.may_open(submission):
            return []
        ranked: list[Split] = ["public", "private"] if round_.is_revealed or self.is_organizer else ["public"]
        return [*ranked, "dev"] if submission else ranked

    def results(self, evaluation: Evaluation) -> dict[Split, Result]:
        splits = self.splits(evaluation.submission.board.round, evaluation.submission)
        stored = dict(evaluation.scores.filter(split__in=splits).values_list("split", "result"))
        results = {split: Result.model_validate(stored[split]) for split in splits if split in stored}
        if self.is_organizer or not results or not _is_in_play(evaluation):
            return results
        return {split: result.without_sealed() for split, result in results.items()}


def _is_in_play(evaluation: Evaluation) -> bool:
    """Whether a round that has not ended still hides any file that this evaluation was scored against."""
    unended = Q(boards__round__closes_at=None) | Q(boards__round__closes_at__gte=timezone.now())
    in_play = TrackVersion.objects.filter(unended, boards__round__challenge=evaluation.submission.board.round.challenge)
    return any(evaluation.version.secrets() & version.secrets() for version in in_play.distinct())

from collections.abc import Iterable

from django.dispatch import receiver

from datajoust_challenges.base.extensions import UPKEEP
from datajoust_challenges.hosting.models import Board
from datajoust_challenges.hosting.signals import standings_changed
from datajoust_challenges.jobs.leases import HANDLERS
from datajoust_challenges.leaderboards.models import Change, Resampling
from datajoust_challenges.leaderboards.placings import place_score
from datajoust_challenges.leaderboards.ranking import index_large_boards
from datajoust_challenges.leaderboards.resampling import run_resampling
from datajoust_challenges.submissions.signals import scored

HANDLERS[Resampling] = run_resampling
UPKEEP.append(index_large_boards)


@receiver(scored)
def place_team(board: Board, team_id: int, **_: object) -> None:
    place_score(board, team_id)


@receiver(standings_changed)
def store_change(boards: Iterable[Board], team_ids: Iterable[int | None], **_: object) -> None:
    Change.objects.bulk_create(Change(board=board, team_id=team) for board in boards for team in team_ids or [None])

"""What only organizers see of results: private scores, flags, teams that look alike, and files of all these."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from django.db.models import Exists, OuterRef, QuerySet, Subquery, TextField
from django.db.models.functions import Cast
from django.http import HttpResponse

from datajoust.resampling.similarity import alike
from datajoust.results import Split
from datajoust.results.details import Detail
from datajoust_challenges.audit.log import Action, record
from datajoust_challenges.base.spreadsheets import as_file
from datajoust_challenges.hosting.models import Board
from datajoust_challenges.leaderboards.standings import standings
from datajoust_challenges.submissions import visibility
from datajoust_challenges.submissions.models import LISTED, Breakdown, Evaluation, Score, Submission
from datajoust_challenges.submissions.ranking.entries import final_picks
from datajoust_challenges.teams.deadlines import usernames_in
from datajoust_challenges.teams.viewer import Viewer

# Details have keys of each benchmark's choosing, so the JSON is searched as text, which both databases write alike.
# A team's own text cannot match, since quotation marks in it are escaped.
_MARK = '"confidential": true'
MOST_SHOWN = 500  # pairs of teams
SUBMISSION_FIELDS = {
    "id": "submission",
    "round": "submission__board__round__name",
    "track": "submission__board__track__name",
    "team": "submission__team__name",
    "baseline": "submission__team__is_baseline",
    "submitted_by": "submission__submitted_by__username",
    "received_at": "submission__received_at",
    "state": "state",
    "public_score": "public",
    "private_score": "private",
    "chosen_as_pick": "submission__is_pick",  # `submission_rows` adds the picks by default
    "carried_from": "submission__carried_from",
    "disqualification": "submission__disqualification",
    "ban": "submission__team__ban_reason",
    "method": "submission__method",
    "description": "submission__description",
    "code_url": "submission__code_url",
    "file_name": "submission__file_name",
    "sha256": "submission__sha256",
    "track_version": "version__sha256",
    "flagged": "flagged",
}
SUBMISSION_COLUMNS = (*SUBMISSION_FIELDS, "picked_by")
STANDING_COLUMNS = (
    "round",
    "track",
    "split",
    "rank",
    "team",
    "members",
    "baseline",
    "score",
    "seconds",
    "cost_usd",
    "public_rank",
    "submission",
    "method",
    "received_at",
    "track_version",
)


def with_scores(evaluations: QuerySet[Evaluation], viewer: Viewer) -> QuerySet[Any]:
    assert viewer.is_organizer, "This reads private scores."
    scores = Score.objects.filter(evaluation=OuterRef("pk"))
    public, private = (Subquery(scores.filter(split=split).values("value")) for split in ("public", "private"))
    return evaluations.annotate(public=public, private=private)


def all_evaluations(viewer: Viewer) -> QuerySet[Any]:
    """With their scores, and `flagged` where a result has a confidential detail, such as copied test rows."""
    found = Evaluation.objects.filter(LISTED, submission__board__round__challenge=viewer.challenge)
    scores = Score.objects.filter(evaluation=OuterRef("pk")).annotate(text=Cast("result", TextField()))
    flagged = Exists(scores.filter(text__contains=_MARK))
    return with_scores(found.order_by("-submission").annotate(flagged=flagged), viewer)


def confidential_details(viewer: Viewer, evaluation: Evaluation) -> dict[Split, list[Detail]]:
    found = {}
    for split, result in visibility.results(viewer, evaluation).items():
        holders = [result.details, *(task.details for task in result.tasks.values())]
        found[split] = [detail for details in holders for detail in details.values() if detail.confidential]
    return {split: details for split, details in found.items() if details}


class Lookalike(NamedTuple):
    earlier: Submission
    later: Submission
    overlap: float


class _Sketched(NamedTuple):
    submission: int
    team: int
    is_baseline: bool
    sketch: bytes


def lookalikes(board: Board) -> list[Lookalike]:
    """For each pair of teams, their closest submissions. Copies of a baseline, which anyone can make, are left out."""
    sent = "evaluation__submission"
    found = Breakdown.objects.filter(**{f"{sent}__board": board, f"{sent}__team__is_trial": False})
    ordered = found.filter(evaluation__version=board.version).exclude(sketch=b"")
    ordered = ordered.order_by(f"-{sent}__team__is_baseline", f"{sent}__received_at", sent)
    columns = (sent, f"{sent}__team", f"{sent}__team__is_baseline", "sketch")
    rows = [_Sketched(*row) for row in ordered.values_list(*columns)]
    pairs = [(rows[first], rows[second], share) for first, second, share in alike([row.sketch for row in rows])]
    of_baselines = {later.submission for earlier, later, _ in pairs if earlier.is_baseline}
    closest: dict[frozenset[int], tuple[int, int, float]] = {}
    for earlier, later, share in sorted(pairs, key=lambda pair: -pair[2]):
        if earlier.team != later.team and later.submission not in of_baselines:
            closest.setdefault(frozenset((earlier.team, later.team)), (earlier.submission, later.submission, share))
    shown = list(closest.values())[:MOST_SHOWN]
    submissions = Submission.objects.select_related("team").in_bulk({one for pair in shown for one in pair[:2]})
    return [Lookalike(submissions[earlier], submissions[later], share) for earlier, later, share in shown]


def submission_rows(viewer: Viewer, evaluations: QuerySet[Any]) -> Iterator[list[Any]]:
    """Under `SUBMISSION_COLUMNS`."""
    boards = viewer.challenge.boards().select_related("round", "version")
    picks = {pick.submission_id for board in boards for pick in final_picks(board) if not pick.is_baseline}
    for values in evaluations.values_list(*SUBMISSION_FIELDS.values()):
        cells = dict(zip(SUBMISSION_FIELDS, values, strict=True))
        picked_by = ("team" if cells["chosen_as_pick"] else "default") if cells["id"] in picks else ""
        yield [*(cells | {"chosen_as_pick": bool(picked_by)}).values(), picked_by]


def submissions_file(viewer: Viewer, kind: str, evaluations: QuerySet[Any]) -> HttpResponse:
    record(viewer.person, viewer.challenge, Action.EXPORTED, "submissions, with private scores")
    rows = submission_rows(viewer, evaluations)
    return as_file(f"{viewer.challenge.name}-submissions", kind, SUBMISSION_COLUMNS, rows)


def standings_file(viewer: Viewer, kind: str) -> HttpResponse:
    record(viewer.person, viewer.challenge, Action.EXPORTED, "standings, with private scores")
    return as_file(f"{viewer.challenge.name}-standings", kind, STANDING_COLUMNS, _standing_rows(viewer))


def _standing_rows(viewer: Viewer) -> Iterator[Sequence[Any]]:
    for board in viewer.challenge.boards().order_by("round__opens_at", "track__position"):
        members = usernames_in(board.round)
        for split in visibility.board_splits(viewer, board):
            for row in standings(board, split):
                rank, public_rank = (None, None) if row.is_baseline else (row.rank, row.public_rank)
                place = (board.round.name, board.track.name, split, rank)
                team = (row.team, " ".join(members.get(row.team_id, [])), row.is_baseline)
                entry = (row.submission_id or None, row.method, row.received_at, board.version.sha256)
                yield (*place, *team, row.score, row.seconds, row.cost_usd, public_rank, *entry)

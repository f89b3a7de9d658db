"""Who may see which submission, and which split of which evaluation. Everything that shows a score asks here."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from typing import Any

from django.db.models import OuterRef, Q, QuerySet, Subquery
from django.http import Http404

from datajoust.client.records import TrainingInfo
from datajoust.results import Result, Split
from datajoust_challenges.hosting.models import Board, Round, TrackVersion
from datajoust_challenges.hosting.reveals import is_in_play
from datajoust_challenges.jobs.models import State
from datajoust_challenges.submissions.models import LISTED, Evaluation, Score, Submission
from datajoust_challenges.submissions.services.baselines import stand_in_for
from datajoust_challenges.submissions.sources import source_of
from datajoust_challenges.submissions.trainings import training_of
from datajoust_challenges.teams.viewer import Viewer


def may_open(viewer: Viewer, submission: Submission) -> bool:
    """Whether they may see the submission's page."""
    if submission.team.is_baseline and not viewer.is_organizer:
        is_on_board = submission.evaluations.filter(version=submission.board.version_id).exists()
        return is_on_board and viewer.may_see_round(submission.board.round) and viewer.may_take_data
    return viewer.is_organizer or (submission.team in viewer.teams and viewer.may_see_challenge)


def may_download(viewer: Viewer, submission: Submission) -> bool:
    """A baseline's answers to hidden tasks would quote them."""
    is_secret = submission.team.is_baseline and submission.board.version.scorer.spec.hides_tasks
    return may_open(viewer, submission) and (viewer.is_organizer or not is_secret)


def runs(viewer: Viewer, evaluation: Evaluation) -> list[Any]:
    """A container can print its input, so only organizers ever see a hidden task's log."""
    if not evaluation.stage or not may_open(viewer, evaluation.submission):
        return []
    return source_of(evaluation.version).runs(evaluation, with_hidden=viewer.is_organizer)


def training(viewer: Viewer, evaluation: Evaluation) -> TrainingInfo | None:
    """A team sees only what its kit could work out too, so watching and then cancelling teaches it nothing."""
    if not (found := training_of(evaluation)) or not found.fits or not may_open(viewer, evaluation.submission):
        return None
    track = evaluation.version.scorer
    is_secret = not track.description.shows_training or track.spec.hides_tasks or stand_in_for(evaluation.submission)
    if is_secret and not viewer.is_organizer:
        return None
    seconds_left = found.seconds_left if evaluation.state == State.RUNNING else None
    losses = [fit.losses for fit in found.fits]
    return TrainingInfo(step=found.step, steps=found.steps, seconds_left=seconds_left, losses=losses)


def worker_name(viewer: Viewer, evaluation: Evaluation) -> str:
    """The last to hold it. Its whole name has its machine's, which only organizers see."""
    name, is_own, _ = evaluation.worker.partition("@")
    if not evaluation.worker or viewer.is_organizer:
        return evaluation.worker.partition("#")[0]
    return name if is_own else "the site's"


def splits(viewer: Viewer, round_: Round) -> list[Split]:
    """The ranked splits whose scores they may see."""
    return ["public", "private"] if round_.is_revealed or viewer.is_organizer else ["public"]


def board_splits(
    viewer: Viewer, board: Board, at: datetime | None = None, version: TrackVersion | None = None
) -> list[Split]:
    """Before its reveal, a private board also ranked picks that were later dropped. That stays with organizers."""
    is_open = viewer.is_organizer or board.round.was_revealed(at)
    return [split for split in (version or board.version).ranked_splits if is_open or split == "public"]


def board_split(
    viewer: Viewer, board: Board, wanted: str | None, at: datetime | None = None, version: TrackVersion | None = None
) -> Split:
    """The split of a leaderboard to show. By default it is the private one, once that is revealed."""
    shown = board_splits(viewer, board, at, version)
    for split in shown:
        if split == (wanted or (shown[-1] if board.round.was_revealed(at) else "public")):
            return split
    raise Http404("That leaderboard does not exist, or has not been revealed.")


def _scores(viewer: Viewer) -> QuerySet[Score]:
    return Score.objects.all() if viewer.is_organizer else Score.objects.filter(is_withheld=False)


def scores(viewer: Viewer, evaluations: Iterable[Evaluation]) -> dict[int, dict[Split, float]]:
    """By evaluation and split, as `results` would give them. The viewer may open all of these evaluations."""
    scored = {one.pk: one for one in evaluations if one.state == State.SCORED}
    rows = _scores(viewer).filter(evaluation__in=scored).values_list("evaluation", "split", "value")
    stored = {(number, split): value for number, split, value in rows}
    found: dict[int, dict[Split, float]] = defaultdict(dict)
    for number, evaluation in scored.items():
        shown: list[Split] = ["dev", *splits(viewer, evaluation.submission.board.round)]
        found[number] = {split: stored[number, split] for split in shown if (number, split) in stored}
    return found


def with_public_scores(viewer: Viewer, evaluations: QuerySet[Evaluation]) -> QuerySet[Any]:
    """Each gets a `score`, which is None where the Ladder withholds it."""
    public = _scores(viewer).filter(evaluation=OuterRef("pk"), split="public")
    return evaluations.annotate(score=Subquery(public.values("value")))


def listed(viewer: Viewer, teams: Q) -> QuerySet[Any]:
    """The current evaluations of those teams' submissions, with what a list shows of them."""
    found = Evaluation.objects.filter(teams, LISTED, submission__board__round__challenge=viewer.challenge)
    related = ("submission__team", "submission__board__round", "submission__board__track")
    return with_public_scores(viewer, found).select_related(*related)


def results(viewer: Viewer, evaluation: Evaluation) -> dict[Split, Result]:
    """A split whose score the Ladder withholds is left out."""
    # The state comes first, since most questions are about one that waits.
    if evaluation.state != State.SCORED or not may_open(viewer, evaluation.submission):
        return {}
    return _results(viewer, evaluation, [*splits(viewer, evaluation.submission.board.round), "dev"])


def ranked_result(viewer: Viewer, evaluation: Evaluation, split: Split) -> Result | None:
    """Of any team's row on a leaderboard."""
    wanted = [one for one in splits(viewer, evaluation.submission.board.round) if one == split]
    return _results(viewer, evaluation, wanted).get(split)


def _results(viewer: Viewer, evaluation: Evaluation, wanted: list[Split]) -> dict[Split, Result]:
    # By the state as it was read: a worker may have finished since, and the answer must be of one moment.
    if evaluation.state != State.SCORED or not (evaluation.is_current or viewer.is_organizer):
        return {}
    stored = dict(_scores(viewer).filter(evaluation=evaluation, split__in=wanted).values_list("split", "result"))
    direction = {"higher_is_better": evaluation.version.measure.higher_is_better}  # Older results lack it.
    found = {split: Result.model_validate(stored[split] | direction) for split in wanted if split in stored}
    if viewer.is_organizer:
        return found
    found = {split: result.without_confidential() for split, result in found.items()}
    if sees_sealed(viewer, evaluation.submission.board, evaluation.version):
        return found
    has_ladder = evaluation.version.scorer.spec.ladder
    return {
        split: result.score_only() if has_ladder and split == "public" else result.without_sealed()
        for split, result in found.items()
    }


def sees_sealed(viewer: Viewer, board: Board, version: TrackVersion) -> bool:
    """Whether details that tell of hidden data are open: sealed ones and, under the Ladder, all public ones."""
    if viewer.is_organizer or not (version.seals_details or version.scorer.spec.ladder):
        return True
    return board.round.has_closed and not is_in_play(version)

"""Rounds and tracks, as the API describes them to anyone."""

from datajoust.client import records
from datajoust_challenges.hosting.lookups import boards_of
from datajoust_challenges.hosting.models import Board, Round
from datajoust_challenges.submissions.sources import source_of
from datajoust_challenges.teams.viewer import Viewer


def track_info(board: Board) -> records.TrackInfo:
    scorer = board.version.scorer
    return records.TrackInfo(
        name=board.track.name,
        title=board.track.title,
        benchmark=scorer.spec.benchmark,
        division=scorer.spec.division,
        max_bytes=source_of(board.version).largest.bytes,
        version=board.version.sha256,
        metric=scorer.measure.name,
        higher_is_better=scorer.measure.higher_is_better,
        facts=scorer.description.facts,
        instructions=scorer.instructions,
        retired=board.track.is_retired,
    )


def round_info(viewer: Viewer, round_: Round) -> records.RoundInfo:
    times = {"opens": round_.opens_at, "closes": viewer.deadline(round_).at, "reveal": round_.reveal_due_at}
    tracks = [track_info(board) for board in boards_of(round_)]
    return records.RoundInfo(
        name=round_.name, title=round_.title, final_picks=round_.final_picks, tracks=tracks, **times
    )

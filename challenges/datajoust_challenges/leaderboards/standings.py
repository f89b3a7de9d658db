"""A board's ranking. Equal scores share the best rank, and the earlier submission is listed first."""

from collections import Counter
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime

from django.db.models import Q

from datajoust.resampling.certainty import Certainty
from datajoust.results import Split
from datajoust_challenges.hosting.models import Board, TrackVersion
from datajoust_challenges.jobs.models import State
from datajoust_challenges.prompting.scores import Tally
from datajoust_challenges.submissions.models import Score
from datajoust_challenges.submissions.rescoring import accepted
from datajoust_challenges.submissions.visibility import Viewer
from datajoust_challenges.teams.models import Team


@dataclass(frozen=True)
class Standing:
    team_id: int
    team: str
    is_baseline: bool
    submission_id: int  # 0 where the score is of many pairs
    received_at: datetime
    method: str
    code_url: str
    is_pick: bool
    score: float
    seconds: float | None
    cost_usd: float | None
    resamples_id: int | None = None
    entries: int = 1
    rank: int = 0
    public_rank: int | None = None  # on the private board
    metrics: dict[str, float] = field(default_factory=dict)
    certainty: Certainty | None = None

    @property
    def move(self) -> int:
        """Places gained since the public board."""
        return (self.public_rank or self.rank) - self.rank


def standings(board: Board, split: Split = "public", version: TrackVersion | None = None) -> list[Standing]:
    """Public: each team's best submission. Private: the best of its final picks. `version` is for a preview."""
    version = version or board.version
    if not version.scorer.benchmark.takes_files:
        return rated_standings(board, version)
    entries = _scored(board, version, "public")
    counts = Counter(entry.team_id for entry in entries)
    public = _ranked([replace(entry, entries=counts[entry.team_id]) for entry in _best_of_each(entries)])
    if split == "public":
        return public
    by_team = {row.team_id: row for row in public}
    picked = {entry.submission_id: entry for entry in _picks(entries, board.round.final_picks)}
    # The team is taken from the first reading, since teams can merge between the two.
    hidden = (one for one in _scored(board, version, split) if one.submission_id in picked)
    rows = _best_of_each([replace(one, team_id=picked[one.submission_id].team_id) for one in hidden])
    return _ranked([replace(row, entries=counts[row.team_id], public_rank=by_team[row.team_id].rank) for row in rows])


def rated_standings(board: Board, version: TrackVersion, by: str = "fooling") -> list[Standing]:
    """Of a prompting track. Teams with equal scores are listed by their other score."""
    rows = [
        Standing(
            row.team_id,
            row.team,
            is_baseline=False,
            submission_id=0,
            received_at=max((pair.submitted_at for pair in row.rated), default=board.round.opens_at),
            method="",
            code_url="",
            is_pick=False,
            score=round(getattr(row.scores, by), 12),
            seconds=None,
            cost_usd=None,
            entries=len(row.rated),
            metrics=asdict(row.scores),
        )
        for row in Tally(board, version).rows()
    ]
    return _ranked(sorted(rows, key=lambda row: -row.score))


def as_seen_by(viewer: Viewer, rows: list[Standing]) -> list[Standing]:
    """Without whatever moves when another team submits a pair, which would tell a rater whose it is."""
    own = {team.pk for team in viewer.teams}
    return [
        row
        if is_theirs
        else replace(row, metrics={key: one for key, one in row.metrics.items() if key != "provisional"})
        for row in rows
        if (is_theirs := viewer.is_organizer or row.team_id in own) or row.entries
    ]


@dataclass(frozen=True)
class RankChange:
    row: Standing
    old: Standing | None
    new: Standing | None

    @property
    def move(self) -> int:
        return self.old.rank - self.new.rank if self.old and self.new else 0


def rank_changes(board: Board, split: Split) -> list[RankChange]:
    """What a switch to the pending version would do: in the new order, and then the teams that would leave."""
    old = {row.team_id: row for row in standings(board, split)}
    new = {row.team_id: row for row in standings(board, split, board.pending_version)}
    return [RankChange(row, old.get(key), new.get(key)) for key, row in (new | old).items()]


def final_picks(board: Board, team: Team | None = None) -> list[Standing]:
    """Of one team, or of all, with their public scores."""
    return _picks(_scored(board, board.version, "public", team), board.round.final_picks)


def _picks(entries: list[Standing], most: int) -> list[Standing]:
    """What each team chose, filled up with its best on the public split."""
    taken: Counter[int] = Counter()
    picks = []
    for entry in sorted(entries, key=lambda entry: not entry.is_pick):
        taken[entry.team_id] += 1
        if taken[entry.team_id] <= most:
            picks.append(entry)
    return picks


def _best_of_each(entries: list[Standing]) -> list[Standing]:
    best: dict[int, Standing] = {}
    for entry in entries:
        best.setdefault(entry.team_id, entry)
    return list(best.values())


def _ranked(rows: list[Standing]) -> list[Standing]:
    """A baseline takes no rank from a team. Its own is the one that its score would have."""
    ranks: dict[float, int] = {}
    ranked, teams_ahead = [], 0
    for row in rows:
        ranked.append(replace(row, rank=ranks.setdefault(row.score, teams_ahead + 1)))
        teams_ahead += not row.is_baseline
    return ranked


def _scored(board: Board, version: TrackVersion, split: Split, team: Team | None = None) -> list[Standing]:
    """Best first."""
    eligible = {"board": board, "disqualification": "", "team__ban_reason": "", "team__is_trial": False}
    eligible |= {"team": team} if team else {}
    scores = Score.objects.filter(
        split=split,
        evaluation__state=State.SCORED,
        evaluation__version=version,
        **{f"evaluation__submission__{name}": value for name, value in eligible.items()},
    )
    if version.pk == board.version_id:
        scores = scores.filter(evaluation__is_current=True)
    else:
        scores = scores.filter(
            Q(evaluation__submission__in=accepted(board)) | Q(evaluation__submission__team__is_baseline=True)
        )
    columns = ("team_id", "team__name", "team__is_baseline", "pk", "received_at", "method", "code_url", "is_pick")
    rows = scores.values_list(
        *(f"evaluation__submission__{column}" for column in columns), "value", "seconds", "cost_usd", "resamples"
    )
    sign = -1 if version.measure.higher_is_better else 1
    return sorted(
        (Standing(*row) for row in rows), key=lambda one: (sign * one.score, one.received_at, one.submission_id)
    )

"""What competes on a board, and in which order. Of equal scores, the earlier submission is listed first."""

from collections import Counter
from collections.abc import Collection, Container, Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from django.db.models import Q, QuerySet
from django.utils.functional import cached_property

from datajoust.resampling.certainty import Certainty
from datajoust.results import Measure, Metrics, Split
from datajoust_challenges.hosting.models import Board, TrackVersion
from datajoust_challenges.jobs.models import UNFINISHED, State
from datajoust_challenges.submissions.models import Evaluation, Score, Submission
from datajoust_challenges.submissions.ranking import reviews
from datajoust_challenges.teams.models import Team
from datajoust_challenges.teams.viewer import Viewer

RANKED_OR_WAITING = Q(evaluations__is_current=True, evaluations__state__in=[*UNFINISHED, State.SCORED])
_SENT = "evaluation__submission__"
# Where a score's row has each field of a standing.
_COLUMNS = {name: _SENT + name for name in ("team_id", "received_at", "method", "code_url", "is_pick")}
_COLUMNS |= {"team": f"{_SENT}team__name", "is_baseline": f"{_SENT}team__is_baseline", "submission_id": f"{_SENT}pk"}
_COLUMNS |= {name: name for name in ("seconds", "cost_usd", "is_withheld")}
_COLUMNS |= {"score": "value", "score_id": "pk", "resamples_id": "resamples"}


@dataclass(frozen=True)
class Standing:
    team_id: int
    team: str
    received_at: datetime
    score: float
    submission_id: int = 0  # 0 where the score is not of one submission
    is_baseline: bool = False
    method: str = ""
    code_url: str = ""
    is_pick: bool = False
    seconds: float | None = None
    cost_usd: float | None = None
    resamples_id: int | None = None
    entries: int = 1
    rank: int = 0
    public_rank: int | None = None  # on the private board
    metrics: Metrics = field(default_factory=dict)
    certainty: Certainty | None = None
    score_id: int | None = None
    is_withheld: bool = False  # by the Ladder
    signed_score: float = 0  # what ranks it, signed so that higher is better
    tiebreak: float = 0
    system: dict[str, str] = field(default_factory=dict)
    marks: Sequence[str] = ()  # of a review

    @property
    def move(self) -> int:
        """Places gained since the public board."""
        return (self.public_rank or self.rank) - self.rank

    def order(self) -> tuple[Any, ...]:
        """What the Ladder withholds comes last, newest first, so that not even the default picks tell how it scored."""
        if self.is_withheld:
            return (True, -self.submission_id)
        return (False, -self.signed_score, -self.tiebreak, self.received_at, self.submission_id)


def final_picks(board: Board, team: Team | None = None) -> list[Standing]:
    """Of one team, or of all, with their public scores."""
    return Entries(board, board.version, [team.pk] if team else None).picks


class Entries:
    """All that could be ranked on a board: of these teams, or of all.

    With `among`, it is of those submissions alone, as if none had been disqualified or reviewed.
    """

    is_same_for_all = True  # False where `shown_to` or `as_seen_by` is overridden

    def __init__(
        self, board: Board, version: TrackVersion, team_ids: Collection[int] | None = None, among: Collection[int] = ()
    ) -> None:
        self.board, self.version, self.team_ids, self._among = board, version, team_ids, among
        self.review = reviews.Outcomes(board) if among else reviews.outcomes(board)

    @property
    def rankings(self) -> dict[str, Measure]:
        """What the board can be ranked by. The score's key is empty."""
        cost = self.version.scorer.description.board.cost
        return {"": self.version.measure} | ({cost.name: cost} if cost else {})

    @property
    def measures(self) -> Sequence[Measure]:
        """Those that may have a column."""
        return self.version.scorer.description.measures

    def score_measure(self, by: str) -> Measure:
        """Of the scores on that ranking."""
        return self.version.measure

    def shown_to(self, viewer: Viewer) -> Q | None:
        """The placings that they see, where that is not the same for everyone."""
        return None

    def as_seen_by(self, viewer: Viewer, row: Standing) -> Standing:
        return row

    def undecided(self) -> dict[str, int]:
        """What the ranks still wait for, beside evaluations, and how many of each."""
        return {}

    def history(self) -> Iterable[Any]:
        """The time, team, submission and value of each public score of a team, oldest first."""
        scores = self.scores("public").filter(is_withheld=False, evaluation__submission__team__is_baseline=False)
        columns = [_COLUMNS[name] for name in ("received_at", "team_id", "submission_id", "score")]
        return scores.order_by(columns[0]).values_list(*columns)

    def scores(self, *splits: Split) -> QuerySet[Score]:
        sent = self.board.submissions.filter(disqualification="", team__ban_reason="", team__is_trial=False)
        sent = sent if self.team_ids is None else sent.filter(team__in=self.team_ids)
        scored = {"evaluation__state": State.SCORED, "evaluation__version": self.version}
        scores = Score.objects.filter(split__in=splits, evaluation__submission__in=sent, **scored)
        if self.version.pk == self.board.version_id:
            return scores.filter(evaluation__is_current=True)
        is_baseline = Q(evaluation__submission__team__is_baseline=True)
        return scores.filter(Q(evaluation__submission__in=accepted(self.board)) | is_baseline)

    def best(self, split: Split, by: str = "") -> list[Standing]:
        """Each team's row, best first, and not yet numbered."""
        rows = self.on(split)
        if by:
            priced = (replace(one, signed_score=-one.cost_usd) for one in rows if one.cost_usd is not None)
            rows = sorted(priced, key=Standing.order)
        counts, best = Counter(entry.team_id for entry in self._public), dict[int, Standing]()
        for row in rows:
            best.setdefault(row.team_id, row)
        return [replace(row, entries=counts[team]) for team, row in best.items()]

    def on(self, split: Split) -> list[Standing]:
        """Every submission that competes for its team's row, best first."""
        return self._private if split == "private" else [one for one in self._public if self._is_shown(one)]

    def deciding(self) -> list[Standing]:
        """What decides the final ranks: the picks or, without a private split, the best on each ranking."""
        if "private" in self.version.ranked_splits:
            return self.picks
        return [row for by in self.rankings for row in self.best("public", by) if row.entries]

    def _is_shown(self, entry: Standing) -> bool:
        return not entry.is_withheld and self.review.is_on_public_board(entry.team_id, entry.submission_id)

    @cached_property
    def picks(self) -> list[Standing]:
        """What each team chose, filled up with its best on the public split. A finalist's are fixed by the review."""
        taken, picks = Counter[int](), []
        for entry in sorted(self._public, key=lambda entry: not entry.is_pick):
            taken[entry.team_id] += 1
            if entry.team_id in self.review.finalists:
                picks += [entry] if entry.submission_id in self.review.standing else []
            elif taken[entry.team_id] <= self.board.round.final_picks:
                picks.append(entry)
        return picks

    @cached_property
    def _public(self) -> list[Standing]:
        return self._read("public")

    @cached_property
    def _private(self) -> list[Standing]:
        # The team is taken from the first reading, since teams can merge between the two.
        picked = {entry.submission_id: entry.team_id for entry in self.picks}
        return [replace(one, team_id=picked[one.submission_id]) for one in self._read("private", picked)]

    def _read(self, split: Split, only: Container[int] | None = None) -> list[Standing]:
        sign, at = 1 if self.version.measure.higher_is_better else -1, list(_COLUMNS).index("submission_id")
        rows = self._rows_of_few if self.team_ids is not None else self._rows_on(split)
        wanted = (row[:-1] for row in rows if row[-1] == split and (only is None or row[at] in only))
        fields = (dict(zip(_COLUMNS, row, strict=True)) for row in wanted)
        return sorted((Standing(**one, signed_score=sign * one["score"]) for one in fields), key=Standing.order)

    @cached_property
    def _rows_of_few(self) -> list[Any]:
        """As after every score, when one query for both splits is quicker than two."""
        return list(self._rows_on("public", "private"))

    def _rows_on(self, *splits: Split) -> Iterable[Any]:
        if self._among:
            current = Score.objects.filter(evaluation__version=self.version, evaluation__is_current=True)
            scores = current.filter(split__in=splits, evaluation__submission__in=self._among)
        else:
            scores = self.scores(*splits)
        return scores.values_list(*_COLUMNS.values(), "split")


def accepted(board: Board) -> QuerySet[Submission]:
    """What is rescored. An upload that was rejected, cancelled or failed cost no quota, so it must not gain a score."""
    evaluations = Evaluation.objects.filter(submission__board=board)
    taken = evaluations.filter(Q(is_current=True, state__in=UNFINISHED) | Q(state=State.SCORED))
    cancelled = evaluations.filter(is_current=True, state=State.CANCELLED)
    sent = board.submissions.filter(team__is_baseline=False, pk__in=taken.values("submission"))
    return sent.exclude(pk__in=cancelled.values("submission"))


def pickable(board_id: int, team: Team) -> QuerySet[Submission]:
    return team.submissions.filter(RANKED_OR_WAITING, board=board_id, disqualification="").order_by("pk")


def chosen(board_id: int, team: Team) -> QuerySet[Submission]:
    return pickable(board_id, team).filter(is_pick=True)


def unpick_if_replaced(submission: Submission) -> None:
    """Under the lock, when it comes back. Its team may have picked another in its place, and the later choice holds."""
    others = chosen(submission.board_id, submission.team).exclude(pk=submission.pk)
    if others.count() >= submission.board.round.final_picks:
        Submission.objects.filter(pk=submission.pk).update(is_pick=False)

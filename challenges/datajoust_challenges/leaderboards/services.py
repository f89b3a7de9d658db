"""A leaderboard as one viewer sees it. Its page, the API and its downloads all read it from here."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from django.contrib.auth.models import AnonymousUser
from django.db.models import Count, F, OuterRef, Q, Subquery
from django.db.models.functions import Lower
from django.http import Http404
from django.utils import timezone
from django.utils.functional import cached_property

from datajoust.arrays import blocks
from datajoust.results import Split
from datajoust_challenges.base.rules import Invalid
from datajoust_challenges.hosting.models import Board
from datajoust_challenges.jobs.models import State
from datajoust_challenges.leaderboards.models import Placing
from datajoust_challenges.leaderboards.placings import catch_up
from datajoust_challenges.leaderboards.ranking import Ranking, placings_at, ranking_of
from datajoust_challenges.submissions import visibility
from datajoust_challenges.submissions.models import Evaluation, Submission
from datajoust_challenges.submissions.ranking import reviews
from datajoust_challenges.submissions.ranking.entries import Standing
from datajoust_challenges.submissions.sources import source_of
from datajoust_challenges.teams.viewer import Viewer

SORTS = {"team": "team__name", "received": "received_at", "seconds": "score__seconds", "cost_usd": "score__cost_usd"}
_READ_AT_ONCE = 500
# Where a placing has each field of a standing.
_COLUMNS = {name: name for name in ("team_id", "is_baseline", "submission_id", "received_at", "metrics")}
_COLUMNS |= {"team": "team__name", "score": "value", "entries": "pairs", "method": "submission__method"}
_COLUMNS |= {"seconds": "score__seconds", "cost_usd": "score__cost_usd"}


@dataclass(frozen=True)
class BoardView:
    """Which ranking, and which of its rows in what order. Sorting and filtering change no rank."""

    split: str | None = None
    by: str = ""
    at: datetime | None = None
    search: str = ""
    sort: str = ""  # `rank` or one of SORTS, with a minus sign to reverse it

    def __post_init__(self) -> None:
        if self.at and not datetime(2000, 1, 1, tzinfo=UTC) < self.at <= timezone.now():
            raise Invalid("A board can be shown only as it was at a moment that has passed.")


class Leaderboard:
    """A sequence of standings, of which only the slices that are asked for are read.

    Unless it `waits`, a large board that another process is deriving again is shown as it last stood.
    """

    def __init__(self, viewer: Viewer, board: Board, view: BoardView, *, waits: bool = True) -> None:
        is_current = catch_up(board, waits=waits)
        self.viewer, self.board, self.view = viewer, board, view
        moment = view.at or (None if is_current else board.placed_at)
        then = placings_at(board, moment).select_related("version").first() if moment else None
        self.version = then.version if then else board.version  # the one that the board showed at that moment
        self.splits = visibility.board_splits(viewer, board, view.at, self.version)
        self.split: Split = visibility.board_split(viewer, board, view.split, view.at, self.version)
        self.source = source_of(self.version)
        self.entries = self.source.entries(board, self.version)
        self.rankings, self.by = self.entries.rankings, "" if view.by == self.version.measure.name else view.by
        if self.by not in self.rankings:
            raise Http404(f"This board is ranked by {' or '.join(one.name for one in self.rankings.values())}.")
        self.score_measure, self.layout = self.entries.score_measure(self.by), self.version.scorer.description.board

    @cached_property
    def ranking(self) -> Ranking:
        return ranking_of(self.board, self.version.measure, self.split, self.by, self.view.at)

    @cached_property
    def public_ranking(self) -> Ranking:
        if self.split == "public":
            return self.ranking
        return ranking_of(self.board, self.version.measure, "public", self.by, self.view.at)

    @property
    def is_same_for_all(self) -> bool:
        """Whether everyone who may see the challenge gets these very rows."""
        round_ = self.board.round
        is_published = self.split == "public" or round_.was_revealed(self.view.at)
        return self.entries.is_same_for_all and round_.has_opened and is_published

    @cached_property
    def review(self) -> reviews.Outcomes | None:
        """Only what has been published."""
        return reviews.outcomes(self.board) if self.board.round.was_revealed(self.view.at) else None

    @cached_property
    def _places(self) -> Sequence[int]:
        if not self.viewer.may_see_round(self.board.round):
            return []
        ranking, search, sort = self.ranking, self.view.search, self.view.sort.removeprefix("-")
        placings, is_reversed = ranking.placings, self.view.sort.startswith("-")
        if search:
            placings = placings.filter(Q(team__name__icontains=search) | Q(submission__method__icontains=search))
        if shown := self.entries.shown_to(self.viewer):
            placings = placings.filter(shown)
        if sort in SORTS:
            column = Lower(SORTS[sort]) if sort == "team" else F(SORTS[sort])
            first = column.desc(nulls_last=True) if is_reversed else column.asc(nulls_last=True)
            ordered = placings.order_by(first, "-signed_score", "pk")
            return [ranking.place_of[one] for one in ordered.values_list("pk", flat=True)]
        places: Sequence[int] = range(len(ranking.ids))
        if placings is not ranking.placings:
            places = sorted(ranking.place_of[one] for one in placings.values_list("pk", flat=True))
        return places[::-1] if is_reversed else places

    def __len__(self) -> int:
        return len(self._places)

    def __iter__(self) -> Iterator[Standing]:
        for part in blocks(len(self), _READ_AT_ONCE):
            yield from self[part]

    def bare(self) -> list[Standing]:
        """Every row, without the ranks, counts and intervals that take the time."""
        return [row for part in blocks(len(self), _READ_AT_ONCE) for row in self._rows(self._places[part])]

    def teams(self) -> list[int]:
        """Of every row."""
        return [self.ranking.teams[place] for place in self._places]

    def __getitem__(self, part: slice) -> list[Standing]:
        if not isinstance(part, slice):  # A template tries each attribute's name here first.
            raise TypeError("Rows are read by slices.")
        if not (places := self._places[part]):
            return []
        ranking, rows = self.ranking, self._rows(places)
        public = self.public_ranking.rank_of if self.split == "private" else {}
        counts = self._entry_counts([row.team_id for row in rows if row.submission_id])
        certainties = [None] * len(places) if self.by else ranking.certainties(places)
        return [
            replace(
                row,
                rank=ranking.ranks[place],
                public_rank=public.get(row.team_id),
                entries=counts.get(row.team_id, 0) if row.submission_id else row.entries,
                certainty=certainty,
                marks=self.review.marks(row.team_id, row.submission_id) if self.review else (),
            )
            for row, place, certainty in zip(rows, places, certainties, strict=True)
        ]

    def _rows(self, places: Sequence[int]) -> list[Standing]:
        ids = [self.ranking.ids[place] for place in places]
        columns = _COLUMNS | ({"code_url": "submission__code_url"} if self.board.round.has_closed else {})
        if self.layout.columns or self.layout.is_self_reported:  # Only then is a whole result worth parsing.
            columns |= {"reported": "score__result__metrics", "system": "score__result__system"}
        found = {}
        for placing, *values in Placing.objects.filter(pk__in=ids).values_list("pk", *columns.values()):
            fields = {name: value for name, value in zip(columns, values, strict=True) if value is not None}
            reported = fields.pop("reported", {})
            fields["metrics"] |= {name: reported.get(name) for name in self.layout.columns}
            found[placing] = self.entries.as_seen_by(self.viewer, Standing(**fields))
        return [found[one] for one in ids]

    def _entry_counts(self, team_ids: list[int]) -> dict[int, int]:
        its_own = Evaluation.objects.filter(submission=OuterRef("pk"), version=self.version)
        its_own = its_own.filter(finished_at__lte=self.view.at) if self.view.at else its_own
        # Not `Exists`, for which PostgreSQL reads every evaluation.
        sent = Submission.objects.alias(state=Subquery(its_own.values("state")))
        sent = sent.filter(state=State.SCORED, team__in=team_ids, disqualification="")
        sent = sent if self.review or not self.board.round.finalists else sent.exclude(pk__in=reviews.outcomes.fixes())
        # Not filtered by board, whose index SQLite would then read whole.
        counts = sent.values_list("team", "board").annotate(Count("pk")) if team_ids else []
        return {team: count for team, board, count in counts if board == self.board.pk}


class _Unchecked(Viewer):
    is_organizer = may_see_challenge = True


def board_rows(board: Board, split: Split = "public", at: datetime | None = None) -> list[Standing]:
    """Every row, best first. The caller has asked `visibility` who may see them."""
    return list(Leaderboard(_Unchecked(AnonymousUser(), board.round.challenge), board, BoardView(split, at=at)))


def row_of(board: Board, team_id: int, split: Split = "public") -> Standing | None:
    """One of `board_rows`."""
    rows = Leaderboard(_Unchecked(AnonymousUser(), board.round.challenge), board, BoardView(split))
    if team_id not in (teams := rows.teams()):
        return None
    return rows[(place := teams.index(team_id)) : place + 1][0]

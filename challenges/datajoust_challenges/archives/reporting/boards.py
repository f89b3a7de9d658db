"""The final boards as a stranger sees them. The report, the results page and the static archive all read them here."""

import re
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from django.contrib.auth.models import AnonymousUser
from django.utils.functional import cached_property

from datajoust.results.details import Plot
from datajoust_challenges.archives.reporting.latex import latex_table
from datajoust_challenges.base.markup import as_markdown
from datajoust_challenges.base.spreadsheets import as_file
from datajoust_challenges.hosting.models import Board, Challenge
from datajoust_challenges.hosting.templatetags.challenge_tags import cost, figure, seconds
from datajoust_challenges.jobs.models import UNFINISHED
from datajoust_challenges.leaderboards import exports
from datajoust_challenges.leaderboards.pictures import pictures
from datajoust_challenges.leaderboards.services import BoardView, Leaderboard
from datajoust_challenges.submissions.models import Evaluation, Submission
from datajoust_challenges.submissions.ranking.entries import Standing
from datajoust_challenges.submissions.sources import entries_of
from datajoust_challenges.teams.viewer import Viewer


class _Stranger(Viewer):
    """Whoever asks has been let in to the results, and to nothing else."""

    may_see_challenge, may_take_data = True, False


def _boards(challenge: Challenge) -> list[Board]:
    boards = challenge.boards().select_related("round__challenge", "track", "version")
    return list(boards.order_by("round__opens_at", "round", "track__position", "pk"))


def final_boards(challenge: Challenge) -> list[Board]:
    return [board for board in _boards(challenge) if board.is_final]


def unfinished_rounds(challenge: Challenge) -> list[str]:
    """Their titles. A challenge without any is finished."""
    return list(dict.fromkeys(board.round.title for board in _boards(challenge) if not board.is_final))


def awaited_on(board: Board) -> str:
    """What can still change a final board, if anything."""
    unscored = Evaluation.objects.filter(submission__board=board, is_current=True, state__in=UNFINISHED)
    counts = {"submissions being scored": unscored.count(), **entries_of(board).undecided()}
    return ", ".join(f"{name} ({count})" for name, count in counts.items() if count)


def views_of(board: Board) -> list[BoardView]:
    """One for each of its rankings. The first is the final one."""
    rankings = entries_of(board).rankings
    return [BoardView(split, by) for split in reversed(board.version.ranked_splits) for by in rankings]


def file_name_of(submission: Submission) -> str:
    """Safe on any file system and in an address, whatever its team called it."""
    plain = re.sub(r"[^A-Za-z0-9._-]+", "_", submission.file_name)[-80:].strip("._")
    return f"{submission.pk}-{plain or 'submission'}"


class Column(NamedTuple):
    title: str
    cells: list[str]
    is_number: bool = True


@dataclass
class ResultTable:
    board: Board
    view: BoardView

    @cached_property
    def leaderboard(self) -> Leaderboard:
        return Leaderboard(_Stranger(AnonymousUser(), self.board.round.challenge), self.board, self.view)

    @cached_property
    def rows(self) -> list[Standing]:
        return list(self.leaderboard)

    @property
    def shows_times(self) -> bool:
        """Only where strangers can see the board itself, since a time tells who handed in late."""
        return self.board.round.challenge.is_open_to_strangers

    def pictures(self) -> list[Plot]:
        return [plot for plot in pictures(self.leaderboard) if self.shows_times or plot.x.scale != "time"]

    @property
    def folder(self) -> str:
        return f"{self.board.round.name}/{self.board.track.name}"

    @property
    def name(self) -> str:
        return f"{self.view.split}-by-{self.view.by}" if self.view.by else str(self.view.split)

    @property
    def label(self) -> str:
        by = f", by {self.leaderboard.rankings[self.view.by].title.lower()}" if self.view.by else ""
        return f"{self.leaderboard.split.capitalize()}{by}"

    @cached_property
    def caption(self) -> str:
        shown, measure = self.leaderboard, self.leaderboard.score_measure
        direction = "higher" if measure.higher_is_better else "lower"
        caption = f"{self.board}: {self.label.lower()} leaderboard. {measure.title}; {direction} is better."
        if awaited := awaited_on(self.board):
            caption += f" It can still change: {awaited}."
        return caption + (" Teams measured these figures themselves." if shown.layout.is_self_reported else "")

    def citation(self, site: str) -> dict[str, str] | None:
        return exports.citation(self.leaderboard, site + exports.permanent_path(self.leaderboard))

    def columns(self, rows: Sequence[Standing]) -> list[Column]:
        """As text, in the page's words. One that is empty in every row is left out."""
        shown, score = self.leaderboard, self.leaderboard.score_measure

        def column(title: str, cell: Callable[[Standing], object], *, is_number: bool = True) -> Column:
            return Column(title, [str(cell(row) or "") for row in rows], is_number)

        def metric(name: str, title: str, text: Callable[[float], str]) -> Column:
            values = [(row.metrics | {"seconds": row.seconds, "cost_usd": row.cost_usd}).get(name) for row in rows]
            return Column(title, ["" if value is None else text(value) for value in values])

        others = [one for one in shown.entries.measures if one.name not in (score.name, "seconds", "cost_usd")]
        kept = [
            column("Rank", lambda row: not row.is_baseline and row.rank),
            column("Team", self.team_of, is_number=False),
            column(score.title, lambda row: figure(row.score, score)),
        ]
        optional = [
            column("95% interval", self._interval),
            column("Rank range", _rank_range),
            column("Public rank", lambda row: not row.is_baseline and row.public_rank),
            *(metric(one.name, one.title, one.format) for one in others),
            *([metric("seconds", "Time", seconds)] if score.name != "seconds" else []),
            metric("cost_usd", shown.layout.cost.title if shown.layout.cost else "Cost", cost),
            column("Method", lambda row: row.method, is_number=False),
            column("Review", lambda row: ", ".join(row.marks), is_number=False),
            column("Submission", lambda row: row.submission_id),
        ]
        return kept + [one for one in optional if any(one.cells)]

    def team_of(self, row: Standing) -> str:
        return f"{row.team} ({self.leaderboard.layout.baseline_title.lower()})" if row.is_baseline else row.team

    def _interval(self, row: Standing) -> str:
        ends = row.certainty and row.certainty.interval
        return " to ".join(filter(None, self.leaderboard.score_measure.format_ends(*ends))) if ends else ""

    def as_csv(self, without: Container[str] = ()) -> bytes:
        """The columns of the page's download, with every digit, and then the submission."""
        records = (exports.flat(exports.as_record(self.leaderboard, row).model_dump()) for row in self.rows)
        rows = [one | {"submission": row.submission_id or None} for one, row in zip(records, self.rows, strict=True)]
        names = list(dict.fromkeys(name for row in rows for name in row)) or ["rank", "team", "score", "submission"]
        names = [name for name in names if name.partition(".")[0] not in without]
        return as_file(self.name, "csv", names, ([row.get(name) for name in names] for row in rows)).content

    def _lines(self) -> tuple[list[Column], list[tuple[str, ...]]]:
        """The first line has the headings."""
        columns = self.columns(self.rows)
        return columns, list(zip(*((column.title, *column.cells) for column in columns), strict=True))

    def as_markdown(self) -> str:
        columns, lines = self._lines()
        head, *body = ([as_markdown(text) for text in line] for line in lines)
        rule = ["--:" if column.is_number else ":--" for column in columns]
        table = "".join(f"| {' | '.join(line)} |\n" for line in (head, rule, *body))
        return f"Track {as_markdown(self.caption)}\n\n{table}"

    def as_latex(self) -> str:
        columns, (head, *body) = self._lines()
        alignment = "".join("r" if column.is_number else "l" for column in columns)
        return latex_table(self.caption, f"tab:{self.folder}/{self.name}", alignment, head, body)


def _rank_range(row: Standing) -> str:
    span = row.certainty and row.certainty.rank_range
    return "\N{EN DASH}".join(map(str, dict.fromkeys(span))) if span else ""


def tables_of(board: Board) -> list[ResultTable]:
    return [ResultTable(board, view) for view in views_of(board)]

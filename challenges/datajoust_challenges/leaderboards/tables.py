"""Some rows of a board as a table: which columns it has, and the text of each cell."""

from collections.abc import Sequence
from typing import Any

from django.urls import reverse
from django.utils.functional import cached_property

from datajoust.results import Measure
from datajoust_challenges.hosting.templatetags.challenge_tags import along, cost, figure, seconds
from datajoust_challenges.leaderboards.services import Leaderboard
from datajoust_challenges.submissions.ranking.entries import Standing


class _Seconds(Measure):
    def format(self, value: float | None) -> str:
        return seconds(value)


_TIME = _Seconds(name="seconds", title="Time")  # a container's, where the benchmark has no time of its own
_AS_THEY_ARE = ("team", "is_baseline", "method", "code_url", "received_at")
_AS_TEXT = ("team_id", "rank", "public_rank", "entries")  # A template is slow to write a number.


class Table:
    """Nothing in it depends on who looks, unless the rows that it is given do."""

    def __init__(self, board: Leaderboard, standings: Sequence[Standing]) -> None:
        self._board, self._standings = board, standings
        measures = {one.name: one for one in board.entries.measures}
        self.score = board.score_measure
        reported = {name for row in standings for name, value in row.metrics.items() if value is not None}
        reported -= {self.score.name, "seconds", "cost_usd"}
        self.others = [one for name, one in measures.items() if name in reported]
        is_timed = self.score.name != "seconds" and any(row.seconds is not None for row in standings)
        self.time = measures.get("seconds", _TIME) if is_timed else None
        is_priced = any(row.cost_usd is not None for row in standings)
        self.cost_title = board.layout.cost.title if board.layout.cost else "Cost" if is_priced else ""
        ends = [end for row in standings if row.certainty for end in row.certainty.interval or ()]
        self.scale = (min(ends), max(ends)) if ends else None

    @property
    def is_crowded(self) -> bool:
        return len(self.others) + bool(self.time) + bool(self.cost_title) + bool(self.scale) > 2

    @cached_property
    def _is_contested(self) -> bool:
        return self._board.ranking.is_lead_contested()

    def rows(self) -> list[dict[str, Any]]:
        return list(map(self._row, self._standings))

    def _row(self, row: Standing) -> dict[str, Any]:
        """All that it shows, as text. Badges and figures are pairs of a text and a style."""
        span, ends = (row.certainty.rank_range, row.certainty.interval) if row.certainty else (None, None)
        # Being first means nothing with a missed target, or with a tally that is still at zero.
        has_achieved = not self.score.is_missed(row.score) and bool(row.submission_id or row.score)
        return {name: getattr(row, name) for name in _AS_THEY_ARE} | {
            **{name: "" if (value := getattr(row, name)) is None else str(value) for name in _AS_TEXT},
            "entry": reverse("submission", args=[row.submission_id]) if row.submission_id else "",
            "is_first": row.rank == 1 and has_achieved,
            "rank_range": f"{span[0]}\N{EN DASH}{span[1]}" if span and span[0] != span[1] else "",
            "move": row.move if self._board.split == "private" else None,
            "badges": self._badges(row),
            "system": " · ".join(row.system.values()),
            "score": self.score.format(row.score),
            "interval": ends and self._interval(*ends, row.score),
            "has_plot": self.scale is not None,
            "figures": self._figures(row),
        }

    def _interval(self, low: float, high: float, score: float) -> dict[str, str]:
        """Its ends, of which `high` is empty where it is open, and three places along the plot."""
        places = (along(value, self.scale or (0, 0)) for value in (low, high, score))
        texts = (*self.score.format_ends(low, high), *places)
        return dict(zip(("low", "high", "start", "end", "dot"), texts, strict=True))

    def _badges(self, row: Standing) -> tuple[tuple[str, str], ...]:
        badges = [(self._board.layout.baseline_title, "")] if row.is_baseline else []
        if row.certainty and row.certainty.may_lead and (row.rank > 1 or self._is_contested):
            badges.append(("No clear lead" if row.rank == 1 else "Level with the leader", "waiting"))
        if row.certainty and row.certainty.beats_baselines:
            badges.append(("Beats the baselines", "good"))
        return (*badges, *((mark.capitalize(), "" if mark == "fixed" else "good") for mark in row.marks))

    def _figures(self, row: Standing) -> list[tuple[str, str]]:
        figures = [(figure(row.metrics.get(one.name), one), "muted") for one in self.others]
        figures += [(figure(row.seconds, self.time), "muted")] if self.time else []
        if self.cost_title:
            figures.append((cost(row.cost_usd), "strong" if self._board.by == "cost_usd" else "muted"))
        return figures

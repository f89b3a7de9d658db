"""A leaderboard's plots."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from math import inf

from django.core.cache import caches
from django.utils import timezone

from datajoust.results import Measure
from datajoust.results.details import Axis, Plot, Series
from datajoust.results.overlays import overlaid
from datajoust_challenges.hosting.models import Board
from datajoust_challenges.leaderboards.services import Leaderboard
from datajoust_challenges.submissions import visibility
from datajoust_challenges.submissions.models import Evaluation
from datajoust_challenges.submissions.ranking.entries import Standing
from datajoust_challenges.submissions.sources import entries_of

CURVES_DRAWN = 5
BASELINES_DRAWN = 3
Point = tuple[float, float, str]  # with its label
_SECONDS, _COST = Axis(title="Time in seconds", scale="log"), Axis(title="Cost in US dollars", scale="log")


def pictures(board: Leaderboard) -> Iterator[Plot]:
    if not (rows := board.bare()):
        return
    measure = board.version.measure
    if board.split == "private":
        yield _public_against_private(board, rows, measure)
    yield from _fronts(board, measure)
    yield from _curves(board, [row for row in rows if row.submission_id])
    if over_time := _best_over_time(board, measure):
        yield over_time


def _axis(measure: Measure, suffix: str = "") -> Axis:
    title = measure.title + (" in seconds" if measure.name == "seconds" else "") + suffix
    decimals = None if measure.has_unit else measure.decimals
    return Axis(title=title, decimals=decimals, scale="log" if measure.bounds[1] == inf else "linear")


def _points(title: str, points: Sequence[Point], **style: object) -> Series:
    places, labels = [(x, y) for x, y, _ in points], [label for *_, label in points]
    return Series.model_validate({"title": title, "points": places, "labels": labels, "joined": "apart", **style})


def _public_against_private(board: Leaderboard, rows: list[Standing], measure: Measure) -> Plot:
    public = board.public_ranking
    shown = dict(zip(public.teams, public.values, strict=True))
    rows = [row for row in rows if row.team_id in shown]
    teams, baselines = (
        [(shown[row.team_id], row.score, row.team) for row in rows if row.is_baseline == wanted]
        for wanted in (False, True)
    )
    ends = [end(value for x, y, _ in teams + baselines for value in (x, y)) for end in (min, max)] if rows else []
    return Plot(
        title="Public against private",
        caption=f"A team that overfitted lies far {'below' if measure.higher_is_better else 'above'} the line.",
        x=_axis(measure, ", public"),
        y=_axis(measure, ", private"),
        series=[
            _points("Teams", teams, names_points=True),
            _points(f"{board.layout.baseline_title}s", baselines),
            Series(title="Equal on both", points=[(end, end) for end in ends], is_guide=True),
        ],
    )


def _fronts(board: Leaderboard, measure: Measure) -> Iterator[Plot]:
    """Of every entry that competes, since a team's slower one may be the cheapest of all."""
    if not board.entries.scores(board.split).exclude(seconds=None, cost_usd=None).exists():
        return
    rows = [row for row in board.entries.on(board.split) if _is_result(row.score, measure)]
    timed = _best_trade_offs([(row.seconds, row) for row in rows if row.seconds is not None], measure)
    priced = _best_trade_offs([(row.cost_usd, row) for row in rows if row.cost_usd is not None], measure)
    if timed and measure.name != "seconds" and not board.layout.is_self_reported:
        yield _front(f"{measure.title} against time", _SECONDS, measure, timed)
    if priced:
        yield _front(f"{measure.title} against cost", _COST, measure, priced)


def _is_result(score: float, measure: Measure) -> bool:
    return score != getattr(measure, "missed", None)  # void, or short of its target


def _best_trade_offs(entries: list[tuple[float, Standing]], measure: Measure) -> list[Point]:
    """Each team's own front. Its other entries could be on no front, and stay its own business."""
    by_team = defaultdict[int, set[Point]](set)
    for x, row in entries:
        by_team[row.team_id].add((x, row.score, row.team))
    fronts = (pareto_front(points, higher_is_better=measure.higher_is_better) for points in by_team.values())
    return [point for front in fronts for point in front]


def pareto_front(points: Iterable[Point], *, higher_is_better: bool) -> list[Point]:
    """The points that none beats both in a lower x and in y, from left to right."""
    sign, best = 1 if higher_is_better else -1, -inf
    front: list[Point] = []
    for point in sorted(points, key=lambda point: (point[0], -sign * point[1])):
        if sign * point[1] > best or point[:2] == front[-1][:2]:
            best = sign * point[1]
            front.append(point)
    return front


def _front(title: str, x: Axis, measure: Measure, points: list[Point]) -> Plot:
    front = pareto_front(points, higher_is_better=measure.higher_is_better)
    others = sorted(set(points).difference(front))
    series = [_points("Pareto front", front, joined="steps", names_points=True), _points("Others", others)]
    caption = f"No other entry is both better and {'cheaper' if x is _COST else 'quicker'} than one on the front."
    return Plot(title=title, caption=caption, x=x, y=_axis(measure), series=series)


def _curves(board: Leaderboard, rows: list[Standing]) -> list[Plot]:
    """Of the best teams and the best baselines, as far as this viewer may see their details."""
    teams = [row for row in rows if not row.is_baseline][:CURVES_DRAWN]
    drawn = teams + [row for row in rows if row.is_baseline][: CURVES_DRAWN + BASELINES_DRAWN - len(teams)]
    found = Evaluation.objects.filter(submission__in=[row.submission_id for row in drawn], version=board.version)
    evaluations = {one.submission_id: one for one in found.select_related("submission__board__round", "version")}
    return overlaid(
        {
            f"{row.team} ({board.layout.baseline_title.lower()})" if row.is_baseline else row.team: result
            for row in drawn
            if (result := visibility.ranked_result(board.viewer, evaluations[row.submission_id], board.split))
        }
    )


def _best_over_time(board: Leaderboard, measure: Measure) -> Plot | None:
    key = f"records-{board.board.pk}-{board.board.placed_at.timestamp()}"
    if not (records := caches["boards"].get_or_set(key, partial(_records, board.board))):
        return None
    names = dict(board.viewer.challenge.teams.filter(pk__in={team for *_, team in records}).values_list("pk", "name"))
    steps = [(moment, value, names[team]) for moment, value, team in records]
    start, round_ = steps[0][0], board.board.round
    end = max(min(timezone.now(), round_.ends_at or timezone.now()).timestamp(), steps[-1][0])
    baselines = board.public_ranking.placings.filter(is_baseline=True).order_by("-signed_score", "pk")
    levels = [
        Series(title=f"{name} ({board.layout.baseline_title.lower()})", points=[(start, value), (end, value)])
        for name, value in baselines.values_list("team__name", "value")[:BASELINES_DRAWN]
    ]
    return Plot(
        title="The best public score over time",
        caption="Each marker is a submission that took the lead.",
        x=Axis(title="Received (UTC)", scale="time"),
        y=_axis(measure),
        series=[_points("Best team", [*steps, (end, steps[-1][1], "")], joined="steps", names_points=True), *levels],
    )


def _records(board: Board) -> list[tuple[float, float, int]]:
    """The time, score and team of each entry that beat all before it."""
    entries, measure = entries_of(board), board.version.measure
    sign, best, found = 1 if measure.higher_is_better else -1, -inf, []
    for moment, team, submission, value in entries.history():
        is_ranked = entries.review.is_on_public_board(team, submission or 0)
        if sign * value > best and _is_result(value, measure) and is_ranked:
            best = sign * value
            found.append((max(moment, board.round.opens_at).timestamp(), value, team))  # A carried pick is older.
    return found

"""One board as a list of people, with those who have no row on it. For organizers alone."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from datajoust.client.records.course import Grade, Gradebook
from datajoust.results import Split
from datajoust_challenges.hosting.models import ENTRY_MODELS, Board
from datajoust_challenges.leaderboards.services import board_rows
from datajoust_challenges.submissions import visibility
from datajoust_challenges.submissions.ranking import reviews
from datajoust_challenges.submissions.ranking.entries import Standing
from datajoust_challenges.teams.deadlines import members_in
from datajoust_challenges.teams.invitations import invitees
from datajoust_challenges.teams.viewer import Viewer

_ROSTER = {"name", "id", "email", "roster_team", "on_roster"}


def gradebook(viewer: Viewer, board: Board, split: str | None = None) -> Gradebook:
    """By default of the public split, and of the final one once the round has closed for every team."""
    assert viewer.is_organizer, "This reads the roster, and private scores."
    challenge, round_ = viewer.challenge, board.round
    default = board.version.ranked_splits[-1] if round_.has_closed else "public"
    shown: Split = visibility.board_split(viewer, board, split or default)
    results = _results(board, board_rows(board, shown))
    teams = challenge.teams.in_bulk()
    credited = {member.username: member.team_id for member in members_in(round_)}
    present = dict(challenge.memberships.order_by("user__username").values_list("user__username", "team"))
    senders = {
        team for model in ENTRY_MODELS for team in model.objects.filter(board=board).values_list("team", flat=True)
    }
    # The round's own deadline may have moved past an extension since.
    later = round_.extensions.filter(until__gt=round_.closes_at) if round_.closes_at else round_.extensions.none()
    extended = {one.team_id: one.until.replace(microsecond=0) for one in later}

    def grade(username: str, status: str = "", **person: Any) -> Grade:
        """`status` is for someone who has no team."""
        if (team := teams.get(credited.get(username) or present.get(username))) is None:
            return Grade(**person, username=username, status=status)
        if username not in credited:
            return Grade(**person, username=username, team=team.name, status="joined after the deadline")
        status = "banned" if team.ban_reason else "no score" if team.pk in senders else "sent nothing"
        result = results.get(team.pk, {"status": status})
        return Grade(**person, username=username, team=team.name, extended_to=extended.get(team.pk), **result)

    people = [one for one in invitees(challenge) if one.on_roster or one.state != "withdrawn"]
    rows, seen = [], set()
    for one in people:
        if one.on_roster or not one.username or one.username not in seen:  # One may be invited under several names.
            status = "not joined" if one.state == "signed up" else one.state
            rows.append(grade(one.username, status, **one.model_dump(include=_ROSTER)))
            seen.add(one.username)
    rows += [grade(username) for username in present if username not in seen]
    return Gradebook(round=round_.name, track=board.track.name, split=shown, rows=rows)


def _results(board: Board, rows: Sequence[Standing]) -> dict[int, dict[str, Any]]:
    """By team. The rows come best first, so a team has beaten the baselines below it that it does not tie with."""
    baselines = [(place, row) for place, row in enumerate(rows) if row.is_baseline]
    closes, extended = board.round.closes_at, dict(board.round.extensions.values_list("team", "until"))
    results, review = {}, reviews.outcomes(board)
    for place, row in enumerate(rows):
        low, high = row.certainty.interval if row.certainty and row.certainty.interval else (None, None)
        sent_at = (review.original(row.team_id, row.submission_id) or row).received_at
        is_late = closes and closes < sent_at <= extended.get(row.team_id, closes)
        late = sent_at - closes if closes and is_late else timedelta()
        results[row.team_id] = {
            "status": "ranked",
            "rank": row.rank,
            "score": row.score,
            "interval_low": low,
            "interval_high": high,
            "baselines_beaten": sum(below > place and one.score != row.score for below, one in baselines),
            "baselines": len(baselines),
            "clearly_beats_baselines": row.certainty.beats_baselines if row.certainty else None,
            "submission": row.submission_id or None,
            "received_at": row.received_at.replace(microsecond=0),
            "minutes_late": -(-late // timedelta(minutes=1)),  # rounded up, so that no lateness shows as none
        }
    return results

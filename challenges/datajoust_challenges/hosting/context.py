"""What every page of a challenge starts from."""

from typing import Any

from django.http import Http404, HttpRequest
from django.shortcuts import get_object_or_404

from datajoust_challenges.hosting.models import Board, Challenge, Round

TABS = {
    "overview": "Overview",
    "rules": "Rules",
    "data": "Data",
    "tracks": "Tracks",
    "leaderboard": "Leaderboard",
    "submit": "Submit",
    "my-submissions": "My submissions",
}


def find_challenge(name: str) -> Challenge:
    return get_object_or_404(Challenge.objects.prefetch_related("rounds"), name=name)


def find_round(challenge: Challenge, name: str | None) -> Round:
    """The round of that name or, without one, the current round."""
    if not name:
        return challenge.current_round()
    for round_ in challenge.rounds.all():
        if round_.name == name:
            return round_
    raise Http404


def boards_of(round_: Round) -> list[Board]:
    return list(round_.boards.select_related("track", "version"))


def find_board(boards: list[Board], track_name: str | None) -> Board:
    for board in boards:
        if not track_name or board.track.name == track_name:
            return board
    raise Http404


def challenge_context(request: HttpRequest, challenge: Challenge, tab: str, round_name: str = "") -> dict[str, Any]:
    round_ = find_round(challenge, round_name or request.GET.get("round"))
    return {
        "challenge": challenge,
        "round": round_,
        "round_query": "" if round_ == challenge.current_round() else f"?round={round_.name}",
        "boards": boards_of(round_),
        "tabs": TABS.items(),
        "tab": tab,
    }

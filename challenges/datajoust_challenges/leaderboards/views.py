from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from datajoust_challenges.hosting.context import challenge_context, find_board, find_challenge
from datajoust_challenges.leaderboards.standings import standings
from datajoust_challenges.submissions.visibility import Viewer
from datajoust_challenges.web import page_of, wants_fragment


@require_safe
def leaderboard(request: HttpRequest, challenge_name: str, round_name: str = "", track_name: str = "") -> HttpResponse:
    challenge = find_challenge(challenge_name)
    context = challenge_context(request, challenge, "leaderboard", round_name)
    board = find_board(context["boards"], track_name or request.GET.get("track"))
    viewer = Viewer(request.user, challenge)
    splits = [split for split in viewer.splits(board.round) if split in board.version.scorer.splits]
    default = splits[-1] if board.round.is_revealed else "public"
    split = next((split for split in splits if split == request.GET.get("split", default)), None)
    if split is None:
        raise Http404
    context |= {
        "board": board,
        "measure": board.version.measure,
        "split": split,
        "splits": splits,
        "page": page_of(request, standings(board, split) if board.round.has_opened or viewer.is_organizer else []),
        "own_team": viewer.team,
    }
    return render(request, f"leaderboards/{'_table' if wants_fragment(request) else 'board'}.html", context)

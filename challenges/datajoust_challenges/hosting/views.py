from pathlib import PurePosixPath
from typing import Any

from django.db.models import Count, Q
from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from datajoust_challenges import blobs
from datajoust_challenges.hosting.context import (
    boards_of,
    challenge_context,
    find_board,
    find_challenge,
    find_round,
)
from datajoust_challenges.hosting.models import Board, Challenge
from datajoust_challenges.submissions.baselines import sample_submission


@require_safe
def home(request: HttpRequest) -> HttpResponse:
    challenges = (
        Challenge.objects.annotate(team_count=Count("teams", filter=Q(teams__is_baseline=False)))
        .prefetch_related("rounds__boards__version")
        .order_by("created_at")
    )
    cards = [_card(challenge) for challenge in challenges]
    cards.sort(key=lambda card: not card["round"].is_open)
    return render(request, "hosting/home.html", {"cards": cards})


def _card(challenge: Challenge) -> dict[str, Any]:
    round_ = challenge.current_round()
    benchmarks = [board.version.scorer.benchmark.title for board in round_.boards.all()]
    return {
        "challenge": challenge,
        "round": round_,
        "benchmarks": sorted(set(benchmarks)),
        "tracks": len(benchmarks),
    }


def _download_name(path: str) -> str:
    """Tasks often keep files of one name in different folders, which must not collide once downloaded."""
    return path.removeprefix("data/").replace("/", "-")


def _described(board: Board) -> dict[str, Any]:
    scorer = board.version.scorer
    files = [
        {"path": path, "name": _download_name(path), "size": board.version.files[path]["size"]}
        for path in scorer.visible_files
    ]
    return {
        "board": board,
        "benchmark": scorer.benchmark.title,
        "facts": scorer.benchmark.facts(scorer.spec).items(),
        "instructions": scorer.benchmark.instructions(scorer.spec),
        "files": files,
        "sample": sample_submission(board),
    }


@require_safe
def challenge_page(request: HttpRequest, challenge_name: str, tab: str) -> HttpResponse:
    challenge = find_challenge(challenge_name)
    context = challenge_context(request, challenge, tab)
    context |= {
        "text": challenge.pages.get(tab, ""),
        "tracks": [_described(board) for board in context["boards"]],
    }
    return render(request, f"hosting/{tab}.html", context)


def _opened_board(challenge_name: str, round_name: str, track_name: str) -> Board:
    round_ = find_round(find_challenge(challenge_name), round_name)
    if not round_.has_opened:
        raise Http404
    return find_board(boards_of(round_), track_name)


@require_safe
def data_file(request: HttpRequest, challenge_name: str, round_name: str, track_name: str, path: str) -> FileResponse:
    version = _opened_board(challenge_name, round_name, track_name).version
    if path not in version.scorer.visible_files:
        raise Http404
    return blobs.download(version.files[path]["sha256"], _download_name(path))


@require_safe
def sample(request: HttpRequest, challenge_name: str, round_name: str, track_name: str) -> FileResponse:
    submission = sample_submission(_opened_board(challenge_name, round_name, track_name))
    if submission is None:
        raise Http404
    return blobs.download(submission.sha256, f"sample-{track_name}{PurePosixPath(submission.file_name).suffix}")

"""What every page and API route of a challenge starts from."""

from collections.abc import Callable
from functools import partial, wraps
from typing import Any, Literal, NamedTuple

from django.contrib import messages
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponseBase
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_http_methods
from ninja.errors import AuthenticationError
from pydantic import BaseModel, Field

from datajoust.core.errors import listed
from datajoust_challenges.api.routes import SLUG, Paging
from datajoust_challenges.base.rules import Invalid, NotAccepted
from datajoust_challenges.hosting.lookups import boards_of, challenge_named, find_board, find_round
from datajoust_challenges.hosting.models import Board, Challenge, Round
from datajoust_challenges.teams.viewer import Viewer

View = Callable[..., HttpResponseBase]
READ, WRITE = ("GET", "HEAD"), ("POST",)


class Tab(NamedTuple):
    position: int
    route: str
    title: str
    is_shown: Callable[[Viewer, Round], object] = lambda viewer, round_: True
    group: str = ""  # In the console, the tabs of a group share one place in the row.


TABS = [  # Features add theirs.
    Tab(10, "overview", "Overview"),
    Tab(20, "rules", "Rules"),
    Tab(30, "data", "Data"),
    Tab(40, "tracks", "Tracks"),
    Tab(50, "leaderboard", "Leaderboard"),
    Tab(60, "submit", "Submit"),
    Tab(70, "my-submissions", "My submissions"),
    Tab(80, "team", "My team", lambda viewer, round_: not viewer.is_organizer),
]


def viewer_of(request: HttpRequest, challenge: Challenge) -> Viewer:
    previewing = request.user.is_authenticated and request.session.get("previewing") == challenge.pk
    return Viewer(request.user, challenge, previewing)


def turn_away(request: HttpRequest) -> HttpResponseBase:
    """For something that this visitor may not know of."""
    if request.user.is_authenticated:
        raise Http404
    return redirect_to_login(request.get_full_path())


def back(request: HttpRequest, fallback: Any) -> HttpResponseBase:
    """To the page whose button was pressed."""
    origin = request.headers.get("Referer", "")
    return redirect(origin if url_has_allowed_host_and_scheme(origin, {request.get_host()}) else fallback)


def or_refusal(request: HttpRequest, fallback: Any, answer: Callable[[], HttpResponseBase]) -> HttpResponseBase:
    try:
        return answer()
    except NotAccepted as refusal:
        messages.error(request, str(refusal))
        return back(request, fallback)


def challenge_view(
    methods: tuple[str, ...] = READ, needs: Literal["anyone", "account", "organizer"] = "anyone"
) -> Callable[[View], View]:
    """The view gets a `Viewer` for the challenge's name. A refusal that it lets through is shown as a message."""

    def decorate(view: View) -> View:
        @require_http_methods(methods)
        @wraps(view)
        def guarded(request: HttpRequest, challenge_name: str, **arguments: Any) -> HttpResponseBase:
            if (challenge := challenge_named(challenge_name)) is None:
                raise Http404
            viewer = viewer_of(request, challenge)
            if not viewer.may_see_challenge or (needs != "anyone" and not request.user.is_authenticated):
                return turn_away(request)
            # Not for good, since the name can be taken back. What is sent to a former name is taken where it is.
            if challenge.name != challenge_name and request.method in READ:
                old = reverse("overview", args=[challenge_name])
                return redirect(request.get_full_path().replace(old, challenge.get_absolute_url(), 1))
            if needs == "organizer":
                if not viewer.organizes:
                    raise PermissionDenied
                viewer.wants_preview = False
            return or_refusal(request, viewer.challenge, lambda: view(request, viewer, **arguments))

        return guarded

    return decorate


def _tabs(viewer: Viewer, round_: Round) -> list[tuple[str, str]]:
    return [(tab.route, tab.title) for tab in sorted(TABS) if tab.is_shown(viewer, round_)]


def challenge_context(request: HttpRequest, viewer: Viewer, tab: str, round_name: str = "") -> dict[str, Any]:
    challenge = viewer.challenge
    round_ = find_round(challenge, round_name or request.GET.get("round"))
    return {
        "viewer": viewer,
        "challenge": challenge,
        "round": round_,
        "deadline": viewer.deadline(round_),
        "round_query": "" if round_ == challenge.current_round() else f"?round={round_.name}",
        "boards": boards_of(round_),
        "tabs": partial(_tabs, viewer, round_),  # A part of a page has none, and is spared their query.
        "tab": tab,
    }


def viewer_for(request: HttpRequest, challenge_name: str) -> Viewer:
    challenge = challenge_named(challenge_name)
    if challenge is None or not (viewer := Viewer(request.user, challenge)).may_see_challenge:
        if challenge and not request.user.is_authenticated:
            raise AuthenticationError
        raise Http404(f'There is no challenge "{challenge_name}" that is open to you.')
    return viewer


def organizer_for(request: HttpRequest, challenge_name: str) -> Viewer:
    if not (viewer := viewer_for(request, challenge_name)).is_organizer:
        raise PermissionDenied("Only the challenge's organizers may do this.")
    return viewer


class BoardQuery(BaseModel):
    round: str | None = Field(None, pattern=SLUG, description="Default: the current round.")
    track: str | None = Field(None, pattern=SLUG)

    def board(self, viewer: Viewer) -> Board:
        boards = boards_of(find_round(viewer.challenge, self.round))
        if self.track is None and len(boards) > 1:
            raise Invalid(f"This round has several tracks; name one: {listed((one.track.name for one in boards), 50)}.")
        return find_board(boards, self.track)


class PagedBoardQuery(BoardQuery, Paging):
    pass

"""Finding the challenge, round and board that an address names."""

from collections.abc import Iterable

from django.http import Http404

from datajoust.core.errors import quoted, suggestion
from datajoust_challenges.base.plain_sql import row_where
from datajoust_challenges.hosting.models import Board, Challenge, Round, Track


def challenge_named(name: str) -> Challenge | None:
    """By its name or a former one, and with its rounds."""
    challenge = row_where(Challenge, "name = %s", name) or Challenge.objects.filter(former_names__name=name).first()
    if challenge:
        challenge.keep_rounds()
    return challenge


def find_round(challenge: Challenge, name: str | None) -> Round:
    """The round of that name or, without one, the current round."""
    if not name:
        return challenge.current_round()
    for round_ in challenge.all_rounds():
        if round_.name == name:
            return round_
    raise Http404(f"There is no round {quoted(name)}; {suggestion(name, [one.name for one in challenge.all_rounds()])}")


def boards_of(round_: Round) -> list[Board]:
    boards = round_.boards.select_related("track", "version").order_by()  # Every page asks, and this sorts sooner.
    return sorted(boards, key=lambda one: (one.track.is_retired, one.track.position, one.pk))


def find_board(boards: list[Board], track_name: str | None) -> Board:
    for board in boards:
        if not track_name or board.track.name == track_name.lower():
            return board
    raise no_such_track(track_name or "", [board.track.name for board in boards])


def find_track(challenge: Challenge, name: str) -> Track:
    tracks = {track.name: track for track in challenge.tracks.select_related("latest")}
    if name.lower() not in tracks:
        raise no_such_track(name, tracks)
    return tracks[name.lower()]


def no_such_track(name: str, names: Iterable[str]) -> Http404:
    return Http404(f"There is no track {quoted(name)}; {suggestion(name, names)}")

"""Taking prompts. Every rule on who may generate, and how much, is checked in `send_prompts`."""

import secrets
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from django.conf import settings
from django.db.models import Count, Q, QuerySet
from django.utils import timezone

from datajoust.core.errors import counted
from datajoust.folder.moments import day_around
from datajoust_challenges.base.rules import NotAccepted
from datajoust_challenges.hosting.locks import locked
from datajoust_challenges.hosting.models import Board
from datajoust_challenges.jobs import dispatch, policy
from datajoust_challenges.jobs.models import UNFINISHED, State, Worker
from datajoust_challenges.prompting.access import require_consent
from datajoust_challenges.prompting.models import Attempt, Pair, spec_of
from datajoust_challenges.submissions.quotas import OverQuota, Quota, Used
from datajoust_challenges.submissions.services.intake import require_open
from datajoust_challenges.teams.admission import require_no_obstacle
from datajoust_challenges.teams.models import Team
from datajoust_challenges.teams.services import ensure_team, team_of, trial_team
from datajoust_challenges.teams.viewer import Viewer

TURNED_AWAY_PER_PROMPT = 10  # They are free, but a model may have had to read each.
_CHARGED = Q(state__in=[*UNFINISHED, State.DONE]) | Q(state=State.CANCELLED, started_at__isnull=False)


def queue_of(board: Board) -> str:
    return policy.generation_queue(spec_of(board.version).generator.name)


def why_unconfigured(board: Board) -> str:
    """Empty where prompts can be taken. A worker elsewhere may hold settings, and keys, that the web server lacks."""
    spec = spec_of(board.version)
    if spec.generator.name not in settings.GENERATORS and Worker.serves(queue_of(board)):
        return ""
    asked = [(screen.generator, "text") for screen in (spec.prompt_filter, spec.judge) if screen and screen.generator]
    for name, medium in [(spec.generator.name, spec.generator.medium), *asked]:
        if name not in settings.GENERATORS:
            return f'The generator "{name}" is not configured on this site.'
        if settings.GENERATORS[name].medium != medium:
            return f'The generator "{name}" of this site makes no {medium}.'
    return ""


def attempts_counted_against(team: Team) -> QuerySet[Attempt]:
    return Attempt.objects.filter(pk__in=team.attempts.values("pk").union(team.inherited_attempts.values("pk")))


class PairQuota(Quota):
    """The round's quotas count pairs, and the track has one of its own for prompts."""

    path_from_team = "attempts__outputs__pair"

    def used(self, team: Team, day_start: datetime, day_end: datetime) -> Used:
        pairs = Pair.objects.filter(output__attempt__in=attempts_counted_against(team).filter(board=self.board))
        counts = pairs.aggregate(
            today=Count("pk", filter=Q(uses_grant=False, submitted_at__gte=day_start, submitted_at__lt=day_end)),
            this_round=Count("pk", filter=Q(uses_grant=False)),
            extra=Count("pk", filter=Q(uses_grant=True, output__attempt__team=team)),
        )
        return Used(**counts)

    def spending(self, team: Team) -> list[tuple[str, int | None, int]]:
        prompts = attempts_counted_against(team).filter(_CHARGED, board=self.board)
        most = spec_of(self.board.version).prompts_per_day * self.days_so_far
        return [*super().spending(team), ("attempts", most, prompts.count())]


class PromptAllowance(NamedTuple):
    left: int
    turned_away: int
    renews_at: datetime


def prompt_allowance(team: Team | None, board: Board) -> PromptAllowance:
    """A prompt holds its place while it waits, and gives it back unless the generator answers it, or had begun to."""
    start, end = day_around(timezone.now(), board.round.zone)
    sent = attempts_counted_against(team) if team else Attempt.objects.none()
    today = sent.filter(board=board, created_at__gte=start)
    left = spec_of(board.version).prompts_per_day - today.filter(_CHARGED).count()
    return PromptAllowance(max(0, left), today.filter(state=State.REJECTED).count(), end)


def playing_team(viewer: Viewer, board: Board, at: datetime | None = None) -> Team:
    """At that moment, or now. The caller holds the lock."""
    board.require_in_use()
    if viewer.organizes:
        return trial_team(viewer.challenge)
    require_no_obstacle(viewer.person, viewer.challenge)
    require_open(team_of(viewer.person, viewer.challenge), board.round, at or timezone.now())
    return ensure_team(viewer.person, viewer.challenge)


def send_prompts(viewer: Viewer, board: Board, prompts: Sequence[str], request_key: str = "") -> list[Attempt]:
    """All of them or none. Sent again with the same `request_key`, it returns the same attempts."""
    with locked(viewer.challenge):
        board = Board.objects.select_related("round", "version").get(pk=board.pk)
        requested = board.attempts.filter(sent_by=viewer.person.pk, request_key=request_key).order_by("pk")
        if request_key and (earlier := list(requested)):
            if [one.prompt for one in earlier] != list(map(_as_stored, prompts)):
                raise NotAccepted("That Idempotency-Key was already used for other prompts. Use a new one for these.")
            return earlier
        team, spec = playing_team(viewer, board), spec_of(board.version)
        require_consent(viewer, board)
        if reason := why_unconfigured(board):
            raise NotAccepted(reason)
        is_batch = len(prompts) > 1
        attempts = [_attempt(board, prompt, number if is_batch else None) for number, prompt in enumerate(prompts, 1)]
        room, waiting = prompt_allowance(team, board), [one for one in attempts if one.state == State.QUEUED]
        if not team.is_trial and len(waiting) > room.left:
            have = f"Your team has {counted(room.left, 'prompt')} left today, and this is {len(waiting):,}"
            raise OverQuota(f"{have}; the quota renews at midnight, {board.round.zone}.", room.renews_at)
        if room.turned_away >= TURNED_AWAY_PER_PROMPT * spec.prompts_per_day:
            turned_away = f"The filter has turned away {room.turned_away:,} of your team's prompts today."
            raise OverQuota(turned_away, room.renews_at)
        for attempt in attempts:
            attempt.team, attempt.sent_by_id, attempt.request_key = team, viewer.person.pk, request_key
            if attempt.state == State.QUEUED and not is_batch:
                dispatch.enqueue(attempt)
            else:
                attempt.save()  # The sweeper sends a batch a few at a time, behind those who wait at the page.
    return attempts


def _as_stored(prompt: str) -> str:
    return prompt.replace("\r\n", "\n").strip()


def _attempt(board: Board, prompt: str, number: int | None) -> Attempt:
    spec, prompt = spec_of(board.version), _as_stored(prompt)
    if not 0 < len(prompt) <= spec.prompt_length or "\0" in prompt:
        which = f"Prompt {number}" if number else "The prompt"
        raise NotAccepted(f"{which} must be text of 1 to {spec.prompt_length:,} characters, and has {len(prompt):,}.")
    attempt = Attempt(board=board, version=board.version, prompt=prompt, seed=secrets.randbelow(2**30))
    attempt.queue, attempt.in_background = queue_of(board), number is not None
    if spec.prompt_filter and spec.prompt_filter.matches(prompt):
        attempt.state, attempt.due_at, attempt.finished_at = State.REJECTED, None, timezone.now()
    return attempt

"""Prompts that are not answered yet: why not, and cancelling them."""

from math import ceil

from django.utils import timezone

from datajoust_challenges.base.rules import NotAccepted
from datajoust_challenges.hosting.locks import locked
from datajoust_challenges.hosting.models import Board
from datajoust_challenges.jobs import dispatch, policy
from datajoust_challenges.jobs.models import State, Worker
from datajoust_challenges.prompting.models import Attempt
from datajoust_challenges.teams.viewer import Viewer

_SLOW_SECONDS = 10


def why_waiting(attempt: Attempt) -> str:
    """Empty once it has ended. It never quotes the provider, whose errors are for organizers."""
    if attempt.is_finished:
        return ""
    if attempt.state == State.RUNNING:
        is_slow = (timezone.now() - (attempt.started_at or attempt.created_at)).total_seconds() > _SLOW_SECONDS
        return "The model has the prompt, and is slow to answer." if is_slow else "The model is answering."
    if not Worker.serves(attempt.queue):
        return "No worker is running this generator now. The prompt is kept, and answered when one starts."
    causes = ["The model's provider is busy, and has asked the site to wait."] if attempt.waited_seconds else []
    causes += [f"Try {attempt.attempts} of {policy.MAX_ATTEMPTS} got no answer."] if attempt.attempts else []
    if not causes:
        return "It is waiting for its turn at the generator."
    minutes = ceil((attempt.not_before - timezone.now()).total_seconds() / 60)
    return " ".join([*causes, f"The next try is {f'in about {minutes} min' if minutes > 1 else 'within a minute'}."])


def cancel_attempt(viewer: Viewer, attempt: Attempt) -> bool:
    """One of the team's own. It is free unless the model has it now, or has given an output. False if done already."""
    with locked(viewer.challenge):
        own = Attempt.objects.filter(pk=attempt.pk)
        if not dispatch.cancel(own, forget_start=False):
            if (state := own.get().state) != State.CANCELLED:
                raise NotAccepted(f"This prompt is no longer waiting: it is {state}.")
            return False
        own.filter(outputs__isnull=False, started_at=None).update(started_at=timezone.now())
    return True


def cancel_waiting(viewer: Viewer, board: Board) -> int:
    """All of the team's prompts that can be cancelled at no cost."""
    waiting = board.attempts.filter(team=viewer.team, state=State.QUEUED).exclude(outputs__isnull=False)
    numbers = list(waiting.values_list("pk", flat=True))
    return dispatch.cancel(Attempt.objects.filter(pk__in=numbers, state=State.QUEUED), forget_start=True)

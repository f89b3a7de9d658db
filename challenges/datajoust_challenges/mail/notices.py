"""News that must reach a person whether or not the site has mail, and whether or not it works."""

from collections.abc import Iterable

from django.contrib import messages
from django.http import HttpRequest

from datajoust_challenges.hosting.models import Challenge
from datajoust_challenges.mail.models import Notice


def leave_notice(user_ids: Iterable[int], challenge: Challenge, text: str) -> None:
    """It replaces one about the same challenge that they have not seen, which it would outdate."""
    for user_id in user_ids:
        Notice.objects.update_or_create({"text": text}, challenge=challenge, user_id=user_id)


def show_notices(request: HttpRequest) -> None:
    """Once, as messages on the page that is about to be made."""
    if not request.user.is_authenticated or request.method != "GET":
        return
    waiting = Notice.objects.filter(user=request.user.pk).exclude(challenge__state=Challenge.State.DRAFT)
    for notice in waiting.select_related("challenge"):
        messages.info(request, f"{notice.challenge}: {notice}")
        notice.delete()

"""Writing, editing and deleting posts."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from datajoust_challenges.base.rules import NotAccepted, hold
from datajoust_challenges.base.web import Person
from datajoust_challenges.discussion.access import why_not_write
from datajoust_challenges.discussion.models import Post, Thread
from datajoust_challenges.hosting.locks import sharing_lock
from datajoust_challenges.hosting.models import Challenge
from datajoust_challenges.teams.viewer import Viewer

LIMITS = {"a minute": (5, timedelta(minutes=1)), "a day": (100, timedelta(days=1))}  # for a person in a challenge
REPEAT_WITHIN = timedelta(minutes=10)


class TooFast(NotAccepted):
    status, code = 429, "too-many-posts"


@contextmanager
def _writing(person: Person, challenge: Challenge, thread: Thread | None = None) -> Iterator[Viewer]:
    """It holds up no upload. Bans and moderation take the whole lock, and so wait for it."""
    with sharing_lock(challenge):
        hold(f"author {person.pk}")
        challenge.refresh_from_db()
        if thread:
            thread.refresh_from_db()
        if reason := why_not_write(viewer := Viewer(person, challenge), thread):
            raise NotAccepted(reason)
        yield viewer


def _recent(viewer: Viewer, within: timedelta) -> QuerySet[Post]:
    theirs = Post.objects.filter(author=viewer.person.pk, thread__challenge=viewer.challenge)
    return theirs.filter(created_at__gt=timezone.now() - within)


def _require_room(viewer: Viewer) -> None:
    for period, (most, length) in LIMITS.items():
        times = _recent(viewer, length).order_by("-created_at").values_list("created_at", flat=True)
        if not viewer.organizes and (oldest := list(times[most - 1 : most])):
            refusal = TooFast(f"You can post {most} times {period}. Try again later.")
            refusal.renews_at = oldest[0] + length
            raise refusal


def start(person: Person, challenge: Challenge, title: str, text: str) -> Post:
    """The new thread's opening post."""
    with _writing(person, challenge) as viewer:
        if same := _recent(viewer, REPEAT_WITHIN).filter(is_opening=True, thread__title=title, text=text).first():
            return same
        _require_room(viewer)
        thread = challenge.threads.create(title=title)
        return thread.posts.create(is_opening=True, author_id=person.pk, by_organizer=viewer.organizes, text=text)


def reply(person: Person, thread: Thread, text: str) -> Post:
    with _writing(person, thread.challenge, thread) as viewer:
        if (last := _recent(viewer, REPEAT_WITHIN).filter(thread=thread).last()) and last.text == text:
            return last
        _require_room(viewer)
        return thread.posts.create(author_id=person.pk, by_organizer=viewer.organizes, text=text)


def _require_own(person: Person, post: Post) -> None:
    if post.author_id != person.pk:
        raise PermissionDenied("Only its author can edit or delete a post. An organizer can hide it.")


def edit(person: Person, post: Post, text: str, title: str = "") -> None:
    """`title` is its thread's, and stays if it is empty."""
    _require_own(person, post)
    with _writing(person, post.thread.challenge, post.thread):
        post.refresh_from_db()
        if not post.text or post.hidden_reason:
            raise NotAccepted(f"This post is {'hidden' if post.text else 'deleted'}, so it cannot be edited.")
        if title and not post.is_opening:
            raise NotAccepted("Only the post that opens a thread has a title.")
        if text != post.text or title not in ("", post.thread.title):
            post.text, post.edited_at = text, timezone.now()
            post.save(update_fields=["text", "edited_at"])
            Thread.objects.filter(pk=post.thread_id).update(title=title or F("title"))


def delete(person: Person, post: Post) -> None:
    """Whatever else stands in their way: a ban, a lock or the challenge's archiving."""
    _require_own(person, post)
    erase(person, pk=post.pk)
    post.refresh_from_db()


@transaction.atomic
def erase(person: Person, **which: int) -> None:
    """Their words, with the titles that they gave. Other people's replies stay."""
    hold(f"author {person.pk}")
    theirs = Post.objects.filter(author=person.pk, **which)
    Thread.objects.filter(pk__in=theirs.filter(is_opening=True).values("thread")).update(title="")
    theirs.update(text="")

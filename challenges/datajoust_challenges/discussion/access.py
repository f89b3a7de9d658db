"""Who may read and write. A post can quote the data, so whatever guards the data guards the discussion."""

from typing import Any

from django.db.models import Count, Exists, Max, OuterRef, Q, QuerySet, Subquery
from django.http import Http404

from datajoust.client.records.discussion import PostInfo
from datajoust_challenges.discussion.models import Post, Thread
from datajoust_challenges.hosting.models import Challenge
from datajoust_challenges.teams.admission import Barred, Obstacle
from datajoust_challenges.teams.viewer import Viewer

_OPEN = (Challenge.State.PUBLIC, Challenge.State.UNLISTED)


def why_not_read(viewer: Viewer) -> Obstacle | None:
    """What anyone can read while signed out is kept from nobody, not even from a banned team."""
    if viewer.challenge.state in _OPEN and not viewer.challenge.has_entry_rules():
        return None
    return viewer.obstacle if viewer.visitor.is_authenticated else Obstacle.NOT_INVITED


def why_not_write(viewer: Viewer, thread: Thread | None = None) -> str:
    """Only members of a team write, so that organizers can ban whoever does."""
    if viewer.challenge.is_archived:
        return "This challenge is archived, so its discussion is closed."
    if viewer.organizes:
        return ""
    if not viewer.visitor.is_authenticated:
        return "Sign in and join the challenge to post."
    if viewer.obstacle:
        return viewer.obstacle.value
    if not viewer.team:
        return "Join the challenge to post."
    if thread and thread.is_locked:
        return "The organizers have locked this thread."
    if thread and thread.posts.filter(is_opening=True).exclude(hidden_reason="").exists():
        return "The organizers have hidden this thread."
    return ""


def threads_for(viewer: Viewer) -> QuerySet[Any]:
    """Pinned ones first, and then by their last post. Hiding an opening post hides its thread."""
    if obstacle := why_not_read(viewer):
        raise Barred(obstacle)
    posts = Post.objects.filter(thread=OuterRef("pk"))
    opening, shown = posts.filter(is_opening=True), Q(posts__hidden_reason="", posts__text__gt="")
    threads = viewer.challenge.threads.filter(Exists(posts.exclude(text=""))).annotate(
        is_hidden=Exists(opening.exclude(hidden_reason="")),
        author=Subquery(opening.exclude(text="").values("author__username")),
        replies=Count("posts", filter=shown & Q(posts__is_opening=False)),
        last_post_at=Max("posts__created_at", filter=shown | Q(posts__is_opening=True)),
    )
    if not viewer.is_organizer:
        threads = threads.filter(Q(is_hidden=False) | Q(Exists(opening.filter(author=viewer.visitor.pk or 0))))
    return threads.order_by("-is_pinned", "-last_post_at", "-pk")


def find_thread(viewer: Viewer, thread_id: int) -> Any:
    if (thread := threads_for(viewer).filter(pk=thread_id).first()) is None:
        raise Http404(f"There is no thread {thread_id} in this challenge.")
    return thread


def find_post(viewer: Viewer, post_id: int) -> Post:
    """Their own, or any for an organizer. So someone who may no longer read can still delete what they wrote."""
    posts = Post.objects.filter(pk=post_id, thread__challenge=viewer.challenge).select_related("thread", "author")
    if (post := (posts if viewer.organizes else posts.filter(author=viewer.person.pk)).first()) is None:
        raise Http404(f"There is no post {post_id} in this challenge that you may change.")
    return post


def as_seen_by(viewer: Viewer, post: Post) -> PostInfo:
    """Pages and the API both show a post from this. Only organizers and its author see one that is hidden."""
    is_own = post.author_id == viewer.visitor.pk
    is_shown = bool(post.text) and (not post.hidden_reason or is_own or viewer.is_organizer)
    return PostInfo(
        id=post.pk,
        thread=post.thread_id,
        state="deleted" if not post.text else "hidden" if post.hidden_reason else "shown",
        author=str(post.author) if is_shown else None,
        own=is_own,
        by_organizer=is_shown and post.by_organizer,
        text=post.text if is_shown else "",
        hidden_reason=post.hidden_reason if is_own or viewer.is_organizer else "",
        created_at=post.created_at,
        edited_at=post.edited_at if is_shown else None,
    )

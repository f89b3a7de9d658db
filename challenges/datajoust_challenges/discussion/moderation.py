"""What organizers do to a discussion. Each step can be taken back, and the audit log quotes nobody's words."""

from datajoust_challenges.audit.log import Action, record
from datajoust_challenges.base.rules import Invalid
from datajoust_challenges.base.web import Person
from datajoust_challenges.discussion.models import Post, Thread
from datajoust_challenges.hosting.locks import organizing


def change_thread(by: Person, thread: Thread, *, pinned: bool | None = None, locked: bool | None = None) -> None:
    """What is None stays as it is."""
    with organizing(by, challenge := thread.challenge):
        stored, subject = Thread.objects.filter(pk=thread.pk), f"Thread {thread.pk}"
        if pinned is not None and stored.exclude(is_pinned=pinned).update(is_pinned=pinned):
            record(by, challenge, Action.THREAD_PINNED if pinned else Action.THREAD_UNPINNED, subject)
        if locked is not None and stored.exclude(is_locked=locked).update(is_locked=locked):
            record(by, challenge, Action.THREAD_LOCKED if locked else Action.THREAD_UNLOCKED, subject)


def hide(by: Person, post: Post, reason: str) -> None:
    """Its author is shown the reason."""
    with organizing(by, challenge := post.thread.challenge, even_archived=True):
        if not (reason := reason.strip()):
            raise Invalid("Give a reason.")
        if Post.objects.filter(pk=post.pk).exclude(hidden_reason=reason).update(hidden_reason=reason):
            record(by, challenge, Action.POST_HIDDEN, post, person=post.author, reason=reason)


def restore(by: Person, post: Post) -> None:
    with organizing(by, challenge := post.thread.challenge, even_archived=True):
        if Post.objects.filter(pk=post.pk).exclude(hidden_reason="").update(hidden_reason=""):
            record(by, challenge, Action.POST_RESTORED, post, person=post.author)

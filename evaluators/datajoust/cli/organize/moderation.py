"""The discussion"""

from __future__ import annotations

from typing import TYPE_CHECKING

from datajoust.cli.discuss.posts import PostId, ThreadId
from datajoust.cli.verbs import Reason, verb

if TYPE_CHECKING:
    from datajoust.client.organizing import Organizing
    from datajoust.client.records import Outcome


@verb()
def pin_thread(challenge: Organizing, thread: ThreadId) -> Outcome:
    """Keep a thread at the top of the discussion.

    \b
    Example:
      datajoust organize my-challenge pin-thread 12
    """
    return challenge.moderate_thread(thread, pinned=True)


@verb()
def unpin_thread(challenge: Organizing, thread: ThreadId) -> Outcome:
    """Put a pinned thread back among the others.

    \b
    Example:
      datajoust organize my-challenge unpin-thread 12
    """
    return challenge.moderate_thread(thread, pinned=False)


@verb()
def lock_thread(challenge: Organizing, thread: ThreadId) -> Outcome:
    """Let only organizers write in a thread.

    \b
    Example:
      datajoust organize my-challenge lock-thread 12
    """
    return challenge.moderate_thread(thread, locked=True)


@verb()
def unlock_thread(challenge: Organizing, thread: ThreadId) -> Outcome:
    """Let participants write in a locked thread again.

    \b
    Example:
      datajoust organize my-challenge unlock-thread 12
    """
    return challenge.moderate_thread(thread, locked=False)


@verb()
def hide_post(challenge: Organizing, post: PostId, reason: Reason) -> Outcome:
    """Hide a post from all but its author. An opening post takes its thread with it.

    \b
    Example:
      datajoust organize my-challenge hide-post 40 --reason "It gives away a solution"
    """
    return challenge.hide_post(post, reason)


@verb()
def restore_post(challenge: Organizing, post: PostId) -> Outcome:
    """Show a hidden post again.

    \b
    Example:
      datajoust organize my-challenge restore-post 40
    """
    return challenge.restore_post(post)

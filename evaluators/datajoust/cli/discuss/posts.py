"""Threads and posts"""

from __future__ import annotations

import sys
from textwrap import TextWrapper
from typing import TYPE_CHECKING, Annotated

import typer

from datajoust.cli.verbs import Shown, cell, lines, table, verb
from datajoust.core.errors import Refused

if TYPE_CHECKING:
    from datajoust.client.discussion import Discussion
    from datajoust.client.records.discussion import PostInfo, ThreadInfo

ThreadId = Annotated[int, typer.Argument(metavar="THREAD", min=1, help="The thread's number.")]
PostId = Annotated[int, typer.Argument(metavar="POST", min=1, help="The post's number, which stands after its #.")]
Title = Annotated[str, typer.Argument(metavar="TITLE", help="The thread's title.")]
NewTitle = Annotated[str | None, typer.Option(metavar="TEXT", help="A new title for the thread that it opens.")]
Markdown = Annotated[str, typer.Argument(metavar="TEXT", help="Markdown, or - to read it from standard input.")]


def _given(text: str) -> str:
    if text != "-":
        return text
    from datajoust.data.text import Malformed, decode

    try:
        return decode(sys.stdin.buffer.read())
    except Malformed as fault:
        raise Refused(f"Standard input cannot be read as text: {fault}.") from None


def _marks(thread: ThreadInfo) -> list[str]:
    return [mark for mark in ("pinned", "locked", "hidden") if getattr(thread, mark)]


def _printed(post: PostInfo) -> list[str]:
    """Its text is indented, so that it cannot pass for another post's heading."""
    notes = [post.author, post.by_organizer and "organizer", cell(post.created_at), post.edited_at and "edited"]
    notes += [post.state != "shown" and post.state, post.hidden_reason]
    heading = f"#{post.id} {', '.join(str(note) for note in notes if note)}"
    wrapper = TextWrapper(120, initial_indent=" " * 4, subsequent_indent=" " * 4, tabsize=4)
    return ["", heading, *(part for line in post.text.splitlines() for part in wrapper.wrap(line) or [""])]


@verb()
def threads(discussion: Discussion) -> Shown:
    """List the threads: pinned ones first, and then by their last post.

    \b
    Example:
      datajoust discuss my-challenge threads
    """
    columns = {"Thread": "id", "Title": "title", "By": "author", "Replies": "replies", "Last post": "last_post_at"}
    return table(discussion.threads(), {**columns, "State": _marks}, "There is no thread yet.")


@verb()
def read(discussion: Discussion, thread: ThreadId) -> Shown:
    """Print a thread's posts.

    \b
    Example:
      datajoust discuss my-challenge read 12
    """
    title, posts = discussion.thread(thread).title, discussion.posts(thread)
    return lines(posts, title, *(line for post in posts for line in _printed(post)))


@verb()
def start(discussion: Discussion, title: Title, text: Markdown) -> Shown:
    """Start a thread.

    \b
    Example:
      datajoust discuss my-challenge start "Are duplicates allowed?" "The rules do not say."
    """
    post = discussion.start(title, _given(text))
    return lines(post, f"Started thread {post.thread}, with post #{post.id}.")


@verb()
def reply(discussion: Discussion, thread: ThreadId, text: Markdown) -> Shown:
    """Reply in a thread.

    \b
    Example:
      datajoust discuss my-challenge reply 12 - < answer.md
    """
    post = discussion.reply(thread, _given(text))
    return lines(post, f"Replied in thread {post.thread}, with post #{post.id}.")


@verb()
def edit(discussion: Discussion, post: PostId, text: Markdown, title: NewTitle = None) -> Shown:
    """Replace the text of a post of yours.

    \b
    Example:
      datajoust discuss my-challenge edit 40 "I meant the dev split."
    """
    return lines(discussion.edit(post, _given(text), title=title), f"Saved post #{post}.")


@verb(ask="Erase the text of post #{post} for good?")
def delete(discussion: Discussion, post: PostId) -> Shown:
    """Delete a post of yours. Replies to it stay.

    \b
    Example:
      datajoust discuss my-challenge delete 40
    """
    return lines(discussion.delete(post), f"Post #{post} is deleted.")

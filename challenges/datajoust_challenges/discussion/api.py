from typing import Any

from ninja import Query
from pydantic import BaseModel, Field

from datajoust.client import records
from datajoust.client.records.discussion import PostInfo, ThreadInfo
from datajoust_challenges.api.routes import Id, Line, Paging, Text, checked
from datajoust_challenges.discussion import access, forms, moderation, posts
from datajoust_challenges.teams.routes import ChallengeRouter
from datajoust_challenges.teams.viewer import Viewer

router = ChallengeRouter("Discussion")


class PostRequest(BaseModel):
    text: Text = Field(description=f"Markdown, up to {forms.MAX_CHARACTERS:,} characters.")


class ThreadRequest(PostRequest):
    title: Line


class PostChange(PostRequest):
    title: Line = Field("", description="A new one for the thread that this post opens.")


class ThreadChange(BaseModel):
    pinned: bool | None = None
    locked: bool | None = None


class HideRequest(BaseModel):
    reason: Line


def _described(thread: Any) -> ThreadInfo:
    marks = {"pinned": thread.is_pinned, "locked": thread.is_locked, "hidden": thread.is_hidden}
    activity = {"author": thread.author, "replies": thread.replies, "last_post_at": thread.last_post_at}
    return ThreadInfo(id=thread.pk, title=str(thread), **marks, **activity)


@router.for_anyone("GET", "/threads", public=True)
def list_threads(viewer: Viewer, query: Query[Paging]) -> records.Page[ThreadInfo]:
    """Pinned ones first, and then by their last post."""
    return query.page(access.threads_for(viewer), _described)


@router.for_anyone("GET", "/threads/{thread_id}", public=True)
def get_thread(viewer: Viewer, thread_id: Id) -> ThreadInfo:
    return _described(access.find_thread(viewer, thread_id))


@router.for_anyone("GET", "/threads/{thread_id}/posts", public=True)
def list_posts(viewer: Viewer, thread_id: Id, query: Query[Paging]) -> records.Page[PostInfo]:
    """Oldest first."""
    found = access.find_thread(viewer, thread_id).posts.select_related("author")
    return query.page(found, lambda post: access.as_seen_by(viewer, post))


@router.for_anyone("POST", "/threads")
def start_thread(viewer: Viewer, body: ThreadRequest) -> PostInfo:
    data = checked(forms.ThreadForm(body.model_dump()))
    return access.as_seen_by(viewer, posts.start(viewer.person, viewer.challenge, **data))


@router.for_anyone("POST", "/threads/{thread_id}/posts")
def reply_to_thread(viewer: Viewer, thread_id: Id, body: PostRequest) -> PostInfo:
    thread, data = access.find_thread(viewer, thread_id), checked(forms.ReplyForm(body.model_dump()))
    return access.as_seen_by(viewer, posts.reply(viewer.person, thread, **data))


@router.for_anyone("PATCH", "/posts/{post_id}")
def edit_post(viewer: Viewer, post_id: Id, body: PostChange) -> PostInfo:
    post = access.find_post(viewer, post_id)
    posts.edit(viewer.person, post, **checked(forms.ChangeForm(body.model_dump())))
    return access.as_seen_by(viewer, post)


@router.for_anyone("DELETE", "/posts/{post_id}")
def delete_post(viewer: Viewer, post_id: Id) -> PostInfo:
    """Its text is erased for good. Replies to it stay."""
    posts.delete(viewer.person, post := access.find_post(viewer, post_id))
    return access.as_seen_by(viewer, post)


@router.for_organizers("PATCH", "/threads/{thread_id}")
def moderate_thread(viewer: Viewer, thread_id: Id, body: ThreadChange) -> None:
    moderation.change_thread(viewer.person, access.find_thread(viewer, thread_id), **body.model_dump())


@router.for_organizers("POST", "/posts/{post_id}/hide")
def hide_post(viewer: Viewer, post_id: Id, body: HideRequest) -> None:
    """Hiding the post that opens a thread hides the thread."""
    moderation.hide(viewer.person, access.find_post(viewer, post_id), **checked(forms.HideForm(body.model_dump())))


@router.for_organizers("POST", "/posts/{post_id}/restore")
def restore_post(viewer: Viewer, post_id: Id) -> None:
    moderation.restore(viewer.person, access.find_post(viewer, post_id))

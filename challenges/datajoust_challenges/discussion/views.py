from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponseBase, QueryDict
from django.shortcuts import redirect, render

from datajoust_challenges.audit.log import recorded
from datajoust_challenges.base.forms import Form
from datajoust_challenges.base.web import page_of, report
from datajoust_challenges.discussion import access, forms, moderation, posts
from datajoust_challenges.discussion.models import POSTS_ON_A_PAGE
from datajoust_challenges.teams.context import READ, WRITE, challenge_context, challenge_view
from datajoust_challenges.teams.viewer import Viewer

_STEPS = {"pin": {"pinned": True}, "unpin": {"pinned": False}, "lock": {"locked": True}, "unlock": {"locked": False}}


def _show(request: HttpRequest, viewer: Viewer, template: str, form: Form, **context: object) -> HttpResponseBase:
    context = challenge_context(request, viewer, "discussion") | {"form": form} | context
    return render(request, f"discussion/{template}.html", context, status=400 if form.errors else 200)


def _sent(request: HttpRequest) -> QueryDict | None:
    return request.POST if request.method == "POST" else None


@challenge_view(READ + WRITE)
def threads(request: HttpRequest, viewer: Viewer) -> HttpResponseBase:
    if request.method == "POST" and not request.user.is_authenticated:
        raise PermissionDenied
    form = forms.ThreadForm(_sent(request))
    if form.attempt(lambda data: posts.start(viewer.person, viewer.challenge, **data)):
        return redirect(form.outcome.thread)
    page = None if access.why_not_read(viewer) else page_of(request, access.threads_for(viewer))
    return _show(request, viewer, "threads", form, page=page, why_not_write=access.why_not_write(viewer))


@challenge_view(READ + WRITE)
def thread_page(request: HttpRequest, viewer: Viewer, thread_id: int) -> HttpResponseBase:
    if request.method == "POST" and not request.user.is_authenticated:
        raise PermissionDenied
    form, obstacle = forms.ReplyForm(_sent(request)), access.why_not_read(viewer)
    if form.is_bound and (obstacle or not access.threads_for(viewer).filter(pk=thread_id).exists()):
        # The page gives back what was typed, and is the same whether or not there is such a thread.
        reason = obstacle.value if obstacle else "This thread is hidden or deleted."
        form.add_error(None, f"Your reply was not posted. {reason}")
        refusal = _show(request, viewer, "form", form, heading="Reply", button="Reply")
        refusal.status_code = 403 if obstacle else 404
        return refusal
    if obstacle:
        return redirect("discussion", viewer.challenge.name)
    thread = access.find_thread(viewer, thread_id)
    if form.attempt(lambda data: posts.reply(viewer.person, thread, **data)):
        return redirect(form.outcome)
    page = page_of(request, thread.posts.select_related("author"), POSTS_ON_A_PAGE)
    context = {"thread": thread, "page": page, "posts": [access.as_seen_by(viewer, post) for post in page]}
    return _show(request, viewer, "thread", form, why_not_write=access.why_not_write(viewer, thread), **context)


@challenge_view(READ + WRITE, needs="account")
def edit(request: HttpRequest, viewer: Viewer, post_id: int) -> HttpResponseBase:
    if (post := access.find_post(viewer, post_id)).author_id != viewer.person.pk:
        raise PermissionDenied
    form = forms.EditPostForm(_sent(request), post)
    if form.attempt(lambda data: posts.edit(viewer.person, post, data["text"], data.get("title", ""))):
        return redirect(post)
    return _show(request, viewer, "form", form, post=post, heading="Edit your post", button="Save the post")


@challenge_view(WRITE, needs="account")
def delete(request: HttpRequest, viewer: Viewer, post_id: int) -> HttpResponseBase:
    posts.delete(viewer.person, post := access.find_post(viewer, post_id))
    messages.success(request, "Your post is deleted.")
    is_left = not access.why_not_read(viewer) and access.threads_for(viewer).filter(pk=post.thread_id).exists()
    return redirect(post) if is_left else redirect("discussion", viewer.challenge.name)


@challenge_view(WRITE, needs="organizer")
def moderate(request: HttpRequest, viewer: Viewer, thread_id: int) -> HttpResponseBase:
    thread = access.find_thread(viewer, thread_id)
    with recorded() as events:
        moderation.change_thread(viewer.person, thread, **_STEPS.get(request.POST.get("step", ""), {}))
    report(request, events, " ".join(map(str, events)))
    return redirect(thread)


@challenge_view(READ + WRITE, needs="organizer")
def hide(request: HttpRequest, viewer: Viewer, post_id: int) -> HttpResponseBase:
    post, form = access.find_post(viewer, post_id), forms.HideForm(_sent(request))
    if form.attempt(lambda data: moderation.hide(viewer.person, post, **data)):
        return redirect(post)
    what = "thread" if post.is_opening else "post"
    lead = f"Only organizers and {post.author} will see this {what}. You can restore it."
    return _show(
        request, viewer, "form", form, post=post, heading=f"Hide a {what}", lead=lead, button=f"Hide the {what}"
    )


@challenge_view(WRITE, needs="organizer")
def restore(request: HttpRequest, viewer: Viewer, post_id: int) -> HttpResponseBase:
    moderation.restore(viewer.person, post := access.find_post(viewer, post_id))
    return redirect(post)

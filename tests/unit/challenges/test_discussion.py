from datetime import timedelta

import pytest
from django.db.models import F
from django.test import Client
from django.urls import reverse

from datajoust_challenges.api.models import Token
from datajoust_challenges.discussion import moderation, posts
from datajoust_challenges.discussion.models import POSTS_ON_A_PAGE, Post, Thread
from datajoust_challenges.hosting.services import change_page
from datajoust_challenges.teams import admission
from datajoust_platform.accounts.services import delete_account
from tests.support.accessibility import serious_findings
from tests.support.pages import form_on, forms_on, stored_rows
from tests.support.site import change

LIST, API = "/challenges/pets/discussion/", "/api/v1/challenges/pets"


@pytest.fixture
def visitor(person):
    def signed_in(name=None):
        client = Client()
        if name:
            client.force_login(person(name))
            client.defaults["HTTP_AUTHORIZATION"] = f"Bearer {Token.issue(person(name), 'test')}"
        client.call = lambda method, path, **body: getattr(client, method)(API + path, body, "application/json")
        return client

    return signed_in


@pytest.fixture
def opening(challenge, person, olga):
    """Ada's question, which Bob has answered."""
    for name in ("ada", "bob"):
        admission.join(person(name), challenge)
    post = posts.start(person("ada"), challenge, "Duplicates?", "Ada's words")
    posts.reply(person("bob"), post.thread, "Bob's answer")
    return post


def all_that_is_read(client, thread):
    paths = [LIST, thread.get_absolute_url(), f"{API}/threads", f"{API}/threads/{thread.pk}/posts"]
    return "".join(client.get(path, follow=True).text for path in paths)


def test_a_thread_is_started_answered_edited_and_deleted_on_its_pages(challenge, person, visitor):
    ada = visitor("ada")
    assert "Join the challenge to post" in ada.get(LIST).text
    admission.join(person("ada"), challenge)
    markup = "<img src=x onerror=alert(1)> [a](javascript:alert(1)) ![b](//elsewhere/b.png)"
    page = form_on(ada.get(LIST), "Start the thread").send(title=markup, text=f"**Why?**\r\n{markup}")
    assert "<strong>Why?</strong>" in page.text
    for text in (page.text, ada.get(LIST).text):
        assert not [part for part in ("<img src=x", 'href="javascript', 'src="//elsewhere') if part in text]
    for _ in range(2):
        page = form_on(page, "Reply").send(text="Because")
    first, _ = Post.objects.all()
    editor = ada.get(reverse("post-edit", args=["pets", first.pk]))
    page = form_on(editor, "Save the post").send(title="Better", text="How?")
    assert [part for part in ("Better", "How?", "edited") if part not in page.text] == []
    assert form_on(editor, "Save the post").send(text="From an outdated page").status_code == 400
    page = form_on(page, "Delete").send()
    assert ("Better" in page.text, "Deleted by its author" in page.text, "Because" in page.text) == (False, True, True)
    assert "No threads yet" in form_on(page, "Delete").send().text


@pytest.mark.parametrize(
    ("rule", "readers", "writers"),
    [
        ("none", "nobody outsider ada bob olga", "ada bob olga"),
        ("ban", "nobody outsider ada bob olga", "ada olga"),
        ("invitation", "ada bob olga", "ada bob olga"),
        ("ban by invitation", "ada olga", "ada olga"),
        ("approval", "ada bob olga", "ada bob olga"),
        ("new terms", "olga", "olga"),
        ("draft", "olga", "olga"),
        ("archived", "nobody outsider ada bob olga", ""),
        ("locked", "nobody outsider ada bob olga", "olga"),
    ],
)
def test_the_challenges_rules_decide_who_reads_and_writes(opening, challenge, olga, visitor, rule, readers, writers):
    thread = change(opening.thread, is_locked=rule == "locked")
    if "ban" in rule:
        admission.set_ban(olga, challenge.teams.get(name="bob"), "Spam", banned=True)
    if rule == "new terms":
        change_page(olga, challenge, "terms", "Be kind.")
    state = next((one for one in ("invitation", "draft") if one in rule), "public")
    change(challenge, state=state, needs_approval=rule == "approval", is_archived=rule == "archived")
    for name in ("nobody", "outsider", "ada", "bob", "olga"):
        client = visitor(None if name == "nobody" else name)
        read = all_that_is_read(client, thread)
        assert {"Duplicates?" in read, "s answer" in read} == {name in readers}, name
        client.post(thread.get_absolute_url(), {"text": "On the page"})
        client.call("post", f"/threads/{thread.pk}/posts", text="By a call")
    written = Post.objects.filter(text__in=["On the page", "By a call"]).values_list("author__username", flat=True)
    assert sorted(written) == sorted(writers.split() * 2)
    assert visitor("bob").call("delete", f"/posts/{opening.pk + 1}").status_code == (404 if rule == "draft" else 200)


def test_only_its_author_changes_a_post(opening, visitor, challenge):
    before = Post.objects.get(pk=opening.pk).text
    for name, status in {"bob": 404, "olga": 403}.items():
        assert visitor(name).call("patch", f"/posts/{opening.pk}", text="Mine").status_code == status
        assert visitor(name).call("delete", f"/posts/{opening.pk}").status_code == status
    assert Post.objects.get(pk=opening.pk).text == before
    assert visitor("bob").call("patch", f"/posts/{opening.pk + 1}", text="Mine", title="Too").status_code == 409


def test_every_step_of_moderation_can_be_taken_back(opening, challenge, visitor, person):
    olga, ada, stranger, thread = visitor("olga"), visitor("ada"), visitor(), opening.thread
    newer = posts.start(person("bob"), challenge, "Newer", "Text").thread
    before = stranger.get(f"{API}/threads").json()

    def press(button):
        form_on(olga.get(thread.get_absolute_url()), button).send(button)

    def hide(post_id):
        form = forms_on(olga.get(reverse("post-hide", args=["pets", post_id])))[-1]
        form.send(reason="A spoiler")

    press("Pin")
    press("Lock")
    assert [one["id"] for one in stranger.get(f"{API}/threads").json()["items"]] == [thread.pk, newer.pk]
    assert "locked this thread" in ada.call("patch", f"/posts/{opening.pk}", text="New").text
    press("Unpin")
    press("Unlock")
    hide(opening.pk + 1)
    assert not [part for part in ("s answer", "A spoiler") if part in all_that_is_read(ada, thread)]
    assert "A spoiler" in all_that_is_read(visitor("bob"), thread)
    assert "is hidden" in visitor("bob").call("patch", f"/posts/{opening.pk + 1}", text="New").text
    press("Restore")
    hide(opening.pk)
    assert "Duplicates?" not in all_that_is_read(visitor("bob"), thread)
    assert "hidden this thread" in ada.call("post", f"/threads/{thread.pk}/posts", text="More").text
    press("Restore")
    assert stranger.get(f"{API}/threads").json() == before
    said = [str(one) for one in challenge.events.filter(actor__username="olga").order_by("pk")]
    assert [one.split()[1] for one in said] == ["pinned", "locked", "unpinned", "unlocked", *["hid", "restored"] * 2]
    assert said[-2] == f"olga hid Post {opening.pk}, by ada. Reason: A spoiler."


@pytest.mark.parametrize("meanwhile", ["hidden", "deleted", "new terms"])
def test_a_reply_is_kept_when_its_thread_can_no_longer_be_read(opening, challenge, olga, visitor, person, meanwhile):
    form = form_on(visitor("bob").get(opening.thread.get_absolute_url()), "Reply")
    if meanwhile == "hidden":
        moderation.hide(olga, opening, "A spoiler")
    elif meanwhile == "deleted":
        for post in Post.objects.all():
            posts.delete(post.author, post)
    else:
        change_page(olga, challenge, "terms", "Be kind.")
    page = form.send(text="My long reply")
    assert form_on(page, "Reply")["text"].strip() == "My long reply"
    assert not [part for part in ("Duplicates?", "s words", "s answer", "A spoiler") if part in page.text]
    assert ("was not posted" in page.text, Post.objects.count()) == (True, 2)


@pytest.mark.thorough
def test_a_phone_shows_every_heading_of_a_posts_table(opening, visitor, person):
    posts.reply(person("bob"), opening.thread, f"|a|b|c|\n|-|-|-|\n|{'y' * 60}|2|3|")
    assert serious_findings({"thread": visitor().get(opening.thread.get_absolute_url()).text}) == []


def test_size_and_rate_are_limited_and_deleting_gives_nothing_back(opening, visitor, person):
    bob, path = visitor("bob"), f"/threads/{opening.thread_id}/posts"
    sparse_table = "|a" * 300 + "|\n" + "|-" * 300 + "|\n" + "x\n" * 200
    for text in (" \n", "x" * 10_001, "a\0b", sparse_table, f"[a]: /{'b' * 5000}\n\n{'[a] ' * 30}"):
        assert bob.call("post", path, text=text).status_code == 422
    for text in ("x\r\n" * 4999 + "yz", "3", "4", "5"):
        posts.delete(person("bob"), Post.objects.get(pk=bob.call("post", path, text=text).json()["id"]))
    refusal = bob.call("post", path, text="6")
    assert (refusal.status_code, 0 < int(refusal["Retry-After"]) <= 60) == (429, True)
    assert "My draft" in bob.post(opening.thread.get_absolute_url(), {"text": "My draft"}).text
    Post.objects.bulk_create(Post(thread=opening.thread, author=person("bob"), text="Old") for _ in range(94))
    Post.objects.update(created_at=F("created_at") - timedelta(minutes=2))
    last = bob.post(opening.thread.get_absolute_url(), {"text": "The hundredth"}, follow=True)
    assert ("The hundredth" in last.text, f"Page {100 // POSTS_ON_A_PAGE + 1} of" in last.text) == (True, True)
    assert "100 times a day" in bob.call("post", path, text="More").text


def test_a_deleted_account_leaves_no_words_and_others_keep_theirs(opening, person, visitor, challenge):
    delete_account(person("ada"))
    assert not [part for part in ("Duplicates", "s words") if part in str(stored_rows())]
    assert "s answer" in all_that_is_read(visitor(), Thread.objects.get())

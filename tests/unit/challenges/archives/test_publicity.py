import posixpath
import re
from html import unescape

import pytest
from django.test import Client

from datajoust.folder.hosting_spec import RoundSpec
from datajoust_challenges.archives import publicity
from datajoust_challenges.archives.bundles import request_bundle
from datajoust_challenges.archives.models import Release
from datajoust_challenges.base.blobs import read_blob
from datajoust_challenges.base.edit_forms import STALE, refreshed
from datajoust_challenges.base.rules import NotAccepted
from datajoust_challenges.hosting.rounds import apply_round
from datajoust_challenges.teams.viewer import Viewer
from datajoust_platform.accounts.services import delete_account
from tests.support.archives import bundle
from tests.support.pages import form_on
from tests.support.site import ago, change, confirmation_in

RESULTS = "/challenges/pets/results/"


@pytest.fixture
def browser(person):
    def signed_in(name):
        (client := Client()).force_login(person(name))
        return client

    return signed_in


def publish(console):
    asked = console("console-results", publish="yes")
    assert "Anyone will see" in asked.text
    return console("console-results", publish="yes", confirmed=confirmation_in(asked))


@pytest.mark.usefixtures("kept_boards")
def test_results_are_public_only_while_an_organizer_wants_it(
    finished, board, challenge, console, client, browser, olga
):
    change(challenge, state="invitation")

    def cited():
        return unescape(re.search("@misc[^<]*", browser("ada").get(board.get_absolute_url()).text)[0])

    assert "/accounts/login/" in client.get(RESULTS).url
    assert browser("outsider").get(RESULTS).status_code == 404
    assert "author = {olga}" in cited()
    assert "url" not in cited()

    assert "The results are public" in publish(console).text
    console("console-results", authors="Ada Lovelace\n\nR&D and Friends\n")
    assert r"author = {Ada Lovelace and {R\&D and Friends}}" in cited()
    page = client.get(re.search(r"url = {http://testserver(.*)}", cited())[1])
    assert ">bob</th>" in page.text
    assert "mallory" not in page.text
    assert page.context["citation"]["bibtex"] == cited()
    for closed in ("", "data/", "leaderboard/"):
        assert "/accounts/login/" in client.get(f"/challenges/pets/{closed}").url

    assert "no longer public" in console("console-results", withdraw="yes").text
    assert "nothing has changed" in console("console-results", withdraw="yes").text
    assert client.get(RESULTS).status_code == 302

    publish(console)
    change(challenge, state="draft")
    assert client.get(RESULTS).status_code == 302
    change(challenge, state="invitation")
    apply_round(olga, challenge, RoundSpec(name="two", opens="2999-01-01T00:00Z", tracks=["main"]))
    assert client.get(RESULTS).status_code == 302
    assert str(challenge.events.filter(action="results-withdrawn").latest("pk")).startswith("The site took back")


def test_nothing_is_published_before_the_reveal(challenge, submit, olga, person, client):
    submit("ada", score=True)
    assert "No final results yet" in client.get(RESULTS).text
    assert client.get(f"{RESULTS}round-1/main/?split=private").status_code == 404
    for attempt in (
        lambda: publicity.publish_results(olga, challenge),
        lambda: publicity.release_entries(Viewer(person("ada"), challenge)),
        lambda: request_bundle(Viewer(olga, challenge), "static-archive", ""),
    ):
        with pytest.raises(NotAccepted, match="not finished"):
            attempt()


def test_a_team_releases_its_own_entry_and_takes_it_back(finished, challenge, client, browser, person):
    bobs, bob = change(finished["bob"], description="My <b>trick"), browser("bob")
    address, form = f"/challenges/pets/released/{bobs.pk}/", "/challenges/pets/release/"
    assert client.get(address).status_code == 404
    assert "trick" not in client.get(RESULTS).text
    assert "nothing to release" in browser("mallory").post(form, follow=True).text

    assert "Your entries are released" in bob.post(form, {"licence": "CC-BY-4.0"}, follow=True).text
    assert "nothing has changed" in bob.post(form, {"licence": "CC-BY-4.0"}, follow=True).text
    assert client.get(address).getvalue() == read_blob(bobs.sha256)
    assert all(words in client.get(RESULTS).text for words in ("My &lt;b&gt;trick", "CC-BY-4.0", address))
    assert client.get(f"/challenges/pets/released/{finished['eve'].pk}/").status_code == 404
    browser("eve").post(form, {"withdraw": "yes"})
    change(challenge, state="invitation")
    assert (client.get(address).status_code, Release.objects.count()) == (302, 1)

    bob.post(form, {"withdraw": "yes"})
    assert browser("eve").get(address).status_code == 404
    bob.post(form)
    assert Release.objects.exists()
    delete_account(person("bob"))
    assert not Release.objects.exists()


@pytest.mark.any_database
def test_the_static_archive_holds_only_what_a_stranger_may_see(finished, board, challenge, console, olga, person):
    change(challenge, pages={"rules": "House rules"})
    bobs, eves = change(finished["bob"], file_name="x.php.html"), change(finished["eve"], description="Kept back")
    publicity.release_entries(Viewer(person("bob"), challenge))
    visible = {read_blob(one) for one in board.version.visible}
    secret = {read_blob(one) for one in (*board.version.hidden, eves.sha256)}

    def archive():
        files = bundle(olga, challenge, "static-archive")
        pages = {name: content.decode() for name, content in files.items() if name.endswith(".html")}
        for name, page in pages.items():
            assert not re.search("<script|<form|Kept back|mallory", page)
            for link in re.findall(r'(?:href|src)="([^"]*)"', page):
                assert posixpath.normpath(posixpath.join(posixpath.dirname(name), link)) in files, link
        assert ">bob</th>" in pages["boards/round-1/main/private.html"]
        assert files[f"boards/round-1/main/entries/{bobs.pk}-x_php_html.bin"] == read_blob(bobs.sha256)
        assert not secret & set(files.values())
        assert (b"received_at" in files["boards/round-1/main/private.csv"]) == (challenge.state != "invitation")
        return set(files.values()), pages["index.html"]

    contents, index = archive()
    assert visible <= contents
    assert "House rules" in index

    change(challenge, needs_approval=True)
    assert not visible & archive()[0]

    change(challenge, state="invitation", needs_approval=False)
    with pytest.raises(NotAccepted, match="Make the results public first"):
        archive()
    publish(console)
    contents, index = archive()
    assert not visible & contents
    assert "House rules" not in index


@pytest.mark.parametrize("state", ["public", "invitation"])
def test_results_by_invitation_do_not_tell_who_was_late(finished, board, challenge, client, olga, state):
    change(challenge, state=state, has_public_results=True)
    change(board.round, opens_at=ago(days=9), closes_at=ago(days=5), extended_to=(extension := ago(days=2)))
    archive, report = (bundle(olga, challenge, kind) for kind in ("static-archive", "report"))
    places = [client.get(RESULTS, {"split": split}).content for split in ("public", "private")]
    places += [b"".join(archive.values()), b"".join(report[name] for name in report if name.endswith(".svg"))]
    assert [b"Received (UTC)" in one for one in places] == [state == "public"] * 4
    assert f"{extension:%Y-%m-%d}" not in archive["index.html"].decode()


def test_a_released_entry_does_not_come_from_a_store_that_dates_it(finished, challenge, client, person, settings):
    publicity.release_entries(Viewer(person("bob"), challenge))
    change(challenge, state="invitation", has_public_results=True)
    settings.S3_PUBLIC_URL = "https://files.example"
    answer = client.get(f"/challenges/pets/released/{finished['bob'].pk}/")
    assert (answer.getvalue(), answer.get("Last-Modified")) == (read_blob(finished["bob"].sha256), None)


def test_a_second_tab_replaces_neither_the_licence_nor_the_authors(finished, challenge, browser, console):
    first, second = (form_on(browser("bob").get(RESULTS), "Release") for _ in range(2))
    first.send(licence="CC-BY-NC-4.0")
    assert (STALE in second.send().text, Release.objects.get().licence) == (True, "CC-BY-NC-4.0")
    first, second = (form_on(console("console-results"), "Save the authors") for _ in range(2))
    first.send(authors="Ada Lovelace")
    page = second.send(authors="Grace Hopper")
    assert (STALE in page.text, refreshed(challenge).authors) == (True, ["Ada Lovelace"])
    assert form_on(page, "Save the authors")["authors"].strip() == "Grace Hopper"

import io
import zipfile

import pytest
from django.core.files.storage import default_storage
from django.urls import reverse

from datajoust_challenges.audit.models import Event
from datajoust_challenges.base.rules import NotAccepted
from datajoust_challenges.hosting.rounds import remove_round
from datajoust_challenges.prompting import urls
from datajoust_challenges.prompting.api import prompts, rating
from datajoust_challenges.prompting.models import Consent, Output
from tests.support.site import change

painting = pytest.mark.parametrize("track", [{"generator": {"name": "painter", "medium": "image"}, "judge": None}])
ANYONE = "ada bob ray olga"
# Who is let in: the pair's team (ada), another team (bob), a rater (ray) and the organizer (olga).
PAGES = {
    "rating": "ray",
    "ruling": "olga",
    "warning": ANYONE,
    "play": ANYONE,
    "export": ANYONE,
    "rate": "ray",
    "console": "olga",
    "image": "ada ray olga",
    "annotate": "ada",
    "report": "ada ray olga",
    "cancel": ANYONE,
    "raters": "olga",
    "decide": "olga",
}
ROUTES = {
    "GET prompting": ANYONE,
    "POST prompting/consent": ANYONE,
    "GET prompting/export": ANYONE,
    "GET attempts": ANYONE,
    "POST attempts": ANYONE,
    "GET attempts/{attempt_id}": "ada",
    "POST attempts/{attempt_id}/cancel": "ada",
    "POST prompting/cancel": ANYONE,
    "GET outputs/{output}/image": "ada ray olga",
    "PUT outputs/{output}/pair": "ada",
    "GET rating/next": "ray",
    "POST outputs/{output}/rating": "ray",
    **dict.fromkeys(["GET raters", "PUT raters", "GET rating", "GET rating/outputs"], "olga"),
    **dict.fromkeys(["PUT outputs/{output}/ruling", "POST outputs/{output}/release"], "olga"),
    "POST outputs/{output}/report": "ada ray olga",
    "POST outputs/{output}/erase": "olga",
}


def exported(player):
    with zipfile.ZipFile(io.BytesIO(b"".join(player.open("export").streaming_content))) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_the_tables_name_every_route():
    assert {entry.name for entry in urls.urlpatterns} == set(PAGES)
    assert {
        f"{operation.methods[0]} {path.removeprefix('/challenges/{challenge}/')}"
        for module in (prompts, rating)
        for path, view in module.router.path_operations.items()
        for operation in view.operations
    } == set(ROUTES)


@painting
def test_who_may_do_what(player, raters, olga, board, client):
    people = {name: player(name) for name in ANYONE.split()}
    output, warning = people["ada"].submit("the sky"), Consent.objects.first().warning
    for entry in urls.urlpatterns:
        names = entry.pattern.converters
        arguments = board.url_arguments if "track_name" in names else ["colours", *[output.key] * len(names)]
        address = reverse(f"prompting:{entry.name}", args=arguments)
        method = "post" if entry.name in ("cancel", "raters", "decide") else "get"
        let_in = {
            name for name, one in people.items() if getattr(one.browser, method)(address).status_code not in (403, 404)
        }
        assert let_in == set(PAGES[entry.name].split()), entry.name
        assert getattr(client, method)(address).url.startswith("/accounts/login/")
    change(output.attempt, state="queued")  # so that it can be cancelled
    body = {"warning": warning, "prompts": ["snow"], "rewritten_prompt": "x"}
    body |= {"username": "ray", "rates": True, "ruling": "undo", "reason": "Why"}
    for route, allowed in ROUTES.items():
        method, path = route.format(attempt_id=output.attempt_id, output=output.key).split()
        address, data = f"/api/v1/challenges/colours/{path}", [] if method == "GET" else [body, "application/json"]
        for name, one in people.items():
            Output.objects.update(state="shown")
            status = getattr(one.api, method.lower())(address, *data).status_code
            assert status in ((200,) if name in allowed else (403, 404)), (route, name)
        assert getattr(client, method.lower())(address, *data).status_code == 401


@painting
def test_no_output_is_served_before_consent(player, raters, olga):
    ada, organizer = player("ada"), player("olga")
    output = ada.submit("the sky")
    Consent.objects.all().delete()
    pages = [ada.open("play"), ada.open("export"), ada.open("image", output), ada.open("annotate", output)]
    assert all("/warning/" in page.url for page in [*pages, raters[0].open("rate"), organizer.open("console")])
    for path in ("attempts", f"attempts/{output.attempt_id}", f"outputs/{output.key}/image", "prompting/export"):
        assert "needs-consent" in ada.api.get(f"/api/v1/challenges/colours/{path}").text


@painting
def test_a_reported_image_is_quarantined_and_an_erased_one_is_gone(player, raters, olga):
    ada, organizer, (ray, rita) = player("ada"), player("olga"), raters
    output = ada.submit("my idea")
    assert output.file_name in exported(ada)
    ray.open("report", output, reason="Upsetting")
    assert [one.open("image", output).status_code for one in (ada, rita, organizer)] == [404, 404, 200]
    assert "Nothing to rate" in rita.open("rate").text
    assert output.file_name not in exported(organizer)
    assert "Upsetting" in organizer.open("console").text
    organizer.open("decide", output, step="release")
    assert "no-store" in ada.open("image", output)["Cache-Control"]
    organizer.open("decide", output, step="erase")
    assert not default_storage.exists(output.file_name)
    assert organizer.open("image", output).status_code == 404
    assert organizer.open("console").context["counts"]["unresolved"] == 1
    assert "idea" not in str(list(Event.objects.values())) + output.file_name


def test_text_stays_text_and_is_erased_everywhere(player, raters, olga):
    ada, organizer = player("ada"), player("olga")
    output = ada.submit("<b>my idea</b>")

    def everything():
        console = organizer.browser.get(organizer.open("console").wsgi_request.path, {"show": "waiting"})
        pages = [ada.open("play"), ada.open("annotate", output), raters[0].open("rate"), console]
        return [page.text for page in pages]

    assert all("Reply 0: &lt;b&gt;my idea" in page and "<b>my" not in page for page in everything())
    organizer.open("decide", output, step="erase")
    assert "Reply 0" not in str([everything(), exported(organizer), list(Output.objects.values())])


def test_a_round_with_prompts_stays(player, olga, board):
    player("ada").generate("the sky")
    with pytest.raises(NotAccepted, match="stays"):
        remove_round(olga, board.round)


def test_every_page_of_a_prompting_challenge_opens(player, olga, board):
    from datajoust_challenges.console import pages
    from datajoust_challenges.teams.context import TABS

    player("ada").submit("the sky")
    for name, routes in {
        "ada": {tab.route for tab in TABS} - {"prompting:rating", "review"},
        "olga": [tab.route for tab in pages.TABS],
    }.items():
        for route in routes:
            assert player(name).browser.get(reverse(route, args=["colours"]), follow=True).status_code == 200, route
    assert player("ada").api.get("/api/v1/challenges/colours/leaderboard").json()["items"][0]["team"] == "ada"

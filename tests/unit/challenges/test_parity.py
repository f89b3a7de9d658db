"""Whatever a page can change, the API, the client and a command can change too, through the same service."""

import re

import pytest
import typer
from django.urls import URLResolver, get_resolver

from datajoust.cli import build_app
from datajoust.client.organizing import Organizing
from datajoust.client.participating import Participating
from datajoust_challenges.console import publications
from datajoust_challenges.hosting.folders import apply_folder
from datajoust_challenges.teams import admission
from datajoust_challenges.teams.models import Team
from datajoust_challenges.transfers import publications as background
from datajoust_platform.api import api
from tests.support import ROOT, reach

pytestmark = pytest.mark.any_database
# Pages that change something, and that a token must not be able to stand in for.
ONLY_IN_A_BROWSER = {
    "tokens": "A token that could make tokens would outlive its own expiry and revocation.",
    "revoke-token": "A stolen token could lock its owner's scripts out.",
    "account-delete": "It cannot be undone, so it needs the session that a password and a second factor gave.",
}
# A page publishes a zip at once. The API takes the files one by one, and has a worker publish them.
TWINS = {publications.publish_zip: background.start}
# Sign-in, passwords, addresses and second factors are allauth's pages, and the admin is Django's, for the operator.
NOT_OURS = ("allauth.", "django.", "ninja.")


def pages(resolver=None):
    for entry in (resolver or get_resolver()).url_patterns:
        if not isinstance(entry, URLResolver):
            if not entry.lookup_str.startswith(NOT_OURS):
                yield entry.name, entry.callback
        elif entry.namespace not in ("admin", "api"):
            yield from pages(entry)


def operations():
    for _, router in api._routers:
        for path, view in router.path_operations.items():
            yield from ((one.methods[0], path, one.view_func) for one in view.operations)


def gaps(views, routes):
    """What the views can change and the routes cannot."""
    offered = [call for route in routes for call in reach.changing_calls(route)]
    found = set()
    for view in views:
        found |= {
            f"{reach.name_of(one)} writes without a service" for one in reach.glue_of(view) if reach.writes_itself(one)
        }
        for service, arguments in reach.changing_calls(view):
            if service in TWINS and any(call.service is TWINS[service] for call in offered):
                continue
            if not (twins := [call.arguments for call in offered if call.service is service]):
                found.add(f"No route calls {reach.name_of(service)}")
            for name, value in arguments.items() if twins else ():
                values = [twin[name] for twin in twins if name in twin]
                has_both = value is reach.ANY and True in values and False in values
                if not (reach.ANY in values or value in values or has_both):
                    found.add(f"No route lets {reach.name_of(service)} have every `{name}` that a page gives it")
    return sorted(found)


def scriptable_pages():
    return [view for name, view in pages() if name not in ONLY_IN_A_BROWSER]


def test_the_api_can_change_whatever_a_page_can():
    assert gaps(scriptable_pages(), [view for *_, view in operations()]) == []


def test_a_zip_and_the_api_are_published_by_the_same_service():
    assert apply_folder in reach.reached(publications.publish_zip) & reach.reached(background.perform)


def test_each_exception_is_needed():
    views, routes = dict(pages()), [view for *_, view in operations()]
    assert [name for name in ONLY_IN_A_BROWSER if not gaps([views[name]], routes)] == []


@pytest.mark.parametrize(
    ("route", "service"),
    [
        # The first three are behind one page, and so are the next two.
        ("set_ban", "teams.admission.set_ban"),
        ("take_back_grant", "submissions.services.decisions.take_back_grant"),
        ("remove_member", "teams.members.remove_member"),
        ("audit_entry", "review.audits.request_audit"),
        ("decide_objection", "review.objections.decide"),
        ("release_output", "prompting.decisions.release"),
    ],
)
def test_it_notices_a_missing_route(route, service):
    others = [view for *_, view in operations() if view.__name__ != route]
    assert f"No route calls {service}" in gaps(scriptable_pages(), others)


def writing_page(request):
    Team.objects.filter(name=request.POST["team"]).update(ban_reason="")


def page_that_bans_and_unbans(request, team):
    admission.set_ban(request.user, team, "Why", banned="ban" in request.POST)


def route_that_only_bans(request, team):
    admission.set_ban(request.user, team, "Why", banned=True)


def test_it_notices_a_page_without_a_service_and_a_route_that_does_half():
    assert gaps([writing_page], []) == ["unit.challenges.test_parity.writing_page writes without a service"]
    assert gaps([page_that_bans_and_unbans], [route_that_only_bans]) == [
        "No route lets teams.admission.set_ban have every `banned` that a page gives it"
    ]


def calls(method, verb, path):
    """A client's path may leave out the challenge's address, or begin with it filled in."""
    rest = re.escape(path.removeprefix("/challenges/{challenge}").removeprefix("/"))
    pattern = r"(\{\})?/?" + re.sub(r"\\\{\w+\\\}", "[^/]+", rest) + ("" if rest else "(?<=^)")
    return verb in method.verbs and any(re.fullmatch(pattern, one) for one in method.paths)


def test_the_client_and_a_command_can_too():
    package = ROOT / "evaluators/datajoust"
    commands = "\n".join(path.read_text() for path in package.glob("cli/**/*.py"))
    methods = [one for one in reach.client_methods(package / "client") if one.verbs]

    def gaps_with(usable):
        called = [
            view for verb, path, view in operations() if verb == "GET" or any(calls(one, verb, path) for one in usable)
        ]
        return gaps(scriptable_pages(), called)

    # An upload is a step of `submit` and of `publish`.
    commanded = [one for one in methods if one.name == "upload" or re.search(rf"\.{one.name}\b", commands)]
    assert (gaps_with(methods), gaps_with(commanded)) == ([], [])
    without = [one for one in commanded if one.name != "remove_member"]
    assert gaps_with(without) == ["No route calls teams.members.remove_member"]


def test_no_two_verbs_or_methods_share_a_name():
    for package, kind in (("organize", Organizing), ("participate", Participating)):
        files = [*ROOT.glob(f"evaluators/datajoust/cli/{package}/*.py"), ROOT / "evaluators/datajoust/cli/review.py"]
        written = sum(len(re.findall("^@verb", file.read_text(), re.MULTILINE)) for file in files)
        assert len(typer.main.get_command(build_app([])).commands[package].commands) == written
        names = [name for topic in kind.__mro__ for name in vars(topic) if not name.startswith("_")]
        assert len(names) == len(set(names))

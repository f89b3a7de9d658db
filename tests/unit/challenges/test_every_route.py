"""Every route, as every kind of visitor."""

import re
from copy import deepcopy
from functools import cache, partial
from itertools import product
from types import SimpleNamespace
from urllib.parse import urlencode
from uuid import uuid4

import pytest
from django.db import transaction
from django.db.models import F
from django.test import Client
from django.urls import URLResolver, get_resolver, reverse

from datajoust.client.client import describe_folder
from datajoust_challenges.api.models import Token
from datajoust_challenges.archives.models import Bundle, Import
from datajoust_challenges.browsing import maps
from datajoust_challenges.discussion import posts
from datajoust_challenges.harvest.models import Consensus
from datajoust_challenges.hosting import services
from datajoust_challenges.hosting.folders import publish_folder
from datajoust_challenges.hosting.models import Announcement, Challenge, Round, Track
from datajoust_challenges.hosting.services import set_organizer_role
from datajoust_challenges.leaderboards.models import Placing
from datajoust_challenges.repeats.middleware import FIELD
from datajoust_challenges.submissions.models import Score, Submission
from datajoust_challenges.submissions.services import decisions, rescores
from datajoust_challenges.teams import members as changing
from datajoust_challenges.teams.models import Admission, Team
from datajoust_challenges.teams.organizers import announce
from datajoust_challenges.teams.rosters import import_roster
from datajoust_challenges.transfers import uploads
from datajoust_challenges.transfers.models import PublicationRun
from datajoust_challenges.webhooks import services as webhooks
from datajoust_platform.api import api
from datajoust_worker.tasks import run_queued_here
from tests.support import editing, selection_folder
from tests.support.accessibility import serious_findings
from tests.support.media import add_media
from tests.support.own_workers import claim, own_worker
from tests.support.pages import forms_on, stored_rows
from tests.support.site import ago, change

ORGANIZER = {"organizer"}
TEAM = {"participant", "team-mate"}
COMPETITORS = TEAM | {"rival"}
SIGNED_IN = COMPETITORS | ORGANIZER | {"outsider", "other-organizer"}
# An own worker has a token and no account. "worker" holds a lease, and "other-worker" is another challenge's.
WORKERS = {"worker", "other-worker"}
PEOPLE = SIGNED_IN | {"anonymous"}
ANYONE = PEOPLE | WORKERS
NOBODY = set()

# For each route of a public challenge: who may read it, and who may send to it. None: nobody, by that method.
# The submission and the team are the participant's.
ROUTES = {
    **dict.fromkeys(["overview", "rules", "data", "tracks", "announcements", "leaderboard", "board"], (ANYONE, None)),
    **dict.fromkeys(["board-news", "board-pictures", "board-download"], (ANYONE, None)),
    # This round has no review. test_review.py has the table for one that does.
    **dict.fromkeys(["review", "review-entry", "review-fix"], (NOBODY, NOBODY)),
    **dict.fromkeys(["sample", "data-file", "kit", "browse", "row-media"], (ANYONE, None)),
    **dict.fromkeys(["submit", "join", "team"], (SIGNED_IN, SIGNED_IN)),
    **dict.fromkeys(["leave-team", "invitation"], (None, SIGNED_IN)),
    "my-submissions": (SIGNED_IN, None),
    "registry-logins": (SIGNED_IN, SIGNED_IN),
    **dict.fromkeys(["submission", "submission-file", "submission-compare", "picked"], (TEAM | ORGANIZER, None)),
    "submission-describe": (TEAM, TEAM),
    "submission-cancel": (None, TEAM | ORGANIZER),
    "submission-pick": (None, TEAM),
    **dict.fromkeys(["console", "console-audit", "console-rounds", "console-submissions"], (ORGANIZER, None)),
    **dict.fromkeys(["console-export", "console-export-submissions", "console-export-standings"], (ORGANIZER, None)),
    **dict.fromkeys(["console-settings", "console-pages", "console-page", "console-announcements"], (ORGANIZER,) * 2),
    **dict.fromkeys(["console-new-round", "console-round", "console-round-step"], (ORGANIZER,) * 2),
    **dict.fromkeys(["console-rename", "console-archive", "console-unarchive", "console-delete"], (ORGANIZER,) * 2),
    **dict.fromkeys(["console-reopen", "console-retire", "console-restore"], (ORGANIZER,) * 2),
    **dict.fromkeys(["console-discard", "console-rollback"], (ORGANIZER,) * 2),
    "console-versions": (ORGANIZER, None),
    **dict.fromkeys(["console-tracks", "console-track", "console-rescoring"], (ORGANIZER,) * 2),
    **dict.fromkeys(["console-submission", "console-people", "console-team"], (ORGANIZER,) * 2),
    **dict.fromkeys(["console-retry", "console-preview", "console-admission"], (None, ORGANIZER)),
    **dict.fromkeys(["console-remove-announcement", "console-remove-organizer"], (None, ORGANIZER)),
    **dict.fromkeys(["console-roster", "console-roster-import"], (ORGANIZER,) * 2),
    **dict.fromkeys(["console-extensions", "console-extension"], (ORGANIZER,) * 2),
    **dict.fromkeys(["console-links", "console-gradebook", "console-export-gradebook"], (ORGANIZER, None)),
    "console-link": (None, ORGANIZER),
    "console-announcement": (ORGANIZER,) * 2,
    **dict.fromkeys(["console-mail", "console-webhooks", "post-hide"], (ORGANIZER,) * 2),
    **dict.fromkeys(["console-webhook", "thread-moderate", "post-restore"], (None, ORGANIZER)),
    # The post is the participant's. test_discussion.py has the rules that refuse a writer who is let in here.
    **dict.fromkeys(["discussion", "thread"], (ANYONE, SIGNED_IN)),
    "post-edit": ({"participant"},) * 2,
    "post-delete": (None, {"participant"}),
    "console-workers": (ORGANIZER,) * 2,
    **dict.fromkeys(["console-remove-worker", "console-untie"], (None, ORGANIZER)),
    "harvest": (ORGANIZER,) * 2,
    **dict.fromkeys(["harvest-dataset", "console-alike"], (ORGANIZER, None)),
    "harvest-next-round": (None, ORGANIZER),
    "results": (ANYONE, None),
    # This challenge is not finished. archives/test_publicity.py tries these on one that is.
    **dict.fromkeys(["board-results", "released-entry"], (NOBODY, None)),
    "release": (None, SIGNED_IN),
    "console-results": (ORGANIZER,) * 2,
    **dict.fromkeys(["console-bundle", "console-bundle-file"], (ORGANIZER, None)),
}
SITE_ROUTES = {
    **dict.fromkeys(["home", "healthz", "readyz"], (ANYONE, None)),
    "metrics": (NOBODY, None),  # without the operator's token
    "new-challenge": (ORGANIZER | {"other-organizer"},) * 2,
    "import-challenge": (ORGANIZER | {"other-organizer"},) * 2,
    "import": (ORGANIZER, None),  # whose import it is
    "account": (SIGNED_IN, None),
    "personal-link": (NOBODY, NOBODY),  # with a key that was never made. courses/test_links.py has one that was.
    "tokens": (SIGNED_IN,) * 2,
    **dict.fromkeys(["revoke-token", "held-upload"], (None, SIGNED_IN)),
    **dict.fromkeys(["account-delete", "account_email", "account_change_password"], (SIGNED_IN,) * 2),
    **dict.fromkeys(["account_set_password", "account_reauthenticate", "socialaccount_connections"], (SIGNED_IN,) * 2),
    **dict.fromkeys(["account_login", "account_signup", "account_logout", "account_reset_password"], (ANYONE,) * 2),
    **dict.fromkeys(
        ["account_inactive", "account_email_verification_sent", "account_reset_password_done"], (ANYONE, None)
    ),
    **dict.fromkeys(["account_reset_password_from_key_done", "socialaccount_login_cancelled"], (ANYONE, None)),
    **dict.fromkeys(
        ["account_request_reauthentication_code", "account_confirm_reauthentication_code"], (SIGNED_IN,) * 2
    ),
    "account_reset_password_from_key": (ANYONE,) * 2,
    "account_confirm_email": (ANYONE, NOBODY),  # with a key that was never sent
    "socialaccount_login_error": (ANYONE, None),
    # Outside a sign-in these lead on, to the sign-in page or home.
    "socialaccount_signup": (NOBODY,) * 2,
    "mfa_authenticate": (SIGNED_IN,) * 2,
    "mfa_index": (SIGNED_IN, None),
    **dict.fromkeys(["mfa_activate_totp", "mfa_reauthenticate", "mfa_generate_recovery_codes"], (SIGNED_IN,) * 2),
    # None of them has a second factor.
    **dict.fromkeys(["mfa_view_recovery_codes", "mfa_download_recovery_codes", "mfa_deactivate_totp"], (NOBODY,) * 2),
    "account_confirm_login_code": (SIGNED_IN,) * 2,
}
# The API's operations on that challenge, each with who may call it and the body that it is called with.
OPERATIONS = {
    **dict.fromkeys(["get_challenge", "get_track", "get_kit", "download_kit", "get_leaderboard"], (PEOPLE, {})),
    **dict.fromkeys(["get_participation", "join"], (SIGNED_IN, {})),
    **dict.fromkeys(["list_registry_logins", "forget_registry_login"], (SIGNED_IN, {})),
    "save_registry_login": (SIGNED_IN, {"username": "ada", "password": "token"}),
    **dict.fromkeys(["leave_team", "answer_invitation"], (SIGNED_IN - ORGANIZER, {})),
    **dict.fromkeys(["submit", "list_submissions", "get_quota"], (SIGNED_IN, {})),
    "rename_team": (SIGNED_IN - ORGANIZER, {"name": "New"}),
    "invite_to_team": (SIGNED_IN - ORGANIZER, {"username": "hopeful"}),
    **dict.fromkeys(["get_submission", "download_submission", "cancel_submission"], (TEAM | ORGANIZER, {})),
    "compare_submissions": (TEAM | ORGANIZER, {}),
    "describe_submission": (TEAM, {}),
    "set_final_pick": (TEAM, {"picked": True}),
    "set_disqualification": (ORGANIZER, {"disqualified": True, "reason": "Why"}),
    **dict.fromkeys(["retry_submission", "export", "list_rank_changes"], (ORGANIZER, {})),
    **dict.fromkeys(["get_rescoring", "start_rescoring", "abandon_rescoring"], (ORGANIZER, {})),
    **dict.fromkeys(["get_folder", "download_folder"], (ORGANIZER, {})),
    **dict.fromkeys(["list_workers", "remove_worker"], (ORGANIZER, {})),
    **dict.fromkeys(["list_invitees", "take_back_import", "list_extensions", "get_gradebook"], (ORGANIZER, {})),
    "invite_participants": (ORGANIZER, {"names": ["ada@example.org"]}),
    **dict.fromkeys(["replace_personal_link", "withdraw_invitation"], (ORGANIZER, {"who": "007"})),
    "import_roster": (ORGANIZER, {"text": "name,id\nBo,8"}),
    "extend_deadline": (ORGANIZER, {"team": "rival", "until": "2999-01-01"}),
    "take_back_extension": (ORGANIZER, {"team": "rival"}),
    **dict.fromkeys(["get_settings", "get_status", "list_events", "list_lookalikes", "retry_failed"], (ORGANIZER, {})),
    **dict.fromkeys(["list_admissions", "list_organizers", "list_teams", "list_grants"], (ORGANIZER, {})),
    **dict.fromkeys(["list_ties", "untie", "remove_announcement"], (ORGANIZER, {})),
    **dict.fromkeys(["change_page", "replace_announcement"], (ORGANIZER, {"text": "New"})),
    "decide_admission": (ORGANIZER, {"name": "hopeful", "admitted": True}),
    "set_organizer": (ORGANIZER, {"username": "hopeful", "organizes": True}),
    "set_ban": (ORGANIZER, {"team": "rival", "banned": True, "reason": "Why"}),
    "rename_any_team": (ORGANIZER, {"team": "rival", "name": "Rival"}),
    "remove_member": (ORGANIZER, {"team": "participant", "username": "team-mate"}),
    **dict.fromkeys(["grant", "take_back_grant"], (ORGANIZER, {"team": "rival", "count": 1})),
    **dict.fromkeys(["get_consensus", "make_consensus", "take_back_consensus", "enter_consensus"], (ORGANIZER, {})),
    **dict.fromkeys(["get_dataset", "download_dataset"], (ORGANIZER, {})),
    "state_dataset_terms": (ORGANIZER, {"licence": "MIT", "credit": "Us"}),
    # This round has no review. test_review.py tries these in one that does.
    **dict.fromkeys(["get_review", "get_entry", "sign_off_entry", "audit_entry", "submit_fix"], (NOBODY, {})),
    "disclose": (NOBODY, {"description": "How", "code_url": "https://a.example"}),
    **dict.fromkeys(["raise_objection", "reply_on_objection"], (NOBODY, {"rule": "One", "text": "Why"})),
    "decide_objection": (NOBODY, {"decision": "dismiss", "reason": "Why"}),
    "add_finalist": (ORGANIZER, {"team": "rival"}),
    **dict.fromkeys(["list_unsent_mail", "retry_mail", "list_webhooks", "list_deliveries"], (ORGANIZER, {})),
    **dict.fromkeys(["test_webhook", "retry_webhook", "remove_webhook", "restore_post"], (ORGANIZER, {})),
    "add_webhook": (ORGANIZER, {"url": "https://a.example/"}),
    **dict.fromkeys(["list_threads", "get_thread", "list_posts"], (PEOPLE, {})),
    **dict.fromkeys(["start_thread", "reply_to_thread"], (SIGNED_IN, {"title": "Why?", "text": "Because"})),
    **dict.fromkeys(["edit_post", "delete_post"], ({"participant"}, {"text": "Better"})),
    "moderate_thread": (ORGANIZER, {"pinned": True}),
    "hide_post": (ORGANIZER, {"reason": "Why"}),
    "add_worker": (ORGANIZER, {"digest": "b" * 64}),
    **dict.fromkeys(["list_rounds", "edit_round", "close_round", "reveal_round", "remove_round"], (ORGANIZER, {})),
    "add_round": (ORGANIZER, {"name": "two", "opens": "2999-01-01"}),
    "reopen_round": (ORGANIZER, {"until": "none"}),
    **dict.fromkeys(["list_tracks", "get_track_settings", "retire_track", "restore_track"], (ORGANIZER, {})),
    **dict.fromkeys(["list_versions", "discard_version", "roll_back", "delete_challenge"], (ORGANIZER, {})),
    "edit_track": (ORGANIZER, {"text": "name: other"}),
    "rename_challenge": (ORGANIZER, {"name": "pets"}),
    "set_archived": (ORGANIZER, {"archived": True}),
    "request_bundle": (ORGANIZER, {"kind": "export"}),
    **dict.fromkeys(["get_bundle", "download_bundle", "publish_results", "withdraw_results"], (ORGANIZER, {})),
    "set_authors": (ORGANIZER, {"authors": ["Olga"]}),
    **dict.fromkeys(["release_entries", "withdraw_entries"], (SIGNED_IN, {})),
    "switch_version": (ORGANIZER, {"version": "v"}),
    "change_challenge": (ORGANIZER, {"state": "public"}),
    "announce": (ORGANIZER, {"title": "News", "text": "More"}),
    "save_round": (ORGANIZER, {"round": {"name": "two", "opens": "2999-01-01T00:00Z"}}),
}
SITE_OPERATIONS = {
    "list_challenges": (PEOPLE, {}),
    "create_from_template": (ORGANIZER | {"other-organizer"}, {"benchmark": "selection"}),
    "get_account": (SIGNED_IN, {}),
    "use_personal_link": (NOBODY, {}),  # with a key that was never made
    "begin_upload": (SIGNED_IN, {"size": 1}),
    "upload_part": (ORGANIZER, {}),  # whose upload it is
    "get_publication": (ORGANIZER, {}),
    "start_import": (ORGANIZER | {"other-organizer"}, {"name": "moved", "upload": "a" * 64}),
    "get_import": (ORGANIZER, {}),
    **dict.fromkeys(["plan_publication", "publish"], (ORGANIZER, "the challenge's folder")),
    **dict.fromkeys(["greet_worker", "sign_off"], (WORKERS, {})),
    "claim_job": (WORKERS, {"instance": "one", "lease": str(uuid4()), "queues": ["scoring"], "capabilities": {}}),
    **dict.fromkeys(["check_lease", "renew_lease", "download_job_file"], ({"worker"}, {})),
    **dict.fromkeys(["keep_checkpoint", "send_report"], ({"worker"}, {})),
    "reserve_cores": ({"worker"}, {"machine": "", "cores": [0]}),
}


def patterns(resolver=None, names=()):
    """Each route's name and the names of its arguments."""
    for entry in (resolver or get_resolver()).url_patterns:
        arguments = (*names, *entry.pattern.regex.groupindex)
        if not isinstance(entry, URLResolver):
            yield entry.name or entry.lookup_str, arguments
        elif entry.namespace not in ("admin", "api", "prompting"):  # The last has a table of its own.
            yield from patterns(entry, arguments)


@pytest.fixture
def folder(tmp_path):
    return add_media(selection_folder(tmp_path / "pets"))


@pytest.fixture
def world(board, challenge, folder, submit, person, olga, team_up, tmp_path):
    submission = submit("participant", score=True).submission
    team_up("participant", "team-mate")
    submit("rival", score=True)
    submit("rival", [999])
    changing.invite(person("rival"), challenge, person("participant"))
    set_organizer_role(person("other-organizer"))
    publish_folder(selection_folder(tmp_path / "other", classes=["a", "b"]), person("other-organizer"))
    announce(olga, challenge, "News", "Text", on_site=True, by_mail=False)
    with editing(folder) as document:
        document["tracks"][0]["cap"] = 20
    publish_folder(folder)
    rescores.start(olga, board)
    maps.requested(challenge, board.version.files["data/first/pool.npy"]["sha256"])
    Consensus.objects.create(board=board, version=board.version, split="public", merged=[submission.pk])
    run_queued_here()
    workers = {
        "worker": own_worker(challenge, "lab"),
        "other-worker": own_worker(Challenge.objects.get(name="other"), "lab"),
    }
    held = submit("rival", range(14))
    lease = claim(workers["worker"])[0]
    post = posts.start(person("participant"), challenge, "A question", "Its text")
    values = {
        "thread_id": post.thread_id,
        "post_id": post.pk,
        "webhook": webhooks.add(olga, challenge, "chat", "https://a.example/", []).name,  # Nothing here delivers.
        "tie_id": 1,
        "bundle_id": Bundle.objects.create(challenge=challenge, kind="export", asked_by=olga, state="failed").pk,
        "import_id": Import.objects.create(user=olga, name="moved", state="rejected").pk,
        "challenge_name": "pets",
        "round_name": "round-1",
        "track_name": "main",
        "version_name": "1",
        "task_name": "first",
        "set_name": "pool",
        "row": 0,
        "path": "data/first/pool.csv",
        "submission_id": submission.pk,
        "other_id": submission.pk,
        "entry_id": 1,
        "objection_id": 1,
        "team_id": submission.team_id,
        "invitation_id": person("participant").invitations.get().pk,
        "roster_id": import_roster(olga, challenge, "name,id\nAda,007").number,
        "admission_id": Admission.objects.create(challenge=challenge, user=person("hopeful"), state="waiting").pk,
        "announcement_id": challenge.announcements.get().pk,
        "user_id": olga.pk,
        "page": "terms",
        "verb": "close",
        "kind": "json",
        "key": "0" * 64,
        "uidb36": "1",
        "token_id": challenge.worker_tokens.get().pk,
    }
    uploads.begin(olga, held.submission.sha256, 1)
    in_api = {"challenge": "pets", "round": "round-1", "answer": "accept", "name": "standings.json"}
    in_api |= {"track": "main", "version": "1"}
    in_api["registry"] = "registry.example.org"
    in_api |= {
        "sha256": held.submission.sha256,
        "worker": "lab",
        "instance": "one",
        "lease": lease,
        "fit": "a",
        "publication_id": PublicationRun.objects.create(user=olga, request={}, state="done").pk,
    }
    query = f"?offset=0&part_sha256={'a' * 64}&sha256={'a' * 64}"
    operations = {
        operation["operationId"]: (method, path.format(**values, **in_api) + query)
        for path, methods in api.get_openapi_schema()["paths"].items()
        for method, operation in methods.items()
        if operation["tags"] != ["Prompting"]
    }
    addresses = {
        name: reverse(name, kwargs={key: values[key] for key in keys}) for name, keys in patterns() if "." not in name
    }

    @cache
    def signed_in(role):
        visitor = workers.get(role) or Client()
        if role in SIGNED_IN:
            visitor.force_login(user := olga if role == "organizer" else person(role))
            visitor.defaults["HTTP_AUTHORIZATION"] = f"Bearer {Token.issue(user, 'test')}"
        return visitor, deepcopy(visitor.cookies)

    def client(role):
        visitor, cookies = signed_in(role)
        visitor.cookies = deepcopy(cookies)  # An earlier request may have signed out.
        return visitor

    return SimpleNamespace(addresses=addresses, operations=operations, client=client, folder=describe_folder(folder))


def read(response):
    response.getvalue()  # which closes a file's stream
    return response


def is_let_in(world, role, method, address, **options):
    visitor = world.client(role)
    with transaction.atomic():
        response = read(getattr(visitor, method)(address, **options))
        transaction.set_rollback(True)
    assert response.status_code in (200, 205, 302, 400, 401, 403, 404, 405, 409, 422) or address == "/readyz", address
    if address.startswith("/api/"):
        is_refused = re.search(b"is taken by|lease-lost", getattr(response, "content", b""))
        return response.status_code not in (401, 403, 404) and not is_refused
    return response.status_code not in (403, 404, 405) and "/accounts/login/" not in response.get("Location", "")


def test_the_table_names_every_route():
    redirects = {"django.views.generic.base.RedirectView"}  # allauth's old addresses
    assert {name for name, _ in patterns()} - redirects == ROUTES.keys() | SITE_ROUTES.keys()
    paths = api.get_openapi_schema()["paths"].values()
    named = {one["operationId"] for path in paths for one in path.values() if one["tags"] != ["Prompting"]}
    assert named == OPERATIONS.keys() | SITE_OPERATIONS.keys()


_ONCE = [pytest.mark.any_database, pytest.mark.thorough]


@pytest.mark.parametrize(
    ("state", "insiders", "tried"),
    [
        pytest.param("public", ANYONE, ORGANIZER | {"participant"}, id="public-members"),
        pytest.param(
            "public", ANYONE, ANYONE - ORGANIZER - {"participant"}, marks=pytest.mark.any_database, id="public-others"
        ),
        pytest.param(
            "invitation", COMPETITORS, {"participant", "outsider", "anonymous", "worker"}, marks=_ONCE, id="invitation"
        ),
        pytest.param("draft", ORGANIZER, ORGANIZER | {"participant", "other-organizer"}, marks=_ONCE, id="draft"),
    ],
)
def test_who_may_do_what(world, challenge, state, insiders, tried):
    change(challenge, state=state)
    wrong = []
    for name, allowed in (ROUTES | (SITE_ROUTES if state == "public" else {})).items():
        for method, roles in zip(("get", "post"), allowed, strict=True):
            found = {role for role in tried if is_let_in(world, role, method, world.addresses[name])}
            if found != (roles or set()) & insiders & tried:
                wrong.append((name, method, sorted(found)))
    for name, (roles, body) in (OPERATIONS | (SITE_OPERATIONS if state == "public" else {})).items():
        method, address = world.operations[name]
        options = {"data": world.folder if isinstance(body, str) else body, "content_type": "application/json"}
        found = {
            role for role in tried if is_let_in(world, role, method, address, **({} if method == "get" else options))
        }
        if found != roles & insiders & tried:
            wrong.append((name, method, sorted(found)))
    assert not wrong, "\n".join(map(str, wrong))


def test_the_admin_is_for_none_of_them(world):
    for role in ANYONE:
        for address in ("/admin/", "/admin/accounts/user/"):
            assert world.client(role).get(address).url.startswith("/admin/login/")


def test_another_challenges_console_reaches_nothing_of_this_one(world):
    own_console = world.addresses["console"].replace("/pets/", "/other/")
    assert world.client("other-organizer").get(own_console).status_code == 200
    for name in (
        "console-submission",
        "console-team",
        "console-admission",
        "console-link",
        "console-extension",
        "console-announcement",
        "console-remove-announcement",
        "console-remove-organizer",
    ):
        address = world.addresses[name].replace("/pets/", "/other/")
        assert world.client("other-organizer").post(address).status_code == 404
    assert (
        world.client("other-organizer").get(world.addresses["picked"].replace("/pets/", "/other/")).status_code == 404
    )


def test_another_challenges_api_finds_no_id_of_this_one(world, challenge):
    stranger, logged, answers = world.client("other-organizer"), challenge.events.count(), {}
    for name, (method, address) in world.operations.items():
        if re.search(r"/pets/(announcements|bundles|posts|threads|roster/imports)/\d", address):
            body = {} if method == "get" else {"data": OPERATIONS[name][1], "content_type": "application/json"}
            answers[name] = getattr(stranger, method)(address.replace("/pets/", "/other/"), **body).status_code
    assert answers.pop("take_back_import") == 409  # as for one that has been taken back already
    assert (set(answers.values()), challenge.events.count()) == ({404}, logged)
    assert answers.keys() > {"remove_announcement", "download_bundle", "hide_post", "moderate_thread"}


def pages_for(world, role, **query):
    client = world.client(role)
    addresses = [address for name, address in world.addresses.items() if (ROUTES | SITE_ROUTES)[name][0]]
    addresses += [f"{world.addresses['submission-compare']}?with={one.pk}" for one in Submission.objects.all()]
    addresses += [one.get_absolute_url() for one in Submission.objects.all()]
    addresses += [address.partition("?")[0] for method, address in world.operations.values() if method == "get"]
    responses = {
        address: read(client.get(address + ("&" if "?" in address else "?") + urlencode(query)))
        for address in addresses
    }
    return {address: one.content.decode(errors="replace") for address, one in responses.items() if not one.streaming}


# Their pages fill in a field, but with a default and not with anything that is stored.
ADDING = {"Grant", "Send", "Make a token", "Make it again", "Create from the template", "Check and update", "Extend"}
TYPED = {"username": "hopeful", "names": "hopeful", "name": "new", "code_url": "https://a.example"}


def every_form(world):
    seen = set()
    for role in ("organizer", "participant"):
        for name, address in world.addresses.items():
            is_ours = not name.startswith(("account", "socialaccount", "mfa"))
            if is_ours and role in ((ROUTES | SITE_ROUTES)[name][0] or ()):
                page = read(world.client(role).get(address))
                for form in forms_on(page) if "html" in page.get("Content-Type", "") else []:
                    for button in form.buttons.keys() - {"Sign out"}:
                        if (form.action, button) not in seen:
                            seen.add((form.action, button))
                            yield role, form, button


@pytest.mark.any_database
def test_every_form_is_safe_to_repeat_and_knows_what_it_showed(world):
    done = set()
    for role, form, button in every_form(world):
        assert form[FIELD], button
        shown = {name: one for name, one in form.inputs.items() if one["type"] != "hidden"}
        assert form["seen"] or button in ADDING or not any(form[name] for name in shown), button
        is_text = {name for name, one in shown.items() if one["type"] in ("text", "textarea")}
        typed = {name: TYPED.get(name, "a.example") for name in is_text if not form[name] or name == "title"}
        form.client = world.client(role)
        with transaction.atomic():
            before = stored_rows()
            read(form.send(button, follow=False, **typed))
            once = stored_rows()
            assert read(form.send(button, follow=False, **typed)).status_code in (200, 302, 400), button
            assert stored_rows() == once, button
            done |= {button} if once != before else set()
            transaction.set_rollback(True)
    assert done >= {"Grant", "Send", "Save settings", "Disqualify", "Ban this team", "Admit", "Pick", "Make a token"}
    assert done >= {"Add the worker", "Revoke"}


@pytest.mark.any_database
def test_every_call_is_safe_to_repeat(world):
    done = set()
    for name, headers in product(OPERATIONS | SITE_OPERATIONS, [{}, {"Idempotency-Key": "k"}]):
        (roles, body), (method, address) = (OPERATIONS | SITE_OPERATIONS)[name], world.operations[name]
        if method == "get" or name == "begin_upload" or roles <= WORKERS:  # These note when they were last asked.
            continue
        client = world.client("participant" if "participant" in roles else "organizer")
        client.get("/api/v1/account")  # A token notes its first use.
        send = partial(getattr(client, method), address, world.folder if isinstance(body, str) else body)
        with transaction.atomic():
            before, first = stored_rows(), send("application/json", headers=headers)
            once, second = stored_rows(), send("application/json", headers=headers)
            assert stored_rows() == once, name
            was_so = second.status_code == 409 or second.json().get("changed") is False
            assert second.json() == first.json() or (was_so and not headers), name
            done |= {name} if once != before else set()
            transaction.set_rollback(True)
    assert done >= {"announce", "rename_team", "leave_team", "set_disqualification", "abandon_rescoring", "publish"}


@pytest.mark.any_database
def test_nothing_that_a_participant_can_reach_depends_on_a_private_score(world, board):
    def everything():
        pages = [
            pages_for(world, role, split="private") | pages_for(world, role) for role in ("participant", "anonymous")
        ]
        changing = [r'(token|key)" value="[\w-]+"', r'data-seconds-left="[^<]*', r"/tokens/\d+", "Made .*?</span>"]
        return re.sub("|".join(changing), "", str(pages))

    change(board.round, closes_at=ago(seconds=0), reveal_at=ago(days=-9))
    before = everything()
    for score in Score.objects.filter(split="private"):
        change(score, value=score.pk / 1000, result=score.result | {"score": 0.4321, "metrics": {"macro_f1": 0.4321}})
    Placing.objects.filter(split="private").update(value=0.4321, signed_score=F("pk"))
    assert everything() == before
    assert "0.4321" in str(pages_for(world, "organizer", split="private"))


@pytest.mark.any_database
def test_markup_stays_text_on_every_page(world, board, challenge, olga, person, submit):
    markup = "\"'><img src=x onerror=alert(1)>"
    text = f"{markup} [link](javascript:alert(1)) ![x](//elsewhere/x.png) **bold**"
    for page in ("overview", "rules", "data"):
        services.change_page(olga, challenge, page, text)
    services.change_settings(
        olga, challenge, title=markup, summary=markup, discussion_url=f"https://a.example/{markup}"
    )
    Announcement.objects.update(title=markup, text=text)
    Round.objects.update(title=markup)
    Track.objects.update(title=markup, description=text)
    has = {"processor": markup, "gpus": [{"id": "a", "name": markup}], "engine": markup, "plugins": [markup]}
    claim(world.client("worker"), capabilities=has)
    Admission.objects.create(challenge=challenge, email=markup, state="admitted")
    for team in Team.objects.filter(is_baseline=False):
        change(team, name=f"{markup} {team.pk}")
    submit("participant", [markup])
    decisions.set_disqualified(olga, submit("participant", score=True).submission, markup, disqualified=True)
    Submission.objects.update(
        method=markup, description=markup, file_name=markup, code_url=f"https://a.example/{markup}"
    )
    change(board.round, closes_at=ago(seconds=0))
    pages = [pages_for(world, role) for role in ("participant", "organizer")]
    services.change_page(olga, Challenge.objects.get(pk=challenge.pk), "terms", text)
    pages += [pages_for(world, role) for role in ("participant", "organizer")]
    for address, page in (
        item for found in pages for item in found.items() if not re.search(r"^/api/|\.(json|csv)$", item[0])
    ):
        assert not [part for part in ("<img src=x", 'href="javascript', 'src="//elsewhere') if part in page], address
    shown = {at: page for at, page in pages[1].items() if at.startswith("/challenges/pets/") and "<html" in page}
    del shown[world.addresses["post-edit"]]  # Only its author may open that.
    assert len(shown) > 20
    assert [address for address, page in shown.items() if "&lt;img src=x" not in page] == []
    assert "<strong>bold</strong>" in pages[0]["/challenges/pets/"]


@pytest.mark.slow
@pytest.mark.any_database
def test_no_page_has_a_serious_accessibility_finding(world, board, submit):
    rejected = submit("participant", [999]).submission.get_absolute_url()
    pages = {"404": world.client("anonymous").get("/nowhere/").text}
    # Each as the first role that is shown a page.
    for role, split in (("participant", "public"), ("organizer", "private"), ("anonymous", "public")):
        found = {address: page for address, page in pages_for(world, role, split=split).items() if "<main" in page}
        seen = {re.sub(r"\d+", "", address) for address in pages}
        for address, page in found.items():
            is_new = (kind := re.sub(r"\d+", "", address)) not in seen or address == rejected
            if is_new and 'class="empty">\n    <h1>' not in page:
                pages[address] = page
                seen.add(kind)
    assert len(pages) > 40
    assert serious_findings(pages) == []

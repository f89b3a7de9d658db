"""A running site with a real mail server, a real OpenID Connect provider and a webhook's receiver, all on loopback."""

import json
import re
import threading
from contextlib import ExitStack

import pytest

from tests.support import id_list
from tests.support.deployments import output_of, wait_for
from tests.support.outgoing import held_port

pytestmark = [
    pytest.mark.thorough,
    pytest.mark.parametrize("deployment", ["embedded"], indirect=True),
    pytest.mark.filterwarnings("ignore::DeprecationWarning"),  # The provider uses old parts of Authlib.
]
PASSWORDS = {"password1": "horse-battery", "password2": "horse-battery"}


class Provider:
    """It is down until it is started, and then says whatever a test tells it to."""

    def __init__(self, stack):
        self.stack, self.held = stack, stack.enter_context(held_port())
        self.port = self.held.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"

    def start(self):
        from oidc_provider_mock import app
        from werkzeug.serving import make_server

        self.held.close()
        server = make_server("127.0.0.1", self.port, app(), threaded=True)
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        self.stack.callback(server.shutdown)

    def sign_in(self, visitor, subject, address, *, verified, process="login"):
        claims = {"email": address} | ({} if verified is None else {"email_verified": verified})
        visitor.put(f"{self.url}/users/{subject}", json=claims).raise_for_status()
        form = visitor.send_form(f"/accounts/oidc/sso/login/?process={process}&next=/accounts/me/")
        return visitor.post(form.url, data={"sub": subject})

    def sign_up(self, visitor, name, address, *, verified, typed=None, **more):
        form = self.sign_in(visitor, name, address, verified=verified)
        return visitor.send_form(form.url, {"username": name, "email": typed or address, **more})


@pytest.fixture
def provider(deployment, monkeypatch):
    monkeypatch.setenv("AUTHLIB_INSECURE_TRANSPORT", "1")
    with ExitStack() as stack:
        provider = Provider(stack)
        settings = {"URL": provider.url, "CLIENT_ID": "joust", "SECRET": "s", "NAME": "Campus"}
        deployment.environment |= {f"DATAJOUST_OIDC_{name}": value for name, value in settings.items()}
        yield provider


@pytest.fixture
def stage():
    return "peopled"


def take(server, address):
    mail = wait_for(lambda: next((one for one in server.inbox if one["To"] == address), None))
    server.inbox.remove(mail)
    return mail.get_content()


def link_in(text):
    return re.search(r"http://\S+", text)[0]


def test_accounts_mail_webhooks_and_the_discussion(
    deployment, mail_server, provider, receiver, folder, cli, monkeypatch
):
    with held_port() as held:
        port = held.getsockname()[1]
    deployment.environment |= {
        "DATAJOUST_SITE_URL": f"http://127.0.0.1:{port}",
        "DATAJOUST_EMAIL_URL": f"smtp://127.0.0.1:{mail_server.port}",
        "DATAJOUST_WEBHOOK_NETWORKS": "127.0.0.1",
        "DATAJOUST_LEASE_SECONDS": "10",
    }
    site = deployment.start("serve", "--port", str(port))
    monkeypatch.setenv("DATAJOUST_URL", site.url)

    def run(name, group, *arguments):
        monkeypatch.setenv("DATAJOUST_TOKEN", deployment.tokens[name])
        return output_of(cli(group, *(arguments if group == "publish" else ["pets", *arguments])))

    run("olga", "publish", folder)
    secret = json.loads(run("olga", "organize", "add-webhook", "chat", receiver.url, "--json"))["secret"]
    eve, bob, target = deployment.visitor(site), deployment.visitor(site), "/challenges/pets/submit/"
    for name, visitor in {"eve": eve, "bob": bob}.items():
        account = {"username": name, "email": f"{name}@example.org", **PASSWORDS}
        page = visitor.send_form(f"/accounts/signup/?next={target}", account)
        assert (page.status_code, "Sign out" in page.text) == (200, False)
    wait_for(lambda: "yours may be late" in bob.get(page.url).text)
    mail_server.start()
    assert eve.send_form(link_in(take(mail_server, "eve@example.org"))).url.path == target

    mail_server.refusals["DATA"] = "451 Try later"
    eve.send_form(target, {"notify": "on"}, files={"upload": ("a.csv", id_list(range(9)))})
    wait_for(lambda: "451 Try later" in run("olga", "organize", "unsent-mail", "--json"))
    mail_server.refusals.clear()
    run("olga", "organize", "retry-mail")
    done = take(mail_server, "eve@example.org")
    assert (score := eve.score(link_in(done))) in done

    wait_for(lambda: len(receiver.calls) == 2)
    told = {(one["type"], one["data"]["team"], one["data"]["score_text"]) for one in receiver.verified(secret)}
    assert told == {("submission.scored", "eve", score), ("leader.changed", "eve", score)}
    assert "leader.changed" in run("olga", "organize", "deliveries")
    assert run("olga", "organize", "remove-webhook", "chat") == "olga removed the webhook chat.\n"

    run("ada", "join")
    assert run("ada", "discuss", "start", "Why?", "One\n\nTwo") == "Started thread 1, with post #1.\n"
    run("olga", "discuss", "reply", 1, "Because")
    run("ada", "discuss", "edit", 1, "Three", "--title", "How?")
    run("olga", "organize", "pin-thread", 1)
    run("olga", "organize", "hide-post", 2, "--reason", "A spoiler")
    assert re.search(r"How\?.*ada.*pinned", run("ada", "discuss", "threads"))
    assert re.fullmatch(r"How\?\n\n#1 ada, .*edited\n    Three\n\n#2 .*hidden\n", run("ada", "discuss", "read", 1))

    credentials = {"login": "bob", "password": "horse-battery"}
    assert "Sign out" not in bob.send_form("/accounts/login/", credentials).text
    assert deployment.run("adduser", "bob") == "Activated bob.\n"
    assert "Sign out" in bob.send_form("/accounts/login/", credentials).text

    forgetful = deployment.visitor(site)
    forgetful.send_form("/accounts/password/reset/", {"email": "eve@example.org"})
    form = forgetful.get(link_in(take(mail_server, "eve@example.org"))).url
    forgetful.send_form(form, dict.fromkeys(PASSWORDS, "staple-correct"))
    assert "Sign out" in forgetful.send_form("/accounts/login/", {"login": "eve", "password": "staple-correct"}).text

    # An address that the provider has not verified is verified by mail, and opens no account that has it.
    provider.start()
    assert "Sign out" in provider.sign_up(deployment.visitor(site), "cy", "cy@example.org", verified=True).text
    assert "Sign out" not in provider.sign_up(deployment.visitor(site), "mal", "eve@example.org", verified=False).text
    assert (
        "Sign out" not in provider.sign_up(di := deployment.visitor(site), "di", "di@example.org", verified=None).text
    )
    assert "Sign out" in di.send_form(link_in(take(mail_server, "di@example.org"))).text


def test_on_a_site_without_mail_only_an_address_that_the_provider_has_verified_admits(deployment, provider, folder):
    github = {"DATAJOUST_GITHUB_CLIENT_ID": "hub", "DATAJOUST_GITHUB_SECRET": "s"}
    site = deployment.start("serve", "--port", "0", "--no-worker", **github)
    deployment.manage("publish", folder, "--organizer", "olga")
    (olga := deployment.visitor(site)).headers["Authorization"] = f"Bearer {deployment.tokens['olga']}"
    olga.patch("/api/v1/challenges/pets", json={"state": "invitation"}).raise_for_status()
    invited = [f"{name}@example.org" for name in ("grace", "unsure", "silent", "typed", "local", "owner")]
    olga.post("/api/v1/challenges/pets/invitees", json={"names": invited}).raise_for_status()

    def is_admitted(visitor):
        assert "Sign out" in visitor.get("/").text
        return visitor.get("/challenges/pets/").status_code == 200

    page = (grace := deployment.visitor(site)).get("/accounts/login/").text
    buttons = {name: action for action, name in re.findall(r'action="([^"]+)".*Continue with (\w+)', page)}
    token = {"csrfmiddlewaretoken": grace.cookies["csrftoken"]}
    to_github = grace.post(buttons["GitHub"].replace("&amp;", "&"), data=token, follow_redirects=False)
    assert to_github.headers["Location"].startswith("https://github.com/login/oauth/authorize?client_id=hub")
    assert "sign-in provider does not answer" in grace.post(buttons["Campus"].replace("&amp;", "&"), data=token).text

    provider.start()
    arrived = provider.sign_up(grace, "grace", "Grace@example.org", verified=True)
    assert (arrived.url.path, "<h1>grace</h1>" in arrived.text, is_admitted(grace)) == ("/accounts/me/", True, True)
    assert (
        "<h1>grace</h1>" in provider.sign_in(deployment.visitor(site), "grace", "new@example.org", verified=True).text
    )
    for name, verified in {"unsure": "false", "silent": None}.items():
        provider.sign_up(visitor := deployment.visitor(site), name, f"{name}@example.org", verified=verified)
        assert not is_admitted(visitor), name
    provider.sign_up(visitor := deployment.visitor(site), "sly", "sly@example.org", verified=True, typed=invited[3])
    assert not is_admitted(visitor)
    for verified in (False, True):  # An account is known by its subject, and never by its address.
        page = provider.sign_up(deployment.visitor(site), "mal", "grace@example.org", verified=verified, claim="on")
        assert ("already exists" in page.text, "Sign out" in page.text) == (True, False)

    local = deployment.visitor(site)
    local.send_form("/accounts/signup/", {"username": "local", "email": "local@example.org", **PASSWORDS})
    for verified in (False, True):
        provider.sign_in(local, "local", "local@example.org", verified=verified, process="connect")
        assert is_admitted(local) == verified

    # Typing another's address does not keep its owner out.
    stranger = deployment.visitor(site)
    stranger.send_form("/accounts/signup/", {"username": "stranger", "email": "owner@example.org", **PASSWORDS})
    for verified, claim in {False: "on", True: ""}.items():
        page = provider.sign_up(deployment.visitor(site), "owner", "owner@example.org", verified=verified, claim=claim)
        assert ("already exists" in page.text, "is not mine" in page.text) == (True, verified)
    provider.sign_up(owner := deployment.visitor(site), "owner", "owner@example.org", verified=True, claim="on")
    assert (is_admitted(owner), is_admitted(stranger)) == (True, False)
    assert "owner@" not in stranger.get("/accounts/email/").text

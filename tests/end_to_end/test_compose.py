"""compose.yaml: what it declares, and its services' own commands, settings and health checks as processes.

Only addresses and paths are replaced.
"""

import hashlib
import io
import json
import os
import re
import ssl
import subprocess
import sys
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import httpx
import pytest
from playwright.sync_api import expect

import datajoust
from datajoust.client import transfers
from datajoust_challenges.transfers.uploads import PART_SIZE
from tests.end_to_end.test_accounts import Provider
from tests.support import PATIENCE, ROOT, id_list, require_program, selection_folder
from tests.support.deployments import Command, Visitor, wait_for
from tests.support.images import HONEST, closed_selection, saved_image
from tests.support.media import add_media
from tests.support.proxy import free_port, start_proxy

SECRETS = {"DATAJOUST_SECRET_KEY": "0123456789abcdef" * 4, "POSTGRES_PASSWORD": "secret", "S3_SECRET_KEY": "secret"}
SECRETS["CONTAINER_WORKER_TOKEN"] = "fedcba9876543210" * 4
TLS = {"DATAJOUST_SITE_URL": "https://joust.example", "TLS_CERTIFICATE": "/certificate", "TLS_KEY": "/key"}


def services_of(variables, *additions):
    command = [require_program("docker-compose"), "--env-file", os.devnull]
    command += [f"--file={ROOT / name}" for name in ("compose.yaml", *additions)]
    run = subprocess.run([*command, "config", "--format", "json"], env=variables, capture_output=True, text=True)
    return json.loads(run.stdout)["services"] if run.returncode == 0 else run.stderr


def having(services, text):
    return [name for name, service in services.items() if text in json.dumps(service)]


def test_the_files_are_valid_and_have_no_default_secrets():
    for name in SECRETS:
        assert f"{name} is missing" in services_of({key: value for key, value in SECRETS.items() if key != name})
    services = services_of(SECRETS)
    assert (having(services, '"ports"'), having(services, "docker.sock")) == (["web"], ["container-worker"])
    assert services.keys() - having(services, '"healthcheck"') == {"migrate"}
    assert having(services, '"migrate": {"condition": "service_completed') == ["web", "worker"]
    assert having(services, SECRETS["CONTAINER_WORKER_TOKEN"]) == ["container-worker", "migrate"]
    assert not re.search("secret|postgres|redis|AWS_", json.dumps(services["container-worker"]), re.IGNORECASE)
    assert services["web"]["environment"] == services["worker"]["environment"]
    assert having(services, "container_name") == []  # which would forbid --scale
    assert having(services_of(SECRETS | TLS, "deploy/tls.yaml"), '"ports"') == ["proxy"]
    remote = SECRETS | {"PRIVATE_ADDRESS": "10.0.0.1"}
    assert "REDIS_PASSWORD is missing" in services_of(remote, "deploy/remote-workers.yaml")
    services = services_of(remote | {"REDIS_PASSWORD": "secret"}, "deploy/remote-workers.yaml")
    assert having(services, "10.0.0.1") == ["postgres", "redis", "s3"]


def test_a_worker_gets_the_hubs_token_and_keeps_its_models_on_a_volume():
    worker = services_of(SECRETS | {"HF_TOKEN": "hub-token"})["worker"]
    models = re.search(r"HF_HOME=(\S+)", (ROOT / "Dockerfile").read_text())[1]
    assert worker["environment"]["HF_TOKEN"] == "hub-token"
    assert any(models.startswith(f"{volume['target']}/") for volume in worker["volumes"])


def test_every_service_can_be_kept_off_the_cores_of_timed_runs():
    assert having(services_of(SECRETS), "cpuset") == []
    services = services_of(SECRETS | TLS | {"SITE_CORES": "0-2"}, "deploy/tls.yaml")
    assert {service.get("cpuset") for service in services.values()} == {"0-2"}


class Composed:
    def __init__(self, deployment, variables):
        self.deployment, self.web, self.tls = deployment, free_port(), free_port()
        self.url, self.running = f"https://localhost:{self.tls}", {}
        variables |= {"DATAJOUST_SITE_URL": self.url, "S3_SECRET_KEY": os.environ["AWS_SECRET_ACCESS_KEY"]}
        self.services = services_of(SECRETS | TLS | variables, "deploy/tls.yaml")

    def here(self, name, text):
        ours, folder = self.deployment.variables, self.deployment.folder
        places = {
            "postgres://datajoust:secret@postgres/datajoust": ours["DATAJOUST_DATABASE_URL"],
            "redis://:@redis": ours["DATAJOUST_REDIS_URL"].replace("//", "//:@"),
            "http://s3:8333": ours["DATAJOUST_S3_ENDPOINT_URL"],
            "127.0.0.1:8000": f"127.0.0.1:{self.web}",
            "127.0.0.1:443": f"127.0.0.1:{self.tls}",
            "/tmp/heartbeat": f"{folder}/{name}-heartbeat",
        }
        for theirs, mine in places.items():  # Port 443 must not match the start of 44313.
            text = re.sub(re.escape(theirs) + r"(?!(?<=\d)\d)", mine, text)
        return {"0.0.0.0": "127.0.0.1", "8000": str(self.web)}.get(text, text)

    def environment(self, name):
        """All of the site's settings and keys come from the file."""
        given = self.services[name].get("environment", {})
        inherited = {
            key: value for key, value in os.environ.items() if not key.startswith(("DATAJOUST_", "AWS_", "DJANGO_"))
        }
        inherited |= {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
        inherited |= {
            "DATAJOUST_HOME": f"{self.deployment.folder}/{name}",
            "DOCKER_HOST": os.environ.get("TEST_DOCKER_HOST", self.deployment.environment["DOCKER_HOST"]),
        }
        return inherited | {key: self.here(name, value) for key, value in given.items() if value is not None}

    def start(self, name, command=None):
        arguments = command or [self.here(name, word) for word in self.services[name]["command"]]
        self.running[name] = Command(arguments, self.environment(name), self.deployment.folder / f"{name}.log")
        self.deployment.commands.append(self.running[name])
        return self.running[name]

    def is_healthy(self, name):
        kind, *words = [self.here(name, word) for word in self.services[name]["healthcheck"]["test"]]
        run = subprocess.run(words, shell=kind == "CMD-SHELL", env=self.environment(name), capture_output=True)
        return run.returncode == 0

    def logged(self, name):
        return [json.loads(line) for line in self.running[name].output.splitlines() if line.startswith("{")]


@pytest.fixture
def provider(monkeypatch):
    monkeypatch.setenv("AUTHLIB_INSECURE_TRANSPORT", "1")
    with ExitStack() as stack:
        (running := Provider(stack)).start()
        yield running.url


@pytest.mark.thorough
@pytest.mark.parametrize("deployment", ["production"], indirect=True)
@pytest.mark.parametrize("is_first_start", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_the_services_work_together_behind_tls(deployment, is_first_start, provider, request, tmp_path, monkeypatch):
    """The slow form begins with an empty database, and adds a browser."""
    request.getfixturevalue("engine")
    settings = {"OIDC_URL": provider, "OIDC_CLIENT_ID": "joust", "OIDC_SECRET": "s", "METRICS_TOKEN": "m" * 16}
    settings |= {"WEB_PROCESSES": "1", "WORKER_PROCESSES": "1"}
    site = Composed(deployment, {f"DATAJOUST_{name}": value for name, value in settings.items()})
    certificate, ours = start_proxy(deployment, site.tls, site.web), ["web", "worker", "container-worker"]
    assert not any(map(site.is_healthy, [*ours, "proxy"]))
    migration = site.start("migrate")
    assert migration.process.wait(180) == 0, migration.output
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    for name in ours:
        if name == "container-worker":  # It depends on the proxy, which depends on the web server.
            wait_for(partial(site.is_healthy, "proxy"))
        site.start(name)
    adding = ["datajoust", "adduser", "olga", "--organizer", "--print-token"]
    token = subprocess.check_output(adding, env=site.environment("web"), text=True)
    for name in ours:
        site.running[name].wait_until_ready()
        wait_for(partial(site.is_healthy, name))

    with ExitStack() as stack:
        trusting = ssl.create_default_context(cafile=certificate)
        ada = stack.enter_context(Visitor(base_url=site.url, verify=trusting, follow_redirects=True, trust_env=False))
        olga = stack.enter_context(datajoust.Client(site.url, token))
        check_transfers(olga, ada, tmp_path, monkeypatch)
        check_a_store_out_of_reach(olga, tmp_path, monkeypatch)
        check_the_proxy(site, ada)
        check_the_container_worker(olga, tmp_path)
        if is_first_start:
            olga.publish(add_media(selection_folder(tmp_path / "clips", classes=("yes", "no")), ".wav"))
            check_pages(site, request.getfixturevalue("browser"))


def check_transfers(olga, ada, tmp_path, monkeypatch):
    folder, sent, send = selection_folder(tmp_path / "pets"), [], httpx.Client.send
    add_media(folder)
    with (folder / "data/first/pool.npy").open("ab") as file:
        file.write(bytes(PART_SIZE))  # Two parts to send, and no more to score.

    def recorded(client, request, **options):
        response = send(client, request, **options)
        if request.url.path.startswith("/datajoust/"):
            sent.append((request.method, response.status_code, "Authorization" in request.headers, request.url))
        return response

    with monkeypatch.context() as patch:
        patch.setattr(httpx.Client, "send", recorded)
        assert olga.publish(folder).state == "done"
        olga.download_kit("pets", tmp_path / "kit")
    assert [one[:3] for one in sent] == [("PUT", 200, False), ("PUT", 200, False), ("GET", 206, False)]
    assert (tmp_path / "kit/data/first/pool.npy").read_bytes() == (folder / "data/first/pool.npy").read_bytes()
    assert [ada.get(path).status_code for path in ("/datajoust/", sent[-1][3].path)] == [403] * 2


def check_a_store_out_of_reach(olga, tmp_path, monkeypatch):
    """A break costs one part. If the store never answers, files pass through the site."""
    send, fates, parts = httpx.Client.send, [], []

    def unreliable(client, request, **options):
        if request.url.path.startswith("/datajoust/") and fates.pop(0) == "lost":
            raise httpx.ConnectError("No route to host")
        parts.extend([request.url.path.split("/")[1]] * (len(request.content) > 100))
        return send(client, request, **options)

    with monkeypatch.context() as patch:
        patch.setattr(httpx.Client, "send", unreliable)
        for byte, script, receiver in ((b"a", "sent lost lost sent", "datajoust"), (b"b", "lost", "api")):
            content, fates[:], parts[:] = byte * (PART_SIZE + 1000), script.split(), []
            sha256 = hashlib.sha256(content).hexdigest()
            transfers.upload(olga._site, "file", io.BytesIO(content), sha256, len(content), lambda *_: None)
            assert (fates, parts) == ([], [receiver] * 2)
        fates.append("lost")
        assert (olga.download_kit("pets", tmp_path / "second kit") / "evaluate.py").exists()
        assert fates == []


def check_the_proxy(site, ada):
    ada.headers["Origin"] = site.url
    path = ada.sign_up("ada").upload("pets", id_list(range(9)))
    assert float(ada.score(path)) > 0
    file = ada.get(f"{path}file/")
    assert (file.url.path.startswith("/datajoust/"), file.content) == (True, id_list(range(9)))
    assert (file.headers["Content-Disposition"][:10], file.headers["Content-Security-Policy"][-7:]) == (
        "attachment",
        "sandbox",
    )
    assert ada.get(file.url, headers={"If-None-Match": file.headers["ETag"]}).status_code == 200  # It is not passed on.
    assert all(cookie.secure for cookie in ada.cookies.jar)
    assert "max-age" in ada.get("/").headers["Strict-Transport-Security"]
    with httpx.Client(base_url=f"http://127.0.0.1:{site.web}", trust_env=False) as plain:
        assert plain.get("/accounts/login/").headers["Location"] == f"{site.url}/accounts/login/"
        assert plain.get("/readyz").json()["down"] == []
        metrics = plain.get("/metrics", headers={"Host": "web:8000", "Authorization": f"Bearer {'m' * 16}"})
    assert 'datajoust_worker_processes{queue="scoring"} 1.0' in metrics.text
    number = int(path.split("/")[2])
    assert "submit" in [line.get("route") for line in site.logged("web") if line.get("submission") == number]
    wait_for(
        lambda: "scored" in [line.get("state") for line in site.logged("worker") if line.get("submission") == number]
    )


def check_the_container_worker(olga, tmp_path):
    folder = closed_selection(tmp_path / "closed")
    olga.publish(folder, confirmed=olga.plan(folder).confirmation)  # Its practice rows are another challenge's too.
    (tmp_path / "image.tar").write_bytes(saved_image(HONEST))
    scored = olga.wait(olga.submit_image("closed", tmp_path / "image.tar").id, timeout=PATIENCE)
    assert (scored.state, scored.worker.partition("@")[0]) == ("scored", "containers")


def check_pages(site, browser):
    """Under the content policy, in a context that may also visit the provider."""
    page = browser(site).context.browser.new_context(base_url=site.url, ignore_https_errors=True).new_page()
    complaints = []
    page.on("pageerror", complaints.append)
    page.on("console", lambda message: "Content Security Policy" in message.text and complaints.append(message.text))
    page.goto("/accounts/login/?next=/challenges/pets/submit/")
    page.get_by_role("button", name="Continue with").click()
    page.locator("input[name=sub]").fill("grace@example.org")  # on the provider's page
    page.locator("input[name=sub]").press("Enter")
    page.get_by_label("Username").fill("grace")
    page.get_by_label("Username").press("Enter")
    page.get_by_label("Your submission").set_input_files(
        {"name": "a.csv", "mimeType": "text/csv", "buffer": id_list(range(8))}
    )
    page.get_by_role("button", name="Upload and score").click()
    expect(page.locator("#score")).to_be_visible()
    page.goto("/challenges/pets/leaderboard/")
    page.goto("/challenges/pets/data/")
    with page.expect_download() as download:
        page.get_by_role("link", name="pool.csv").first.click()
    assert ("X-Amz-Signature" in download.value.url, download.value.suggested_filename[-8:]) == (True, "pool.csv")
    for name, element, loading in (("pets", "img", "decode()"), ("clips", "audio", "play()")):
        page.goto(f"/challenges/{name}/browse/round-1/main/first/pool/")
        page.locator(f"main {element}").first.click()  # A browser plays nothing before the first click.
        page.locator(f"main {element}").first.evaluate(f"one => {{ one.pause?.(); return one.{loading} }}")
    page.goto("/api/v1/docs")
    page.get_by_text("/api/v1/challenges", exact=True).click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text("pets")
    promoting = "User.objects.filter(username='grace').update(is_staff=True, is_superuser=True)"
    subprocess.run(
        [sys.executable, ROOT / "manage.py", "shell", "-c", promoting], env=site.environment("web"), check=True
    )
    for path in ("", "accounts/user/", "accounts/user/1/change/"):
        assert page.goto(f"/admin/{path}").url == f"{site.url}/admin/{path}"
    assert complaints == []
    page.evaluate("document.body.append(Object.assign(document.createElement('script'), {text: 'window.ran = 1'}))")
    assert page.evaluate("window.ran") is None
    wait_for(lambda: page.title() and complaints)

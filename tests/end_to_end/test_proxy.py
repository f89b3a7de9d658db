"""Who may see a board, through the proxy that is shipped. A cache is added to it, which keeps all that it is let."""

import json
import re
import ssl
from contextlib import ExitStack
from itertools import product

import pytest

from tests.support import PATIENCE, id_list
from tests.support.deployments import Visitor, mainly, wait_for
from tests.support.news import news_address, rows_in
from tests.support.proxy import free_port, start_proxy

CACHE = "proxy_cache_path {}/kept keys_zone=kept:1m; proxy_cache kept; proxy_cache_valid any 1h;"
BOARD, API = "/challenges/pets/rounds/round-1/main/", "/api/v1/challenges/pets"
SET_UP = """
import json
from pathlib import Path
from django.test import Client
from datajoust_challenges.api.models import Token
from datajoust_challenges.hosting.folders import publish_folder
from datajoust_platform.accounts.models import User

def signed_in(name):
    (client := Client()).force_login(person := User.objects.create_user(name, is_vouched_for=True))
    return client.cookies["sessionid"].value, Token.issue(person, "test")

print(json.dumps({{name: signed_in(name) for name in ("olga", "ada", "bob", "outsider")}}))
publish_folder(Path({!r})).challenge.organizers.add(User.objects.get(username="olga"))
"""
EVERYONE = {"olga", "ada", "bob", "outsider", "anonymous"}


@pytest.fixture
def people(deployment, folder):
    port, site_port = free_port(), free_port()
    url = deployment.environment["DATAJOUST_SITE_URL"] = f"https://localhost:{port}"
    certificate = start_proxy(deployment, port, site_port, CACHE.format(deployment.folder))
    site = deployment.launch(
        "serve", "--port", str(site_port), DATAJOUST_WORKER_PROCESSES="1", DATAJOUST_WEB_PROCESSES="1"
    )
    secrets = json.loads(deployment.manage("shell", "-v0", "-c", SET_UP.format(str(folder))))
    site.wait_until_ready()
    options = {"base_url": url, "timeout": PATIENCE, "trust_env": False, "headers": {"Origin": url}}
    trusting = ssl.create_default_context(cafile=certificate)
    with ExitStack() as stack:
        found = {name: stack.enter_context(Visitor(verify=trusting, **options)) for name in EVERYONE}
        for name, (session, token) in secrets.items():
            found[name].cookies["sessionid"], found[name].headers["Authorization"] = session, f"Bearer {token}"
        yield found


def who_sees(people, team, split):
    """That team's row, by every way to it. The organizer asks first, so that a cache would have her answer."""
    page = people["olga"].get(f"{BOARD}?split={split}").text
    outdated = news_address(page, version=re.search(r'data-version="(\w+)', page)[1])
    ways = [f"{BOARD}{file}?split={split}" for file in ("", "pictures/", "leaderboard.csv", "leaderboard.json")]
    found = {way: set() for way in [*ways, f"{API}/leaderboard?split={split}", outdated]}
    for way, name in product(found, sorted(people, key=lambda name: name != "olga")):
        own = re.search(r'data-teams="(\d*)', people[name].get(BOARD).text) if way == outdated else None
        with people[name].stream("GET", way.replace("team=", f"team={own[1]}") if own else way) as answer:
            is_stream = "event-stream" in answer.headers.get("Content-Type", "")
            text = next_rows(answer.iter_lines()) if is_stream else answer.read().decode()
        if answer.status_code == 200 and (re.search(rf'[>",]{team}[<",]', text.partition("<main")[2] or text)):
            found[way].add(name)
    [seers] = {frozenset(names) for names in found.values()}
    return seers


def next_rows(lines):
    """None if the stream ends first."""
    return next((rows for line in lines for rows in rows_in(line)), None)


@mainly("embedded", "production")
def test_no_cache_gets_a_board_and_no_stream_outlasts_the_right_to_see_it(people, deployment):
    olga, stranger = people["olga"], people["anonymous"]
    for name, count in (("ada", 30), ("bob", 9)):
        people[name].post(f"{API}/submissions", files={"file": ("a.csv", id_list(range(count)))}).raise_for_status()
    wait_for(lambda: {"ada", "bob"} <= {row["team"] for row in olga.get(f"{API}/leaderboard").json()["items"]})
    assert (who_sees(people, "ada", "public"), who_sees(people, "ada", "private")) == (EVERYONE, {"olga"})

    with stranger.stream("GET", news_address(stranger.get(BOARD).text)) as stream:
        lines, bob = stream.iter_lines(), re.search(r'data-own="(\d+)', people["bob"].get(BOARD).text)[1]
        olga.send_form(f"/challenges/pets/console/teams/{bob}/", {"ban_reason": "Two accounts", "banned": "yes"})
        wait_for(lambda: ">bob<" not in next_rows(lines))
        assert who_sees(people, "bob", "public") == set()
        olga.patch(API, json={"state": "invitation"}).raise_for_status()
        people["ada"].patch(f"{API}/team", json={"name": "secret"}).raise_for_status()
        assert next_rows(lines) is None
    insiders = {"olga", "ada", "bob"}
    assert (who_sees(people, "secret", "public"), who_sees(people, "secret", "private")) == (insiders, {"olga"})

    for step in ("close", "reveal"):
        assert who_sees(people, "secret", "private") == {"olga"}
        if not (asked := olga.post(address := f"{API}/rounds/round-1/{step}", json={})).is_success:
            olga.post(address, json={"confirmed": asked.json()["confirmation"]}).raise_for_status()
    assert who_sees(people, "secret", "private") == insiders
    olga.patch(API, json={"state": "public"}).raise_for_status()
    assert who_sees(people, "secret", "private") == EVERYONE

    stranger.get("/static/datajoust/site.js").raise_for_status()
    kept = wait_for(lambda: list((deployment.folder / "kept").iterdir()))
    assert [re.search(rb"KEY: .*?(/static/|$)", file.read_bytes(), re.MULTILINE)[1] for file in kept] == [b"/static/"]

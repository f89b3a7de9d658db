"""A board's rows as one document for all, and the streams that keep open boards up to date."""

import pytest
from django.test import Client

from datajoust_challenges.leaderboards import documents, news
from datajoust_challenges.teams import admission, members
from tests.support.news import news_address, rows_in
from tests.support.site import ago, change

pytestmark = [pytest.mark.usefixtures("kept_boards"), pytest.mark.any_database]


@pytest.fixture
def visit(board, person):
    def open_page(name=None, **query):
        client = Client()
        if name:
            client.force_login(person(name))
        return client.get(board.get_absolute_url(), query)

    return open_page


class Room:
    """Stands for the waiting room, which needs the real server's sockets."""

    def __init__(self):
        self.held, self.heard = {}, {}

    def hold(self, request, name, interest, seconds, opening):
        self.held[request.GET["name"]] = interest

    def send(self, names, event):
        self.heard |= dict.fromkeys(names, "".join(rows_in(event.decode())))

    def open(self, name, page):
        assert page.client.get(f"{news_address(page.text)}&name={name}").status_code == 200

    def look(self):
        """The streams that end, and the rows that each of the others is sent."""
        self.heard = {}
        ended = set(news._pass_on_news(self.held))
        self.held = {name: one for name, one in self.held.items() if name not in ended}
        return ended, self.heard


@pytest.fixture
def room(monkeypatch):
    monkeypatch.setattr(news, "_open_boards", room := Room())
    return room


def was_drawn(page):
    return "leaderboards/_live.html" in [template.name for template in page.templates]


def test_one_document_serves_every_viewer_until_the_board_changes(submit, visit, challenge, olga, person):
    teams = {name: submit(name, score=True).submission.team_id for name in ("ada", "bob")}
    pages = {name: visit(name, note=name or "") for name in ("ada", "bob", "olga", None)}
    assert [was_drawn(page) for page in pages.values()] == [True, False, False, False]
    assert [page.context["own_team"] for page in pages.values()] == [*teams.values(), None, None]
    assert pages["ada"].context["document"].html in pages[None].text
    assert "note=" not in pages["ada"].context["document"].html
    members.rename(person("ada"), challenge, "Renamed")
    assert "Renamed" in visit().text
    assert 'href="http://localhost/' in Client().get(pages[None].request["PATH_INFO"], HTTP_HOST="localhost").text


def test_only_an_organizer_never_gets_a_document_that_lags(submit, visit, olga, monkeypatch):
    monkeypatch.setattr(documents, "LAG_SECONDS", 600)
    visit()
    submit("cyril", score=True)
    assert ["cyril" in visit(name).text for name in ("ada", "olga")] == [False, True]


def test_a_private_board_is_not_kept_before_its_reveal(submit, visit, board, olga):
    submit("ada", score=True)
    assert [was_drawn(visit("olga", split="private")) for _ in range(2)] == [True, True]
    change(board.round, closes_at=ago(seconds=1), reveal_at=ago(seconds=1))
    assert [was_drawn(visit(split="private")) for _ in range(2)] == [True, False]


@pytest.mark.parametrize("teams", [1, 8])
def test_the_query_count_does_not_grow_with_the_board(submit, visit, room, django_assert_num_queries, teams):
    for number in range(teams):
        submit(f"team{number}", score=True)
    visit(page=2)
    with django_assert_num_queries(8):
        visit()
    with django_assert_num_queries(4):
        page = visit()
    for number in range(teams):
        room.open(number, page)
    with django_assert_num_queries(1):
        assert room.look() == (set(), {})


def test_a_stream_begins_with_what_its_page_has_missed(submit, visit, board):
    page = visit()
    assert rows_in(page.client.get(news_address(page.text)).text) == []
    submit("cyril", score=True)
    [rows] = rows_in(page.client.get(news_address(page.text)).text)
    assert rows in visit().text
    assert "cyril" in rows
    change(board.round, closes_at=ago(seconds=1))
    assert page.client.get(news_address(page.text)).status_code == 205


def test_only_what_a_stranger_may_see_is_pushed(submit, visit, room, challenge, olga):
    ada = submit("ada", score=True).submission.team
    pages = {"stranger": visit(), "ada": visit("ada"), "bob": visit("bob"), "private": visit("olga", split="private")}
    for name, page in pages.items():
        room.open(name, page)
    submit("bob", score=True)
    ended, heard = room.look()
    assert (ended, heard.keys(), ">bob<" in heard["ada"]) == ({"bob", "private"}, {"stranger", "ada"}, True)
    assert pages["bob"].client.get(news_address(pages["bob"].text)).status_code == 205  # He has a row to mark now.
    admission.set_ban(olga, ada, "Why", banned=True)
    visit()
    assert ">ada<" not in room.look()[1]["stranger"]
    change(challenge, state="invitation")
    assert room.look() == ({"stranger", "ada"}, {})
    room.open("bob", visit("bob"))
    submit("bob", range(30), score=True)
    assert room.look() == ({"bob"}, {})


def test_a_quiet_stream_is_kept_alive_and_that_of_a_deleted_board_ends(visit, room, board):
    room.open("one", visit())
    room.held["one"].heard_at -= 60
    assert [room.look(), room.look()] == [(set(), {"one": ""}), (set(), {})]
    board.delete()
    assert room.look() == ({"one"}, {})

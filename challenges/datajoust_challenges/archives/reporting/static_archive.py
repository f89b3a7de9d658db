"""A finished challenge as plain files, with relative links and no script. It has only what a stranger may see."""

import re
from pathlib import Path
from typing import Any

from django.contrib.auth.models import AnonymousUser
from django.contrib.staticfiles import finders
from django.template.loader import render_to_string

from datajoust_challenges.archives.models import Release
from datajoust_challenges.archives.reporting.boards import ResultTable, file_name_of, final_boards, tables_of
from datajoust_challenges.archives.reporting.pages import board_context
from datajoust_challenges.archives.zips import ZipWriter
from datajoust_challenges.base.blobs import key_of
from datajoust_challenges.hosting.models import Board, Challenge
from datajoust_challenges.teams.viewer import Viewer

_STYLES = ("datajoust/base.css", "datajoust/parts.css", "datajoust/forms.css", "drawing/details.css")
_PAGES = {"overview": "Overview", "rules": "Rules", "data": "Data", "terms": "Terms"}
# Public results do not show these, and a time tells who handed in late.
_ONLY_ON_THE_BOARD = ("entries", "received_at", "system")
_DATA_SUFFIXES = (".csv", ".gz", ".json", ".jsonl", ".npy", ".parquet", ".tar", ".tsv", ".txt", ".zip")


def write_static_archive(archive: ZipWriter, challenge: Challenge, site: str) -> None:
    stranger, listed = Viewer(AnonymousUser(), challenge), []
    for board in final_boards(challenge):
        for table in (tables := tables_of(board)):
            _write_board(archive, table, site)
        files = _add_data(archive, board) if stranger.may_take_data else []
        listed.append({"board": board, "link": f"boards/{tables[0].folder}/{tables[0].name}.html", "files": files})
    context: dict[str, Any] = {"challenge": challenge, "boards": listed, "root": ""}
    if stranger.may_see_challenge:
        pages = [(title, text) for name, title in _PAGES.items() if (text := challenge.page(name))]
        context |= {"is_whole": True, "pages": pages, "announcements": challenge.announcements.all()}
    archive.add("index.html", render_to_string("archives/static/index.html", context))
    archive.add("style.css", b"\n".join(Path(str(finders.find(name))).read_bytes() for name in _STYLES))


def _write_board(archive: ZipWriter, table: ResultTable, site: str) -> None:
    folder = f"boards/{table.folder}"

    def add_entry(release: Release) -> str:
        sent = release.submission
        path = f"entries/{_inert(file_name_of(sent))}"
        archive.add_stored(f"{folder}/{path}", key_of(sent.sha256, sent.stored_in))
        return path

    context = board_context(table, table.rows, site, lambda other: f"{other.name}.html", add_entry)
    context |= {"challenge": table.board.round.challenge, "root": "../../../", "csv": f"{table.name}.csv"}
    archive.add(f"{folder}/{table.name}.html", render_to_string("archives/static/board.html", context))
    archive.add(f"{folder}/{table.name}.csv", table.as_csv(() if table.shows_times else _ONLY_ON_THE_BOARD))


def _add_data(archive: ZipWriter, board: Board) -> list[dict[str, Any]]:
    listed = []
    for name in board.version.scorer.files.visible:
        blob = board.version.files[name]
        path = f"data/{blob['sha256'][:12]}-{_inert(re.sub(r'[^A-Za-z0-9._-]+', '_', Path(name).name))}"
        archive.add_stored(path, key_of(blob["sha256"]))
        listed.append({"name": name, "link": path, "size": blob["size"]})
    return listed


def _inert(name: str) -> str:
    """A web host goes by a name's suffixes, and would serve someone's `x.html` as a page, or run `x.php.csv`."""
    suffix = Path(name).suffix.lower()
    stem, suffix = (name[: -len(suffix)], suffix) if suffix in _DATA_SUFFIXES else (name, ".bin")
    return stem.replace(".", "_") + suffix

"""Making exports, reports and archives as a worker does, and importing them."""

import io
import json
import zipfile

from datajoust.data.archives import pack
from datajoust_challenges.archives.bundles import request_bundle
from datajoust_challenges.archives.imports import start_import
from datajoust_challenges.base.blobs import read_blob
from datajoust_challenges.hosting.models import Challenge
from datajoust_challenges.hosting.services import set_organizer_role
from datajoust_challenges.leaderboards.exports import as_record
from datajoust_challenges.leaderboards.services import BoardView, Leaderboard
from datajoust_challenges.submissions.sources import entries_of
from datajoust_challenges.teams.viewer import Viewer
from datajoust_challenges.transfers import uploads
from tests.support.site import worked


def bundle(organizer, challenge, kind):
    """Its files, by path."""
    made = worked(request_bundle(Viewer(organizer, challenge), kind, "https://first.example"))
    assert made.state == "done", made.log
    with zipfile.ZipFile(io.BytesIO(read_blob(made.sha256, f"builds/{made.key}"))) as archive:
        assert len(set(archive.namelist())) == len(archive.namelist())
        return {name: archive.read(name) for name in archive.namelist()}


def try_import(person, files, name="moved"):
    set_organizer_role(person)
    person = type(person).objects.get(pk=person.pk)  # which has not cached its permissions
    content = files if isinstance(files, bytes) else pack(files)
    return worked(start_import(person, name, uploads.keep(person, io.BytesIO(content))))


def imported(person, files, name="moved"):
    job = try_import(person, files, name)
    assert job.state == "done", job.problem or job.log
    return Challenge.objects.get(name=name)


def rows_in(files, table):
    return [json.loads(line) for line in files[f"rows/{table}.jsonl"].splitlines()]


def every_board(organizer, challenge, at=None):
    """Every ranking as the API gives it."""
    viewer, found = Viewer(organizer, challenge), {}
    for board in challenge.boards():
        for split in board.version.ranked_splits:
            for by in entries_of(board).rankings:
                rows = Leaderboard(viewer, board, BoardView(split, by, at))
                key = f"{board.round.name}/{board.track.name}/{split}/{by}"
                found[key] = [as_record(rows, row).model_dump(mode="json") for row in rows]
    return found


def unpacked(files, folder):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder
